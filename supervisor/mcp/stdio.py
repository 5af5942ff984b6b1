"""Our end of stdin and stdout.

Threads do the blocking: the descriptors may be files, which trio cannot poll, and making one non-blocking would do
the same to whatever shares it, such as stderr under `2>&1`.
"""

import os
import select

import trio

_CHUNK = 256 * 1024


class Stdio:
    def __init__(self) -> None:
        self.broken = trio.Event()
        """Set once nobody can read what we write."""
        self.failure: str | None = None
        self._threads = trio.CapacityLimiter(8)
        self._writing = trio.StrictFIFOLock()

    async def read(self) -> bytes:
        """The next bytes; none at the end of input."""
        try:
            return await trio.to_thread.run_sync(_read, abandon_on_cancel=True, limiter=self._threads)
        except OSError as error:
            self._fail(f"cannot read stdin: {error.strerror}")
            return b""

    async def write_line(self, line: bytes) -> None:
        """Once begun, a line is written whole, even if its request is cancelled."""
        async with self._writing:
            with trio.CancelScope(shield=True) as self._write_scope:
                if self.broken.is_set():
                    return
                try:
                    await trio.to_thread.run_sync(_write, line + b"\n", abandon_on_cancel=True, limiter=self._threads)
                except OSError as error:
                    self._fail(f"cannot write stdout: {error.strerror}")

    async def watch(self) -> None:
        """Notice a closed stdout without waiting for the next write. Runs until the server stops."""
        self._write_scope = trio.CancelScope()
        poller = select.poll()
        poller.register(1, 0)
        try:
            await trio.to_thread.run_sync(poller.poll, abandon_on_cancel=True, limiter=self._threads)
        finally:
            self.broken.set()
            self._write_scope.cancel()  # A reader that has stalled must not keep us from stopping.

    def _fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.broken.set()


def _read() -> bytes:
    select.select([0], [], [])  # The host may have left the descriptor non-blocking.
    return os.read(0, _CHUNK)


def _write(data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        select.select([], [1], [])
        rest = rest[os.write(1, rest) :]
