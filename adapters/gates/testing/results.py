"""What `test_gate` and `fast_loop` return."""

from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.gates.results import GateReport


class TestGateReport(GateReport, kw_only=True):
    summary: str
    """The verdict without its title and status."""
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
        yield from self.closing_lines()

    def marked(self) -> Iterable[str]:
        yield from (f"NEWLY FAILING {name}" for name in self.newly_failing)
        yield from (f"UNEXPECTEDLY PASSING {name} (remove it from the baseline)" for name in self.unexpectedly_passing)

    def warnings(self) -> Iterable[str]:
        yield from (f"flaky: {each}" for each in self.flaky)
        yield from (f"warning: in the baseline but absent from the run: {name}" for name in self.absent)


class TimedPackage(Struct):
    cell: str
    seconds: float
    tests: int
    passed: bool
    within_budget: bool


class FastLoopReport(GateReport, kw_only=True):
    summary: str
    """The verdict without its title and status."""
    cells: list[TimedPackage]
    failed: list[str] = []

    def details(self) -> Iterable[str]:
        yield from self.failed
        for each in sorted(self.cells, key=lambda each: each.passed and each.within_budget):
            late = "" if each.within_budget else ", OVER BUDGET"
            yield f"  {each.cell}: {'green' if each.passed else 'red'}, {each.tests} test(s), {each.seconds} s{late}"
        yield from self.closing_lines()
