"""What the upkeep tools return."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result

_SHOWN = 12


class FileAction(Struct):
    path: str
    action: Literal["wrote", "kept", "replaced", "updated"]
    backup: str | None = None

    def __str__(self) -> str:
        return f"{self.action} {self.path}" + (f" (the old one is {self.backup})" if self.backup else "")


class Adopted(Struct):
    gated_crates: int = 0
    conform_findings: int = 0
    orphans: int = 0
    failing_tests: int = 0
    clippy_warnings: int = 0

    def __str__(self) -> str:
        own = f"{self.failing_tests} failing test(s), {self.clippy_warnings} clippy warning(s)"
        if not self.gated_crates:
            return f"adopted the project's own standards, and accepted {own}"
        findings = f"{self.conform_findings} conform finding(s), {self.orphans} orphan(s)"
        return f"gated {self.gated_crates} crate(s) and accepted {findings}, {own}"


class InitReport(Result, kw_only=True):
    namespace: str | None = None
    """`None` without the discipline."""
    roots: list[str] = []
    not_accepted: list[str] = []
    adopted: Adopted | None = None
    configurations: list[str] | None = None
    """The steps that adoption recorded, commands too. Those that only `--ci` runs end in `(ci)`."""
    files: list[FileAction]
    notes: list[str]

    def details(self) -> Iterator[str]:
        yield from (f"not accepted: {fault}" for fault in self.not_accepted)
        if self.configurations:
            yield f"recorded steps: {', '.join(self.configurations)}"
        yield from (f"  {file}" for file in self.files)
        yield from self.notes


class Wire(Struct):
    wire: str
    paths: list[str]


class FiredDebt(Struct):
    id: str
    severity: str
    title: str
    disposition: str
    matched: list[Wire]
    not_evaluated: list[str]


class TripwireReport(Result, kw_only=True):
    changed_paths: int
    fired: list[FiredDebt]

    def details(self) -> Iterator[str]:
        for debt in self.fired:
            yield f"[{debt.severity}] {debt.id}: {debt.title} ({debt.disposition})"
            yield from (f"  {wire.wire} matches {path}" for wire in debt.matched for path in wire.paths)
            yield from (f"  {wire} (not evaluated)" for wire in debt.not_evaluated)


class View(Struct):
    path: str
    state: Literal["written", "current", "missing", "stale"]
    entries: int
    note: str | None = None


class LedgerReport(Result, kw_only=True):
    views: list[View]

    def details(self) -> Iterator[str]:
        for view in self.views:
            yield f"  {view.path}: {view.state}, {view.entries} entr(ies)" + (f"; {view.note}" if view.note else "")


class CodemodReport(Result, kw_only=True):
    package: str
    type_name: str
    files: list[str]
    """What the tree now has that it did not have: after a failure, only files that someone edited meanwhile."""
    errors: list[str] = []

    def details(self) -> Iterator[str]:
        yield from (f"  {'wrote' if self.status == 'green' else 'kept, as it was edited:'} {f}" for f in self.files)
        yield from self.errors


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
