"""Locks between processes, on a file or a folder. The kernel releases one when its holder dies, however it dies."""

import fcntl
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

_RETRY_SECS = 0.02


def open_file(path: Path) -> int:
    """A descriptor to lock. The file is made if need be, and must never be removed: someone may be waiting on it."""
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def open_folder(path: Path) -> int:
    return os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)


def lock(descriptor: int, *, shared: bool = False) -> None:
    """Block until the lock is ours. Closing the descriptor releases it."""
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def attempt(descriptor: int, *, shared: bool = False) -> Iterator[bool]:
    """Say whether the lock was free, and hold it for the block if so. The descriptor is closed afterwards."""
    try:
        yield try_lock(descriptor, shared=shared)
    finally:
        os.close(descriptor)


async def wait_for(descriptor: int, *, shared: bool = False) -> None:
    """`lock` for the event loop. It polls, since a blocked `flock` cannot be cancelled."""
    import trio

    while not try_lock(descriptor, shared=shared):
        await trio.sleep(_RETRY_SECS)


@asynccontextmanager
async def holding(descriptor: int) -> AsyncIterator[None]:
    """Wait for the lock, and hold it for the block. The descriptor is closed afterwards."""
    try:
        await wait_for(descriptor)
        yield
    finally:
        os.close(descriptor)
