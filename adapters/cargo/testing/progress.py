"""Following a test binary while it runs: counts, failures so far, and which tests are running."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.outcomes import Outcome
from rust_ai_native.adapters.cargo.testing.printed import PrintedReport
from rust_ai_native.adapters.cargo.testing.record import read_record
from rust_ai_native.supervisor import system
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.tools.call import Call

if TYPE_CHECKING:
    import psutil

_THREAD_NAME_BYTES = 15
_ANNOUNCED_FAILURES = 20


def drop_if_silent(call: Call, finished: Finished) -> None:
    """A binary that passed and said nothing else is counted in the result, and takes no lines in the log."""
    entries = call.state.entries
    if finished.ok and not finished.output.text().strip() and finished.output in entries:
        index = entries.index(finished.output)
        del entries[index - 1 : index + 1]


class ProgressFollower:
    """Keeps the step's progress up to date while one process runs."""

    def __init__(self, call: Call, binary: TestBinary, record_file: Path, *, counted: bool) -> None:
        self.record_file = record_file
        self.printed = PrintedReport(self._has_ended)
        self._state = call.state
        self._binary = binary
        self._counted = counted
        self._record: dict[str, Outcome] = {}
        self._record_bytes = 0
        self._done = 0

    def __enter__(self) -> None:
        self._state.name_tests = self._running_tests

    def __exit__(self, *exception: object) -> None:
        self._state.name_tests = None

    def read_record(self) -> dict[str, Outcome] | None:
        try:
            if self.record_file.stat().st_size != self._record_bytes:
                content = self.record_file.read_bytes()
                self._record, self._record_bytes = read_record(content), len(content)
        except FileNotFoundError:
            return None
        return self._record

    def watch(self, line: str) -> None:
        state, was_due = self._state, self.printed.due
        name = self.printed.watch(line)
        if not self._counted or not self.printed.due:
            return
        if was_due is None:
            state.done, state.total = state.done or 0, (state.total or 0) + self.printed.due
        if name and self._done < self.printed.due:
            self._done += 1
            state.done = (state.done or 0) + 1
        announces = name and self.printed.claimed[name] == "failed" and len(state.failures) < _ANNOUNCED_FAILURES
        if name and announces and (self.read_record() or {}).get(name) == "failed":
            state.failures.append(f"{self._binary.id} {name}")

    def _has_ended(self, name: str) -> bool:
        record = self.read_record()
        return record is None or name in record

    def _running_tests(self, processes: "list[psutil.Process]") -> list[str]:
        """For heartbeats and the deadline.

        libtest names each thread after its test, of which Linux keeps 15 bytes. After 60 s it prints the whole name.
        """
        slow = set(self.printed.slow)
        names = set(slow)
        for thread in _thread_names(self._binary.executable, processes):
            if not any(name.startswith(thread) for name in slow):
                names.add(f"{thread}..." if len(thread) == _THREAD_NAME_BYTES else thread)
        return [f"{self._binary.id} {name}" for name in sorted(names)] or [self._binary.id]


def _thread_names(executable: str, processes: "list[psutil.Process]") -> set[str]:
    """Without the main thread, which has the program's name."""
    if not system.USES_LINUX:
        return set()
    program, names = os.path.basename(executable), set()
    for process in processes:
        with suppress(Exception):  # psutil can raise anything about another process.
            if os.path.basename(process.exe()) == program:
                names |= {file.read_text().strip() for file in Path(f"/proc/{process.pid}/task").glob("*/comm")}
    return names - {program[:_THREAD_NAME_BYTES]}
