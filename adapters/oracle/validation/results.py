"""What `tcg_validate` returns."""

from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic
from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.supervisor.tools.results import JsonResult


class ConformFinding(Struct, frozen=True, omit_defaults=True):
    rule: str
    message: str
    line: int
    baselined: bool
    file: str | None = None
    """Absent where it is the validated file."""

    def describe(self, file: str) -> str:
        frozen = " [baselined]" if self.baselined else ""
        return f"finding {self.file or file}:{self.line} {self.rule}{frozen} — {self.message}"


class Validation(JsonResult, kw_only=True, omit_defaults=True):
    """The fields that come first have the first claim on a report's budget."""

    diagnostics: list[ReportedDiagnostic]
    conform_findings: list[ConformFinding]
    advice: list[str]
    not_checked: list[str]
    """What this answer does not cover, each with its cause."""
    preexisting: list[ReportedDiagnostic]
    """Errors in other files that the judged ones did not cause. They do not count."""
    degraded: bool
    engine: Engine
    markers: list[str]
    facts: list[dict[str, Any]] | None = None
