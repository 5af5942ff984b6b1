"""Splitting a language server's output into messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.frame_properties import PIECES, check_stream, read

pytestmark = pytest.mark.quick


@given(st.lists(st.sampled_from(PIECES)).map(b"".join) | st.binary(), st.integers(1, 9))
def test_any_stream_is_read_alike_in_any_chunks(stream, size):
    check_stream(stream, size)


@pytest.mark.parametrize(
    ("stream", "outcome"),
    [
        (b"content-length:2\r\nContent-Type: a/b; charset=utf-8\r\n\r\n{}", ([b"{}"], False)),
        (b"Content-Length: 2\r\n\r\n{}Content-Le", ([b"{}"], False)),
        (b"Content-Length: 2\r\n\r\n{}warning - x", ([b"{}"], True)),
        (b"Content-Length: -2\r\n\r\n", ([], True)),
        (b"Content-Length: 2\n\n{}", ([], True)),
        (b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}", ([], True)),
        (b"Content-Length: 268435457\r\n\r\n", ([], True)),
        (b"\r\n", ([], True)),
        (b"a" * 1024, ([], True)),
    ],
    ids=range(9),
)
def test_frames_a_byte_at_a_time(stream, outcome):
    assert read(stream, 1) == outcome
