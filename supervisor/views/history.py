"""Stored runs: the list of them, and one run's steps on a time line."""

import math
import time
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from rust_ai_native.supervisor.quantities import duration, size
from rust_ai_native.supervisor.runs.store import Record, StepRecord
from rust_ai_native.supervisor.views.marks import colour, mark, one_line

_PIPED_WIDTH = 200
_TIME_LINE_CELLS = 40


def listing(records: Sequence[Record], root: str) -> str:
    headers = ("RUN", "TOOL", "STATUS", "TIME")
    columns = [Column(header, no_wrap=True, justify="right" if header == "TIME" else "left") for header in headers]
    table = Table(*columns, Column("VERDICT", ratio=1), box=None, pad_edge=False, expand=True)
    for record in records:
        where = "" if record.root == root else f"[{record.root}] "
        status = Text(record.status, colour(record.status))
        table.add_row(record.id, record.tool, status, duration(_seconds(record)), one_line(where + record.verdict))
    return _as_text(table)


def account(record: Record) -> str:
    return _as_text(*summary(record), *_costs(record))


def summary(record: Record) -> Iterator[RenderableType]:
    """How the run ended, and when each of its steps ran."""
    status = Text(record.status, colour(record.status))
    yield Text.assemble((title(record), "bold"), "  ", status, f"  {duration(_seconds(record))}")
    yield one_line(record.verdict)
    rows = Table.grid("", "", "", Column(justify="right"), "", padding=(0, 1))
    for step in record.steps:
        if step.started is not None:
            # A step with no end stopped when its run did.
            status_now = step.status or (None if step.ended else record.status)
            ended = step.ended or record.ended or time.time()
            bar = _time_line(record, step.started, ended, colour(status_now))
            rows.add_row(mark(status_now), one_line(step.name), bar, duration(ended - step.started), _count(step))
    yield rows


def title(record: Record) -> str:
    arguments = (name if value is True else f"{name}={value}" for name, value in record.arguments.items())
    return one_line(" ".join([record.tool, *arguments, f" {record.id}"])).plain


def _costs(record: Record) -> Iterator[RenderableType]:
    if record.peak_memory_bytes:
        yield f"peak memory of its processes: {size(record.peak_memory_bytes)}"
    if record.slowest:
        yield "slowest tests:"
        yield from (one_line(f"{test.seconds:9.2f}s  {test.name}") for test in record.slowest)


def _time_line(record: Record, started: float, ended: float, style: str) -> Text:
    """Even the briefest step gets one cell."""
    scale = _TIME_LINE_CELLS / max(_seconds(record), 1e-3)
    first = min(max(int((started - record.started) * scale), 0), _TIME_LINE_CELLS - 1)
    last = min(max(math.ceil((ended - record.started) * scale), first + 1), _TIME_LINE_CELLS)
    return Text.assemble(("·" * first, "dim"), ("█" * (last - first), style), ("·" * (_TIME_LINE_CELLS - last), "dim"))


def _count(step: StepRecord) -> str:
    return f"{step.done or 0}/{step.total} tests" if step.total else ""


def _seconds(record: Record) -> float:
    return (record.ended or time.time()) - record.started


def _as_text(*parts: RenderableType) -> str:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())
