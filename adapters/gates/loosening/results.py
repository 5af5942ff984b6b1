"""What the comparison with a revision finds."""

from rust_ai_native.adapters.gates.results import StepOutcome


class LooseningOutcome(StepOutcome, frozen=True):
    """`failed` lists the loosenings."""

    to_review: list[str] = []
    """Changed expected values and snapshots, which only a reader can judge."""
    allowed: list[str] = []
    """Loosenings that a person has allowed."""
    unchecked: str | None = None
    """What could not be compared, and why."""
