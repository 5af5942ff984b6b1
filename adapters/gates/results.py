"""What the gates return."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result, Status


class Finding(Struct, frozen=True):
    """How one step of the floor came out."""

    status: Status
    note: str
    failed: list[str] = []
    errors: list[str] = []
    remarks: list[str] = []


class StepReport(Struct):
    name: str
    status: Literal[Status, "not run"]
    note: str
    seconds: float | None = None


class _Gate(Result, kw_only=True):
    errors: list[str] = []
    """The first errors, whole: compiler messages, diffs, panics."""
    notes: list[str] = []
    left_out: list[str] = []
    """Packages that were not checked."""

    def excerpts(self) -> Iterable[str]:
        return self.errors

    def _closing(self) -> Iterable[str]:
        if self.left_out:
            yield f"packages left out: {', '.join(self.left_out)}"
        yield from self.notes


class FloorReport(_Gate, kw_only=True):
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
        yield from self._closing()


class TestGateReport(_Gate, kw_only=True):
    results: int
    failed: int
    skipped: int
    baseline_entries: int
    partition: str | None = None
    newly_failing: list[str] = []
    unexpectedly_passing: list[str] = []
    flaky: list[str] = []
    absent: list[str] = []

    def details(self) -> Iterable[str]:
        yield from self.marked()
        yield from self.warnings()
        yield from self._closing()

    def marked(self) -> Iterable[str]:
        yield from (f"NEWLY FAILING {name}" for name in self.newly_failing)
        yield from (f"UNEXPECTEDLY PASSING {name} (remove it from the baseline)" for name in self.unexpectedly_passing)

    def warnings(self) -> Iterable[str]:
        yield from (f"flaky: {each}" for each in self.flaky)
        yield from (f"warning: in the baseline but absent from the run: {name}" for name in self.absent)


class Cell(Struct):
    cell: str
    seconds: float
    tests: int
    passed: bool
    within_budget: bool


class FastLoopReport(_Gate, kw_only=True):
    cells: list[Cell]
    failed: list[str] = []

    def details(self) -> Iterable[str]:
        yield from self.failed
        for each in sorted(self.cells, key=lambda each: each.passed and each.within_budget):
            late = "" if each.within_budget else ", OVER BUDGET"
            yield f"  {each.cell}: {'green' if each.passed else 'red'}, {each.tests} test(s), {each.seconds} s{late}"
        yield from self._closing()
