"""Holding a child's output in flat memory, however much of it there is."""

from collections.abc import Callable, Iterator
from pathlib import Path

from rust_ai_native.supervisor.text import without_colours

_END_BYTES = 64 * 1024
_SPOOL_BYTES = 64 * 1024 * 1024


class Capture:
    """Keeps the start (in a spool file if there is one, else in memory) and the end, and counts what lies between."""

    def __init__(self, spool: Path | None = None) -> None:
        self.size = 0
        self._spool = spool
        self._offset = 0
        self._spooled = 0
        self._head = bytearray()
        self._tail = bytearray()

    def write(self, data: bytes) -> None:
        if data and self._spool and self._spooled == self.size < _SPOOL_BYTES:
            try:
                with self._spool.open("ab") as file:
                    file.write(data)
                self._spooled += len(data)
            except OSError:
                pass  # A full disk costs the middle of the log, which `chunks` then counts, and not the verdict.
        self.size += len(data)
        self._head += data[: _END_BYTES - len(self._head)]
        self._tail += data
        del self._tail[:-_END_BYTES]

    def chunks(self) -> Iterator[bytes]:
        given = len(self._head)
        if given:
            yield bytes(self._head)
        if self._spool and self._spooled > given and self._spool.exists():
            with self._spool.open("rb") as file:
                file.seek(self._offset + given)
                while chunk := file.read(min(_END_BYTES, self._spooled - given)):
                    given += len(chunk)
                    yield chunk
        yield from self._rest(given)

    def moved_to(self, log: Path, offset: int) -> None:
        """The chunks have been copied to `log`, so the spool file can go."""
        if self._spool:
            self._spool.unlink(missing_ok=True)
            self._spool, self._offset = log, offset

    def text(self) -> str:
        """The output, without colours, and less its middle past 128 KiB."""
        return without_colours(b"".join([self._head, *self._rest(len(self._head))]).decode(errors="replace"))

    def _rest(self, given: int) -> Iterator[bytes]:
        missing = self.size - given
        if missing > len(self._tail):
            yield f"\n[{missing - len(self._tail)} bytes left out]\n".encode()
        if missing:
            yield bytes(self._tail[-missing:])


class Lines:
    """Cuts a stream into lines without their ends, dropping what one has past `limit` bytes."""

    def __init__(self, take: Callable[[bytes], None], limit: int) -> None:
        self._take = take
        self._limit = limit
        self._open = bytearray()

    def write(self, data: bytes) -> None:
        *whole, rest = data.split(b"\n")
        for line in whole:
            if self._open:
                line = bytes(self._open + line)
                self._open.clear()
            self._take(line[: self._limit])
        self._open += rest[: self._limit - len(self._open)]

    def close(self) -> None:
        if self._open:
            self.write(b"\n")
