"""What one run of cargo in the shadow said, and which files it really compiled."""

import os
import re

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.inputs import BuildInputs, declared_by
from rust_ai_native.adapters.cargo.messages import Artifact, Diagnostic
from rust_ai_native.adapters.cargo.units import Unit, files_listed
from rust_ai_native.adapters.shadow.tree import ShadowTree

_ABSOLUTE_INPUT = re.compile(r"^/.*:$", re.MULTILINE)


class Attempt(Struct, frozen=True):
    """A unit of a local package that was part of a build."""

    unit: Unit
    inputs: str
    """rustc's list of the files that it read."""
    ran: bool
    passed: bool
    artifact: Artifact | None
    """Cargo describes only the compilations that passed."""
    role: str | None
    """Such as `lib-app` or `test-lib-app`. Looked up only in a build that failed."""
    printed: str | None = None
    """If it is the run of a build script, its stdout."""

    @property
    def files(self) -> list[str]:
        return files_listed(self.inputs)

    @property
    def is_test(self) -> bool:
        return self.artifact is not None and self.artifact.profile.test

    @property
    def is_example(self) -> bool:
        return self.artifact is not None and "example" in self.artifact.target.kind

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
    artifacts: list[Artifact]
    """Those of fetched packages too."""
    tree: ShadowTree

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.is_error]

    @property
    def packages_by_folder(self) -> dict[str, str]:
        """The local packages of which something compiled."""
        return {
            os.path.dirname(each.artifact.manifest_path): each.unit.package for each in self.attempts if each.artifact
        }

    @property
    def declared(self) -> dict[str, BuildInputs]:
        """What each build script told cargo to watch, by its package's folder. The system's paths are left out."""
        folders = {package: folder for folder, package in self.packages_by_folder.items()}
        printed: dict[str, str] = {}
        for each in self.attempts:
            if each.printed is not None and (folder := folders.get(each.unit.package)):
                printed[folder] = printed.get(folder, "") + each.printed
        found = {}
        for folder, text in printed.items():
            inputs = declared_by(text, [self.tree.mirror(folder)])
            inside = (path for path in inputs.watched if path.startswith(f"{self.tree.folder}/"))
            found[folder] = replace(inputs, watched=frozenset(map(self.tree.original, inside)))
        return found

    @property
    def ran_project_code(self) -> bool:
        """Whether a build script or a procedural macro may have run."""
        return any(not {"custom-build", "proc-macro"}.isdisjoint(each.target.kind) for each in self.artifacts)

    def path(self, spelled: str) -> str:
        """The real path of a file that rustc named."""
        return os.path.realpath(os.path.join(self.tree.workspace, spelled))

    def files_of(self, attempt: Attempt) -> list[str]:
        """The user's paths of the files that rustc read for a unit."""
        return [self._resolved(name) for name in attempt.files]

    def readers(self, path: str) -> list[Attempt]:
        """The units for which rustc read the shadow's copy of this file, where a draft would be."""
        return [attempt for attempt, name in self._mentions(path) if not self._is_uncopied(name)]

    def reads_original(self, path: str) -> bool:
        """Whether rustc went past the shadow to the user's own file, as an absolute path makes it do."""
        return any(self._is_uncopied(name) for _, name in self._mentions(path))

    def originals_read(self, attempt: Attempt) -> list[str]:
        """The files that rustc read for a unit outside the shadow."""
        names = files_listed("\n".join(_ABSOLUTE_INPUT.findall(attempt.inputs)))
        return [name for name in names if self._is_uncopied(name)]

    def fails_without_tests(self, readers: list[Attempt]) -> bool:
        """Whether a file's crate failed in its build without `cfg(test)`, and may have needed the file there.

        After a syntax error, nothing says what that build had read.
        """
        roles = {(each.unit.package, each.role.removeprefix("test-")) for each in readers if each.role}
        failed = (each for each in self.attempts if not each.passed and (each.unit.package, each.role) in roles)
        return any(each in readers or not each.inputs for each in failed)

    def _mentions(self, path: str) -> list[tuple[Attempt, str]]:
        """Each unit that lists the file, with rustc's spelling. A symlink gives a file a second name."""
        links = [link for link, target in self.tree.listing.links.items() if target == path]
        endings = tuple(f"{os.path.basename(each)}:".replace(" ", "\\ ") for each in (path, *links))
        found = []
        for attempt in self.attempts:
            lines = [line for line in attempt.inputs.split("\n") if line.endswith(endings)]
            found += [(attempt, name) for name in files_listed("\n".join(lines)) if self._resolved(name) == path]
        return found

    def _is_uncopied(self, name: str) -> bool:
        return os.path.isabs(name) and not name.startswith(f"{os.path.dirname(self.tree.folder)}/")

    def _resolved(self, name: str) -> str:
        joined = os.path.join(self.tree.workspace, self.tree.original(name))
        # Many files share a name, and joining is quicker than resolving.
        return os.path.realpath(joined) if self.tree.listing.links else os.path.normpath(joined)
