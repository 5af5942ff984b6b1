"""The workspace's own definitions of a name, from the source alone."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.adapters.source.crate_files import CrateFiles
from rust_ai_native.adapters.source.declarations import Declaration, declarations_in
from rust_ai_native.supervisor.text import saved_text

_TYPE_OR_TRAIT = re.compile(r"\b(struct|enum|union|trait) ")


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


def crates_named(tree: CrateFiles, path: list[str]) -> list[Declared]:
    """The first is the library, if a program has the same name."""
    crates = (place.crate for place in tree.files if [place.crate.name] == path)
    declaration = Declaration(path[-1], "module", (), 1, 0, 1, 1, f"crate {path[-1]}", "")
    return [Declared(crate.file, (crate.name,), declaration) for crate in crates][:1]


def members_of(tree: CrateFiles, owner: Declared) -> list[str]:
    """The signatures of what it holds, private ones too, and the traits that it implements. It blocks."""
    found = owner.declaration
    if found.kind == "module":
        files = [place.file for place in tree.files if place.module == owner.path][:1]
        inside = () if files else (*found.parents, found.name)
        declared = declarations_in((saved_text(files[0] if files else owner.file) or "").encode()).declared
        return [each.signature for each in declared if each.parents == inside]
    if not _TYPE_OR_TRAIT.search(found.signature):
        return []
    members: list[Declaration] = []
    for file in dict.fromkeys(place.file for place in tree.files if place.crate.name == owner.path[0]):
        declared = tree.declarations[file].declared if file in tree.declarations else []
        # Another file that declares the same name is about its own item.
        if file == owner.file or not any(each.name == found.name and not each.parents for each in declared):
            members += (each for each in declared if each.parents[-1:] == (found.name,))
    attributes = "".join((saved_text(owner.file) or "").split("\n")[found.first_line - 1 : found.line])
    derived = re.findall(r"(\w+)\s*(?:,|$)", ",".join(re.findall(r"\bderive\(([^)]*)", attributes)))
    traits = sorted({*derived, *(each.trait for each in members if each.trait)})
    own = [each.signature for each in members if not each.trait]
    return [*own, f"implements {', '.join(traits)}"] if traits else own
