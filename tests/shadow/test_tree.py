"""After any series of changes the copy equals the user's files, and cargo can tell which of them changed."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.project.changes import bare_stamp, is_young
from rust_ai_native.adapters.shadow.scanning import scan
from rust_ai_native.adapters.shadow.tree import ShadowTree, TreeListing
from rust_ai_native.supervisor.files import remove
from support.calls import plain_call
from support.programs import eventually

pytestmark = pytest.mark.quick

NAMES = st.sampled_from(["a.rs", "b.rs", "d", "d/a.rs", "d/e", "d/e/b.rs"])
CHANGES = st.tuples(st.sampled_from(["write", "write", "delete", "rename", "link"]), NAMES, NAMES)
OLD = (10**9, 10**9)


def apply(root, kind, first, second):
    path = root / first
    with suppress(OSError):
        if kind == "write":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(second.ljust(20))
            os.utime(path, OLD)
        elif kind == "delete":
            remove(path)
        elif kind == "rename":
            path.rename(root / second)
        else:
            path.symlink_to(root / second)


def follow(tree, call):
    """Bring the copy up to date, and give the paths that changed."""
    found = scan(call, [tree.workspace])
    return [] if (outdated := tree.outdated(found)) is None else tree.update(found, outdated).paths


def seen(root):
    """Each entry's text, or else whether it is a folder, with symlinks followed."""
    paths = [Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files]
    return {path.relative_to(root): path.read_text() if os.path.isfile(path) else os.path.isdir(path) for path in paths}


@given(st.lists(st.lists(CHANGES, max_size=4), max_size=8))
def test_a_warm_copy_equals_a_cold_one(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root").resolve()
        root.mkdir()
        tree = ShadowTree(Path(scratch, "shadow").resolve(), str(root), TreeListing())
        copy, call = Path(tree.mirror(root)), plain_call()
        for changes in rounds:
            for change in changes:
                apply(root, *change)
            wanted = seen(root)
            follow(tree, call)
            assert seen(copy) == seen(root) == wanted
            assert all(os.stat(tree.mirror(path)).st_mtime > OLD[0] for path in tree.listing.files)


def test_an_unchanged_file_keeps_its_time(tmp_path):
    root = tmp_path / "root"
    apply(root, "write", "a.rs", "text")
    tree = ShadowTree(tmp_path / "shadow", str(root), TreeListing())
    follow(tree, plain_call())
    before = os.stat(tree.mirror(root / "a.rs"))
    apply(root, "write", "a.rs", "text")
    assert follow(tree, plain_call()) == []
    assert os.stat(tree.mirror(root / "a.rs")).st_mtime_ns == before.st_mtime_ns


def test_changes_are_seen_in_files_and_folders_old_enough_to_be_trusted(tmp_path):
    root = tmp_path / "root"
    for name in ("a.rs", "d/a.rs", "d/e/b.rs"):
        apply(root, "write", name, "first")
    tree, call = ShadowTree(tmp_path / "shadow", str(root), TreeListing()), plain_call()
    assert eventually(lambda: not is_young(bare_stamp(root / "d/e/b.rs").changed))
    follow(tree, call)
    assert tree.outdated(scan(call, [str(root)])) is None
    for change in [("write", "a.rs", "again"), ("rename", "d/e/b.rs", "d/b.rs"), ("delete", "d/a.rs", "")]:
        apply(root, *change)
        assert follow(tree, call)
        assert seen(Path(tree.mirror(root))) == seen(root)
