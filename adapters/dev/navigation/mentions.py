"""Every place where the workspace spells an item's name, to catch what the analyzer's own search cannot see."""

import re
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path

import trio
from msgspec import Struct
from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.atlas import Atlas
from rust_ai_native.adapters.dev.navigation.macro_bodies import Point, spelled_out
from rust_ai_native.adapters.dev.navigation.symbols import Target
from rust_ai_native.adapters.dev.navigation.syntax import token_at
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.lsp.messages import Location, Range
from rust_ai_native.lsp.text import Text

_DOC_LINE = re.compile(r"\s*//[/!]")
_FENCE = re.compile(r"\s*//[/!]\s*```(.*)")
_RUST_FENCE = re.compile(r"(?:rust|no_run|should_panic|compile_fail|ignore|edition\d+|[\s,`])*")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//.*')


class Mentions(Struct):
    uses: list[Location] = []
    """Those that resolve to the target."""
    unresolved: list[Location] = []
    has_namesakes: bool = False
    """Some resolve to something else."""


async def sort_mentions(atlas: Atlas, target: Target, known: Collection[Location]) -> Mentions:
    """Ask what each mention means, but for the `known` ones."""
    taken = {(atlas.real(place.path), place.range.end) for place in (*known, target.place)}
    goal = {target.place, *await atlas.follow("definition", target.place)}
    mentions = Mentions()

    async def is_settled(place: Location, asked: Location) -> bool:
        if not (defined := await atlas.follow("definition", asked)):
            return False
        if goal.intersection(defined) or goal.intersection(await atlas.follow("declaration", asked)):
            mentions.uses.append(place)
        else:
            mentions.has_namesakes = True
        return True

    found = await trio.to_thread.run_sync(lambda: list(_mentions(atlas, target.word)))
    found = [(place, is_code) for place, is_code in found if (atlas.real(place.path), place.range.end) not in taken]
    blind = [place for place, is_code in found if not (is_code and await is_settled(place, place))]
    plausible = [place for place in blind if not _cannot_mean(atlas, target, place)]
    mentions.has_namesakes |= len(plausible) < len(blind)
    async with _macros_spelled_out(atlas, plausible) as repeated:
        for place in plausible:
            if place not in repeated or not await is_settled(place, repeated[place]):
                mentions.unresolved.append(place)
    return mentions


@asynccontextmanager
async def _macros_spelled_out(atlas: Atlas, places: list[Location]) -> AsyncIterator[dict[Location, Location]]:
    """Where to ask about each of `places` that lies in a macro's body."""
    analyzer = atlas.analyzer
    before = analyzer.documents.drafts
    drafts: dict[Path, str] = {}
    points: dict[Location, Point] = {}
    for path, group in groupby(places, key=lambda place: place.path):
        text = atlas.text(path)
        if "macro_rules" in text.content:
            by_point = {text.ours(place.range.start): place for place in group}
            draft, repeated = await trio.to_thread.run_sync(spelled_out, text, list(by_point))
            drafts |= {path: draft} if repeated else {}
            points |= {by_point[point]: there for point, there in repeated.items()}
    await analyzer.show({**before, **drafts})
    texts = {path: analyzer.text(path) for path in drafts}
    positions = {place: texts[place.path].theirs(*point) for place, point in points.items()}
    yield {place: Location(place.uri, Range(position, position)) for place, position in positions.items()}
    await analyzer.show(before)


def _cannot_mean(atlas: Atlas, target: Target, place: Location) -> bool:
    """It takes no analyzer to tell `Account::new` from `Vec::new`, or from a variable called `new`."""
    text = atlas.text(place.path)
    line, character = text.ours(place.range.start)
    before = text.line(line)[max(character - 100, 0) : character].removesuffix("r#")
    path = target.definition.name.split("::")
    if qualifier := re.search(r"\b([A-Z]\w*)::$", before):
        return qualifier[1] not in ("Self", *path) and not target.is_of_a_trait  # A trait's item follows any type.
    is_method = len(path) > 1 and path[-2][:1].isupper() and f"fn {target.word}" in target.definition.signature
    return is_method and not before.endswith((".", "::", "fn "))


def _mentions(atlas: Atlas, word: str) -> Iterator[tuple[Location, bool]]:
    """Each with whether it is code, as opposed to a doc example."""
    # The word comes first in the pattern, so that the search can skip ahead to it.
    pattern = re.compile(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})")
    for path in atlas.files_with(pattern):
        text = atlas.text(path)
        for line, character, is_code in _in_file(text, pattern):
            span = Range(text.theirs(line, character), text.theirs(line, character + len(word)))
            yield Location(path.as_uri(), span), is_code


def _in_file(text: Text, pattern: re.Pattern[str]) -> Iterator[tuple[int, int, bool]]:
    tree = parse(text.content.encode()).root_node
    fence: str | None = None
    for row, line in enumerate(text.lines):
        if opened := _FENCE.match(line):
            fence = opened[1] if fence is None else None
        elif doc := _DOC_LINE.match(line):
            if fence is not None and _RUST_FENCE.fullmatch(fence):
                code = _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]), line[doc.end() :])
                yield from ((row + 1, doc.end() + found.start(), False) for found in pattern.finditer(code))
        else:
            for found in pattern.finditer(line):
                if _is_a_name(token_at(tree, row, line[: found.start()])):
                    yield row + 1, found.start(), True


def _is_a_name(node: Node | None) -> bool:
    """An identifier outside attributes, whose keys only look like names."""
    if node is None or not node.type.endswith("identifier"):
        return False
    while node := node.parent:
        if node.type == "attribute":
            return False
    return True
