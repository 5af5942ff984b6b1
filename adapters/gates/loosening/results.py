"""What the comparison with a revision finds."""

from msgspec import Struct

from rust_ai_native.adapters.gates.results import StepOutcome


class LooseningOutcome(StepOutcome, frozen=True):
    """`failed` lists the loosenings."""

    to_review: list[str] = []
    """What only a reader can judge, such as a changed expected value or a new test that checks nothing."""
    allowed: list[str] = []
    """Loosenings that a person has allowed."""
    unchecked: str | None = None
    """What could not be compared, and why."""
    explained: list[str] = []
    """The loosenings that are suppressions with a reason."""


class Findings(Struct):
    """Each entry is a file and what happened in it. None has a line number, so it stays the same as code moves."""

    loosened: list[tuple[str, str]] = []
    explained: list[tuple[str, str]] = []
    """Those of `loosened` that are suppressions with a reason."""
    doubtful: list[tuple[str, str]] = []
    """Loosenings unless a build shows otherwise."""
    to_review: list[tuple[str, str]] = []
    unfinished: list[tuple[str, str]] = []
    """New tests that cannot fail, and new stubs."""
    judged_tests: set[str] = set()
    """The names of tests that were found lost or renamed, which a build need not report again."""
    written_tests: set[str] = set()
    """The names of the new tests that no macro made."""
