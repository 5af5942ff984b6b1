"""The files of some crates, with what those that hold a word declare.

It reads as few files closely as it can, since `find_symbol` waits for it.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.source.declarations import Declarations, declarations_in
from rust_ai_native.adapters.source.module_walk import (
    ConditionalStore,
    CrateRoot,
    ModuleFile,
    read_absolute,
    start_of,
    walk_modules,
)
from rust_ai_native.adapters.source.store import FileStore, read_file
from rust_ai_native.adapters.source.tokens.conditional import ModuleDeclaration
from rust_ai_native.supervisor.tools.call import Call

# Only a test of whether a file is worth parsing. A false match costs time and nothing else.
_MAY_LINK = re.compile(rb"mod\s+[^\s;{]+\s*[;/]|include\s*!")


class DeclarationIndex(FileStore[Declarations]):
    """A store of its own, so that the gates never pay for it."""

    def __init__(self, root: Path) -> None:
        super().__init__(root, "declarations", Declarations, ("rust_ai_native.adapters.source", "tree_sitter_rust"))

    def compute(self, path: str, content: bytes) -> Declarations:
        try:
            return declarations_in(content)
        except RecursionError:
            return Declarations()

    def unreadable(self, error: OSError | UnicodeDecodeError) -> Declarations:
        return Declarations()


class CrateFiles(Struct):
    files: list[ModuleFile] = []
    declarations: dict[str, Declarations] = {}
    """By file, for those that hold the word that was asked for."""
    unfollowed: set[str] = set()
    """The files that cannot be read, or that `include!` a path which only the compiler can work out."""


def crate_files(call: Call, roots: Iterable[CrateRoot], word: str | None = None) -> CrateFiles:
    """Paths are absolute. Call it from a thread."""
    tree = CrateFiles()
    holding_the_word: list[str] = []

    def read(files: set[str]) -> dict[str, list[ModuleDeclaration]]:
        found: dict[str, list[ModuleDeclaration]] = {file: [] for file in sorted(files) if os.path.isfile(file)}
        linking = []
        for file in found:
            try:
                content = read_file(Path(file))
            except OSError:
                tree.unfollowed.add(file)
                continue
            if _MAY_LINK.search(content):
                linking.append(file)
            if word and word.encode() in content:
                holding_the_word.append(file)
        for file, code in read_absolute(call, call.shared(ConditionalStore, call.root), linking).items():
            found[file] = code.declarations
            if any(not each.name and each.path is None for each in code.declarations):
                tree.unfollowed.add(file)
        return found

    tree.files = walk_modules(map(start_of, roots), read)
    if holding_the_word:
        tree.declarations = read_absolute(call, call.shared(DeclarationIndex, call.root), holding_the_word)
    return tree
