"""What the floor returns."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.gates.results import GateReport
from rust_ai_native.supervisor.tools.results import Status


class StepReport(Struct):
    name: str
    status: Literal[Status, "not run"]
    note: str
    seconds: float | None = None


class FloorReport(GateReport, kw_only=True):
    full: bool
    """False if `changed` left packages out."""
    steps: list[StepReport]
    failed: list[str] = []
    loosened: list[str] = []

    def details(self) -> Iterable[str]:
        for step in self.steps:
            took = "" if step.seconds is None else f" ({step.seconds:.1f} s)"
            yield f"  {step.name:10} {step.status}{took}: {step.note}"
        yield from self.failed
        yield from (f"LOOSENED {each}" for each in self.loosened)
        yield from self.closing_lines()
