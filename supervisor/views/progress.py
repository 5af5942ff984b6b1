"""Runs as they happen: a row for each step, with a bar that fills as its tests finish."""

import time
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from rust_ai_native.supervisor.quantities import duration
from rust_ai_native.supervisor.runs.store import StepRecord
from rust_ai_native.supervisor.tools.journal import Journal, Step
from rust_ai_native.supervisor.views.marks import colour, mark, one_line

FRAME_SECS = 0.2
_BAR_CELLS = 24
_LISTED_FAILURES = 5


async def show(journal: Journal) -> None:
    """Draw this process's own run on stderr until cancelled, then erase it to make way for the report."""
    import trio

    with live_display(Console(stderr=True)) as live:
        while True:
            steps = journal.steps or [journal.main]
            live.update(progress_view(journal.main.name, steps, journal.failures()), refresh=True)
            await trio.sleep(FRAME_SECS)


def live_display(console: Console) -> Live:
    return Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)


def progress_view(heading: str, steps: Sequence[Step | StepRecord], failures: Sequence[str]) -> RenderableType:
    rows = Table.grid("", "", "", Column(justify="right"), Column(ratio=1), padding=(0, 1), expand=True)
    for step in steps:
        if step.started is not None:
            status = step.status if step.ended else "running"
            elapsed = duration((step.ended or time.time()) - step.started)
            rows.add_row(mark(status), one_line(step.name), _bar(step, status), elapsed, one_line(_detail(step), "dim"))
    failed = [one_line(f"  failed: {name}", "red") for name in failures[:_LISTED_FAILURES]]
    if len(failures) > _LISTED_FAILURES:
        failed.append(Text(f"  and {len(failures) - _LISTED_FAILURES} more", "red"))
    return Group(one_line(heading, "bold"), rows, *failed)


def _bar(step: Step | StepRecord, status: str | None) -> ProgressBar:
    """Without a count it pulses."""
    total, done = step.total or None, step.done or 0
    if step.ended:
        total, done = 1, 1
    style = colour(status)
    return ProgressBar(total, done, _BAR_CELLS, complete_style=style, finished_style=style, pulse_style=style)


def _detail(step: Step | StepRecord) -> str:
    count = f"{step.done or 0}/{step.total}" if step.total else None
    if step.ended:
        return count or ""
    doing = ", ".join(step.running) if isinstance(step, StepRecord) else step.activity
    if step.waiting_for:
        doing = f"waiting for {step.waiting_for}"
    return "  ".join(filter(None, [count, doing]))
