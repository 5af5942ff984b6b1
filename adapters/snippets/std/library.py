"""Finding an item or a keyword in the standard library's source, by the name that people use for it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.snippets.std.items import BUILT_IN_DOCS, Export, Inheritance, StdItem, items_in
from rust_ai_native.adapters.snippets.std.pages import Page, read_page
from rust_ai_native.adapters.snippets.std.templates import expand

CRATES = ("std", "alloc", "core")
_INTERNAL = {"sys", "tests", "unicode"}
_PLATFORMS = {"darwin", "fd", "linux", "net", "raw", "unix", "windows"}
_BUILT_IN_ATTRIBUTE = re.compile(r'#\[(?:doc\((keyword)|rustc_doc_(primitive)) = "(\w+)"')


class StdLibrary:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._named: dict[str, list[StdItem]] = defaultdict(list)
        self._inherited: dict[str, list[str]] = defaultdict(list)
        self._exported: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        templates: dict[str, list[StdItem]] = defaultdict(list)
        for found in self._scan():
            match found:
                case Inheritance():
                    self._inherited[found.heir].append(found.source)
                case Export():
                    for name in found.names:
                        self._exported[name].append(found.modules)
                case StdItem(template=str(macro)):
                    templates[macro].append(found)
                case StdItem():
                    self._add(_as_built_in(found))
        for item in expand(folder, templates):
            self._add(item)

    def find(self, topic: str) -> list[Page]:
        """The pages that `topic` may mean, the likeliest first."""
        *path, name = topic.removesuffix("!").split("::")
        items = [item for item in self._named.get(name, ()) if item.kind == "macro" or not topic.endswith("!")]
        # Ways to read the topic. The first that gives any page wins.
        readings = (
            # A bare name means a member only where nothing else has it.
            [item for item in items if not path and not item.owner],
            [item for item in items if _lies_under(item, item.modules, path)],
            [item for item in items if self._is_exported_from(item, path)],
            [item for item in items if path and item.owner in self._inherited.get(path[-1], ())],
        )
        for reading in readings:
            if pages := _public_pages(reading):
                return sorted(pages, key=lambda page: _rank(page, path))
        return []

    def _is_exported_from(self, item: StdItem, path: list[str]) -> bool:
        return any(_lies_under(item, modules, path) for modules in self._exported.get(item.owner or item.name, ()))

    def titles(self) -> Iterator[str]:
        return (title(item) for items in self._named.values() for item in items)

    def _add(self, item: StdItem) -> None:
        has_macro_variable = "$" in f"{item.owner}{item.name}"
        if not has_macro_variable:
            self._named[item.name].append(item)

    def _scan(self) -> Iterator[StdItem | Inheritance | Export]:
        for crate in CRATES:
            source = self.folder / crate / "src"
            for folder, inner, files in os.walk(source):
                parts = Path(folder).relative_to(source).parts
                inner[:] = sorted(set(inner) & _PLATFORMS if parts == ("os",) else set(inner) - _INTERNAL)
                for file in (Path(folder, name) for name in sorted(files) if name.endswith(".rs")):
                    if file.stem != "tests":
                        modules = parts if file.stem in ("lib", "mod") else (*parts, file.stem)
                        yield from items_in(file, file.read_text("utf-8"), modules)


def title(item: StdItem) -> str:
    name = f"{item.name}!" if item.kind == "macro" else item.name
    return f"{item.owner}::{name}" if item.owner else name


def full_title(item: StdItem) -> str:
    """A topic that tells the item from others of the same name."""
    if item.kind in ("keyword", "macro"):
        return title(item)
    if item.kind == "primitive":
        return f"primitive::{title(item)}"
    return "::".join([*(item.modules or ["std"]), title(item)])


def _as_built_in(item: StdItem) -> StdItem:
    """Keywords and primitive types are documented on empty modules, which an attribute names."""
    if item.kind == "mod" and item.file.stem in BUILT_IN_DOCS:
        for attribute in read_page(item).attributes:
            if found := _BUILT_IN_ATTRIBUTE.match(attribute):
                keyword, primitive, name = found.groups()
                return replace(item, kind=keyword or primitive, name=name.replace("SelfTy", "Self"), modules=())
    return item


def _lies_under(item: StdItem, modules: tuple[str, ...], path: list[str]) -> bool:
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


def _public_pages(items: list[StdItem]) -> list[Page]:
    return [page for page in map(read_page, items) if page.is_public]


def _rank(page: Page, path: list[str]) -> tuple[int, ...]:
    """A sort key, of which the smallest is the likeliest. Each part is a mark against the page, the gravest first."""
    item = page.item
    named_modules = tuple(segment for segment in (path[:-1] if item.owner else path) if segment not in CRATES)
    is_built_in = item.kind in ("keyword", "primitive")
    wants_built_in = not path or "primitive" in path
    wants_keyword = not path
    # `Result` means the one in the module `result`.
    is_in_module_of_its_name = item.modules == ((item.owner or item.name).lower(),)
    return (
        is_built_in != wants_built_in,
        (item.kind == "keyword") != wants_keyword,
        not page.is_stable,
        bool(path) and item.modules != named_modules,
        bool(path) and item.modules[:1] != named_modules[:1],
        not is_in_module_of_its_name,
        -len(page.prose),  # The library writes most about what is used most.
    )
