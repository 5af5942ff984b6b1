"""What `tcg_validate` returns."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic
from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.supervisor.runs.fitting import json_size
from rust_ai_native.supervisor.tools.results import Brevity, JsonResult

_GREEN_BYTES = 600
_BYTES_BESIDE_THE_ERRORS = 800
_ERRORS_WITH_NOTES = 10
"""The place of every error is worth more than the notes of some."""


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

    def brevity(self) -> Brevity | None:
        """Warnings and old errors are listed as far as there is room, unless the caller asked for `facts`."""
        if self.facts is not None:
            return None
        errors = [each for each in self.diagnostics if each.category == "error"]
        size = json_size([errors, self.conform_findings]) + _BYTES_BESIDE_THE_ERRORS
        # The first old error is what keeps the rest from being checked, so it is always shown.
        least = {"diagnostics": len(errors), "preexisting": 1}
        return Brevity(least, _GREEN_BYTES if self.status == "green" else size)

    def essentials(self) -> "Validation":
        """Without the facts and the accepted findings, and with rustc's notes only for the draft's first errors."""
        errors = sum(each.category == "error" for each in self.diagnostics)
        detailed = min(errors, _ERRORS_WITH_NOTES)
        remark = f"; only the first {detailed} errors have their notes" if errors > detailed else ""
        return replace(
            self,
            verdict=self.verdict + remark,
            diagnostics=[*self.diagnostics[:detailed], *map(_without_notes, self.diagnostics[detailed:])],
            conform_findings=[each for each in self.conform_findings if not each.baselined],
            preexisting=[_without_notes(each) for each in self.preexisting],
            facts=None,
        )


def _without_notes(whole: ReportedDiagnostic) -> ReportedDiagnostic:
    label = whole.label if whole.category == "error" else None
    return replace(whole, label=label, end_line=None, end_character=None, suggestion=None, notes=None)
