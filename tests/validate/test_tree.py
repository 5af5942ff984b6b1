"""After any series of changes the copy equals the user's files, and cargo can tell which of them changed."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.cargo.shadow.tree import Listing, Tree, remove, scan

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


def seen(root):
    """Each entry's text, or else whether it is a folder, with symlinks followed."""
    paths = [Path(folder, name) for folder, folders, files in os.walk(root) for name in folders + files]
    return {path.relative_to(root): path.read_text() if os.path.isfile(path) else os.path.isdir(path) for path in paths}


@given(st.lists(st.lists(CHANGES, max_size=4), max_size=8))
def test_a_warm_copy_equals_a_cold_one(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root").resolve()
        root.mkdir()
        tree = Tree(Path(scratch, "shadow").resolve(), str(root), Listing())
        copy = Path(tree.mirror(root))
        for changes in rounds:
            for change in changes:
                apply(root, *change)
            wanted = seen(root)
            if not tree.is_current(found := scan([str(root)], frozenset())):
                tree.update(found)
            assert seen(copy) == seen(root) == wanted
            assert all(os.stat(tree.mirror(path)).st_mtime > OLD[0] for path in found.files)


def test_an_unchanged_file_keeps_its_time(tmp_path):
    root = tmp_path / "root"
    apply(root, "write", "a.rs", "text")
    tree = Tree(tmp_path / "shadow", str(root), Listing())
    tree.update(scan([str(root)], frozenset()))
    before = os.stat(tree.mirror(root / "a.rs"))
    apply(root, "write", "a.rs", "text")
    assert tree.update(scan([str(root)], frozenset())).paths == []
    assert os.stat(tree.mirror(root / "a.rs")).st_mtime_ns == before.st_mtime_ns
