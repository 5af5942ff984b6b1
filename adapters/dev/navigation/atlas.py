"""The analyzer's places, as a user reads them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from rust_ai_native.adapters.dev.navigation.results import Definition, FileUses, Use
from rust_ai_native.adapters.oracle.hover import card_of
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Hover, Link, Location

_SOURCE_CHARACTERS = 200
_NOT_DOCS = re.compile(r"Implements notable traits|size = |no Drop|needs Drop|impl Drop|type param may|Is (not )?dyn-")


class Atlas:
    """Lasts for one operation, in which no text changes."""

    def __init__(self, analyzer: Analyzer, root: Path) -> None:
        self.analyzer = analyzer
        self.root = root
        self.text = cache(analyzer.text)
        self.real: Callable[[Path], Path] = cache(Path.resolve)
        """A file behind a symlink has two names, and git patches it only under its own."""
        self._sources = set(analyzer.files.sources())

    def is_local(self, place: Location) -> bool:
        """In the source of the workspace or a path dependency: not fetched, and not generated."""
        return place.path in self._sources

    def is_std(self, place: Location) -> bool:
        return place.path.is_relative_to(self.analyzer.launch.options["cargo"]["sysrootSrc"])

    def files_with(self, pattern: re.Pattern[str]) -> list[Path]:
        return sorted(path for path in self._sources if pattern.search(self.text(path).content))

    def file(self, path: Path) -> str:
        """std is reached through links in our cache, which mean nothing to the user."""
        is_ours = path in self._sources and path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if is_ours else os.path.realpath(path)

    def spelling(self, place: Location) -> str:
        text = self.text(place.path)
        (line, start), (last, end) = text.ours(place.range.start), text.ours(place.range.end)
        return text.line(line)[start:end] if line == last else ""

    def spells(self, place: Location, name: str) -> bool:
        """The place of an item that a macro both makes and names is that macro's call."""
        return self.spelling(place).removeprefix("r#") == name.removeprefix("r#")

    def by_file(self, places: Iterable[Location]) -> list[FileUses]:
        groups = groupby(sorted(set(places)), key=lambda place: place.path)
        return [FileUses(self.file(path), list(self._uses(path, group))) for path, group in groups]

    async def follow(self, relation: str, place: Location) -> list[Location]:
        """The `definition`, `declaration` or `implementation` of what is named at `place`."""
        links = await self.analyzer.ask_at(f"textDocument/{relation}", place.path, place.range.start, list[Link] | None)
        return [link.location for link in links or ()]

    async def define(self, place: Location, name: str, owner: str | None = None) -> Definition:
        """Describe the item whose name stands at `place`, in the type or trait `owner` if it has one."""
        hover = None
        if self.spells(place, name):
            hover = await self.analyzer.ask_at("textDocument/hover", place.path, place.range.start, Hover | None)
        card = card_of(hover)
        text = self.text(place.path)
        line, character = text.ours(place.range.start)
        parents = card.heads[0].split("::") if card.heads[1:] else []
        path = [*parents, *([owner] if owner and [owner] != parents[-1:] else []), name]
        sections = [section.strip() for section in card.rest.split("\n---\n")]
        docs = "\n\n".join(section for section in sections if section and not _NOT_DOCS.match(section))
        signature = card.heads[-1] if card.heads else text.line(line).strip()[:_SOURCE_CHARACTERS]
        return Definition("::".join(path), self.file(place.path), line, character, signature, docs)

    def _uses(self, path: Path, places: Iterable[Location]) -> Iterator[Use]:
        text = self.text(path)
        for place in places:
            line, character = text.ours(place.range.start)
            start = max(character - _SOURCE_CHARACTERS // 2, 0) if character > _SOURCE_CHARACTERS else 0
            yield Use(line, character, text.line(line)[start:].strip()[:_SOURCE_CHARACTERS])
