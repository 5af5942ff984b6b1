"""A trace as plain text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct

from rust_ai_native.adapters.specmap.index import CodeItem, Edge, SpecUnit, Suspect


class Neighbourhood(Struct):
    items: list[CodeItem]
    edges: list[Edge]
    units: list[SpecUnit]
    suspects: list[Suspect]


def of_unit(near: Neighbourhood, uri: str) -> str:
    lines = []
    for unit in near.units:
        lines += [f"spec unit {uri}", f"  {_unit(unit)}", f"  hash {unit.content_hash}"]
    current = _current_revisions(near)
    incoming = [f"    {_incoming(edge)}{_suffix(edge, current)}" for edge in near.edges if edge.uri == uri]
    lines += ["  edges in:", *incoming] if incoming else ["  edges: none (uncovered unit)"]
    return "\n".join(lines) + "\n"


def of_items(near: Neighbourhood) -> str:
    return "\n".join(_item_lines(near)) + "\n"


def _item_lines(near: Neighbourhood) -> Iterator[str]:
    """The items share one symbol, as `fmt` of `Display` and of `Debug` do. Each shows the edges written on it."""
    symbol = near.items[0].symbol
    current = _current_revisions(near)
    own, about = defaultdict(list), defaultdict(list)
    for unit in near.units:
        about[unit.uri].append(f"      unit: {_unit(unit)}")
    for edge in near.edges:
        if edge.from_symbol == symbol:
            own[_owner(edge, near.items)].append(edge)
        else:
            about[edge.uri].append(f"      also: {_incoming(edge)}")
    for item in near.items:
        yield f"code item `{symbol}`"
        yield f"  {item.item_kind} in {item.crate_name} ({item.file}:{item.line})"
        for edge in own[item.file, item.line]:
            yield f"  --{edge.verb}--> {edge.uri}{_suffix(edge, current)}"
            yield from about[edge.uri]
        if not own[item.file, item.line]:
            yield "  edges: none"


def _owner(edge: Edge, items: list[CodeItem]) -> tuple[str, int]:
    """The last item to start at or before the edge. A tag opens its item, so no other can start between them."""
    owner = items[bisect_right(items, (edge.file, edge.line), key=attrgetter("file", "line")) - 1]
    return owner.file, owner.line


def _unit(unit: SpecUnit) -> str:
    revision = f" r{unit.revision}" if unit.revision else ""
    status = " [PLANNED]" if unit.status else ""
    if unit.disputes:
        status = f" [DISPUTED ↔ #{unit.disputes}]"
    return f"{unit.kind or 'unmarked'}{revision}{status} — {unit.heading} ({unit.file}:{unit.line})"


def _incoming(edge: Edge) -> str:
    return f"{edge.verb} ← `{edge.from_symbol}` ({edge.file}:{edge.line})"


def _current_revisions(near: Neighbourhood) -> dict[str, int]:
    return {suspect.uri: suspect.current_r for suspect in near.suspects}


def _suffix(edge: Edge, current: dict[str, int]) -> str:
    suffix = f" (pinned r{edge.pinned_r})" if edge.pinned_r else ""
    if edge.pinned_r and edge.pinned_r < current.get(edge.uri, 0):
        suffix += f" [SUSPECT: unit is at r{current[edge.uri]}]"
    return suffix if edge.reason is None else f"{suffix}\n      deviation: {edge.reason}"
