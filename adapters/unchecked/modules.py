"""The targets that each file is part of, and under which `cfg` predicates. Paths are absolute."""

import os
from collections.abc import Iterable, Mapping

from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import Package, Target
from rust_ai_native.adapters.source.module_walk import (
    ConditionalStore,
    CrateRoot,
    read_absolute,
    start_of,
    walk_modules,
)
from rust_ai_native.adapters.source.tokens.conditional import ConditionalCode, ModuleDeclaration
from rust_ai_native.supervisor.tools.call import Call

_Drafts = Mapping[str, bytes | None]
"""Sources that stand in for files, saved or not. `None` stands for no file."""


class Route(Struct, frozen=True, gc=False):
    """One way in which a file becomes part of a target."""

    package: Package
    target: Target
    conditions: tuple[str, ...]
    through_macro: bool


class ModuleTree(Struct, frozen=True):
    routes: dict[str, list[Route]]
    files: dict[str, ConditionalCode]


def module_tree(call: Call, packages: Iterable[Package], drafts: _Drafts | None = None) -> ModuleTree:
    """Call it from a thread."""
    store = call.shared(ConditionalStore, call.root)
    given = drafts or {}
    tree = ModuleTree({}, {path: store.compute(path, source) for path, source in given.items() if source is not None})

    def read(files: set[str]) -> dict[str, list[ModuleDeclaration]]:
        tree.files.update(read_absolute(call, store, sorted(filter(os.path.isfile, files - given.keys()))))
        return {file: tree.files[file].declarations for file in files if file in tree.files}

    targets = {
        CrateRoot(target.name, os.path.normpath(target.src_path), str(package.folder)): (package, target)
        for package in packages
        for target in package.targets
    }
    for place in walk_modules(map(start_of, targets), read):
        conditions = place.conditions + tree.files[place.file].whole_file
        tree.routes.setdefault(place.file, []).append(Route(*targets[place.crate], conditions, place.through_macro))
    return tree
