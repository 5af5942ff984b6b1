"""What the floor returns."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.gates.results import ERRORS_SHOWN, GateReport
from rust_ai_native.supervisor.runs.fitting import size_of
from rust_ai_native.supervisor.tools.results import Brevity, Status

_GREEN_BYTES = 1500
_BYTES_BESIDE_A_FAILURE = 800
_PACKAGES_NAMED = 8


class StepReport(Struct, omit_defaults=True):
    name: str
    status: Literal[Status, "not run"]
    note: str
    """What was counted, or why it did not run."""
    seconds: float | None = None
    """Absent if it did not run."""


class FloorReport(GateReport, kw_only=True):
    complete_lists = ("steps",)

    full: bool
    """False if `changed` left packages out."""
    steps: list[StepReport]
    failed: list[str] = []
    loosened: list[str] = []
    allowed: list[str] | None = None
    """Loosenings that a person has allowed."""
    to_review: list[str] | None = None
    """Changed expected values and snapshots, new tests that check nothing, and new stubs. They are never red."""
    tidied: list[str] | None = None
    """The files that `tidy` changed."""
    checkout_folder: str | None = None
    """Under GitHub Actions, where the workspace lies in the checkout."""

    def brevity(self) -> Brevity:
        failed_steps = sum(step.status in ("red", "refused") for step in self.steps)
        size = failed_steps * _BYTES_BESIDE_A_FAILURE + sum(map(size_of, [*self.failed, *self.errors[:ERRORS_SHOWN]]))
        return Brevity({"errors": ERRORS_SHOWN, "left_out": _PACKAGES_NAMED}, size or _GREEN_BYTES)

    def details(self) -> Iterable[str]:
        not_run: dict[str, list[str]] = {}
        for step in self.steps:
            if step.status == "not run":
                not_run.setdefault(step.note, []).append(step.name)
            else:
                yield f"  {step.name:10} {step.status} ({step.seconds:.1f} s): {step.note}"
        yield from (f"  not run: {', '.join(names)} ({reason})" for reason, names in not_run.items())
        yield from self.failed
        yield from (f"LOOSENED {each}" for each in self.loosened)
        yield from (f"ALLOWED {each}" for each in self.allowed or ())
        yield from (f"REVIEW {each}" for each in self.to_review or ())
        if self.tidied:
            yield f"tidied: {', '.join(self.tidied)}"
        yield from self.closing_lines()
