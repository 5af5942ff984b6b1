"""Ending the processes that were left when a server and a keeper were killed together.

Each child has a file in the cache, named by its mark and locked by both the server and the keeper. The kernel frees the
lock only once both are gone. So whoever starts a child next, and finds such a file free, ends what carries that mark.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import cache_home
from rust_ai_native.supervisor.children import MARK

_SWEEPING = threading.Lock()


@contextmanager
def registered(mark: str, spare: Sequence[str]) -> Iterator[int | None]:
    """Gives the locked descriptor, for the keeper to inherit. A cache that cannot be written stops no child."""
    with ExitStack() as cleanup:
        held = None
        with suppress(OSError):
            _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = locks.open_file(_folder() / mark)
            cleanup.callback(os.close, descriptor)
            cleanup.callback((_folder() / mark).unlink, missing_ok=True)
            locks.lock(descriptor)
            # Until something is written, others take the file for one that is about to be locked.
            os.write(descriptor, os.fsencode("\n".join(spare) + "\n"))
            held = descriptor
        yield held


def abandoned() -> dict[str, list[str]]:
    """The mark of each child that nobody looks after, with the daemons that it may leave behind."""
    found = {}
    with suppress(OSError):
        for mark in os.listdir(_folder()):
            with suppress(OSError), open(_folder() / mark, "rb") as file:
                spare = file.read()
                # The file of a child that ended in order was removed before its lock was let go.
                if spare and locks.try_lock(file.fileno(), shared=True) and os.fstat(file.fileno()).st_nlink:
                    found[mark] = os.fsdecode(spare).splitlines()
    return found


def end_strays(marks: dict[str, list[str]]) -> None:
    """It blocks. Children that start together find the same marks, and one search is enough for them all."""
    from rust_ai_native.supervisor.children.sweep import sweep

    for mark, spare in marks.items():
        with _SWEEPING, suppress(OSError):
            if (_folder() / mark).exists():
                sweep(MARK, mark, spare)
                (_folder() / mark).unlink()


def _folder() -> Path:
    return cache_home() / "children"
