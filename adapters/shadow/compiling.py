"""Running `cargo check` in the shadow, and learning which files it really compiled."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.freshness import forget_killed_probe
from rust_ai_native.adapters.cargo.messages import Artifact, Diagnostic, Messages, in_workspace
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.settings import Build
from rust_ai_native.adapters.cargo.units import HASH, Packages, Unit, files_listed, locked_packages, profiles, units_in
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.shadow.tree import Tree
from rust_ai_native.supervisor.tools.call import Call

_DEADLINE_SECS = 1800


class Attempt(Struct, frozen=True):
    """A unit of a local package that was part of a build."""

    unit: Unit
    inputs: str
    ran: bool
    passed: bool
    artifact: Artifact | None
    """Cargo describes only the compilations that passed."""
    role: str | None
    """Such as `lib-app` or `test-lib-app`. Looked up only in a build that failed."""

    @property
    def files(self) -> list[str]:
        return files_listed(self.inputs)

    @property
    def is_test(self) -> bool:
        return self.artifact is not None and self.artifact.profile.test

    @property
    def is_depended_on(self) -> bool:
        if self.artifact is None or self.is_test:
            return False
        return self.artifact.target.is_library or "custom-build" in self.artifact.target.kind


class Outcome(Struct, frozen=True):
    """What cargo said, with the user's paths: relative to the workspace's root, or absolute outside it."""

    passed: bool
    diagnostics: list[Diagnostic]
    attempts: list[Attempt]
    tree: Tree

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.is_error]

    def path(self, spelled: str) -> str:
        """The real path of a file that rustc named."""
        return os.path.realpath(os.path.join(self.tree.workspace, spelled))

    def readers(self, path: str) -> list[Attempt]:
        """The units that rustc read this file for."""
        links = [link for link, to in self.tree.listing.links.items() if to.target == path]
        names = {os.path.basename(each) for each in (path, *links)}
        # Many files share a name, and joining is quicker than resolving.
        resolve = self.path if self.tree.listing.links else self._joined
        endings = tuple(f"{name}:".replace(" ", "\\ ") for name in names)

        def reads(attempt: Attempt) -> bool:
            spelled = (line[:-1].replace("\\ ", " ") for line in attempt.inputs.split("\n") if line.endswith(endings))
            return any(resolve(self.tree.original(each)) == path for each in spelled)

        return list(filter(reads, self.attempts))

    def fails_without_tests(self, readers: list[Attempt]) -> bool:
        """Whether a file's crate failed in its build without `cfg(test)`, and may have needed the file there.

        After a syntax error, nothing says what that build had read.
        """
        roles = {(each.unit.package, each.role.removeprefix("test-")) for each in readers if each.role}
        failed = (each for each in self.attempts if not each.passed and (each.unit.package, each.role) in roles)
        return any(each in readers or not each.inputs for each in failed)

    def _joined(self, spelled: str) -> str:
        return os.path.normpath(os.path.join(self.tree.workspace, spelled))


class Compiler(Struct, frozen=True):
    tree: Tree
    target: Path
    build: Build

    @property
    def packages(self) -> Packages:
        return locked_packages(Path(self.tree.mirror(self.tree.workspace), "Cargo.lock"))

    def local_units(self) -> list[Unit]:
        local = self.packages.local
        return [unit for profile in profiles(self.target) for unit in units_in(profile, local)]

    async def check(self, call: Call, undo: Sequence[str] = (), watch: Callable[[str], None] | None = None) -> Outcome:
        """Check every target of the workspace, as far as each can get, so that no error depends on a race."""
        tree = self.tree
        # Cargo finds its configuration and the toolchain from the working folder, so that stays the user's.
        flags = [*self.build.workspace(), "--all-targets", "--keep-going", *self.build.flags()]
        flags.append(f"--manifest-path={tree.mirror(call.root)}/Cargo.toml")
        # Cargo spells a manifest that it cannot parse from its working folder.
        hidden = [tree.folder, os.path.relpath(tree.folder, call.root)]
        started = self.target.with_name("started")
        started.touch()
        forget_killed_probe(self.target)
        built = await run_build(
            call,
            Workspace([], [], str(self.target.parent), str(self.target)),
            CargoBuild("check", flags, on_line=watch, hidden_paths=sorted(hidden, key=len, reverse=True)),
            Messages(lambda file: in_workspace(file) or file in tree.listing.files),
            env={"CARGO_TARGET_DIR": str(self.target), "CARGO_BUILD_BUILD_DIR": str(self.target)},
            quiet=True,
            undo=undo,
            timeout=_DEADLINE_SECS,
        )
        attempts = await call.in_thread(self._attempts, built.messages, bare_stamp(started).modified)
        return Outcome(built.passed, built.messages.diagnostics, attempts, tree)

    def _attempts(self, messages: Messages, started: int) -> list[Attempt]:
        """Units left by builds with other features are in the folder too, and must not count."""
        passed = {digits: each for each in messages.artifacts for digits in HASH.findall(" ".join(each.filenames))}
        scripts = HASH.findall(" ".join(each.out_dir for each in messages.scripts))
        attempts = []
        for unit in self.local_units():
            role = None if messages.success else unit.role()
            if artifact := passed.get(unit.hash):
                attempts.append(Attempt(unit, unit.inputs(), not artifact.fresh, True, artifact, role))
            elif unit.started() >= started:
                attempts.append(Attempt(unit, unit.inputs(), True, unit.hash in scripts, None, role))
        return attempts
