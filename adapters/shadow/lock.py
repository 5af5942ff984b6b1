"""Taking turns on a root's shadow, within this process and between processes."""

import os
from collections.abc import Callable
from pathlib import Path

import trio

from rust_ai_native.adapters.shadow import traces
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache


class ShadowLock:
    """A call can share its turn with a build that outlives it. The turn ends when both have released it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._queue = trio.Semaphore(1)
        self._descriptor = -1
        self._holders = 0
        self.before_unlock: Callable[[], None] | None = None
        """The last work of the present turn."""

    async def acquire(self) -> Path:
        """Wait for a turn, and give the shadow's folder."""
        await self._queue.acquire()
        try:
            home = project_cache(self._root, "shadow").resolve()
            self._descriptor = locks.open_file(home / traces.LOCK)
            await locks.wait_for(self._descriptor)
        except BaseException:
            self._unlock()
            raise
        self._holders = 1
        return home

    def share(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if self._holders == 0:
            try:
                if self.before_unlock:
                    self.before_unlock()
            finally:
                self._unlock()

    def _unlock(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor, self.before_unlock = -1, None
        self._queue.release()
