"""The clippy warnings that a project has accepted, and which of today's they cover.

A warning is stored as `LINT|FILE|MESSAGE|SOURCE LINE`, with a count and no line number: code can move, and a copy of an
accepted warning is new. The baseline only ratchets, so a warning that got smaller must stay covered although its text
changed, and one that grew must not, even if its text stayed. Hence two rules beyond an exact match.

- rustc groups dead items, and unused imports, in one warning. Each name is an entry of its own here.
- An entry that nothing matches exactly covers one warning that is what is left of it: the same words, no larger a
  number in them, and code that is part of the accepted line.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.supervisor.files import write_atomic

_GROUPED = ("dead_code", "unused_imports")
_UNNAMED_GROUP = "multiple "
_OPENING_WORDS = 3
_QUOTED = re.compile(r"`([^`]*)`")
_QUOTED_OR_NUMBER = re.compile(r"(`[^`]*`|\d+)")
_WORD = re.compile(r"\w+")


class LintBaseline(Struct):
    schema: Literal[1]
    warnings: dict[str, int]


class Comparison(Struct, frozen=True):
    new: list[Diagnostic]
    """The warnings that hold something new. Where a copy was added to accepted ones, any may be it, so all are here."""
    new_count: int
    covered: Counter[str]
    """The entries that the accepted warnings need today. This is never more than the baseline allows."""
    paid_off: Counter[str]
    """The baseline's entries that cover nothing."""


class _Occurrence(Struct, frozen=True):
    """A warning, or one name of a warning that groups several."""

    key: str
    warning: Diagnostic


def load_baseline(path: Path) -> dict[str, int] | None:
    return read_json(path, LintBaseline).warnings if path.exists() else None


def write_baseline(path: Path, counts: Mapping[str, int]) -> None:
    write_atomic(path, pretty_json(LintBaseline(1, dict(sorted(counts.items())))) + b"\n")


def entries_for(warnings: Iterable[Diagnostic]) -> Counter[str]:
    """The baseline that accepts exactly these warnings."""
    return Counter(occurrence.key for occurrence in _occurrences(warnings))


def compare(warnings: list[Diagnostic], baseline: Mapping[str, int]) -> Comparison:
    unused = by_name(baseline)
    occurrences = _occurrences(warnings)
    unmatched = []
    for occurrence in occurrences:
        if unused[occurrence.key] > 0:
            unused[occurrence.key] -= 1
        else:
            unmatched.append(occurrence)

    leftovers = _Leftovers(baseline, +unused)
    extra = [occurrence for occurrence in unmatched if not leftovers.take_one_for(occurrence.warning)]
    extra_keys = Counter(occurrence.key for occurrence in extra)
    new = {id(each.warning): each.warning for each in occurrences if each.key in extra_keys}
    covered = Counter(occurrence.key for occurrence in occurrences) - extra_keys
    return Comparison(list(new.values()), len(extra), covered, leftovers.remaining())


def still_needed(warnings: list[Diagnostic], baseline: Mapping[str, int]) -> Counter[str]:
    """The tightest baseline that accepts as much of these warnings as `baseline` does.

    An entry stays while its file has a new warning of its lint. That may be the old one, grown, and undoing the growth
    must be green again.
    """
    comparison = compare(warnings, baseline)
    in_doubt = {(each.code, each.file) for each in comparison.new if each.code not in _GROUPED}
    kept = {key: count for key, count in comparison.paid_off.items() if _split(key)[:2] in in_doubt}
    return comparison.covered + Counter(kept)


def added_entries(before: Mapping[str, int], after: Mapping[str, int]) -> list[str]:
    """The keys by which one baseline accepts more than an earlier one. A tightened entry is not among them."""
    old, new = by_name(before), by_name(after)
    leftovers = _Leftovers(before, old - new)
    # An earlier version's entry for a long group of dead items is replaced by their names.
    named_groups = {(lint, file) for lint, file, rest in map(_split, old - new) if rest.startswith(_UNNAMED_GROUP)}
    added = []
    for key, count in (new - old).items():
        lint, file, rest = _split(key)
        if lint in _GROUPED:
            is_covered = (lint, file) in named_groups
        else:
            message, line = _message_and_line(rest)
            warning = Diagnostic(level="warning", code=lint, message=message, file=file, source_line=line)
            is_covered = all(leftovers.take_one_for(warning) for _ in range(count))
        if not is_covered:
            added.append(key)
    return added


def by_name(baseline: Mapping[str, int]) -> Counter[str]:
    """The baseline with an entry for each name of a grouped warning, which earlier versions stored whole."""
    entries: Counter[str] = Counter()
    for key, count in baseline.items():
        lint, file, rest = _split(key)
        names = _QUOTED.findall(_message_and_line(rest)[0]) if lint in _GROUPED else []
        for each in [_name_key(lint, file, name) for name in names] or [key]:
            entries[each] += count
    return +entries


def file_of(key: str) -> str:
    return _split(key)[1]


def is_about(key: str, code_by_file: Mapping[str, str]) -> bool:
    """Whether an entry's source line, or its unused name, is in this code, which is given without white space."""
    _, file, rest = _split(key)
    message, line = _message_and_line(rest)
    code = line or "".join(_QUOTED.findall(message))
    return file in code_by_file and "".join(code.split()) in code_by_file[file]


