"""Rust files and crates in the project that no build of the workspace reaches. Paths are absolute.

Projects keep such files on purpose, as input to tests: trybuild cases, fixture crates, templates. Those are left out.
"""

import os
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import built_units
from rust_ai_native.adapters.cargo.metadata import Package, Workspace
from rust_ai_native.adapters.project import manifests
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.paths import SPECMARK
from rust_ai_native.adapters.project.targets import TARGET_FOLDERS
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.unchecked.modules import ModuleTree
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_DATA_WORDS = ("fixture", "testdata", "test_data", "test-data", "template", "snapshot")


class RustcRecords:
    """What rustc read in the builds that are still up to date. It is looked up only if a question needs it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def files(self) -> set[str]:
        modified: dict[str, int] = {}
        files: set[str] = set()
        for built in built_units(self._workspace):
            read = built.inputs.compiled
            if not read <= files:
                modified |= {path: bare_stamp(path).modified for path in read if path not in modified}
                if max(modified[path] for path in read) <= built.unit.started():
                    files |= read
        return files


class UnreachedFiles:
    def __init__(self, call: Call, workspace: Workspace, tree: ModuleTree, records: RustcRecords) -> None:
        self._root = str(call.root)
        self._tree = tree
        self._records = records
        self._members = {str(package.folder) for package in workspace.members}
        skipped = (workspace.target_directory, str(workspace.built))
        contents = contents_of(call, [self._root], skipped)
        self._files = contents.files
        links = tuple(f"{link}/" for link in contents.links)
        through_links = (path for path in tree.routes if f"{path}/".startswith(links))
        self._reached = {*tree.routes, *map(os.path.realpath, through_links)}
        self._crates = {os.path.dirname(path) for path in self._files if path.endswith(f"/{MANIFEST}")} | self._members

    def undeclared_files(self, packages: Iterable[Package]) -> list[str]:
        """The files of these packages that lie where modules do, and that no `mod` leads to."""
        folders = {str(package.folder) for package in packages}
        found = []
        for path in self._rust_files:
            if path not in self._reached:
                crate = self.crate_of(path)
                if crate in folders and self._is_placed_as_a_module(path, crate):
                    found.append(path)
        return [path for path in found if not self._is_mentioned(path) and path not in self._records.files]

    def other_crates(self) -> list[str]:
        """The folders of the packages that are not members. One stands for all that are inside it."""
        found: list[str] = []
        for folder in sorted(self._crates - self._members, key=lambda folder: folder.split("/")):
            inside_the_last = found and folder.startswith(f"{found[-1]}/")
            if not inside_the_last and folder.startswith(f"{self._root}/") and self._is_worth_naming(folder):
                found.append(folder)
        return found

    def rust_files_in(self, folder: str) -> list[str]:
        """Those of the crate there, and of the crates inside it that are no members, which no target leads to."""
        start = bisect_left(self._rust_files, f"{folder}/")
        below = takewhile(lambda path: path.startswith(f"{folder}/"), islice(self._rust_files, start, None))
        others = self._members - {folder}
        return [path for path in below if path not in self._reached and self.crate_of(path) not in others]

    def crate_of(self, path: str) -> str:
        """The folder of the nearest manifest above a file; `/` if there is none."""
        folder = os.path.dirname(path)
        while folder not in self._crates and folder != "/":
            folder = os.path.dirname(folder)
        return folder

    def _is_placed_as_a_module(self, path: str, crate: str) -> bool:
        *folders, name = path.removeprefix(f"{crate}/").split("/")
        if not folders:
            return name == "build.rs"
        if f"{path.removesuffix('.rs')}.stderr" in self._files:
            return False
        if os.path.dirname(path) in self._module_folders:
            return True
        if _holds_data(folders):
            return False
        return folders[0] == "src" or (folders[0] in TARGET_FOLDERS and (len(folders) == 1 or name == "mod.rs"))

    def _is_mentioned(self, path: str) -> bool:
        """Whether compiled code names it in a string, as `include_str!`, trybuild and build scripts do."""
        return any(fnmatchcase(path, pattern) for pattern in self._mentions)

    def _is_worth_naming(self, folder: str) -> bool:
        is_vendored = f"{folder}/.cargo-checksum.json" in self._files
        above = self.crate_of(folder)
        inside = folder.removeprefix(f"{above if above in self._members else self._root}/").split("/")
        is_test_input = above in self._members and inside[0] in ("tests", "src") and len(inside) > 1
        if is_vendored or is_test_input or _holds_data(inside) or folder == f"{self._root}/{SPECMARK}":
            return False
        with suppress(Refusal):
            return bool(manifests.package_name(Path(folder))) or manifests.declares_workspace(Path(folder))
        return True

    @cached_property
    def _rust_files(self) -> list[str]:
        return sorted(path for path in self._files if path.endswith(".rs"))

    @cached_property
    def _module_folders(self) -> set[str]:
        return {os.path.dirname(path) for path in self._tree.routes}

    @cached_property
    def _mentions(self) -> set[str]:
        """Patterns for the Rust files that the strings name. What they are relative to is unknown."""
        texts = {text for found in self._tree.files.values() for text in found.mentioned_paths}
        tails = (os.path.normpath(text).lstrip("./") for text in texts if text.endswith(".rs"))
        return {f"*/{tail}" for tail in tails if tail.strip("*/") not in ("rs", ".rs")}


def _holds_data(folders: list[str]) -> bool:
    return any(word in folder for folder in folders for word in _DATA_WORDS)
