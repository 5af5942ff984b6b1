"""What became of each changed line of a file. No I/O.

A line that has no count never counts as run. Mostly it holds no code, and is passed over. It is named if a `cfg` turns
it off, or if no line of its function has a count.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.gates.untested.results import Gap
from rust_ai_native.adapters.source.declarations import Declaration, declarations_in
from rust_ai_native.adapters.unchecked.inactive import InactiveCode

Fate = Literal["ran", "not run", "not compiled", "not measured"]
_RANGES_NAMED = 8


class ChangedFile(Struct, frozen=True):
    name: str
    text: str
    changed: Sequence[int]
    counts: Mapping[int, int]
    inactive: Sequence[InactiveCode] = ()
    is_build_code: bool = False
    """It is part of a build script or a procedural macro, which runs when the compiler does."""


class JudgedLines(Struct, frozen=True):
    """Lines of one function that have one fate."""

    fate: Fate
    count: int
    gap: Gap


def judge_file(file: ChangedFile) -> Iterator[JudgedLines]:
    text = file.text.split("\n")
    functions, uncounted = _functions_by_line(file, text)
    causes = {line: code.cause for code in file.inactive for line in _span(*code.lines or (1, len(text)))}

    def fate_of(line: int) -> tuple[Fate, str] | None:
        is_blank = text[line - 1].strip()[:2] in ("", "//")
        if line in causes:
            return None if is_blank else ("not compiled", causes[line])
        if file.counts.get(line):
            return "ran", ""
        if line in file.counts and not file.is_build_code:
            return "not run", ""
        if is_blank or not (line in file.counts or line in uncounted):
            return None
        return "not measured", "it runs in the build" if file.is_build_code else "rustc keeps no count"

    groups: dict[tuple[Fate, str, Declaration | None], list[int]] = defaultdict(list)
    for line in file.changed:
        if fate := fate_of(line):
            groups[*fate, functions.get(line)].append(line)
    for (kind, cause, function), lines in groups.items():
        name = "::".join((*function.parents, function.name)) if function else ""
        yield JudgedLines(kind, len(lines), Gap(file.name, as_ranges(lines), name, cause))


def _functions_by_line(file: ChangedFile, text: list[str]) -> tuple[dict[int, Declaration], set[int]]:
    """The innermost function or macro around each line; and the lines of those that have no count at all."""
    functions: dict[int, Declaration] = {}
    uncounted: set[int] = set()
    for found in declarations_in(file.text.encode(errors="replace")).declared:
        is_code = f"fn {found.name}" in found.signature.replace("r#", "") or found.signature.startswith("macro_rules")
        if is_code and not found.is_template and not text[found.end_line - 1].rstrip().endswith(";"):
            lines = _span(found.line, found.end_line)
            functions |= dict.fromkeys(lines, found)
            if not any(line in file.counts for line in lines):
                uncounted.update(lines)
    return functions, uncounted


def _span(first: int, last: int) -> range:
    return range(first, last + 1)


def as_ranges(lines: Iterable[int]) -> str:
    """`3-5,9` for those four lines."""
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    ranges = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    left = sum(map(len, runs[_RANGES_NAMED:]))
    return ",".join(ranges[:_RANGES_NAMED]) + (f" and {left} more" if left else "")