def _occurrences(warnings: Iterable[Diagnostic]) -> list[_Occurrence]:
    """A library is compiled with and without its tests, so one dead name can be in two warnings."""
    found, seen = [], set()
    for warning in warnings:
        file = warning.file or ""
        if warning.code not in _GROUPED or not warning.primaries:
            line = " ".join(warning.source_line.split())
            found.append(_Occurrence(f"{warning.code}|{file}|{warning.message}|{line}", warning))
            continue
        names = _QUOTED.findall(warning.message)
        texts = [place.text for place in warning.primaries]
        # A long group's message has no names, imports are named in another order, and a tuple's field has no text.
        if warning.code == "unused_imports" or len(names) != len(texts):
            names = texts
        for place, name in zip(warning.primaries, names, strict=True):
            key = _name_key(warning.code, file, name)
            if (key, place.line, place.character) not in seen:
                seen.add((key, place.line, place.character))
                found.append(_Occurrence(key, warning))
    return found


def _name_key(lint: str, file: str, name: str) -> str:
    """`use a::{B, C}` has an unused `B`, and once `C` is gone an unused `a::B`."""
    return f"{lint}|{file}|`{' '.join(name.split()).rpartition('::')[2]}` is unused|"


class _Leftovers:
    """The entries that no warning matched exactly."""

    def __init__(self, baseline: Mapping[str, int], unused: Counter[str]) -> None:
        self._unused: dict[tuple[str, str], Counter[str]] = {}
        for key, count in unused.items():
            lint, file, rest = _split(key)
            self._unused.setdefault((lint, file), Counter())[rest] = count
        self._warnings_on_line: Counter[tuple[str, str]] = Counter()
        for key, count in baseline.items():
            _, file, rest = _split(key)
            self._warnings_on_line[file, _message_and_line(rest)[1]] += count
        self._covered_groups: set[int] = set()

    def remaining(self) -> Counter[str]:
        by_place = self._unused.items()
        return +Counter({f"{lint}|{file}|{rest}": n for (lint, file), rests in by_place for rest, n in rests.items()})

    def take_one_for(self, warning: Diagnostic) -> bool:
        if id(warning) in self._covered_groups:
            return True
        candidates = self._unused.get((warning.code, warning.file or ""), Counter())
        for rest, count in candidates.items():
            if count > 0 and self._covers(rest, warning):
                candidates[rest] -= 1
                if warning.code in _GROUPED:
                    self._covered_groups.add(id(warning))
                return True
        return False

    def _covers(self, rest: str, warning: Diagnostic) -> bool:
        """`rest` is an entry's `MESSAGE|SOURCE LINE`. Either part may hold a `|` of its own."""
        if warning.code in _GROUPED:
            return _is_unnamed_group_of(rest, warning)
        found = _entry_pattern(warning.message).fullmatch(rest)
        if found is None:
            return False
        *accepted_numbers, line = found.groups()
        numbers = [part for part in _QUOTED_OR_NUMBER.findall(warning.message) if part.isdigit()]
        if any(int(now) > int(then) for now, then in zip(numbers, accepted_numbers, strict=True)):
            return False
        accepted, present = _WORD.findall(line), _WORD.findall(warning.source_line)
        if numbers and "(" in line and _head(line) == _head(warning.source_line):
            return True  # A measure of the same function, whose signature changed.
        if _is_subsequence(_WORD.findall(warning.source.partition("\n")[0]), accepted):
            return _mostly_shared(present, accepted) or _is_subsequence(present, accepted)
        # Fixing one of a line's several warnings may bring new words into the code of another.
        shared_its_line = self._warnings_on_line[warning.file or "", line] > 1
        starts_alike = present[:_OPENING_WORDS] == accepted[:_OPENING_WORDS]
        return shared_its_line and starts_alike and _mostly_shared(present, accepted)


def _is_unnamed_group_of(rest: str, warning: Diagnostic) -> bool:
    """Earlier versions stored "multiple methods are never used" with its first source line, and no names."""
    if not rest.startswith(_UNNAMED_GROUP):
        return False
    return len(warning.primaries) > 1 or rest.endswith(f"|{' '.join(warning.source_line.split())}")


@lru_cache(maxsize=256)
def _entry_pattern(message: str) -> re.Pattern[str]:
    """Matches an entry with this message but any numbers. It captures those, and then the source line.

    In quoted code only the place by which rustc names a closure may differ.
    """
    pattern = ""
    for part in _QUOTED_OR_NUMBER.split(message):
        if part.isdigit():
            pattern += r"(\d{1,30})"
        else:
            pattern += r":\d+".join(map(re.escape, re.split(r":\d+", part)))
    return re.compile(pattern + r"\|(.*)", re.DOTALL)


def _head(line: str) -> list[str]:
    return _WORD.findall(line.partition("(")[0])


def _is_subsequence(part: list[str], whole: list[str]) -> bool:
    remaining = iter(whole)
    return all(word in remaining for word in part)


def _mostly_shared(present: list[str], accepted: list[str]) -> bool:
    return 2 * (Counter(present) & Counter(accepted)).total() >= len(present)


def _message_and_line(rest: str) -> tuple[str, str]:
    """A `|` in a message stands in quoted code."""
    found = re.fullmatch(r"((?:`[^`]*+`|[^|])*+)\|(.*)", rest, re.DOTALL)
    return (found[1], found[2]) if found else (rest, "")


def _split(key: str) -> tuple[str, str, str]:
    lint, _, rest = key.partition("|")
    file, _, rest = rest.partition("|")
    return lint, file, rest
