"""Which local package a file lies in, and which files are prose."""

import os
from functools import cache

from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project.tree import Contents, contents_of
from rust_ai_native.supervisor.tools.call import Call

_PROSE_NAMES = (
    "README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "RELEASE", "LICENSE", "LICENCE", "UNLICENSE", "COPYING",
    "COPYRIGHT", "NOTICE", "AUTHORS", "CONTRIBUTING", "CODE_OF_CONDUCT", "SECURITY", "AGENTS", "CLAUDE",
)  # fmt: skip
_PROSE_ENDINGS = ("", ".md", ".txt", ".rst", ".adoc")


class Ownership:
    def __init__(self, workspace: Workspace, packages: dict[str, str] | None = None) -> None:
        self.root = workspace.workspace_root
        self.packages = packages or local_packages(workspace)
        """Each package's name, by its folder."""
        self._built = {str(workspace.built), workspace.target_directory}
        self._nearest = cache(self._find_nearest)

    def contents(self, call: Call) -> Contents:
        """The files of the workspace and of the local packages outside it. It blocks."""
        return contents_of(call, [self.root, *self.packages], self._built)

    def package_of(self, path: str) -> str | None:
        return self.packages.get(self.folder_of(path) or "")

    def folder_of(self, path: str) -> str | None:
        """The folder of the nearest package above a file."""
        return self._nearest(os.path.dirname(path))

    def is_prose(self, path: str) -> bool:
        """A README, a changelog or the like, at the top of a package or the workspace. Deeper, it may be a fixture."""
        folder, name = os.path.split(path)
        if folder != self.root and folder not in self.packages:
            return False
        return name.upper().startswith(_PROSE_NAMES) and os.path.splitext(name)[1].lower() in _PROSE_ENDINGS

    def _find_nearest(self, folder: str) -> str | None:
        if folder in self.packages:
            return folder
        return None if folder == os.path.dirname(folder) else self._nearest(os.path.dirname(folder))
