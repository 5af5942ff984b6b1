"""Which Rust files have moved since a baseline was written, and what their items and tests are called now.

A file has moved if it is gone and git calls that a rename, in a commit or in the working tree. git pairs each old file
with one new file, so a copy has not moved.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.manifests import package_name
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.source.module_files import FOLDER_OWNERS, files_owning, module_folder
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_IN_A_CRATE = re.compile(r"(?:(.+?)/)??((?:src|tests)/.+)")
_Name = tuple[str, ...]


class Moves(Struct, frozen=True, dict=True):
    root: Path
    files: dict[str, str] = {}
    """Each old path with the present one, from the root."""

    def file(self, path: str) -> str:
        return self.files.get(path, path)

    def module(self, path: str) -> str:
        """What conform and specmap call the module of a file, which need not exist."""
        return layout.crate_at(self.root, _split(path)[0]).module(path)

    def symbol(self, symbol: str) -> str:
        return "::".join(_renamed(tuple(symbol.split("::")), self._modules) or [symbol])

    def test(self, test_id: str) -> str:
        binary, _, name = test_id.partition(" ")
        package, _, target = binary.partition("::")
        # The modules of `src/main.rs` lie beside those of the library.
        for place in (target, "") if target.startswith("bin/") else (target,):
            if renamed := _renamed((package, place, *name.split("::")), self._test_modules):
                new_package, new_place, *names = renamed
                new_target = target if new_place == place else new_place
                return f"{'::'.join(filter(None, (new_package, new_target)))} {'::'.join(names)}"
        return test_id

    @cached_property
    def _with_neighbours(self) -> dict[str, str]:
        """A module inside one that has moved keeps its name if its own file is still in the old folder."""
        folders = [module_folder(old) for old in self.files if _target_and_module(old)[1:]]
        stayed = [path for folder in folders for path in layout.walk(self.root, folder, (".rs",))]
        return {path: path for path in stayed} | self.files

    @cached_property
    def _modules(self) -> dict[_Name, _Name]:
        pairs = ([tuple(self.module(path).split("::")) for path in move] for move in self._with_neighbours.items())
        # A crate's name starts all its symbols, also those of the files that stayed.
        return {old: new for old, new in pairs if len(old) > 1 or len(new) == 1}

    @cached_property
    def _test_modules(self) -> dict[_Name, _Name]:
        found = {}
        for old, new in self._with_neighbours.items():
            package = package_name(self.root / _split(new)[0]) or ""
            old_package = package_name(self.root / _split(old)[0]) or package
            if any(was := _target_and_module(old)) and not self._is_placed_by_path(new):
                found[old_package, *was] = (package, *_target_and_module(new))
        return found

    def _is_placed_by_path(self, file: str) -> bool:
        """The compiler's name for it then does not follow from where it lies."""
        places = [self.root / _split(file)[0] / MANIFEST]
        for folder in map(str, Path(module_folder(file)).parents):
            places += [self.root / each for each in files_owning(folder)]
            places += [self.root / folder / name for name in FOLDER_OWNERS]
        pattern = re.compile(rf'\bpath\s*=\s*"([^"]*/)?{re.escape(os.path.basename(file))}"')
        return os.path.basename(file) not in FOLDER_OWNERS and any(pattern.search(saved_text(p) or "") for p in places)


def moves_since(call: Call, baseline: str) -> Moves:
    """Since the last commit that changed `baseline`. Outside a repository nothing has moved. It blocks."""
    renames = []
    if top_of(call.root):
        from rust_ai_native.adapters.project import git

        with suppress(Refusal):
            renames = git.blocking(call, git.renames_since_change_of, baseline, ".rs")
    files: dict[str, str] = {}
    for old, new in renames:
        files = {first: new if last == old else last for first, last in files.items()} | {old: new}
    exists = {path for path in (*files, *files.values()) if os.path.lexists(call.root / path)}
    return Moves(call.root, {old: new for old, new in files.items() if old not in exists and new in exists})


def _split(path: str) -> tuple[str, str]:
    """The crate's folder, and the path inside it."""
    found = _IN_A_CRATE.fullmatch(path)
    return (found[1] or ".", found[2]) if found else (".", path)


def _target_and_module(path: str) -> _Name:
    """The target as a test's id has it, which is empty for the library, and then the module's path."""
    top, *names = module_folder(_split(path)[1]).split("/")
    if top == "src" and names[:1] == ["bin"] and names[1:]:
        return (f"bin/{names[1]}", *names[2:])
    return ("", *names) if top == "src" or not names else tuple(names)


def _renamed(name: _Name, modules: Mapping[_Name, _Name]) -> _Name | None:
    """By the innermost module around it that has moved."""
    depth = next((depth for depth in range(len(name) - 1, 0, -1) if name[:depth] in modules), 0)
    return (*modules[name[:depth]], *name[depth:]) if depth else None
