"""The clippy warnings that a project has accepted, and which of today's they cover.

An entry is `LINT|FILE|MESSAGE|SOURCE LINE`, with a count and no line number: code can move, and a copy of an accepted
warning is new. It covers a warning with its lint, file and message, if no number in the message has risen and the code
that the warning points at is part of the entry's line. rustc groups dead items, and unused imports, in one warning;
each name counts as a warning of its own here.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.source.moves import Moves

_GROUPED = ("dead_code", "unused_imports")
_QUOTED = re.compile(r"`([^`]*)`")
_QUOTED_OR_NUMBER = re.compile(r"`[^`]*`|\d{1,30}")
_PLACE_OF_A_CLOSURE = re.compile(r":\d+")
_MESSAGE_AND_LINE = re.compile(r"((?:`[^`]*+`|[^|])*+)\|?(.*)", re.DOTALL)
"""A `|` in a message stands in quoted code."""


class Entry(Struct, frozen=True):
    lint: str
    file: str
    message: str
    line: str = ""

    @property
    def key(self) -> str:
        return f"{self.lint}|{self.file}|{self.message}|{self.line}"

    @property
    def kind(self) -> tuple[str, str, str]:
        """All that a warning must have in common with it."""
        wording = _QUOTED_OR_NUMBER.sub(lambda found: "0" if found[0].isdigit() else found[0], self.message)
        return self.lint, self.file, _PLACE_OF_A_CLOSURE.sub("", wording)

    @property
    def numbers(self) -> list[int]:
        return [int(each) for each in _QUOTED_OR_NUMBER.findall(self.message) if each.isdigit()]

    @property
    def is_unnamed_group(self) -> bool:
        """The first release stored "multiple methods are never used" as it stands, which names none of them."""
        return self.lint in _GROUPED and self.message.startswith("multiple ")

    def is_about(self, code_by_file: Mapping[str, str]) -> bool:
        """Whether its source line, or its unused name, is in this code, which is given without white space."""
        code = self.line or "".join(_QUOTED.findall(self.message))
        return self.file in code_by_file and _compact(code) in code_by_file[self.file]


Baseline = Counter[Entry]


class LintBaseline(Struct):
    """The file."""

    schema: Literal[1]
    warnings: dict[str, int]

    def entries(self) -> Baseline:
        """The first release stored a warning that groups several names as one entry."""
        found = Baseline()
        for key, count in self.warnings.items():
            lint, file, rest, *_ = *key.split("|", 2), "", ""
            parts = _MESSAGE_AND_LINE.fullmatch(rest)
            assert parts, "it matches any text"
            names = _QUOTED.findall(parts[1]) if lint in _GROUPED else []
            for entry in [_unused(lint, file, name) for name in names] or [Entry(lint, file, parts[1], parts[2])]:
                found[entry] += count
        return +found


class Comparison(Struct, frozen=True):
    new: list[Diagnostic]
    """The warnings that hold something new. Where a copy was added to accepted ones, any may be it, so all are here."""
    new_count: int
    covered: Baseline
    """The entries that cover a warning, with today's numbers."""
    paid_off: Baseline
    """Those that cover nothing."""


class _Occurrence(Struct, frozen=True):
    """A warning, or one name of a warning that groups several."""

    entry: Entry
    code: str
    """What the line of an entry that covers it must hold."""
    warning: Diagnostic


def load_baseline(path: Path) -> Baseline | None:
    return read_json(path, LintBaseline).entries() if path.exists() else None


def encoded(baseline: Baseline) -> bytes:
    return pretty_json(LintBaseline(1, dict(sorted((each.key, count) for each, count in baseline.items())))) + b"\n"


def after_moves(baseline: Baseline, moves: Moves) -> Baseline:
    """A message may also name the file, as the place of a closure. No count grows."""
    renamed = Baseline()
    for entry, count in baseline.items():
        file = moves.file(entry.file)
        moved = replace(entry, file=file, message=entry.message.replace(f"@{entry.file}:", f"@{file}:"))
        renamed[moved] = max(renamed[moved], count)
    return renamed


def entries_for(warnings: Iterable[Diagnostic]) -> Baseline:
    """The baseline that accepts exactly these warnings."""
    return Counter(occurrence.entry for occurrence in _occurrences(warnings))


