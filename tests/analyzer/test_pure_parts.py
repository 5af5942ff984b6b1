"""Framing, positions, patches and the look at the disk, which need no analyzer."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rust_ai_native.adapters.dev.navigation.renaming.patches import lines_of, patch
from rust_ai_native.lsp.text import DocumentText
from support.frame_properties import PIECES, check_stream, read
from support.projects import write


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


@given(st.text("aé😀\u2028\r"), st.integers(0, 20), st.sampled_from(["utf-8", "utf-16"]))
def test_a_position_survives_the_servers_encoding(line, character, encoding):
    text = DocumentText(f"😀\n{line}\n", encoding)
    assert text.ours(text.theirs(2, character)) == (2, min(character, len(line)))


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["same\n", "same\r\n", "old\n", "split\n", "gone\n"]), max_size=12), st.booleans())
def test_git_applies_any_patch(tmp_path_factory, lines, final_newline):
    before = lines_of("".join(lines) + "old" + "\n" * final_newline)
    after = [line.replace("old", "new").replace("split", "a\nb").replace("gone\n", "") for line in before]
    root = write(tmp_path_factory.mktemp("patch"), {'a "b"\t.rs': "".join(before)})
    diff = patch(root, [(root / 'a "b"\t.rs', root / "é.rs", (before, after))])
    subprocess.run(["git", "apply"], cwd=root, input=diff.encode(), check=True)
    assert (root / "é.rs").read_bytes() == "".join(after).encode()
