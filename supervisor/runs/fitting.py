"""Cutting a report, or a structured result, down to a number of bytes, and counting what was left out."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import msgspec

_NEVER_CUT = frozenset({"status", "root", "run", "log", "log_uri", "next_call"})
_SHORTEST_TEXT = 200


def take_lines(lines: Iterable[str], budget: int) -> tuple[list[str], int]:
    """The first lines that fit, the first of them perhaps less its middle, and how many were left out."""
    lines = list(lines)
    kept = lines[: sum(total <= budget for total in accumulate(size_of(line) + 1 for line in lines))]
    if lines and not kept and budget >= _SHORTEST_TEXT:
        kept = [cut_middle(lines[0], budget - 1)]
    return kept, len(lines) - len(kept)


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut_middle(text: str, budget: int) -> str:
    encoded = text.encode(errors="replace")
    if len(encoded) <= budget:
        return text
    room = max(budget - 40, 0)
    head, tail = encoded[: room * 2 // 3], encoded[len(encoded) - room // 3 :]
    gap = f"\n[{len(encoded) - len(head) - len(tail)} bytes left out]\n"
    return head.decode(errors="ignore") + gap + tail.decode(errors="ignore")


def fit_fields(fields: dict[str, Any], budget: int, indent: int = 0) -> dict[str, Any]:
    """Shrink the largest field again and again, so that short lists, such as the failures' names, stay whole."""

    def measure(value: object) -> int:
        encoded = msgspec.json.encode(value)
        return len(msgspec.json.format(encoded, indent=indent) if indent else encoded)

    fields = dict(fields)
    omitted: Counter[tuple[str, str]] = Counter()
    cuttable = {name: measure(value) for name, value in fields.items() if name not in _NEVER_CUT}
    while cuttable and (excess := measure(fields) - budget) > 0:
        name = max(cuttable, key=cuttable.__getitem__)
        target = max(cuttable[name] - excess, min(cuttable[name] * 3 // 4, budget))
        fields[name] = _shrink(fields[name], target / cuttable[name], name, omitted)
        if (size := measure(fields[name])) < cuttable[name]:
            cuttable[name] = size
        else:
            del cuttable[name]
        fields["omitted"] = [{"field": field, "count": count, "unit": unit} for (field, unit), count in omitted.items()]
    return fields


def _shrink(value: Any, share: float, name: str, omitted: Counter[tuple[str, str]]) -> Any:
    if isinstance(value, str) and len(value) > _SHORTEST_TEXT:
        shorter = cut_middle(value, max(int(size_of(value) * share), _SHORTEST_TEXT))
        omitted[name, "characters"] += len(value) - len(shorter)
        return shorter
    if isinstance(value, list) and len(value) > 1:
        sizes = list(accumulate(len(msgspec.json.encode(entry)) for entry in value))
        kept = min(max(sum(size <= sizes[-1] * share for size in sizes), 1), len(value) - 1)
        omitted[name, "entries"] += len(value) - kept
        return value[:kept]
    if isinstance(value, list) and value:
        return [_shrink(value[0], share, name, omitted)]
    if isinstance(value, dict) and value:
        key = max(value, key=lambda key: len(msgspec.json.encode(value[key])))
        return {**value, key: _shrink(value[key], share, f"{name}.{key}", omitted)}
    return value
