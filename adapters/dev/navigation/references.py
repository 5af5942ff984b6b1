"""The uses of one item across the workspace."""

import re

from rust_ai_native.adapters.dev.navigation.arguments import ItemArgs
from rust_ai_native.adapters.dev.navigation.mentions import mentions_near, sort_mentions
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.results import References
from rust_ai_native.adapters.dev.navigation.symbols import NamedItem, consult_item
from rust_ai_native.adapters.oracle.analyzer import outcome
from rust_ai_native.lsp.messages import Location
from rust_ai_native.supervisor.tools.call import Call

_ALIAS = re.compile(r"\s+as\s+(?:r#)?(\w+)\s*[,;}]")


async def references(call: Call, args: ItemArgs) -> References:
    return await consult_item(call, args, _references)


async def _references(navigator: Navigator, item: NamedItem) -> References:
    uses, unresolved = set(await _searched(navigator, item)), set[Location]()
    searched_words: set[str] = set()
    words = {item.word}
    while words:
        for word in words:
            mentions = await sort_mentions(navigator, item, await mentions_near(navigator, item, word), uses)
            uses.update(mentions.uses)
            unresolved.update(mentions.unresolved)
        searched_words |= words
        words = {alias for place in uses if (alias := await _alias_at(navigator, item, place))} - searched_words
    implementations = await _implementations(navigator, item)
    headers = {(place.uri, place.range.start.line) for place in implementations}
    uses = {place for place in uses if (place.uri, place.range.start.line) not in headers}
    files = navigator.by_file(uses)
    parts = [f"{len(uses)} use(s) in {len(files)} file(s) of {item.definition}"]
    if implementations:
        parts.append(f"{len(implementations)} implementation(s)")
    if unresolved:
        parts.append(f"{len(unresolved)} mention(s) that cannot be resolved")
    return References(
        definition=item.definition,
        references=files,
        implementations=navigator.by_file(implementations),
        unresolved=navigator.by_file(unresolved),
        **outcome(navigator.analyzer, "; ".join(parts), navigator.unsearched()),
    )


async def _searched(navigator: Navigator, item: NamedItem) -> list[Location]:
    """For an item of std or a dependency, the analyzer would search all of those too. The mentions are enough."""
    if not navigator.is_local(item.place) or not navigator.spells(item.place, item.word):
        return []
    place, context = item.place, {"includeDeclaration": False}
    found = await navigator.analyzer.ask_at(
        "textDocument/references", place.path, place.range.start, list[Location] | None, context=context
    )
    return [use for use in found or () if navigator.is_local(use) or navigator.is_generated(use)]


async def _alias_at(navigator: Navigator, item: NamedItem, use: Location) -> str | None:
    """The `B` of `use A as B`. In the cast `A as B`, `B` is something else."""
    found = _ALIAS.match(navigator.text(use.path).content, navigator.offsets(use)[1])
    if not found or found[1] == "_":
        return None
    defined = await navigator.follow("definition", navigator.place(use.path, *found.span(1)))
    return found[1] if defined == await navigator.follow("definition", use) else None


async def _implementations(navigator: Navigator, item: NamedItem) -> set[Location]:
    if not item.is_of_a_trait:
        return set()
    return set(filter(navigator.is_local, await navigator.follow("implementation", item.place))) - {item.place}
