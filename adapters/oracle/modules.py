"""How to declare a file that no `mod` does.

Files are named relative to the root, with forward slashes. `drafts` stand in for the disk. Only the files in and
above a module's folder are asked whether they declare it.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from rust_ai_native.adapters.project.targets import TARGET_FOLDERS
from rust_ai_native.adapters.source.module_files import FOLDER_OWNERS, files_owning, module_folder
from rust_ai_native.adapters.source.module_walk import declared_files
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import decoded


def is_undeclared(root: Path, file: str, drafts: Mapping[str, str]) -> bool:
    """Whether it is neither the root of a crate nor declared by a file above it."""
    tree = _ModuleFiles(root, drafts)
    module = tree.module_of(file)
    return module is not None and not tree.declares(file, module)


def declarations(root: Path, file: str, drafts: Mapping[str, str], choice: int = 0) -> dict[str, str]:
    """The further drafts that put an undeclared `file` in its crate. They only add a last line, so no place moves.

    Empty if the file is declared, is a crate's root, or has no crate above it. Where several files could declare it, as
    `lib.rs` and `main.rs` can, `choice` picks one.
    """
    tree = _ModuleFiles(root, drafts)
    module = tree.module_of(file)
    if module is None or tree.declares(file, module):
        return {}
    others = (tree.text(parent) for parent, _ in tree.parents(module) if parent != file)
    if any(literal.endswith(PurePosixPath(file).name) for text in others for literal in search.string_literals(text)):
        return {}  # `include_str!` or a macro may name it.
    if not (parents := list(tree.parents(module))):
        return {}
    names = parents[0][1]
    nearest = [parent for parent, path in parents if path == names and parent != file] or [parents[0][0]]
    parent = nearest[min(choice, len(nearest) - 1)]
    if not all(map(str.isidentifier, names)) or names[0] in search.inline_modules(tree.text(parent)):
        return {}
    # Private, as a procedural macro crate may export no module. Nothing uses it yet, which is no fault of the file.
    item = f"mod r#{names[-1]};"
    for name in reversed(names[:-1]):
        item = f"mod r#{name} {{ pub {item} }}"
    added = {parent: f"{tree.text(parent)}\n#[allow(dead_code, unreachable_pub)] {item}\n"}
    return added | declarations(root, parent, {**drafts, **added}, choice)


class _ModuleFiles:
    def __init__(self, root: Path, drafts: Mapping[str, str]) -> None:
        self._root = root
        self._drafts = drafts

    def exists(self, file: PurePosixPath) -> bool:
        return str(file) in self._drafts or (self._root / file).is_file()

    def text(self, file: str) -> str:
        if file in self._drafts:
            return self._drafts[file]
        return decoded((self._root / file).read_bytes())

    def declares(self, file: str, module: PurePosixPath) -> bool:
        """Whether another file holds a `mod` or `include!` for it, under whatever `cfg`."""
        for parent, names in self.parents(module):
            folder = module.parents[len(names) - 1]
            if file in map(os.path.normpath, declared_files(parent, self.text(parent), str(folder))):
                return True
        return False

    def module_of(self, file: str) -> PurePosixPath | None:
        """`src/a` for `src/a.rs` and `src/a/mod.rs`; `None` for the root of a crate."""
        path = PurePosixPath(file)
        if path.suffix != ".rs" or path.name in ("lib.rs", "main.rs") or self._holds_targets(path.parent):
            return None
        if path.name == "build.rs" and self._is_package(path.parent):
            return None
        return PurePosixPath(module_folder(file))

    def parents(self, module: PurePosixPath) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The files that could declare `module`, nearest first, each with the module's path from there."""
        for folder in module.parents:
            files = [folder / name for name in FOLDER_OWNERS]
            if self._holds_targets(folder):
                files += [folder / each.name for each in sorted((self._root / folder).glob("*.rs"))]
            elif folder.name and not self._is_package(folder):
                beside, _ = files_owning(str(folder))
                files.insert(0, PurePosixPath(beside))
            for file in filter(self.exists, files):
                yield str(file), module.relative_to(folder).parts
            if self._is_package(folder) or self._holds_targets(folder):
                return

    def _is_package(self, folder: PurePosixPath) -> bool:
        return self.exists(folder / "Cargo.toml")

    def _holds_targets(self, folder: PurePosixPath) -> bool:
        return any(folder.match(name) and self._is_package(folder.parents[name.count("/")]) for name in TARGET_FOLDERS)
