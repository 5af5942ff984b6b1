"""Our end of stdin and stdout.

The descriptors stay blocking, since changing that would change whatever shares them, such as stderr under `2>&1`. So
each is asked whether it is ready first. A file always is, and trio, which cannot poll one, is never asked to.
"""

import os
import select

import trio

_CHUNK = 256 * 1024
_WATCH_SECS = 0.25


class Stdio:
    def __init__(self) -> None:
        self.broken = trio.Event()
        """Set once nobody can read what we write."""
        self.failure: str | None = None
        self._writing = trio.StrictFIFOLock()
        self._write_scope = trio.CancelScope()

    async def read(self) -> bytes:
        """The next bytes; none at the end of input."""
        try:
            while not select.select([0], [], [], 0)[0]:
                await trio.lowlevel.wait_readable(0)
            return os.read(0, _CHUNK)
        except OSError as error:
            self._fail(f"cannot read stdin: {error.strerror}")
            return b""

    async def write_line(self, line: bytes) -> None:
        """Once begun, a line is written whole, even if its request is cancelled."""
        rest = memoryview(line + b"\n")
        async with self._writing:
            with trio.CancelScope(shield=True) as self._write_scope:
                try:
                    while rest and not self.broken.is_set():
                        if select.select([], [1], [], 0)[1]:
                            rest = rest[os.write(1, rest[: select.PIPE_BUF]) :]  # A ready pipe takes this much at once.
                        else:
                            await trio.lowlevel.wait_writable(1)
                except OSError as error:
                    self._fail(f"cannot write stdout: {error.strerror}")

    async def watch(self) -> None:
        """Notice a closed stdout without waiting for the next write. Runs until the server stops."""
        poller = select.poll()
        # macOS reports a hang-up only beside an event that was asked for, and stdout is nearly always writable. So
        # there is nothing to wait on, and we look now and then.
        poller.register(1, select.POLLOUT)
        try:
            while not any(events & (select.POLLHUP | select.POLLERR) for _, events in poller.poll(0)):
                await trio.sleep(_WATCH_SECS)
        finally:
            self.broken.set()
            self._write_scope.cancel()  # A reader that has stalled must not keep us from stopping.

    def _fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.broken.set()
