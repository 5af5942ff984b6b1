"""A write needs the whole file to be as it was read."""

import pytest

from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.supervisor.files import FileChanged

pytestmark = pytest.mark.quick


def put(path, content):
    path.unlink(missing_ok=True)
    if content is not None:
        path.write_bytes(content)


@pytest.mark.parametrize(("read", "now"), [(b"a\n", b"a\r\n"), (b"a\n", None), (None, b""), (b"", None)])
def test_a_file_that_has_changed_is_left_as_it_is(tmp_path, read, now):
    put(tmp_path / "file", read)
    original = read_for_edit(tmp_path / "file")
    put(tmp_path / "file", now)
    with pytest.raises(FileChanged, match="file changed during the call"):
        original.rewrite("ours\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([] if now is None else [now])


def test_a_change_that_someone_else_has_just_made_too_is_no_conflict(tmp_path):
    original = read_for_edit(tmp_path / "file")
    put(tmp_path / "file", b"ours\n")
    original.rewrite("ours\n")
    assert (tmp_path / "file").read_bytes() == b"ours\n"


def test_a_file_keeps_its_bom_and_line_ends(tmp_path):
    put(tmp_path / "file", b"\xef\xbb\xbfa\r\n")
    original = read_for_edit(tmp_path / "file")
    original.rewrite(f"{original.text}b\n")
    assert (tmp_path / "file").read_bytes() == b"\xef\xbb\xbfa\r\nb\r\n"
