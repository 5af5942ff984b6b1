"""Which files form a crate, found as rustc finds them: from its root, through `mod` and `include!`.

No `cfg` is evaluated. The walk reaches the files of every configuration, and notes the predicates on the way to each.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from rust_ai_native.adapters.source.module_files import Location, default_locations, explicit_location, location_of
from rust_ai_native.adapters.source.store import FileStore
from rust_ai_native.adapters.source.tokens.conditional import ConditionalCode, ModuleDeclaration, read_conditional
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")

_WORTH_READING = (b"cfg", b"mod", b"include", b"test", b".rs")


class CrateRoot(Struct, frozen=True, eq=False):
    name: str
    file: str
    package_folder: str


class ModuleFile(Struct, frozen=True, eq=False):
    """One place of a file in a crate. A file that several `mod` lines name has several."""

    file: str
    crate: CrateRoot
    module: tuple[str, ...]
    """Its path, from the crate's name."""
    folder: str
    """Where the files of its modules are."""
    conditions: tuple[str, ...] = ()
    """The predicates of the `mod` lines that lead to it, outermost first."""
    through_macro: bool = False
    reached_through: tuple[str, ...] = ()
    """The files that hold those lines."""


class ConditionalStore(FileStore[ConditionalCode]):
    def __init__(self, root: Path) -> None:
        super().__init__(root, "conditional", ConditionalCode, ("rust_ai_native.adapters.source.tokens",))

    def compute(self, path: str, content: bytes) -> ConditionalCode:
        content.decode()
        return read_conditional(content) if any(word in content for word in _WORTH_READING) else ConditionalCode()

    def unreadable(self, error: OSError | UnicodeDecodeError) -> ConditionalCode:
        return ConditionalCode()


Reader = Callable[[set[str]], Mapping[str, Sequence[ModuleDeclaration]]]
"""Gives the declarations in each of some files, and leaves out those that do not exist."""


def walk_modules(starts: Iterable[ModuleFile], read: Reader) -> list[ModuleFile]:
    """One level of modules at a time, so that `read` is given many files at once, and none that it has given before."""
    found: list[ModuleFile] = []
    declarations: dict[str, Sequence[ModuleDeclaration]] = {}
    level = list(starts)
    while level:
        declarations |= read({place.file for place in level} - declarations.keys())
        level = [place for place in level if place.file in declarations]
        found += level
        level = [child for place in level for each in declarations[place.file] for child in _children(place, each)]
    return found


def start_of(root: CrateRoot, folder: str | None = None) -> ModuleFile:
    """`folder` is for a walk that starts at a module: a true root has its modules beside it."""
    return ModuleFile(root.file, root, (root.name,), os.path.dirname(root.file) if folder is None else folder)


def declared_files(file: str, text: str, folder: str | None = None) -> list[str]:
    """Every path that the `mod` and `include!` lines of one text may mean, whether or not a file is there."""
    start = start_of(CrateRoot("", file, os.path.dirname(file)), folder)
    declarations = read_conditional(text.encode(errors="replace")).declarations
    return [child.file for each in declarations for child in _children(start, each)]


def read_absolute(call: Call, store: FileStore[T], files: Iterable[str]) -> dict[str, T]:
    """`store.read`, for absolute paths."""
    prefix = f"{call.root}/"
    by_name = {
        file.removeprefix(prefix) if file.startswith(prefix) else os.path.relpath(file, call.root): file
        for file in files
    }
    return {by_name[name]: value for name, value in store.read(call, by_name).items()}


def _children(parent: ModuleFile, declaration: ModuleDeclaration) -> Iterator[ModuleFile]:
    """Each file that `declaration` may mean, unless that would close a circle."""
    module = (*parent.module, *declaration.modules, *filter(None, [declaration.name]))
    conditions = parent.conditions + declaration.conditions
    through_macro = parent.through_macro or declaration.in_macro
    above = (*parent.reached_through, parent.file)
    for file, folder in _locations(parent, declaration):
        if file not in above:
            yield ModuleFile(file, parent.crate, module, folder, conditions, through_macro, above)


def _locations(parent: ModuleFile, declaration: ModuleDeclaration) -> list[Location]:
    path, within = declaration.path, declaration.within
    if not declaration.name:
        if path is None:
            return []
        start = parent.crate.package_folder if declaration.from_package else os.path.dirname(parent.file)
        return [location_of(os.path.join(start, path))]
    # An inline module's `#[path]` starts beside the file, and its bare name in the file's module folder.
    is_moved = within[:1] != declaration.modules[:1]
    folder = os.path.dirname(parent.file) if is_moved else parent.folder
    if path is None:
        return default_locations(folder, within, declaration.name)
    return [explicit_location(parent.file, folder, within, path)]
