"""Other processes' runs: the live ones redrawn in place, and each that ends left above them as a time line."""

from collections.abc import Iterable

from rich.console import Console, Group

from rust_ai_native.supervisor.runs.store import Record
from rust_ai_native.supervisor.views.history import summary, title
from rust_ai_native.supervisor.views.marks import one_line
from rust_ai_native.supervisor.views.progress import canvas, under_way


def follow(frames: Iterable[list[Record]], idle: str) -> None:
    with canvas(Console(highlight=False)) as live:
        for frame in frames:
            going = [
                Group(under_way(title(record), record.steps, record.failures), one_line(record.verdict, "dim"))
                for record in frame
                if record.ended is None
            ]
            live.update(Group(*going) if going else one_line(idle, "dim"), refresh=True)
            for record in frame:
                if record.ended is not None:
                    live.console.print(Group(*summary(record), ""))
