"""The portable way to end a process tree: where there is no subreaper (macOS), or the keeper itself was killed.

A process belongs to the tree if it is in the keeper's session, carries the mark in its environment, or descends from
one that does either. The keeper imports this file by itself, so it imports nothing of ours.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

_GIVE_UP_SECS = 2


def sweep(variable: str, mark: str, spare: Sequence[str] = (), keeper: int | None = None) -> None:
    """`keeper` is given only while its pid cannot belong to another process. `spare` names programs to leave alone."""
    give_up = time.monotonic() + _GIVE_UP_SECS
    while (doomed := _members(variable, mark, spare, keeper)) and time.monotonic() < give_up:
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)


def _members(variable: str, mark: str, spare: Sequence[str], keeper: int | None) -> set[psutil.Process]:
    parents: dict[psutil.Process, int] = {}
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid in (keeper, os.getpid()) or process.status() == psutil.STATUS_ZOMBIE:
                continue
            if process.name() not in spare:
                parents[process] = process.ppid()
                if os.getsid(process.pid) == keeper or process.environ().get(variable) == mark:
                    found.add(process)
    while True:
        pids = {process.pid for process in found}
        children = {process for process, parent in parents.items() if parent in pids}
        if children <= found:
            return found
        found |= children
