"""Other processes' runs: the live ones redrawn in place, and each that ends left above them as a time line."""

from collections.abc import Iterable

from rich.console import Console, Group

from rust_ai_native.supervisor.runs.store import Record
from rust_ai_native.supervisor.views.history import summary, title
from rust_ai_native.supervisor.views.marks import one_line
from rust_ai_native.supervisor.views.progress import live_display, progress_view


def follow(frames: Iterable[list[Record]], idle: str) -> None:
    with live_display(Console(highlight=False)) as live:
        for frame in frames:
            running = [
                Group(progress_view(title(record), record.steps, record.failures), one_line(record.verdict, "dim"))
                for record in frame
                if record.ended is None
            ]
            live.update(Group(*running) if running else one_line(idle, "dim"), refresh=True)
            for record in frame:
                if record.ended is not None:
                    live.console.print(Group(*summary(record), ""))
