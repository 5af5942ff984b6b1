"""Stored runs, which any process can list, read and cancel.

A run is a folder in the project's cache: `run.json` (a `Record`), `log.txt` once it has ended, and until then one
`.out` file per child. Its owner holds a lock on the folder, so a record that says `running` without one was cut short.
"""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import cache_home, project_cache, project_folder
from rust_ai_native.supervisor.children.capture import Capture
from rust_ai_native.supervisor.files import remove, write_atomic
from rust_ai_native.supervisor.runs.vitals import Reading
from rust_ai_native.supervisor.tools.journal import Journal, Step, chunks_of
from rust_ai_native.supervisor.tools.results import Result

KEPT_RUNS = 50
KEPT_BYTES = 256 * 1024 * 1024
_RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_LISTED_FAILURES = 100
_LISTED_SLOW_TESTS = 10


class StepRecord(Struct):
    name: str
    started: float | None
    ended: float | None
    status: str | None
    done: int | None
    total: int | None
    running: list[str]
    waiting_for: str | None = None


class SlowTest(Struct):
    name: str
    seconds: float


class Record(Struct, kw_only=True):
    id: str
    tool: str
    arguments: dict[str, object]
    root: str
    pid: int
    started: float
    ended: float | None = None
    status: str = "running"
    """A result's status, or `cancelled`, or `interrupted` if its process died."""
    verdict: str = ""
    """While it runs: its progress."""
    steps: list[StepRecord] = []
    failures: list[str] = []
    peak_memory_bytes: int = 0
    slowest: list[SlowTest] = []


class Recorder:
    """Keeps one run's folder. Once that exists, a failure to write costs the record and never the verdict."""

    def __init__(self, journal: Journal, root: Path, args: Struct) -> None:
        self.folder = project_cache(root, "runs") / journal.id
        self.folder.mkdir()
        self._lock = locks.open_folder(self.folder)
        locks.lock(self._lock)
        journal.folder = self.folder
        self._journal = journal
        self._readings: Mapping[str, Reading] = {}
        self._saved = b""
        arguments = {name: value for name, value in msgspec.to_builtins(args).items() if value}
        self._record = Record(
            id=journal.id,
            tool=journal.main.name,
            arguments=arguments,
            root=os.fsencode(root).decode(errors="replace"),
            pid=os.getpid(),
            started=time.time(),
        )
        self.update()

    @property
    def log(self) -> Path | None:
        return log if (log := self.folder / "log.txt").exists() else None

    def cancel_requested(self) -> bool:
        return (self.folder / "cancel").exists()

    def note(self, readings: Mapping[str, Reading]) -> None:
        """Take the latest reading of each step, by its name."""
        self._readings = readings
        memory = sum(reading.memory_bytes for reading in readings.values())
        self._record.peak_memory_bytes = max(self._record.peak_memory_bytes, memory)

    def update(self) -> None:
        record, journal = self._record, self._journal
        if record.ended is None:
            record.verdict = journal.progress()
        record.failures = journal.failures()[:_LISTED_FAILURES]
        record.steps = [self._step_record(step) for step in journal.steps or [journal.main]]
        with suppress(OSError, UnicodeError):
            if (encoded := msgspec.json.encode(record)) != self._saved:
                write_atomic(self.folder / "run.json", encoded, durable=False)
                self._saved = encoded

    def finish(self, result: Result, cancelled: bool = False) -> None:
        record, journal = self._record, self._journal
        try:
            with suppress(Exception):  # If it is the result that cannot be shown, the call that renders it says so.
                self._write_log(result)
            self._readings = {}
            record.ended, record.verdict = time.time(), result.verdict
            record.status = journal.main.status = "cancelled" if cancelled else result.status
            timings = [SlowTest(*timing) for step in (journal.main, *journal.steps) for timing in step.timings.items()]
            record.slowest = sorted(timings, key=lambda test: -test.seconds)[:_LISTED_SLOW_TESTS]
            self.update()
        finally:
            os.close(self._lock)
        _prune(self.folder)

    def _step_record(self, step: Step) -> StepRecord:
        running = self._readings.get(step.name, Reading()).tests if step.active else []
        ended = step.ended
        if step.started and not ended:  # It stops when its run does.
            ended = self._record.ended
        return StepRecord(step.name, step.started, ended, step.status, step.done, step.total, running, step.waiting_for)

    def _write_log(self, result: Result) -> None:
        """Join the report and each child's output into one file, and point each capture at its part of that."""
        staged, log = self.folder / "log.tmp", self.folder / "log.txt"
        moves: list[tuple[Capture, int]] = []
        answer = result.answer()
        with staged.open("wb") as file:
            for line in (result.verdict, *(result.details() if answer is None else [answer]), *self._journal.remarks):
                file.writelines(chunks_of(line))
            for _, entry in self._journal.entries():
                if isinstance(entry, Capture):
                    moves.append((entry, file.tell()))
                file.writelines(chunks_of(entry))
        staged.replace(log)
        for capture, offset in moves:
            capture.moved_to(log, offset)


def records(root: Path) -> list[Record]:
    """The runs of every process on `root`, newest first."""
    found = (read_record(folder) for folder in (project_folder(root) / "runs").glob("*"))
    return sorted((record for record in found if record), key=lambda record: -record.started)


def find(run: str) -> Path | None:
    """The folder of a run of any project."""
    return next(cache_home().glob(f"projects/*/runs/{run}"), None) if _RUN_ID.fullmatch(run) else None


def read_record(folder: Path) -> Record | None:
    try:
        live = is_live(folder)  # Asked first: an owner writes its last record before it lets go.
        record = msgspec.json.decode((folder / "run.json").read_bytes(), type=Record)
        if record.ended is None and not live:
            record.ended = max(file.stat().st_mtime for file in folder.iterdir())
            record.status, record.verdict = "interrupted", f"its process died during {record.verdict}"
    except (OSError, ValueError, msgspec.MsgspecError):
        return None
    return record


def is_live(folder: Path) -> bool:
    with locks.attempt(locks.open_folder(folder), shared=True) as is_free:
        return not is_free


def forget(root: Path, run: str) -> None:
    with suppress(OSError):
        remove(project_folder(root) / "runs" / run)


def request_cancel(folder: Path) -> None:
    (folder / "cancel").touch()


def log_files(folder: Path) -> list[Path]:
    """The finished log, or else what each child has said so far."""
    return [folder / "log.txt"] if (folder / "log.txt").exists() else sorted(folder.glob("*.out"))


def read_log(folder: Path, offset: int, limit: int) -> tuple[bytes, int]:
    """Up to `limit` bytes of a log from `offset`, and its whole size."""
    page, size = b"", 0
    for path in log_files(folder):
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(max(offset - size, 0))
            page += file.read(limit - len(page))
            size += os.fstat(file.fileno()).st_size
    return page, size


def _prune(newest: Path) -> None:
    import shutil

    total = 0
    for count, (folder, size) in enumerate(_sizes(newest.parent), start=1):
        total += size
        with suppress(OSError):
            if (count > KEPT_RUNS or total > KEPT_BYTES) and folder != newest and not is_live(folder):
                shutil.rmtree(folder)


def _sizes(runs: Path) -> Iterator[tuple[Path, int]]:
    for folder in sorted(runs.glob("*"), reverse=True):
        with suppress(OSError):
            yield folder, sum(entry.stat().st_size for entry in os.scandir(folder))
