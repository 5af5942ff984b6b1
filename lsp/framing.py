"""LSP's base protocol without I/O: a `Content-Length` header, a blank line, then that many bytes."""

import re

HEADER_BYTES = 1024
BODY_BYTES = 256 * 1024 * 1024

_HEADER_LINE = re.compile(rb"([!-9;-~]+):[ \t]*([ -~]*)\r\n")
_HEADER_LINE_SO_FAR = re.compile(rb"(?:[!-9;-~]*|[!-9;-~]+:[ \t]*[ -~]*)\r?")


class BadFrame(Exception):
    """The stream is not LSP. Nothing after this point can be trusted, as no frame's start can be found again."""


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Frames:
    """Cuts a stream into bodies, however it is chunked. Garbage is refused at once, not when enough has piled up."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None

    @property
    def between_frames(self) -> bool:
        return not self._buffer and self._length is None

    def feed(self, data: bytes | bytearray) -> None:
        self._buffer += data

    def next_body(self) -> bytes | None:
        """The next whole body, or `None` until more is fed."""
        if self._length is None:
            self._length = self._take_header()
        if self._length is None or len(self._buffer) < self._length:
            return None
        body = bytes(self._buffer[: self._length])
        del self._buffer[: self._length]
        self._length = None
        return body

    def _take_header(self) -> int | None:
        head = bytes(self._buffer[:HEADER_BYTES])
        lengths, at = [], 0
        while line := _HEADER_LINE.match(head, at):
            at = line.end()
            if line[1].lower() == b"content-length":
                lengths.append(line[2].strip())
        if not head.startswith(b"\r\n", at):
            if not _HEADER_LINE_SO_FAR.fullmatch(head, at):
                raise BadFrame("a header line is not `Name: value`")
            if len(head) == HEADER_BYTES:
                raise BadFrame(f"a header is longer than {HEADER_BYTES} bytes")
            return None
        if len(lengths) != 1 or not lengths[0].isdigit():
            raise BadFrame("a header needs one numeric Content-Length")
        if int(lengths[0]) > BODY_BYTES:
            raise BadFrame(f"a frame is longer than {BODY_BYTES} bytes")
        del self._buffer[: at + 2]
        return int(lengths[0])
