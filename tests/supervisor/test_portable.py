"""Writes, locks and a whole floor without what only Linux has, as on macOS."""

import json
import os
import threading

import pytest

from rust_ai_native.supervisor import locks, system
from rust_ai_native.supervisor.files import write_atomic
from support.programs import cli, commit_all


@pytest.fixture(autouse=True)
def portable(monkeypatch):
    monkeypatch.setattr(system, "USES_LINUX", False)
    monkeypatch.setenv(system.PORTABLE_VARIABLE, "1")


@pytest.mark.quick
def test_a_write_keeps_the_mode_and_the_link_and_leaves_nothing_beside_it(tmp_path):
    (tmp_path / "file").write_text("old")
    (tmp_path / "file").chmod(0o640)
    (tmp_path / "link").symlink_to("file")
    (tmp_path / ".file.0123abcd.tmp").write_text("of a writer that was killed")
    write_atomic(tmp_path / "link", "new")
    assert (tmp_path / "file").read_text() == "new" and (tmp_path / "file").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["file", "link"] and (tmp_path / "link").is_symlink()


@pytest.mark.quick
def test_writers_at_once_never_show_half_a_file_or_remove_each_others(tmp_path):
    contents = [bytes([letter]) * 100_000 for letter in b"abcd"]
    seen, failures = set(), []

    def write_often(content):
        for _ in range(25):
            try:
                write_atomic(tmp_path / "file", content, durable=False)
                seen.add((tmp_path / "file").read_bytes())
            except OSError as error:
                failures.append(error)

    writers = [threading.Thread(target=write_often, args=(content,)) for content in contents]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert not failures and seen <= set(contents) and os.listdir(tmp_path) == ["file"]


@pytest.mark.quick
def test_a_lock_is_shared_or_held_alone(tmp_path):
    with locks.attempt(locks.open_folder(tmp_path), shared=True) as first:
        with locks.attempt(locks.open_folder(tmp_path), shared=True) as second:
            assert first and second
        with locks.attempt(locks.open_folder(tmp_path)) as alone:
            assert not alone
    with locks.attempt(locks.open_folder(tmp_path)) as alone:
        assert alone


def test_adoption_and_the_floor(project):
    source = "/// ```\n/// app::f();\n/// ```\npub fn f() {}\n\n#[test]\nfn fails() {\n    panic!();\n}\n"
    root = project({".gitignore": "target\n", "src/lib.rs": source})
    commit_all(root)
    assert json.loads(cli(root, "floor", "--json").stdout)["failed"] == ["FAILED app fails"]
    assert cli(root, "init", "--adopt").returncode == 0
    assert json.loads(cli(root, "floor", "--no-loosening", "--json").stdout)["status"] == "green"
