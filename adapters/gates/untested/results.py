"""What `untested` returns."""

from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.gates.results import ERRORS_SHOWN, GateReport
from rust_ai_native.supervisor.tools.results import Brevity

_BRIEF_BYTES = 750


class Gap(Struct, frozen=True, omit_defaults=True):
    """Changed lines of one function."""

    file: str
    lines: str
    """Such as `12-15,18`."""
    function: str = ""
    """Empty outside any function."""
    cause: str = ""
    """Why they have no count."""

    def __str__(self) -> str:
        return f"{self.file}:{self.lines} {self.function}".strip() + (f" ({self.cause})" if self.cause else "")


class UntestedReport(GateReport, kw_only=True):
    summary: str
    """The verdict without its title."""
    changed: int = 0
    """The changed lines that hold compiled code."""
    ran: int = 0
    not_run: list[Gap] = []
    """The largest first, as in the next two."""
    not_compiled: list[Gap] = []
    not_measured: list[Gap] = []
    failed: list[str] = []

    def brevity(self) -> Brevity:
        if self.errors:
            return Brevity({"errors": ERRORS_SHOWN})
        return Brevity({"not_measured": 1, "not_compiled": 2, "not_run": 5}, _BRIEF_BYTES)

    def gaps(self) -> list[str]:
        lists = {"not run": self.not_run, "not compiled": self.not_compiled, "not measured": self.not_measured}
        return [f"{title}: {gap}" for title, gaps in lists.items() for gap in gaps]

    def details(self) -> Iterable[str]:
        yield from (f"FAILED {name}" for name in self.failed)
        yield from self.gaps()
        yield from self.closing_lines()
