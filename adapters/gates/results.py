"""What the gates' results share."""

from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result, Status


class StepOutcome(Struct, frozen=True):
    """How one step of the floor came out."""

    status: Status
    note: str
    failed: list[str] = []
    errors: list[str] = []
    remarks: list[str] = []


class GateReport(Result, kw_only=True):
    errors: list[str] = []
    """The first errors, whole: compiler messages, diffs, panics."""
    notes: list[str] = []
    left_out: list[str] = []
    """Packages that were not checked."""

    def excerpts(self) -> Iterable[str]:
        return self.errors

    def closing_lines(self) -> Iterable[str]:
        if self.left_out:
            yield f"packages left out: {', '.join(self.left_out)}"
        yield from self.notes
