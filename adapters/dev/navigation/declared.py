"""The workspace's own definitions of a name, from the source alone."""

import os
from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.adapters.source.crate_files import CrateFiles
from rust_ai_native.adapters.source.declarations import Declaration


class Declared(Struct, frozen=True):
    file: str
    """Absolute."""
    path: tuple[str, ...]
    """From the crate's name to its own."""
    declaration: Declaration

    @property
    def place(self) -> tuple[str, int, int]:
        return os.path.realpath(self.file), self.declaration.line, self.declaration.character


def declared_as(tree: CrateFiles, name: str) -> Iterator[Declared]:
    """`tree` must have been read for this name. One in a file that several crates share comes once for each."""
    for place in tree.files:
        if declarations := tree.declarations.get(place.file):
            for declaration in declarations.declared:
                if declaration.name == name:
                    parents = (*place.module, *declaration.parents)
                    path = (place.crate.name, name) if declaration.is_exported_macro else (*parents, name)
                    yield Declared(place.file, path, declaration)
