"""Running `cargo check` in the shadow, and learning which files it really compiled."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.freshness import forget_killed_probe
from rust_ai_native.adapters.cargo.messages import Artifact, Diagnostic, Messages, from_first_error, in_workspace
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.output import CargoOutput
from rust_ai_native.adapters.cargo.settings import Build
from rust_ai_native.adapters.cargo.units import HASH, Packages, Unit, files_listed, locked_packages, profiles, units_in
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.shadow.tree import Tree
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.signatures import signature
from rust_ai_native.supervisor.tools.call import Call

_DEADLINE_SECS = 1800


class Unloadable(Refusal):
    """Cargo stopped before it compiled anything. The message is its own words."""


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
        argv = ["cargo", "check", *self.build.workspace(), "--all-targets", "--keep-going", *self.build.flags()]
        argv += ["--message-format=json", f"--manifest-path={tree.mirror(call.root)}/Cargo.toml"]
        env = {"CARGO_TARGET_DIR": str(self.target), "CARGO_BUILD_BUILD_DIR": str(self.target)}
        stamp = self.target.with_name("started")
        stamp.touch()
        forget_killed_probe(self.target)
        hidden = os.fsencode(tree.folder)
        messages = Messages(lambda file: in_workspace(file) or file in tree.listing.files)
        output = CargoOutput(call, Workspace([], [], str(self.target.parent), str(self.target)))

        def follow(line: str) -> None:
            output.watch(line)
            if watch:
                watch(line)

        finished = await call.run(
            toolchain.command(
                call.root,
                *argv,
                env=env,
                stdout=lambda line: messages.feed(line.replace(hidden, b"")),
                watch=follow,
                quiet=True,
                undo=undo,
                timeout=_DEADLINE_SECS,
            )
        )
        toolchain.require_present("cargo", finished)
        if not isinstance(finished.ending, Exited):
            raise Refusal(
                f"`cargo check` {finished.ending} in the shadow; repeat the call, or run it yourself to see why"
            )
        # Cargo spells a manifest that it cannot parse from its working folder.
        words = tree.original(finished.output.text().replace(os.path.relpath(tree.folder, call.root), ""))
        if output.hindered and not finished.ok:
            raise Refusal(f"cargo has no verdict on the code; mend what it names:\n{from_first_error(words)}")
        if messages.success is None:
            raise Unloadable(from_first_error(words))
        if not finished.ok:
            messages.feed_failures(words)
        attempts = await call.in_thread(self._attempts, messages, signature(stamp).modified)
        return Outcome(finished.ok, messages.diagnostics, attempts, tree)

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
