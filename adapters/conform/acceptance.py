"""Which findings the baseline accepts. It blocks.

Findings of one kind in one file are numbered from the top, so a number says nothing about which site is which. The
baseline therefore accepts as many of them as it lists. If there are more, the ones on the newest lines are blamed.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import SequenceMatcher

from msgspec import Struct

from rust_ai_native.adapters.conform.baseline import after_moves, file_of, rule_of, series_of
from rust_ai_native.adapters.conform.findings import Finding
from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE
from rust_ai_native.adapters.source.moves import Moves, moves_since
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_SHIFTED, _REWRITTEN, _INSERTED = 1, 2, 3
_FUNCTION = re.compile(r"\bfn\s+(\w+)")


class Acceptance(Struct):
    frozen: set[str]
    """The baseline's entries, each under the present name of its file."""
    new: list[Finding] = []
    unused: set[str] = set()
    """The entries that no live finding needs."""
    in_doubt: list[list[Finding]] = []
    """The sites of each series in which an accepted line is as new as a blamed one."""
    moved: int = 0
    """How many entries the file still has under an old name."""


def accept(
    project: Project,
    findings: list[Finding],
    listed: Collection[str],
    baseline: str = CONFORM_BASELINE,
    before_the_edit: Mapping[str, str] = {},
) -> Acceptance:
    call = project.call
    moves = moves_since(call, baseline) if _may_have_moved(call, listed) else Moves(call.root)
    result = Acceptance({after_moves(each, moves) for each in listed})
    result.moved = len(set(listed) - result.frozen)
    entries, sites = defaultdict[str, list[str]](list), defaultdict[str, list[Finding]](list)
    for entry in sorted(result.frozen):
        entries[series_of(entry)].append(entry)
    for finding in findings:
        if finding.is_live:
            sites[series_of(finding.fingerprint)].append(finding)

    for series, frozen in entries.items():
        present = {each.fingerprint for each in sites.get(series, ())}
        result.unused.update(sorted(frozen, key=lambda entry: entry not in present)[len(present) :])
    exceeded = {series: own for series, own in sites.items() if _distinct(own) > len(entries[series])}
    contested = {own[0].file for series, own in exceeded.items() if entries[series]}
    texts = _committed_texts(call, baseline, contested, moves)
    for series, own in exceeded.items():
        allowed, file = len(entries[series]), own[0].file
        if allowed:
            earlier = [*texts[file], *([before_the_edit[file]] if file in before_the_edit else [])]
            newness = newness_of_lines(project, file, earlier)
            own = sorted(own, key=lambda each: (newness[each.line], each.fingerprint not in result.frozen))
            if newness[own[allowed - 1].line] == newness[own[allowed].line]:
                result.in_doubt.append(sites[series])
        result.new += own[allowed:]
    result.new.sort(key=lambda each: (each.rule, each.file, each.line))
    return result


def newness_of_lines(project: Project, file: str, earlier: list[str]) -> defaultdict[int, int]:
    """By line number. It is 0 for a line that all the earlier texts have, and highest for one that was inserted."""
    newness = defaultdict[int, int](int)
    if not any(earlier) or not (file in project.drafted or any(each.path == file for each in project.scanned)):
        return newness
    lines = _lines_with_functions(project.source(file).decode(errors="replace"))
    for old in map(_lines_with_functions, earlier):
        changes = [each for each in SequenceMatcher(None, old, lines).get_opcodes() if each[0] != "equal"]
        removed = {line for _, start, end, _, _ in changes for line in old[start:end]}
        for how, old_start, old_end, start, end in changes:
            replaced = {text for _, text in old[old_start:old_end]}  # Their function may have been renamed.
            for number, line in enumerate(lines[start:end], start + 1):
                is_shifted = line in removed or line[1] in replaced
                newness[number] += _SHIFTED if is_shifted else _INSERTED if how == "insert" else _REWRITTEN
    return newness


def _lines_with_functions(source: str) -> list[tuple[str, str]]:
    """Each line with the name of the last function that began, which tells equal lines apart."""
    function, lines = "", []
    for line in source.rstrip().split("\n"):
        function = found[1] if (found := _FUNCTION.search(line)) else function
        lines.append((function, line.strip()))
    return lines


def _distinct(findings: list[Finding]) -> int:
    """Some rules give all their sites in a file one fingerprint."""
    return len({each.fingerprint for each in findings})


def _may_have_moved(call: Call, listed: Collection[str]) -> bool:
    """It spares most checks from asking git. An entry of R-002 also names another file, by its module alone."""
    is_gone = any(not os.path.lexists(f"{call.root}/{file}") for file in set(map(file_of, listed)))
    return is_gone or any(rule_of(each) == "R-002" for each in listed)


def _committed_texts(call: Call, baseline: str, files: set[str], moves: Moves) -> defaultdict[str, list[str]]:
    """What each file held at `HEAD`, and when the baseline was last committed."""
    texts = defaultdict[str, list[str]](list)
    if not files or top_of(call.root) is None:
        return texts
    from rust_ai_native.adapters.project import git

    names = [*files, *(old for old, new in moves.files.items() if new in files)]
    with suppress(Refusal):
        for revision in {"HEAD", git.blocking(call, git.last_change_of, baseline) or "HEAD"}:
            for name, text in git.blocking(call, git.texts_at, revision, names).items():
                texts[moves.file(name)].append(text)
    return texts
