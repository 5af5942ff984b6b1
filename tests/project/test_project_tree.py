"""Which files are the project's, and which of them changed."""

import os
import shutil
from types import SimpleNamespace

import pytest

from rust_ai_native.adapters.project import changes, tree
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.project.tree import contents_of
from support.calls import plain_call
from support.programs import commit_all, git
from support.projects import write

pytestmark = pytest.mark.quick


def files(call, root):
    return sorted(os.path.relpath(file, root) for file in contents_of(call, [str(root)]).files)


def empty(*names):
    return dict.fromkeys(names, "")


def test_build_output_and_what_is_no_file_are_left_out(tmp_path):
    write(tmp_path, empty("Cargo.toml", "target/a.rs", "out/CACHEDIR.TAG", "out/a.rs", "src/target/mod.rs"))
    (tmp_path / "src/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "src/pipe.rs")
    assert files(plain_call(), tmp_path) == ["Cargo.toml", "src/target/mod.rs"]


@pytest.mark.parametrize("repository", ["own", "none", "ignores the project"])
def test_ignored_files_are_left_out_unless_cargo_finds_them_by_place(tmp_path, repository):
    root = write(tmp_path / "app", {".gitignore": "data\n*.log\nCargo.lock\nlocal.rs\ngen\n"})
    if repository != "none":
        commit_all(root if repository == "own" else write(tmp_path, {".gitignore": "app\n"}))
    write(root, empty("data/a.rs", "logs/a.log", "Cargo.lock", "src/local.rs", "src/gen/mod.rs"))
    call = plain_call()
    assert files(call, root) == [".gitignore", "Cargo.lock", "src/gen/mod.rs", "src/local.rs"]
    write(root, empty("logs/kept.txt"))
    assert "logs/kept.txt" in files(call, root)
    write(root, {".gitignore": "*.log\n"})
    assert "data/a.rs" in files(call, root)


def test_a_tracked_file_is_never_ignored_and_a_submodule_has_its_own_rules(tmp_path):
    commit_all(write(tmp_path / "sub", {".gitignore": "own\n"}))
    commit_all(write(tmp_path, {".gitignore": "*.txt\n"} | empty("a.txt", "b.txt", "sub/own", "sub/c.txt")))
    call = plain_call()
    assert files(call, tmp_path) == [".gitignore", "sub/.gitignore", "sub/c.txt"]
    git(tmp_path, "add", "--force", "a.txt")
    assert "a.txt" in files(call, tmp_path)


def test_without_git_nothing_is_ignored(tmp_path, monkeypatch):
    commit_all(write(tmp_path, {".gitignore": "data\n", "data/a": ""}))
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(tree.git.toolchain, "usual_folders", list)
    assert files(plain_call(), tmp_path) == [".gitignore", "data/a"]


def test_an_ignored_folder_is_never_listed(tmp_path, monkeypatch):
    commit_all(write(tmp_path, {".gitignore": "data\n", "data/deep/a": ""}))
    listed, real = [], tree.list_folder
    monkeypatch.setattr(tree, "list_folder", lambda folder: listed.append(folder) or real(folder))
    assert files(plain_call(), tmp_path) == [".gitignore"] and set(listed) == {str(tmp_path)}


def test_the_tracker_sees_an_old_mtime_a_removal_and_an_edit_that_was_undone(tmp_path):
    paths = [str(write(tmp_path, {name: "1"}) / name) for name in "abc"]
    tracker = Tracker()
    assert tracker.update(paths) == set(paths) and tracker.update(paths) == set()
    os.replace(shutil.copy2(paths[0], tmp_path / "copy"), paths[0])
    os.remove(paths[1])
    assert tracker.update(paths) == set(paths[:2])


def test_a_rewrite_within_one_tick_of_the_clock_is_seen_even_once_the_file_is_old(tmp_path, monkeypatch):
    path = str(write(tmp_path, {"a": "1"}) / "a")
    status = os.stat(path)
    monkeypatch.setattr(changes, "os", SimpleNamespace(stat=lambda path: status))
    young, old, untouched = Tracker(), Tracker(), Tracker()
    young.update([path]), old.update([path])
    write(tmp_path, {"a": "2"})
    untouched.update([path])
    assert young.update([path]) == {path}
    monkeypatch.setattr(changes, "SETTLING_NS", 0)
    assert (old.update([path]), untouched.update([path])) == ({path}, set())
