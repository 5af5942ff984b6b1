"""What the gates' results share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Brevity, Result, Status

if TYPE_CHECKING:
    from rust_ai_native.adapters.cargo.messages import Messages

ERRORS_SHOWN = 20


class StepOutcome(Struct, frozen=True):
    """How one step of the floor came out."""

    status: Status
    note: str
    """A few words: what was counted, or why there is no verdict."""
    failed: list[str] = []
    """A line for each failure."""
    errors: list[str] = []
    """The failures, whole."""
    remarks: list[str] = []
    messages: "Messages | None" = None
    """What cargo said of the step's build, from which the floor learns what was compiled."""
    not_checked: list[str] = []
    stopped_early: bool = False
    """A failure ended the step before all of it had run, and `keep_going` would run the rest."""


class GateReport(Result, kw_only=True):
    errors: list[str] = []
    """Compiler messages, diffs, panics. Give them all: the supervisor shows the first, and counts the rest."""
    not_checked: list[str] = []
    """What the verdict says nothing about, each with the setting that would cover it."""
    notes: list[str] = []
    left_out: list[str] = []
    """Packages that were not checked."""

    def brevity(self) -> Brevity:
        return Brevity({"errors": ERRORS_SHOWN})

    def excerpts(self) -> Iterable[str]:
        return self.errors

    def closing_lines(self) -> Iterable[str]:
        yield from (f"not checked: {each}" for each in self.not_checked)
        if self.left_out:
            yield f"packages left out: {', '.join(self.left_out)}"
        yield from self.notes
