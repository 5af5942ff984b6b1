"""Running `cargo check` in the shadow."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.freshness import forget_killed_probe
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.messages import Messages, in_workspace
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.units import HASH, Unit, profiles, units_in
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.environment import GIT_REPOSITORY_VARIABLES
from rust_ai_native.adapters.shadow.budget import BuildBudget
from rust_ai_native.adapters.shadow.outcome import Attempt, Outcome
from rust_ai_native.adapters.shadow.redirects import Redirects
from rust_ai_native.adapters.shadow.tree import ShadowTree
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

_DEADLINE_SECS = 1800


def flags_of(selection: Selection) -> tuple[str, ...]:
    """What cargo is to check. A package's id would hold the user's path, so packages go by name and version."""
    listed = [f"--package={each.name}@{each.version}" for each in selection.packages]
    packages = selection.build.workspace() if selection.whole else listed
    return (*packages, *selection.target_flags(), *selection.build.flags())


class Compiler(Struct, frozen=True):
    tree: ShadowTree
    target: Path
    redirects: Redirects
    workspace: Workspace
    budget: BuildBudget

    @property
    def lock_files(self) -> list[str]:
        """The user's paths. A cargo that does not know `resolver.lockfile-path` yet uses the usual one."""
        return [f"{self.tree.workspace}/Cargo.lock", *filter(None, [self.redirects.lock_file])]

    def graph(self) -> PackageGraph:
        """As cargo last resolved it here. The user's lock file, and so its copy, may be out of date."""
        return PackageGraph(self.workspace, self._resolved if self._resolved.exists() else self._lock_file)

    @property
    def _resolved(self) -> Path:
        return self.target.with_name("resolved.lock")

    @property
    def _lock_file(self) -> Path:
        copies = [Path(self.tree.mirror(path)) for path in self.lock_files]
        return copies[-1] if copies[-1].exists() else copies[0]

    def local_units(self) -> list[Unit]:
        local = self.graph().local
        return [unit for profile in profiles(self.target) for unit in units_in(profile, local)]

    async def check(
        self,
        call: Call,
        flags: Sequence[str],
        on_line: Callable[[str], None] | None = None,
        erase_drafts: Sequence[str] = (),
    ) -> Outcome:
        """Check each target as far as it can get, so that no error depends on a race.

        If drafts are in place, `erase_drafts` is the command that removes them should this process die.
        """
        self.budget.spend(tuple(flags))
        tree = self.tree
        manifest = f"--manifest-path={tree.mirror(call.root)}/Cargo.toml"
        # Cargo spells a manifest that it cannot parse from its working folder.
        hidden = sorted([tree.folder, os.path.relpath(tree.folder, call.root)], key=len, reverse=True)
        environment = {
            **self.redirects.environment(tree),
            "CARGO_TARGET_DIR": str(self.target),
            "CARGO_BUILD_BUILD_DIR": str(self.target),
            # A build script that asks git must find neither a repository around our cache, nor the user's.
            **dict.fromkeys(GIT_REPOSITORY_VARIABLES),
            "GIT_CEILING_DIRECTORIES": tree.folder,
            "GIT_OPTIONAL_LOCKS": "0",
        }
        started = self.target.with_name("started")
        started.touch()
        forget_killed_probe(self.target)
        arguments = [*flags, "--keep-going", manifest, *self.redirects.flags(tree)]
        built = await run_build(
            call,
            Workspace([], [], str(self.target.parent), str(self.target)),
            CargoBuild("check", arguments, on_line=on_line, hidden_paths=hidden),
            Messages(lambda file: in_workspace(file) or file in tree.listing.files),
            env=environment,
            quiet=True,
            undo=erase_drafts,
            timeout=_DEADLINE_SECS,
        )
        await call.in_thread(self._keep_resolution)
        attempts = await call.in_thread(self._attempts, built.messages, bare_stamp(started).modified)
        return Outcome(built.passed, built.messages.diagnostics, attempts, built.messages.artifacts, tree)

    def _keep_resolution(self) -> None:
        if self._lock_file.exists():
            content = self._lock_file.read_bytes()
            if not self._resolved.exists() or self._resolved.read_bytes() != content:
                write_atomic(self._resolved, content, durable=False)

    def _attempts(self, messages: Messages, started: int) -> list[Attempt]:
        """Units left by builds with other features are in the folder too, and must not count."""
        passed = {digits: each for each in messages.artifacts for digits in HASH.findall(" ".join(each.filenames))}
        scripts = HASH.findall(" ".join(each.out_dir for each in messages.scripts))
        attempts = []
        for unit in self.local_units():
            role = None if messages.success else unit.role()
            if artifact := passed.get(unit.hash):
                attempts.append(Attempt(unit, unit.inputs(), not artifact.fresh, True, artifact, role))
            elif (ran := unit.started() >= started) or unit.hash in scripts:
                attempts.append(Attempt(unit, unit.inputs(), ran, unit.hash in scripts, None, role, unit.printed()))
        return attempts
