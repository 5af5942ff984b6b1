"""The portable way to end a process tree: where there is no subreaper (macOS), or the keeper itself was killed.

It finds the processes of the keeper's session, and those that left it but still carry its mark in their environment.
"""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from rust_ai_native.supervisor.children import MARK


def sweep(keeper: int, mark: str, spare: Sequence[str] = ()) -> None:
    give_up = time.monotonic() + 2
    while (doomed := _members(keeper, mark, spare)) and time.monotonic() < give_up:
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)


def _members(keeper: int, mark: str, spare: Sequence[str]) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid in (keeper, os.getpid()) or process.status() == psutil.STATUS_ZOMBIE:
                continue
            if (
                os.getsid(process.pid) == keeper or process.environ().get(MARK) == mark
            ) and process.name() not in spare:
                found.append(process)
    return found


if __name__ == "__main__":
    sweep(os.getppid(), os.environ[MARK], sys.argv[1:])
