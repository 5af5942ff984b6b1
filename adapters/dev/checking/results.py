"""What `cargo_check` returns."""

from collections.abc import Iterator

from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic
from rust_ai_native.supervisor.tools.results import Result


class CheckReport(Result, kw_only=True):
    diagnostics: list[ReportedDiagnostic]
    not_checked: list[str] = []

    def details(self) -> Iterator[str]:
        yield from (line for each in self.diagnostics for line in each.lines())
        yield from (f"not checked: {line}" for line in self.not_checked)
