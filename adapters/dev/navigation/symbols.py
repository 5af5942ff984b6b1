"""The single item that a call is about, from its name or from a place that names it."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.dev.navigation.arguments import ItemArgs
from rust_ai_native.adapters.dev.navigation.names import describe, lookup, trait_of, with_short_docs
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.results import Definition
from rust_ai_native.adapters.oracle.analyzer import consult, consult_file
from rust_ai_native.adapters.oracle.completion import counted
from rust_ai_native.adapters.oracle.subject import Subject, focus
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Location, Range, Symbol
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")

_CANDIDATES = 20


class NamedItem(Struct, frozen=True):
    place: Location
    """Where its name stands in its definition."""
    word: str
    definition: Definition

    @property
    def is_of_a_trait(self) -> bool:
        """A trait, or an item in one: the signature of that starts with its trait's."""
        return re.match(r"(?:pub\S* )?(?:unsafe )?(?:auto )?trait ", self.definition.signature) is not None


async def consult_item(call: Call, args: ItemArgs, operation: Callable[[Navigator, NamedItem], Awaitable[T]]) -> T:
    async def by_name(analyzer: Analyzer) -> T:
        assert args.name
        await analyzer.show({})
        navigator = Navigator(call, analyzer)
        symbol = await _only(navigator, args.name, await lookup(navigator, args.name, local_first=True))
        definition = with_short_docs(await describe(navigator, symbol), 0)
        if not await navigator.follow("definition", symbol.location) and navigator.is_local(symbol.location):
            subject = await focus(analyzer, call.root, definition.file, {})
            await subject.require_analysed(definition.line, definition.character)
        return await operation(navigator, NamedItem(symbol.location, symbol.name.removeprefix("r#"), definition))

    async def by_place(subject: Subject, line: int, character: int) -> T:
        navigator = Navigator(call, subject.analyzer)
        words = re.finditer(r"(?:r#)?('?\w+)", subject.text.line(line))
        word = next((each[1] for each in words if each.start() <= character <= each.end()), None)
        here = subject.text.theirs(line, character)
        used = Location(subject.path.as_uri(), Range(here, here))
        if not word or not (defined := await navigator.follow("definition", used)):
            await subject.require_analysed(line, character)
            raise Refusal(f"no item is named at {subject.file}:{line}:{character}; point at a name, or give `name`")
        # A module's definition is the whole of its file. Its name stands in the `mod` that declares it.
        places = [defined[0], *await navigator.follow("declaration", used)]
        place = next((each for each in places if navigator.spells(each, word)), defined[0])
        # A field's shorthand names a field and a variable. At a variable's own binding, the variable is meant.
        place = next((each for each in defined if _holds(each, used)), place) if len(defined) > 1 else place
        if word == "Self":
            word = navigator.spelling(place).removeprefix("r#") or word
        return await operation(
            navigator, NamedItem(place, word, with_short_docs(await navigator.define(place, word), 0))
        )

    if args.file and args.position:
        return await consult_file(call, args.file, None, args.position, {}, by_place)
    return await consult(call, by_name)


async def _only(navigator: Navigator, name: str, symbols: list[Symbol]) -> Symbol:
    """A trait's method and its implementations count as one."""
    if len(symbols) == 1:
        return symbols[0]
    declared = await navigator.follow("declaration", symbols[0].location)
    if origin := next((symbol for symbol in symbols if [symbol.location] == declared), None):
        for symbol in symbols:
            if await navigator.follow("declaration", symbol.location) != declared:
                break
        else:
            return origin
    candidates = "".join([f"\n- {await _told_apart(navigator, symbol)}" for symbol in symbols[:_CANDIDATES]])
    count = counted(min(len(symbols), _CANDIDATES), len(symbols))
    raise Refusal(f"`{name}` is ambiguous; give a longer name, or `file` and `position`. {count} fit:{candidates}")


async def _told_apart(navigator: Navigator, symbol: Symbol) -> Definition:
    definition, trait = await describe(navigator, symbol), trait_of(navigator, symbol)
    owner, _, last = definition.name.rpartition("::")
    return replace(definition, name=f"<{owner} as {trait}>::{last}") if trait else definition


def _holds(place: Location, point: Location) -> bool:
    return place.uri == point.uri and place.range.start <= point.range.start <= place.range.end
