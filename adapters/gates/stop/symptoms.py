"""Which of a step's failures are new, beside those of the same step on another version of the project. No I/O.

A failure is known by its line in the report, and by where and why a test panicked or by the code that a lint quotes.
Where a step lists no failures, each line of its output counts as one, unless it only tells of progress. Line numbers
do not count, since they move with every edit.
"""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from rust_ai_native.adapters.gates.results import StepOutcome

_LINE_NUMBER = re.compile(r":\d+|\(line \d+\)")
_CAUSE = re.compile(r"panicked at .*\n.*|\n *\d+ \|.*")
_PROGRESS = re.compile(r" +(Blocking|Updating|Download\w+|Compiling|Checking|Documenting|PASS) .*|test .* \.\.\. ok")
_VARYING = re.compile(r"(?<![\w.])(?:target)?/[\w./-]+|[0-9a-f]{16}|\d+|\s+")
"""Paths that lead out of the sources, as to a temporary folder; hashes, times, counts, and the width of a margin."""


def symptoms_of(outcome: StepOutcome, root: str, *, is_command: bool) -> list[str]:
    """`root` differs between the two versions."""
    if outcome.status != "red":
        return []
    if _is_listed(outcome, is_command):
        causes = (found[0] if (found := _CAUSE.search(error)) else "" for error in outcome.errors)
        pairs = zip(outcome.failed, causes, strict=True)
        return [_LINE_NUMBER.sub("", _without(root, line)) + steady(root, cause) for line, cause in pairs]
    lines = (line for error in (*outcome.failed, *outcome.errors) for line in error.splitlines())
    return [steady(root, line) for line in lines if not _PROGRESS.fullmatch(line)]


def split_off_old(
    outcome: StepOutcome, now: Sequence[str], before: Sequence[str], *, is_command: bool
) -> tuple[StepOutcome | None, list[str]]:
    """The outcome with only its new failures, or `None` if there are none; and the lines of the old ones."""
    left, is_new = Counter(before), []
    for symptom in now:
        left[symptom] -= 1
        is_new.append(left[symptom] < 0)
    if not before or all(is_new):
        return outcome, []
    if not any(is_new):
        return None, outcome.failed
    if not _is_listed(outcome, is_command):
        return outcome, []
    failed = [line for line, new in zip(outcome.failed, is_new, strict=True) if new]
    errors = [error for error, new in zip(outcome.errors, is_new, strict=True) if new]
    old = [line for line, new in zip(outcome.failed, is_new, strict=True) if not new]
    return replace(outcome, failed=failed, errors=errors), old


def _is_listed(outcome: StepOutcome, is_command: bool) -> bool:
    """Each failure has its own line and its own error."""
    return not is_command and len(outcome.failed) == len(outcome.errors) > 0


def steady(root: str, text: str) -> str:
    """The text, less what differs between two runs that fail for one reason."""
    return _VARYING.sub("", _without(root, text))


def _without(root: str, text: str) -> str:
    return text.replace(f"{root}/", "").replace(root, "")
