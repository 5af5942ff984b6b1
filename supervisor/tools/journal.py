"""The live account of one run: its steps, their progress, and all that it and its children said."""

import os
import shlex
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.children.capture import Capture
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.quantities import some_of

if TYPE_CHECKING:
    import psutil
    import trio


class Step:
    def __init__(self, name: str, *, on_stdout: bool = False) -> None:
        self.name = name
        self.on_stdout = on_stdout
        """The command line prints this step's output on stdout, not stderr."""
        self.reset()

    def reset(self) -> None:
        self.started: float | None = None
        self.ended: float | None = None
        self.status: str | None = None
        self.done: int | None = None
        self.total: int | None = None
        self.failures: list[str] = []
        self.timings: dict[str, float] = {}
        """Seconds by test, for the stored run's list of the slowest."""
        self.activity: str | None = None
        self.waiting_for: str | None = None
        self.name_tests: Callable[[list[psutil.Process]], list[str]] | None = None
        """Says which tests a step's processes are running, for heartbeats and the deadline."""
        self.pids: set[int] = set()
        self.entries: list[str | Capture] = []

    @property
    def active(self) -> bool:
        return self.started is not None and self.ended is None

    @property
    def seconds(self) -> float:
        return 0.0 if self.started is None else round((self.ended or time.time()) - self.started, 3)

    def __str__(self) -> str:
        parts = [f"waiting for {self.waiting_for}" if self.waiting_for else self.activity]
        if self.done is not None:
            parts.append(f"{self.done} of {self.total} tests" if self.total else f"{self.done} tests")
        if self.failures:
            parts.append(f"{len(self.failures)} failed ({', '.join(self.failures[:3])})")
        detail = ", ".join(part for part in parts if part)
        return f"{self.name}: {detail}" if detail else self.name


class Journal:
    def __init__(self, tool: str, arguments: object = None) -> None:
        self._arguments = arguments
        self.id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        self.main = Step(tool)
        self.steps: list[Step] = []
        self.written: dict[Path, int] = {}
        """When our own code last wrote each file, in nanoseconds, in any pass."""
        self.listed_writes: set[str] = set()
        """What the tool has said that it wrote, in any pass."""
        self.inputs: set[str] = set()
        """Files and folders that a gate has said that it reads."""
        self.remarks: list[str] = []
        """What the supervisor has to add to the result."""
        self.marks_when_green: set[str] = set()
        """Names under which the inputs are remembered, if the verdict is green and current."""
        self.own_outputs: set[str] = set()
        """The files that the pass's tests and build scripts wrote, once it has ended."""
        self.environment: dict[str, str] = {}
        """Variables for each child from now on, unless its command sets them itself."""
        self.low_priority = False
        """For each child from now on."""
        self.on_package: Callable[[str], None] | None = None
        """Is told of each package that a child begins to fetch or compile."""
        self.outdated_by: list[str] = []
        """The edits for which a later call has found that this pass will be repeated."""
        self.is_only_reading = False
        self.held: AsyncExitStack | None = None
        """Let go when the pass ends."""
        self.leftovers: trio.Nursery | None = None
        """Keeps what a child left running, until the pass ends."""
        self.watch_again: Callable[[], Awaitable[None]] | None = None
        self.stop_if_outdated: Callable[[], Awaitable[None]] | None = None
        self.folder: Path | None = None
        """Where children's output streams to. Without one, only its two ends are kept, in memory."""
        self.quiet = False
        """Leave out the steps' headers and, on the command line, progress."""
        self.brief = False
        """The result says it all, so the children's output goes to the stored log alone."""
        self._spools = 0

    @property
    def request(self) -> str:
        """The same for two runs of the same call."""
        return f"{self.main.name} {self._arguments!r}"

    def capture(self, step: Step, command: Command) -> Capture:
        if command.quiet:
            return Capture()
        self._spools += 1
        capture = Capture(self.folder and self.folder / f"{self._spools:04}.out")
        step.entries += [f"$ {shlex.join(command.shown or command.argv)}", capture]
        return capture

    def start_again(self) -> None:
        """Forget a pass that was discarded."""
        self.main.reset()
        self.steps = []
        self.remarks, self.marks_when_green, self.outdated_by = [], set(), []
        self.own_outputs, self.environment = set(), {}
        for spool in self.folder.glob("*.out") if self.folder else ():
            spool.unlink(missing_ok=True)

    def active(self) -> list[Step]:
        return [step for step in self.steps if step.active] or [self.main]

    def failures(self) -> list[str]:
        return list(dict.fromkeys(name for step in (self.main, *self.steps) for name in step.failures))

    def progress(self) -> str:
        parts = list(map(str, self.active()))
        if self.outdated_by:
            parts.append(
                f"it starts again once this has ended, since {some_of(self.outdated_by)} changed "
                f"(`{NAME} runs cancel {self.id}` stops it now)"
            )
        return "; ".join(parts)

    def entries(self) -> Iterator[tuple[Step, str | Capture]]:
        for step in (self.main, *self.steps):
            if step.entries and step is not self.main and not self.quiet:
                yield step, f"== {step.name} =="
            for entry in list(step.entries):
                yield step, entry

    def transcript(self) -> Iterator[bytes]:
        for _, entry in self.entries():
            yield from chunks_of(entry)

    def size(self) -> int:
        return sum(
            len(entry.encode(errors="replace")) + 1 if isinstance(entry, str) else entry.size
            for _, entry in self.entries()
        )


def chunks_of(entry: str | Capture) -> Iterator[bytes]:
    """An entry's bytes, ending in a newline unless there are none."""
    last = b"\n"
    for last in [entry.encode(errors="replace")] if isinstance(entry, str) else entry.chunks():
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"
