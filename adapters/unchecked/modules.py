"""Which files each target's `mod` lines lead to, and under which `cfg` predicates. Paths are absolute."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import Package, Target
from rust_ai_native.adapters.source.module_files import Location, default_locations, explicit_location, location_of
from rust_ai_native.adapters.source.store import FileStore
from rust_ai_native.adapters.source.tokens.conditional import ConditionalCode, ModuleDeclaration, read_conditional
from rust_ai_native.supervisor.tools.call import Call

_WORTH_READING = (b"cfg", b"mod", b"include", b"test", b".rs")
_MOST_ROUTES = 16
"""For one file of one target. It also ends a cycle of `#[path]` attributes."""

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


class ConditionalStore(FileStore[ConditionalCode]):
    def __init__(self, root: Path) -> None:
        super().__init__(root, "conditional", ConditionalCode, ("rust_ai_native.adapters.source.tokens",))

    def compute(self, path: str, content: bytes) -> ConditionalCode:
        try:
            content.decode()
        except UnicodeDecodeError as error:
            return self.unreadable(error)
        return read_conditional(content) if any(word in content for word in _WORTH_READING) else ConditionalCode()

    def unreadable(self, error: OSError | UnicodeDecodeError) -> ConditionalCode:
        return ConditionalCode()


class _Visit(Struct, frozen=True, gc=False):
    file: str
    folder: str
    """Where the files of its modules are."""
    route: Route


def module_tree(call: Call, packages: Iterable[Package], drafts: _Drafts | None = None) -> ModuleTree:
    """Call it from a thread."""
    store = call.shared(ConditionalStore, call.root)
    drafts = drafts or {}
    removed = {path for path, source in drafts.items() if source is None}
    tree = ModuleTree({}, {path: store.compute(path, source) for path, source in drafts.items() if source is not None})
    visits = []
    for package in packages:
        for target in package.targets:
            file, folder = location_of(target.src_path)
            if file not in removed:
                visits.append(_Visit(file, folder, Route(package, target, (), False)))
    # One level of modules at a time, so that the store reads many files at once.
    while visits:
        unread = {_from_root(call, visit.file): visit.file for visit in visits if visit.file not in tree.files}
        tree.files.update((unread[name], found) for name, found in store.read(call, unread).items())
        visits = [child for visit in visits for child in _enter(tree, visit, removed)]
    return tree


def _from_root(call: Call, path: str) -> str:
    prefix = f"{call.root}/"
    return path.removeprefix(prefix) if path.startswith(prefix) else os.path.relpath(path, call.root)


def _enter(tree: ModuleTree, visit: _Visit, removed: set[str]) -> Iterator[_Visit]:
    """Record the visit, and give those that it leads to."""
    outer, found = visit.route, tree.files[visit.file]
    routes = tree.routes.setdefault(visit.file, [])
    if len(routes) >= _MOST_ROUTES and sum(each.target is outer.target for each in routes) >= _MOST_ROUTES:
        return
    routes.append(Route(outer.package, outer.target, outer.conditions + found.whole_file, outer.through_macro))
    for declaration in found.declarations:
        conditions = outer.conditions + declaration.conditions
        route = Route(outer.package, outer.target, conditions, outer.through_macro or declaration.in_macro)
        for file, folder in _locations(visit, declaration):
            if file in tree.files or (file not in removed and os.path.isfile(file)):
                yield _Visit(file, folder, route)
                break


def _locations(visit: _Visit, declaration: ModuleDeclaration) -> list[Location]:
    if declaration.path is None:
        return default_locations(visit.folder, declaration.within, declaration.name)
    inline = declaration.within if declaration.name else ()
    return [explicit_location(visit.file, visit.folder, inline, declaration.path)]
