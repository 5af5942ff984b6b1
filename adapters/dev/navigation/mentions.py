"""Every place where the workspace spells an item's name, to catch what the analyzer's own search cannot see."""

import re
from collections.abc import Collection

from msgspec import Struct

from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.spelled_out import spelled_out
from rust_ai_native.adapters.dev.navigation.spellings import Context, spellings, word_pattern
from rust_ai_native.adapters.dev.navigation.symbols import NamedItem
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import ancestors, token_after
from rust_ai_native.lsp.messages import Location, Range

Mentions = dict[Location, Context]
_BINDS_A_LOCAL_NAME = ("parameters", "type_parameters", "block", "closure_parameters")


class SortedMentions(Struct):
    uses: list[Location] = []
    """Those that resolve to the item."""
    links: list[Location] = []
    """Doc links to it."""
    unresolved: list[Location] = []
    has_namesakes: bool = False
    """Some resolve to something else."""


def local_scope(navigator: Navigator, item: NamedItem) -> Range | None:
    """For a variable, a label or a generic parameter: the item that holds it, outside which nothing can name it."""
    text = navigator.text(item.place.path)
    source = text.content.encode()
    token = token_after(parse(source).root_node, text.content[: text.offset_of(item.place.range.start)])
    is_bound = is_in_macro = False
    for node in ancestors(token):
        is_bound |= node.type in _BINDS_A_LOCAL_NAME
        is_in_macro |= node.type == "token_tree"
        # In a macro's brackets the syntax says nothing, but only a variable is described as `let ...`.
        is_variable = is_in_macro and item.definition.signature.startswith("let ")
        if node.type.endswith("_item") or node.type == "macro_definition":
            if not is_bound and not is_variable:
                return None
            start, end = (len(source[:offset].decode()) for offset in node.byte_range)
            return Range(text.at_offset(start), text.at_offset(end))
    return None


async def mentions_near(navigator: Navigator, item: NamedItem, word: str) -> Mentions:
    """Of `word`, wherever `item` can be named."""

    def search() -> Mentions:
        scope = local_scope(navigator, item)
        files = [item.place.path] if scope else [*navigator.files_with(word_pattern(word)), *navigator.doc_files()]
        found: Mentions = {}
        for path in files:
            for offset, context in spellings(navigator.text(path).content, word, is_markdown=path.suffix == ".md"):
                place = navigator.place(path, offset, offset + len(word))
                if scope is None or (scope.start <= place.range.start < scope.end and context in ("code", "text")):
                    found[place] = context
        return found

    return await navigator.call.in_thread(search)


async def sort_mentions(
    navigator: Navigator, item: NamedItem, mentions: Mentions, known: Collection[Location]
) -> SortedMentions:
    """Ask what each mention means, except for the `known` ones."""
    taken = {(navigator.real(place.path), place.range.end) for place in (*known, item.place)}
    # A module's definition is its file. But a variable that a field's shorthand binds also leads to that field.
    defined_at = await navigator.follow("definition", item.place)
    goal = {item.place} if item.place in defined_at else {item.place, *defined_at}
    found = SortedMentions()

    async def means_the_item(place: Location) -> bool | None:
        """`None` if the analyzer cannot tell."""
        if not (defined := await navigator.follow("definition", place)):
            return None
        return not goal.isdisjoint(defined) or not goal.isdisjoint(await navigator.follow("declaration", place))

    unknown = [place for place in mentions if (navigator.real(place.path), place.range.end) not in taken]
    async with spelled_out(navigator, [place for place in unknown if mentions[place] == "example"]) as repeated:
        for place in unknown:
            asked_at = repeated.get(place, place)
            can_be_asked = place in repeated or (mentions[place] != "example" and place.path.suffix == ".rs")
            is_use = await means_the_item(asked_at) if can_be_asked else None
            if mentions[place] == "link":
                found.links += [place] if is_use else []
            elif is_use:
                found.uses.append(place)
            elif is_use is False or cannot_mean(navigator, item, place):
                found.has_namesakes = True
            else:
                found.unresolved.append(place)
    return found


def cannot_mean(navigator: Navigator, item: NamedItem, place: Location) -> bool:
    """It takes no analyzer to tell `Account::new` from `Vec::new`, or from a variable called `new`."""
    text = navigator.text(place.path)
    line, character = text.ours(place.range.start)
    before = text.line(line)[max(character - 100, 0) : character].removesuffix("r#")
    path = item.definition.name.split("::")
    if qualifier := re.search(r"\b([A-Z]\w*)::$", before):
        return qualifier[1] not in ("Self", *path) and not item.is_of_a_trait  # A trait's item follows any type.
    is_method = len(path) > 1 and path[-2][:1].isupper() and f"fn {item.word}" in item.definition.signature
    return is_method and not before.endswith((".", "::", "fn "))
