"""Cutting a report, or a structured result, down to a number of bytes, and counting what was left out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

_NEVER_CUT = frozenset({"status", "root", "run", "log", "log_uri"})
_SHORTEST_TEXT = 120
_MARK_BYTES = 40
_SMALL_SHARE = 8
"""A field that takes no more than this part of the budget is kept whole, even if an earlier one must be cut for it."""

_Omitted = Counter[tuple[str, str]]


def take_lines(lines: Iterable[str], budget: int) -> tuple[list[str], int]:
    """The first lines that fit, the first of them perhaps less its middle, and how many were left out."""
    lines = list(lines)
    kept, room = [], budget
    for line in lines:
        room -= size_of(line) + 1
        if room < 0:
            break
        kept.append(line)
    if lines and not kept and budget >= _SHORTEST_TEXT:
        kept = [cut_middle(lines[0], budget - 1)]
    return kept, len(lines) - len(kept)


def leave_room(texts: list[str], room: int) -> list[str]:
    """If they do not all fit, none takes more than a fair part of `room`, so that a long one hides no later one."""
    if len(texts) < 2 or sum(size_of(text) + 1 for text in texts) <= room:
        return texts
    return [cut_middle(text, max(room // min(len(texts), 3) - 1, _SHORTEST_TEXT)) for text in texts]


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut_middle(text: str, budget: int) -> str:
    encoded = text.encode(errors="replace")
    if len(encoded) <= budget:
        return text
    room = max(budget - _MARK_BYTES, 0)
    head, tail = encoded[: room * 2 // 3], encoded[len(encoded) - room // 3 :]
    gap = f"\n[{len(encoded) - len(head) - len(tail)} bytes left out]\n"
    return head.decode(errors="ignore") + gap + tail.decode(errors="ignore")


def fit_fields(fields: dict[str, Any], budget: int) -> dict[str, Any]:
    """`fields` in at most `budget` bytes of JSON. Small fields stay whole, and the rest have their claim in order."""
    fitted, room = fields, budget
    # The count of what was left out takes room too, and is known only afterwards.
    while (excess := _json_size(fitted) - budget) > 0 and room > 0:
        if fitted is not fields:
            room -= max(excess, budget // 50)
        omitted = _Omitted()
        fitted = _share_out(fields, room, omitted)
        fitted["omitted"] = [{"field": name, "count": count, "unit": unit} for (name, unit), count in omitted.items()]
    return fitted


def _share_out(fields: dict[str, Any], budget: int, omitted: _Omitted) -> dict[str, Any]:
    sizes = {name: _json_size(value) for name, value in fields.items()}
    cuttable = [name for name in fields if name not in _NEVER_CUT and isinstance(fields[name], str | list | dict)]
    room = budget - _json_size(fields) + sum(sizes[name] for name in cuttable)
    small_room, large = room // 2, []
    for name in cuttable:
        if sizes[name] <= min(budget // _SMALL_SHARE, small_room):
            small_room -= sizes[name]
            room -= sizes[name]
        else:
            large.append(name)
    fitted = dict(fields)
    for index, name in enumerate(large):
        if sizes[name] > room:
            # This one is cut in any case, so the later ones keep their start.
            later = len(large) - index - 1
            fitted[name] = _shrink(fields[name], room - min(room // 3, later * budget // _SMALL_SHARE), name, omitted)
        room -= _json_size(fitted[name])
    return fitted


def _shrink(value: Any, room: int, name: str, omitted: _Omitted) -> Any:
    """The value in `room` bytes, or as near as its type allows."""
    if _json_size(value) <= room:
        return value
    if isinstance(value, str):
        return _shrink_text(value, room, name, omitted)
    if isinstance(value, list):
        return _shrink_list(value, room, name, omitted)
    if isinstance(value, dict):
        shrunk = dict(value)
        for key in sorted(value, key=lambda key: -_json_size(value[key])):
            others = _json_size(shrunk) - _json_size(value[key])
            shrunk[key] = _shrink(value[key], max(room - others, room // 4), f"{name}.{key}", omitted)
            if _json_size(shrunk) <= room:
                break
        return shrunk
    return value


def _shrink_text(text: str, room: int, name: str, omitted: _Omitted) -> str:
    shorter, length = text, size_of(text)
    while _json_size(shorter) > room and length > _SHORTEST_TEXT:
        length = max(min(length - 1, length * room // _json_size(shorter)), _SHORTEST_TEXT)
        shorter = cut_middle(text, length)
    if shorter != text:
        omitted[name, "characters"] += max(len(text) - len(shorter), 1)
    return shorter


def _shrink_list(entries: list[Any], room: int, name: str, omitted: _Omitted) -> list[Any]:
    whole = entries
    if all(isinstance(entry, str) for entry in entries):
        unescaped_room = room * sum(map(size_of, entries)) // _json_size(entries)
        entries = leave_room(entries, unescaped_room * 9 // 10)
    kept, left = [], room - 1
    for entry in entries:
        left -= _json_size(entry) + 1
        if left < 0:
            break
        kept.append(entry)
    if cut := sum(len(old) - len(new) for old, new in zip(whole, kept, strict=False) if old is not new):
        omitted[name, "characters"] += max(cut, 1)
    if entries and not kept:
        within = _Omitted()
        first = _shrink(whole[0], room - 2, name, within)
        if _json_size(first) <= room - 2:
            kept = [first]
            omitted.update(within)
    if len(kept) < len(entries):
        omitted[name, "entries"] += len(entries) - len(kept)
    return kept


def _json_size(value: object) -> int:
    return len(msgspec.json.encode(value))
