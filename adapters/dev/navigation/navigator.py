"""Asking the analyzer about places in the workspace, and giving them as a user reads them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from rust_ai_native.adapters.dev.navigation.results import Definition, FileUses, Use
from rust_ai_native.adapters.oracle.hover import card_of
from rust_ai_native.adapters.source.declarations import Declaration, declarations_in
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Hover, Link, Location, Range
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_SOURCE_CHARACTERS = 200
_INCLUDED_DOCS = re.compile(r"doc\s*=\s*include_str!|doctest!|doc_comment!")
"""The two macros are those of the crate `doc-comment`."""
_NOT_DOCS = re.compile(r"Implements notable traits|size = |no Drop|needs Drop|impl Drop|type param may|Is (not )?dyn-")


class Navigator:
    """Lasts for one operation, in which no text changes."""

    def __init__(self, call: Call, analyzer: Analyzer) -> None:
        self.call = call
        self.analyzer = analyzer
        self.root = call.root
        self.text = cache(analyzer.text)
        self.declarations = cache(lambda path: declarations_by_place(self.text(path).content))
        self.real: Callable[[Path], Path] = cache(Path.resolve)
        """A file behind a symlink has two names, and git patches it only under its own."""
        self.sources = set(analyzer.files.sources())

    def is_local(self, place: Location) -> bool:
        """In the source of the workspace or a path dependency: not fetched, and not generated."""
        return place.path in self.sources

    def is_generated(self, place: Location) -> bool:
        """Written by a build script."""
        return place.path.is_relative_to(self.analyzer.launch.options["cargo"]["targetDir"])

    def is_std(self, place: Location) -> bool:
        return place.path.is_relative_to(self.analyzer.launch.options["cargo"]["sysrootSrc"])

    def files_with(self, pattern: re.Pattern[str]) -> list[Path]:
        return sorted(path for path in self.sources if pattern.search(self.text(path).content))

    def unsearched(self) -> str | None:
        """Why a search of the sources may have missed a file that rustc reads."""
        if not (files := sorted(map(self.file, self.analyzer.launch.unfollowed))):
            return None
        return f"{some_of(files)} cannot be read, or `include!` a file that only the compiler can find; search that too"

    def doc_files(self) -> dict[Path, Path]:
        """The Markdown files that are included as docs, each with a source file that includes it."""
        found = {}
        for source in self.files_with(_INCLUDED_DOCS):
            for literal in search.string_literals(self.text(source).content):
                if literal.endswith(".md") and os.path.isfile(source.parent / literal):
                    found[(source.parent / literal).resolve()] = source
        return found

    def file(self, path: Path) -> str:
        """std is reached through links in our cache, which mean nothing to the user."""
        is_ours = (path in self.sources or path.suffix == ".md") and path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if is_ours else os.path.realpath(path)

    def place(self, path: Path, start: int, end: int) -> Location:
        """From offsets in characters."""
        text = self.text(path)
        return Location(path.as_uri(), Range(text.at_offset(start), text.at_offset(end)))

    def offsets(self, place: Location) -> tuple[int, int]:
        text = self.text(place.path)
        return text.offset_of(place.range.start), text.offset_of(place.range.end)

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
        parents = card.heads[0].split("::") if len(card.heads) > 1 else []
        if owner and parents[-1:] != [owner]:
            parents.append(owner)
        sections = [section.strip() for section in card.rest.split("\n---\n")]
        docs = "\n\n".join(section for section in sections if section and not _NOT_DOCS.match(section))
        signature = card.heads[-1] if card.heads else text.line(line).strip()[:_SOURCE_CHARACTERS]
        return Definition("::".join([*parents, name]), self.file(place.path), line, character, signature, docs)

    def _uses(self, path: Path, places: Iterable[Location]) -> Iterator[Use]:
        text = self.text(path)
        for place in places:
            line, character = text.ours(place.range.start)
            yield use_at(line, character, text.line(line))


def declarations_by_place(text: str) -> dict[tuple[int, int], Declaration]:
    return {(each.line, each.character): each for each in declarations_in(text.encode(errors="replace")).declared}


def use_at(line: int, character: int, source: str) -> Use:
    """Of a very long line, only the part around the place is kept."""
    start = character - _SOURCE_CHARACTERS // 2 if character > _SOURCE_CHARACTERS else 0
    return Use(line, character, source[start:].strip()[:_SOURCE_CHARACTERS])
