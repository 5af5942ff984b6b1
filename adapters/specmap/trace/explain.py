"""The edges around one spec unit or symbol, from a fresh scan."""

from functools import cache
from typing import Literal

import msgspec

from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.adapters.source.tags.uri import SCHEME, BadTag, split_uri
from rust_ai_native.adapters.specmap.code import read_code
from rust_ai_native.adapters.specmap.committed import CommittedIndex
from rust_ai_native.adapters.specmap.config import DEFAULTS, load_config
from rust_ai_native.adapters.specmap.documents import with_kind
from rust_ai_native.adapters.specmap.index import SpecUnit
from rust_ai_native.adapters.specmap.messages import UNREAD, ScanMessages
from rust_ai_native.adapters.specmap.results import Subgraph, Trace
from rust_ai_native.adapters.specmap.scan import Scan, scan
from rust_ai_native.adapters.specmap.trace import plain
from rust_ai_native.adapters.specmap.trace.search import TextSearch, files_holding
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_NAMED = 30


def explain(call: Call, target: str, form: Literal["text", "json", "prose"]) -> Trace:
    found = _scan_around(call, target)
    uri = _uri(found, target) if target.startswith(SCHEME) else None
    near = _neighbourhood(found, target, uri, only_one_symbol=form == "text")
    graph = msgspec.convert({"target": target, **msgspec.structs.asdict(near)}, Subgraph, from_attributes=True)

    unread = list(found.messages.unread.values())
    gaps = [f"{note.file}: {note.message}" for note in found.messages.notes if note.code == "parser-gap"]
    verdict = f"`{target}`: {len(graph.items)} item(s), {len(graph.edges)} edge(s), {len(graph.suspects)} suspect(s)"
    if gaps:
        verdict += f"; {len(gaps)} file(s) were parsed only in part"
    if form == "json":
        text = pretty_json({**msgspec.structs.asdict(graph), "unread": unread} if unread else graph).decode() + "\n"
    else:
        if form == "prose":
            from rust_ai_native.adapters.specmap.trace.prose import cached_prose

            text, source = cached_prose(call, graph)
            call.say(f"trace explain --prose: {source}")
            verdict += f"; {source}"
        else:
            text = plain.of_unit(near, uri) if uri else plain.of_items(near)
        text += "".join(f"\nincomplete: {cause}\n" for cause in unread + gaps)
    return Trace(
        status="red" if unread else "green",
        verdict=verdict + (f"; incomplete, as {len(unread)} file(s) could not be read" if unread else ""),
        unread=unread,
        explanation=text,
        **msgspec.structs.asdict(graph),
    )


def _neighbourhood(found: Scan, target: str, uri: str | None, *, only_one_symbol: bool) -> plain.Neighbourhood:
    """The target, what its edges lead to, and the edges of those. `uri` is `None` if the target is a symbol."""
    edges = found.index.edges
    if uri:
        uris, symbols = {uri}, {edge.from_symbol for edge in edges if edge.uri == uri}
    else:
        symbols = _symbols(found, target, only_one=only_one_symbol)
        uris = {edge.uri for edge in edges if edge.from_symbol in symbols}
    return plain.Neighbourhood(
        [item for item in found.index.code_items if item.symbol in symbols],
        [edge for edge in edges if edge.from_symbol in symbols or edge.uri in uris],
        _units(found, uris, uri),
        [each for each in found.suspects if each.from_symbol in symbols or each.uri in uris],
    )


def _scan_around(call: Call, target: str) -> Scan:
    """Parse only the Rust files that can hold the target's edges, then those that can hold their neighbours."""
    committed, search = CommittedIndex(call), TextSearch(call.root)
    uris = {target, target.rpartition("~")[0]} - {""}  # With and without a pin.
    is_uri = target.startswith(SCHEME)
    nearest = cache(search.files_citing(uris) if is_uri else search.files_declaring(target))
    edges = read_code(call, load_config(call) or DEFAULTS, committed, ScanMessages(), only=nearest).edges
    if is_uri:
        further = files_holding(edge.from_symbol for edge in edges if edge.uri in uris)
    else:
        further = search.files_citing(edge.uri for edge in edges if _refers_to(target, edge.from_symbol))
    return scan(call, committed, only=lambda path, module: nearest(path, module) or further(path, module))


def _refers_to(target: str, symbol: str) -> bool:
    """A target is a whole symbol, or its end from a `::` or from the space in a command."""
    endings = (target,) if target.startswith("::") else (f"::{target}", f" {target}")
    return symbol == target or symbol.endswith(endings)


def _uri(found: Scan, target: str) -> str:
    if target in found.specs.known:
        return target
    try:
        uri, _ = split_uri(target)
    except BadTag as fault:
        raise Refusal(f"{fault}; write spec://PACKAGE/DOC#ANCHOR") from None
    if uri in found.specs.known:
        return uri
    document, _, anchor = uri.partition("#")
    alike = [known for known in found.specs.known if known.endswith(f"#{anchor}")]
    alike = alike or [known for known in found.specs.known if known.startswith(f"{document}#")]
    dangling = [f"{edge.file}:{edge.line}" for edge in found.index.edges if edge.uri == uri]
    own = f"{SCHEME}{found.config.namespace}/"
    advice = f"similar: {some_of(alike, _NAMED)}" if alike else f"this project's URIs start with {own}"
    tagged = f". Tagged at {some_of(dangling, _NAMED)}" if dangling else ""
    raise _not_found(found, f"no spec unit is `{uri}`; {advice}{tagged}")


def _symbols(found: Scan, target: str, *, only_one: bool) -> set[str]:
    symbols = {item.symbol for item in found.index.code_items if _refers_to(target, item.symbol)}
    if not symbols:
        raise _not_found(found, f"no tagged item is named `{target}`; give a tagged item or module, or a spec:// URI")
    if only_one and target in symbols:
        return {target}
    if only_one and len(symbols) > 1:
        raise Refusal(f"`{target}` is ambiguous; give one of: {some_of(sorted(symbols), _NAMED)}")
    return symbols


def _units(found: Scan, uris: set[str], target: str | None) -> list[SpecUnit]:
    units = [unit for unit in found.index.spec_units if unit.uri in uris]
    if target and not units:
        units = [found.specs.known[target][0]]
    # A suspect makes no sense beside a unit that shows no revision.
    kinds = {suspect.uri: found.specs.kind(suspect.uri) for suspect in found.suspects}
    return [with_kind(unit, kind) if not unit.revision and (kind := kinds.get(unit.uri)) else unit for unit in units]


def _not_found(found: Scan, message: str) -> Refusal:
    dropped = [str(each) for each in found.index.warnings if each.code in (*UNREAD, "pair-collision")]
    return Refusal("\n".join([message, *(f"Not searched: {each}" for each in dropped[:5])]))
