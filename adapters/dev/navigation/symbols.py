"""Finding definitions: every one that bears a name, or the single one that a call is about."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.dev.navigation.arguments import ItemArgs, SymbolArgs
from rust_ai_native.adapters.dev.navigation.atlas import Atlas
from rust_ai_native.adapters.dev.navigation.names import describe, lookup
from rust_ai_native.adapters.dev.navigation.results import Definition, Symbols
from rust_ai_native.adapters.oracle.analyzer import consult, consult_file, outcome
from rust_ai_native.adapters.oracle.completion import counted
from rust_ai_native.adapters.oracle.subject import Subject, focus
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Location, Range, Symbol
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")

_CANDIDATES = 20
_DOCS_CHARACTERS = 4000
"""Shared by a result's definitions. `HashMap`'s alone are twice that."""


class Target(Struct, frozen=True):
    place: Location
    """Where its name stands in its definition."""
    word: str
    definition: Definition

    @property
    def is_of_a_trait(self) -> bool:
        """A trait, or an item in one: the signature of that starts with its trait's."""
        return re.match(r"(?:pub\S* )?(?:unsafe )?(?:auto )?trait ", self.definition.signature) is not None


async def find(call: Call, args: SymbolArgs) -> Symbols:
    async def search(analyzer: Analyzer) -> Symbols:
        await analyzer.show({})
        atlas = Atlas(analyzer, call.root)
        found = await lookup(atlas, args.name)
        shown = found[: args.max]
        definitions = [_brief(await describe(atlas, each), _DOCS_CHARACTERS // len(shown)) for each in shown]
        verdict = f"{counted(len(shown), len(found))} definition(s) of `{args.name}`"
        verdict += "; qualify the name or raise `max` for the rest" if len(shown) < len(found) else ""
        return Symbols(definitions=definitions, total=len(found), **outcome(analyzer, verdict))

    return await consult(call, search)


async def consult_item(call: Call, args: ItemArgs, operation: Callable[[Atlas, Target], Awaitable[T]]) -> T:
    async def by_name(analyzer: Analyzer) -> T:
        assert args.name
        await analyzer.show({})
        atlas = Atlas(analyzer, call.root)
        symbol = await _only(atlas, args.name, await lookup(atlas, args.name, local_first=True))
        definition = _brief(await describe(atlas, symbol), 0)
        if not await atlas.follow("definition", symbol.location) and atlas.is_local(symbol.location):
            subject = await focus(analyzer, call.root, definition.file, {})
            await subject.require_analysed(definition.line, definition.character)
        return await operation(atlas, Target(symbol.location, symbol.name.removeprefix("r#"), definition))

    async def by_place(subject: Subject, line: int, character: int) -> T:
        atlas = Atlas(subject.analyzer, call.root)
        words = re.finditer(r"(?:r#)?('?\w+)", subject.text.line(line))
        word = next((each[1] for each in words if each.start() <= character <= each.end()), None)
        here = subject.text.theirs(line, character)
        used = Location(subject.path.as_uri(), Range(here, here))
        if not word or not (defined := await atlas.follow("definition", used)):
            await subject.require_analysed(line, character)
            raise Refusal(f"no item is named at {subject.file}:{line}:{character}; point at a name, or give `name`")
        # A module's definition is the whole of its file. Its name stands in the `mod` that declares it.
        places = [defined[0], *await atlas.follow("declaration", used)]
        place = next((each for each in places if atlas.spells(each, word)), defined[0])
        if word == "Self":
            word = atlas.spelling(place).removeprefix("r#") or word
        return await operation(atlas, Target(place, word, _brief(await atlas.define(place, word), 0)))

    if args.file and args.position:
        return await consult_file(call, args.file, None, args.position, {}, by_place)
    return await consult(call, by_name)


async def _only(atlas: Atlas, name: str, symbols: list[Symbol]) -> Symbol:
    """A trait's method and its implementations count as one."""
    if len(symbols) == 1:
        return symbols[0]
    declared = await atlas.follow("declaration", symbols[0].location)
    if origin := next((symbol for symbol in symbols if [symbol.location] == declared), None):
        for symbol in symbols:
            if await atlas.follow("declaration", symbol.location) != declared:
                break
        else:
            return origin
    candidates = "".join([f"\n- {await describe(atlas, symbol)}" for symbol in symbols[:_CANDIDATES]])
    count = counted(min(len(symbols), _CANDIDATES), len(symbols))
    raise Refusal(f"`{name}` is ambiguous; give a longer name, or `file` and `position`. {count} fit:{candidates}")


def _brief(definition: Definition, characters: int) -> Definition:
    """Keep the first paragraph of the docs, and as many more as fit."""
    docs = definition.docs
    if len(docs) <= characters or (end := max(docs.rfind("\n\n", 0, characters), docs.find("\n\n"))) < 0:
        return definition
    return replace(definition, docs=f"{docs[:end]}\n[{len(docs) - end} more characters are in the source]")
