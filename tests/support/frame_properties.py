"""What must hold of LSP framing for any bytes. The tests and the fuzzer share it."""

from contextlib import suppress

from rust_ai_native.lsp.framing import BadFrame, Frames, frame
from rust_ai_native.lsp.messages import Message, decode

PIECES = [
    *(b"Content-Length: 2\r\n", b"Content-Length", b"content-type", b": ", b"2", b"-", b"\r\n", b"\r", b"\n"),
    *(b"{}", b'{"id":', b'{"result":', b'{"method":"', b'"error":', b"[" * 300, b"\\ud800", b"\xff", b"a" * 300),
]


def read(stream, size):
    """The bodies in `stream` when it arrives `size` bytes at a time, and whether it was then refused."""
    frames, bodies = Frames(), []
    try:
        for start in range(0, len(stream), size):
            frames.feed(stream[start : start + size])
            while (body := frames.next_body()) is not None:
                bodies.append(body)
    except BadFrame:
        return bodies, True
    return bodies, False


def check_stream(stream, size):
    """Chunking changes nothing, any bytes survive framing, and the only failure is `BadFrame`."""
    bodies, _ = whole = read(stream, len(stream) or 1)
    assert read(stream, size) == whole
    assert read(frame(stream) * 2, size) == ([stream, stream], False)
    for body in [*bodies, stream]:
        with suppress(BadFrame):
            decode(body, Message)
