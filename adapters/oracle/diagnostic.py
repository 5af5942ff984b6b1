"""One thing that rustc or the analyzer says about a place. Lines count from 1, characters (Unicode scalars) from 0."""

from typing import Literal

from msgspec import Struct

Category = Literal["error", "warning", "information", "hint"]


class ReportedDiagnostic(Struct, frozen=True, omit_defaults=True):
    code: str
    """Such as `E0308` or `syntax-error`; empty if there is none."""
    category: Category
    message: str
    line: int
    character: int
    file: str | None = None
    """Relative to the root. Absent where it is the file that was asked about."""
    label: str | None = None
    end_line: int | None = None
    end_character: int | None = None
    suggestion: str | None = None
    """The fix that rustc proposes."""
    notes: list[str] | None = None
    """rustc's other labels, notes and helps."""

    def lines(self, file: str = "") -> list[str]:
        """For a terminal: the place and message, then whatever else rustc said, indented."""
        place = f"{self.file or file}:{self.line}:{self.character} " if self.line else ""
        more = [self.label, *(self.notes or ()), self.suggestion and f"fix: {self.suggestion}"]
        return [f"{place}{self.category} {self.code} — {self.message}", *(f"  {each}" for each in more if each)]
