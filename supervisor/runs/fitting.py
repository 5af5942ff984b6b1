"""The one place where results are shortened, with a true count of what was left out.

Long fields are all cut to one size, the largest that lets the whole fit, but the first of them gets twice the room. A
list loses its last entries, and a text its middle. No field is removed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec

_NEVER_CUT = frozenset({"status", "root", "run", "log", "log_uri"})
_MARK = re.compile(rb"\n\[(\d+) bytes left out\]\n")
_MARK_BYTES = 40
_SHORTEST_TEXT = 120
_FEWEST_SHARES = 3
"""In a list that is too long no entry takes over a third of the room, so that a long one does not hide the next."""

Fields = dict[str, Any]
Omitted = Counter[tuple[str, str]]
"""Counts by field and unit."""


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def json_size(value: object) -> int:
    return len(msgspec.json.encode(value))


def cut_middle(text: str, budget: int) -> str:
    """The start and the end, with a mark between. If the text was cut before, the mark also counts what went then."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= budget:
        return text
    room = max(budget - _MARK_BYTES, 0)
    start, end = room * 2 // 3, len(encoded) - room // 3
    for mark in _MARK.finditer(encoded):
        start = mark.start() if mark.start() < start < mark.end() else start
        end = mark.end() if mark.start() < end < mark.end() else end
    head, tail = encoded[:start].decode(errors="ignore"), encoded[end:].decode(errors="ignore")
    middle = encoded[size_of(head) : len(encoded) - size_of(tail)]
    return f"{head}\n[{len(_MARK.sub(b'', middle)) + _marked_bytes(middle)} bytes left out]\n{tail}"


def take_lines(lines: Iterable[str], budget: int) -> tuple[list[str], int]:
    """The first lines that fit, long ones less their middle, and how many were left out."""
    omitted = Omitted()
    return _shrunk(list(lines), budget, "", omitted), omitted["", "entries"]


def drop_entries(fields: Fields, budget: int, least: Mapping[str, int]) -> tuple[Fields, Omitted]:
    """Get as near to `budget` as cutting the lists named in `least` can, each no further than that many entries."""
    kept, omitted = fields | {name: list(fields[name]) for name in least}, Omitted()
    for name, count in least.items():
        excess = json_size(with_omitted(kept, omitted)) - budget
        if excess > 0 and len(kept[name]) > count:
            excess += json_size(with_omitted({}, Omitted({(name, "entries"): len(kept[name])})))
        while excess > 0 and len(kept[name]) > count:
            excess -= json_size(kept[name].pop())
            omitted[name, "entries"] += 1
    return kept, omitted


def fit_fields(
    fields: Fields, budget: int, earlier: Omitted | None = None, complete: Collection[str] = ()
) -> tuple[Fields, Omitted]:
    """`fields` such that they and the counts take at most `budget` bytes of JSON. The counts add to `earlier`.

    The lists named in `complete` keep every entry, unless not even their shortest form fits.
    """
    whole = (fields, Omitted(earlier))
    sizes = {name: json_size(value) for name, value in fields.items() if name not in _NEVER_CUT}

    def cut_to(size: int) -> tuple[Fields, Omitted]:
        omitted, cut = Omitted(earlier), dict(fields)
        for index, name in enumerate(name for name in sizes if sizes[name] > size):
            if name in complete:
                cut[name] = [_shrunk(entry, size // _FEWEST_SHARES, name, omitted) for entry in fields[name]]
            else:
                cut[name] = _shrunk(fields[name], size if index else 2 * size, name, omitted)
        return cut, omitted

    def fits(attempt: tuple[Fields, Omitted]) -> bool:
        return json_size(with_omitted(*attempt)) <= budget

    if fits(whole):
        return whole
    if complete and not fits(cut_to(_SHORTEST_TEXT)):
        return fit_fields(fields, budget, earlier)
    low, high = 0, budget * _FEWEST_SHARES
    while low < high:
        size = (low + high + 1) // 2
        low, high = (size, high) if fits(cut_to(size)) else (low, size - 1)
    return cut_to(low)


def with_omitted(fields: Fields, omitted: Omitted) -> Fields:
    counts = [{"field": name, "count": count, "unit": unit} for (name, unit), count in omitted.items()]
    return fields | {"omitted": counts} if counts else fields


def _shrunk(value: Any, size: int, name: str, omitted: Omitted) -> Any:
    """The value with no text or list in it much over `size` bytes."""
    if isinstance(value, dict):
        return {key: _shrunk(each, size, f"{name}.{key}", omitted) for key, each in value.items()}
    if isinstance(value, list) and json_size(value) > size:
        return _first_entries(value, size, name, omitted)
    if isinstance(value, str) and (shorter := cut_middle(value, max(size, _SHORTEST_TEXT))) != value:
        omitted[name, "bytes"] += _marked_bytes(shorter.encode())
        return shorter
    return value


def _first_entries(entries: list[Any], size: int, name: str, omitted: Omitted) -> list[Any]:
    kept: list[Any] = []
    room = size
    for entry in entries if size >= _SHORTEST_TEXT else []:
        within = Omitted()
        shorter = _shrunk(entry, size // min(len(entries), _FEWEST_SHARES) - 1, name, within)
        room -= size_of(shorter) + 1 if isinstance(shorter, str) else json_size(shorter) + 1
        if kept and room < 0:
            break
        kept.append(shorter)
        omitted.update(within)
    if len(kept) < len(entries):
        omitted[name, "entries"] += len(entries) - len(kept)
    return kept


def _marked_bytes(text: bytes) -> int:
    return sum(map(int, _MARK.findall(text)))