def compare(warnings: list[Diagnostic], baseline: Baseline) -> Comparison:
    occurrences = _occurrences(warnings)
    unused = _with_groups_named(baseline, occurrences)
    covered, changed = Baseline(), []
    for each in occurrences:
        if unused[each.entry] > 0:
            unused[each.entry] -= 1
            covered[each.entry] += 1
        else:
            changed.append(each)

    by_kind, extra = _by_kind(+unused), Baseline()
    for each in changed:
        fitting = (entry for entry in by_kind[each.entry.kind] if _covers(entry, each.entry, each.code))
        if entry := next((entry for entry in fitting if unused[entry] > 0), None):
            unused[entry] -= 1
            covered[replace(entry, message=each.entry.message)] += 1
        else:
            extra[each.entry] += 1
    new = {id(each.warning): each.warning for each in occurrences if each.entry in extra}
    return Comparison(list(new.values()), extra.total(), covered, +unused)


def still_needed(warnings: list[Diagnostic], baseline: Baseline) -> Baseline:
    """The tightest baseline that accepts as much of these warnings as `baseline` does.

    An entry stays while its file has a new warning of its lint. That may be the old one, grown, and undoing the growth
    must be green again.
    """
    comparison = compare(warnings, baseline)
    in_doubt = {(each.code, each.file) for each in comparison.new if each.code not in _GROUPED}
    kept = {entry: count for entry, count in comparison.paid_off.items() if (entry.lint, entry.file) in in_doubt}
    return comparison.covered + Counter(kept)


def added_entries(before: Baseline, after: Baseline) -> list[Entry]:
    """Those by which one baseline accepts more than an earlier one. A tightened entry is not among them."""
    gone = before - after
    by_kind = _by_kind(gone)
    now_named = {(each.lint, each.file) for each in gone if each.is_unnamed_group}
    added = []
    for new in (after - before).elements():
        fitting = (old for old in by_kind[new.kind] if gone[old] > 0 and _covers(old, new, new.line))
        if old := next(fitting, None):
            gone[old] -= 1
        elif (new.lint, new.file) not in now_named:
            added.append(new)
    return list(dict.fromkeys(added))


def _covers(accepted: Entry, present: Entry, code: str) -> bool:
    """The two are of one kind. A number measures a whole function, so its parameters are no part of its code."""
    if any(now > then for now, then in zip(present.numbers, accepted.numbers, strict=True)):
        return False
    if present.numbers:
        code = "".join(code.partition("(")[:2])
    return _compact(code) in _compact(accepted.line)


def _by_kind(entries: Iterable[Entry]) -> defaultdict[tuple[str, str, str], list[Entry]]:
    """The smallest numbers come first, so that a warning takes the tightest entry that covers it."""
    found = defaultdict(list)
    for entry in sorted(entries, key=lambda each: each.numbers):
        found[entry.kind].append(entry)
    return found


def _with_groups_named(baseline: Baseline, occurrences: list[_Occurrence]) -> Baseline:
    """Each unnamed group is replaced by the names of one warning: that which starts on its line, or else a group."""
    named = Baseline({entry: count for entry, count in baseline.items() if not entry.is_unnamed_group})
    for group in (baseline - named).elements():
        in_file = [each for each in occurrences if (each.entry.lint, each.entry.file) == (group.lint, group.file)]
        lacking = Counter(each.entry for each in in_file) - named
        warnings = [each.warning for each in in_file if each.entry in lacking]
        on_its_line = [each for each in warnings if _compact(each.source_line) == _compact(group.line)]
        if chosen := on_its_line or [each for each in warnings if len(each.primaries) > 1]:
            named += entries_for(chosen[:1]) & lacking
        else:
            named[group] += 1
    return named


def _occurrences(warnings: Iterable[Diagnostic]) -> list[_Occurrence]:
    """A library is compiled with and without its tests, so one dead name can be in two warnings."""
    found, seen = [], set()
    for warning in warnings:
        file = warning.file or ""
        if warning.code not in _GROUPED or not warning.primaries:
            entry = Entry(warning.code, file, warning.message, " ".join(warning.source_line.split()))
            found.append(_Occurrence(entry, warning.source.partition("\n")[0], warning))
            continue
        names = _QUOTED.findall(warning.message)
        texts = [place.text for place in warning.primaries]
        # A long group's message has no names, imports are named in another order, and a tuple's field has no text.
        if warning.code == "unused_imports" or len(names) != len(texts):
            names = texts
        for place, name in zip(warning.primaries, names, strict=True):
            entry = _unused(warning.code, file, name)
            if (entry, place.line, place.character) not in seen:
                seen.add((entry, place.line, place.character))
                found.append(_Occurrence(entry, "", warning))
    return found


def _unused(lint: str, file: str, name: str) -> Entry:
    """`use a::{B, C}` has an unused `B`, and once `C` is gone an unused `a::B`."""
    return Entry(lint, file, f"`{' '.join(name.split()).rpartition('::')[2]}` is unused")


def _compact(code: str) -> str:
    return "".join(code.split())
