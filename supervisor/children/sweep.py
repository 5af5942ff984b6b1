"""The portable way to end a process tree: where there is no subreaper (macOS), or the keeper itself was killed.

A process belongs to the tree if it is in the keeper's session, carries the mark in its environment, or descends from
one that does either. The keeper imports this file by itself, so it imports nothing of ours.

psutil can raise anything about another process, such as `SystemError` on macOS. So each question is asked by itself,
and one that has no answer hides neither the other answers nor the other processes.
"""

import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import psutil

T = TypeVar("T")

_GIVE_UP_SECS = 2
"""How long we wait for processes to die, counted from the first kill: on a busy machine one search takes longer."""


def sweep(variable: str, mark: str, spare: Sequence[str] = (), keeper: int | None = None) -> None:
    """`keeper` is given only while its pid cannot belong to another process. `spare` names programs to leave alone."""
    give_up = None
    while doomed := members(variable, mark, spare, keeper):
        for pid in doomed:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        give_up = give_up or time.monotonic() + _GIVE_UP_SECS
        if time.monotonic() > give_up:
            return
        time.sleep(0.01)


def members(variable: str, mark: str, spare: Sequence[str], keeper: int | None) -> set[int]:
    """The pids of the tree's live processes."""
    parents: dict[int, int | None] = {}
    found = set()
    for pid in set(psutil.pids()) - {keeper, os.getpid()}:
        process = _answer(psutil.Process, pid)
        if _answer(psutil.Process.status, process) == psutil.STATUS_ZOMBIE:
            continue
        if _answer(psutil.Process.name, process) in spare:
            continue
        parents[pid] = _answer(psutil.Process.ppid, process)
        is_in_session = keeper is not None and _answer(os.getsid, pid) == keeper
        if is_in_session or (_answer(psutil.Process.environ, process) or {}).get(variable) == mark:
            found.add(pid)
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found


def _answer(question: Callable[..., T], subject: object) -> T | None:
    try:
        return question(subject)
    except Exception:
        return None
