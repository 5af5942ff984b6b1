"""The declaration of `health`."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Struct

from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import WRITES, tool
from rust_ai_native.supervisor.tools.fields import Field, inside_root
from rust_ai_native.supervisor.tools.results import Result

SNAPSHOT = "discipline/health/latest.json"
_SHOWN = 12


class HealthArguments(RustArguments, frozen=True, kw_only=True):
    out: Annotated[str, Field(f"Where to write the snapshot. Default: {SNAPSHOT}.", rules=(inside_root,))] = SNAPSHOT


class Budget(Struct):
    file_length: int
    danger_floor: int


class FileLength(Struct):
    file: str
    lines: int


class Backlog(Struct):
    crate: str
    typed_gap: int


class Summary(Struct, kw_only=True):
    """As the snapshot stores it."""

    gated_crates: int
    exempt_crates: int
    pub_doctest_gated: list[str]
    conform_baseline_total: int
    conform_baseline_by_rule: dict[str, int]
    files_over_budget: int
    files_in_danger_band: int
    deviation_debt: int
    pub_doctest_promotion_candidates: list[str]
    pub_doctest_drain_backlog: list[Backlog]
    danger_band_files: list[FileLength]
    over_budget_files: list[FileLength]


class HealthReport(Result, kw_only=True):
    out: str
    warnings: list[str]
    budget: Budget
    summary: Summary

    def answer(self) -> str:
        return "\n".join([self.verdict, *self.details()])

    def details(self) -> Iterator[str]:
        summary, budget = self.summary, self.budget
        yield from (f"warning: {warning}" for warning in self.warnings)
        doctested = len(summary.pub_doctest_gated)
        yield f"gated: {summary.gated_crates} | exempt: {summary.exempt_crates} | pub-doctest-gated: {doctested}"
        yield f"conform baseline: {summary.conform_baseline_total} frozen"
        yield from (f"{count:>8}  {rule}" for rule, count in summary.conform_baseline_by_rule.items())
        yield f"deviation debt: {summary.deviation_debt} item(s)"
        yield f"file-length: {summary.files_over_budget} over budget (>{budget.file_length})"
        yield from self._first([(each.lines, each.file) for each in summary.over_budget_files])
        yield f"file-length: {summary.files_in_danger_band} in danger band [{budget.danger_floor},{budget.file_length}]"
        yield from self._first([(each.lines, each.file) for each in summary.danger_band_files])
        yield f"pub-doctest promotion candidates: {', '.join(summary.pub_doctest_promotion_candidates) or 'none'}"
        yield f"pub-doctest drain backlog: {len(summary.pub_doctest_drain_backlog)} crate(s), fewest types to go first"
        yield from self._first([(each.typed_gap, each.crate) for each in summary.pub_doctest_drain_backlog])

    def _first(self, rows: list[tuple[int, str]]) -> Iterator[str]:
        yield from (f"{number:>8}  {name}" for number, name in rows[:_SHOWN])
        if len(rows) > _SHOWN:
            yield f"{'':>8}  and {len(rows) - _SHOWN} more in {self.out}"


@tool("health", effects=WRITES)
def health(call: Call, args: HealthArguments) -> HealthReport:
    """Write and sum up an advisory snapshot of what is drifting towards a red gate: files near their line budget,
    public types without doctests, unwraps, deviations and frozen findings, per crate.
    """
    from rust_ai_native.adapters.upkeep.health import take_snapshot

    return take_snapshot(call, args.out)
