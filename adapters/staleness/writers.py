"""Asking the kernel who writes a file. Only Linux can tell.

A process that opens a leased file for writing is held until the lease is given up, and meanwhile `/proc/locks` names
it. A file that is replaced by a rename breaks no lease, so then the answer is that nobody knows.
"""

import fcntl
import os
import signal
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.supervisor import system

Writer = Literal["the run", "someone else", "unknown"]

_MOST_LEASES = 200
_POLL_SECS = 0.005
"""How long a writer is held at most."""


class WriterWatch:
    """Watches `paths` until it is closed. `is_ours(pid)` says whether a process belongs to the run."""

    def __init__(self, paths: Iterable[str], is_ours: Callable[[int], bool]) -> None:
        self._leases = [_Lease(path) for path in islice(paths, _MOST_LEASES if system.USES_LINUX else 0)]
        self._leased = {lease.path for lease in self._leases if lease.is_open}
        self._is_ours = is_ours
        self._lock = threading.Lock()
        self._closed = threading.Event()
        if self._leases:
            threading.Thread(target=self._serve, daemon=True).start()

    def writer_of(self, path: str) -> Writer:
        with self._lock:
            for lease in self._leases:
                if lease.path == path:
                    lease.attend(self._is_ours)
                    return lease.writer()
        return "unknown"

    def is_leased(self, path: str) -> bool:
        """Not on another system, past the limit, or while someone keeps the file open for writing, as a log is."""
        return path in self._leased

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for lease in self._leases:
                lease.close()
            self._leases = []

    def _serve(self) -> None:
        while not self._closed.wait(_POLL_SECS):
            with self._lock:
                for lease in self._leases:
                    lease.attend(self._is_ours)


class _Lease:
    def __init__(self, path: str) -> None:
        self.path = path
        self._writers: set[Writer] = set()
        self._descriptor: int | None = None
        self._explained: Stamp | None = None
        """The file as its last writer left it; `None` while that one has it open."""
        with suppress(OSError):
            self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            self._inode = os.fstat(self._descriptor).st_ino
            self._take()
        if self._explained is None:
            self.close()

    @property
    def is_open(self) -> bool:
        return self._descriptor is not None

    def attend(self, is_ours: Callable[[int], bool]) -> None:
        if self._descriptor is None:
            return
        if self._explained is None:
            with suppress(OSError):
                self._take()
        elif fcntl.fcntl(self._descriptor, fcntl.F_GETLEASE) != fcntl.F_RDLCK:
            waiting = _processes_waiting_for(self._inode)
            self._writers.update("the run" if is_ours(pid) else "someone else" for pid in waiting)
            if not waiting:
                self._writers.add("unknown")
            self._give_up()

    def writer(self) -> Writer:
        if "someone else" in self._writers:
            return "someone else"
        if self._writers != {"the run"}:
            return "unknown"
        now = bare_stamp(self.path)
        return "the run" if now.inode == self._inode and self._explained in (None, now) else "unknown"

    def close(self) -> None:
        if self._descriptor is not None:
            self._give_up()
            os.close(self._descriptor)
            self._descriptor = None

    def _take(self) -> None:
        """Fails while anyone has the file open for writing."""
        assert self._descriptor is not None
        # The default signal would end this process. This one is ignored.
        fcntl.fcntl(self._descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        self._explained = bare_stamp(self.path)

    def _give_up(self) -> None:
        assert self._descriptor is not None
        self._explained = None
        with suppress(OSError):
            fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def _processes_waiting_for(inode: int) -> list[int]:
    """The lease's row is `ID: LEASE BREAKING UNLCK PID DEV:INODE`; a waiter's is `ID: -> LEASE BREAKER WRITE PID`."""
    try:
        rows = [row.split() for row in Path("/proc/locks").read_text().splitlines()]
    except OSError:
        return []
    leases = {row[0] for row in rows if row[1] == "LEASE" and row[5].endswith(f":{inode}")}
    return [int(row[5]) for row in rows if row[0] in leases and row[1] == "->" and int(row[5]) > 0]
