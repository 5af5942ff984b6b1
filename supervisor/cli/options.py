"""The options that are not a tool's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.tools.fields import Arguments, Field, Place, Violation

SMALLEST_BUDGET = 2000


def _usable_budget(size: int, place: Place) -> Violation | None:
    if size == 0 or size >= SMALLEST_BUDGET:
        return None
    return Violation("range", f"must be 0 or at least {SMALLEST_BUDGET}", {"minimum": SMALLEST_BUDGET})


class GeneralOptions(Arguments, frozen=True, kw_only=True):
    deadline_secs: Annotated[int, Field("Stop a run after this many seconds.", minimum=1)] = 1800
    report_bytes: Annotated[int | None, Field("Fit reports to this size; 0 is unlimited.", rules=(_usable_budget,))] = (
        None
    )
    log_level: Annotated[logs.Level | None, Field("Log events of this level and above.")] = None
    log_format: Annotated[logs.Format, Field("`auto` is readable on a terminal and JSON otherwise.")] = "auto"
    log_file: Annotated[str | None, Field("Append the log to this file instead of stderr.")] = None

    @contextmanager
    def logging(self, *, by_default: bool) -> Iterator[None]:
        """A command's stderr carries its report, so it logs only when asked to. A server always does."""
        if not (by_default or self.log_level or self.log_file):
            yield
            return
        sink = logs.configure(self.log_level or "info", self.log_format, Path(self.log_file) if self.log_file else None)
        try:
            yield
        finally:
            sink.close()
