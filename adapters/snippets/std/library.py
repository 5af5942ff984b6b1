"""Finding an item or a keyword in the standard library's source, by the name that people use for it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.snippets.std.items import BUILT_IN_DOCS, Export, Inheritance, Item, items_in
from rust_ai_native.adapters.snippets.std.pages import Page, read_page
from rust_ai_native.adapters.snippets.std.templates import expand

CRATES = ("std", "alloc", "core")
_INTERNAL = {"sys", "tests", "unicode"}
_PLATFORMS = {"darwin", "fd", "linux", "net", "raw", "unix", "windows"}
_SPECIAL = re.compile(r'#\[(?:doc\((keyword)|rustc_doc_(primitive)) = "(\w+)"')


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._named: dict[str, list[Item]] = defaultdict(list)
        self._inherited: dict[str, list[str]] = defaultdict(list)
        self._exported: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        templates: dict[str, list[Item]] = defaultdict(list)
        for found in self._scan():
            match found:
                case Inheritance():
                    self._inherited[found.heir].append(found.source)
                case Export():
                    for name in found.names:
                        self._exported[name].append(found.modules)
                case Item(template=str(macro)):
                    templates[macro].append(found)
                case Item():
                    self._add(_special(found))
        for item in expand(folder, templates):
            self._add(item)

    def find(self, topic: str) -> list[Page]:
        """The pages that `topic` may mean, the likeliest first."""
        *path, name = topic.removesuffix("!").split("::")
        items = [item for item in self._named.get(name, ()) if item.kind == "macro" or not topic.endswith("!")]
        readings = (
            # A bare name means a member only where nothing else has it.
            [item for item in items if not path and not item.owner],
            [item for item in items if _lies_under(item, item.modules, path)],
            [item for item in items if self._is_exported_from(item, path)],
            [item for item in items if path and item.owner in self._inherited.get(path[-1], ())],
        )
        pages = next(filter(None, map(_public, readings)), [])
        return sorted(pages, key=lambda page: _rank(page, path))

    def _is_exported_from(self, item: Item, path: list[str]) -> bool:
        return any(_lies_under(item, modules, path) for modules in self._exported.get(item.owner or item.name, ()))

    def titles(self) -> Iterator[str]:
        return (title(item) for items in self._named.values() for item in items)

    def _add(self, item: Item) -> None:
        if "$" not in f"{item.owner}{item.name}":
            self._named[item.name].append(item)

    def _scan(self) -> Iterator[Item | Inheritance | Export]:
        for crate in CRATES:
            source = self.folder / crate / "src"
            for folder, inner, files in os.walk(source):
                parts = Path(folder).relative_to(source).parts
                inner[:] = sorted(set(inner) & _PLATFORMS if parts == ("os",) else set(inner) - _INTERNAL)
                for file in (Path(folder, name) for name in sorted(files) if name.endswith(".rs")):
                    if file.stem != "tests":
                        modules = parts if file.stem in ("lib", "mod") else (*parts, file.stem)
                        yield from items_in(file, file.read_text("utf-8"), modules)


def title(item: Item) -> str:
    name = f"{item.name}!" if item.kind == "macro" else item.name
    return f"{item.owner}::{name}" if item.owner else name


def full_title(item: Item) -> str:
    """A topic that tells the item from its namesakes."""
    modules = {"keyword": (), "macro": (), "primitive": ("primitive",)}.get(item.kind, item.modules or ("std",))
    return "::".join([*modules, title(item)])


def _special(item: Item) -> Item:
    """Keywords and primitive types are documented on empty modules, which an attribute names."""
    if item.kind == "mod" and item.file.stem in BUILT_IN_DOCS:
        for found in filter(None, map(_SPECIAL.match, read_page(item).attributes)):
            return replace(item, kind=found[1] or found[2], name=found[3].replace("SelfTy", "Self"), modules=())
    return item


def _lies_under(item: Item, modules: tuple[str, ...], path: list[str]) -> bool:
    """Exports flatten and join modules (`hash/map.rs` is `hash_map`), so compare their words, not the paths."""
    if item.owner and path:
        if path[-1] != item.owner:
            return False
        path = path[:-1]
    # `std::hash::HashMap` does not exist, though `collections/hash` does. Numbers' modules stand in `num`.
    if len(path) > 1 and path[0] in CRATES and path[1] != "primitive" and modules[:1] not in ((path[1],), ("num",)):
        return False
    return _words(path) - {*CRATES, "primitive"} <= _words(modules)


def _words(modules: list[str] | tuple[str, ...]) -> set[str]:
    return {word for module in modules for word in module.split("_")}


def _public(items: list[Item]) -> list[Page]:
    return [page for page in map(read_page, items) if page.is_public]


def _rank(page: Page, path: list[str]) -> tuple[int, ...]:
    item = page.item
    modules = tuple(each for each in (path[:-1] if item.owner else path) if each not in CRATES)
    built_in = item.kind in ("keyword", "primitive")
    return (
        built_in != (not path or "primitive" in path),
        (item.kind == "keyword") == bool(path),
        not page.is_stable,
        bool(path) and item.modules != modules,
        bool(path) and item.modules[:1] != modules[:1],
        # `Result` is the one in `result`. Failing that, the library writes most about what is used most.
        item.modules != ((item.owner or item.name).lower(),),
        -len(page.prose),
    )
