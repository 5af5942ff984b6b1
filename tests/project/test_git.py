"""What git says has changed, and what files said before, with submodules counted as plain folders."""

import pytest

from rust_ai_native.adapters.project.git import changed_files, texts_at
from support.calls import plain_call
from support.programs import commit_all, git
from support.projects import write

pytestmark = pytest.mark.quick


def add_submodule(parent, source, path):
    git(parent, "-c", "protocol.file.allow=always", "submodule", "-q", "add", source, path)
    git(parent, "-c", "protocol.file.allow=always", "submodule", "-q", "update", "--init", "--recursive")
    commit_all(parent)


@pytest.fixture
def root(tmp_path):
    """A project below its repository's top. It has the submodule `sub`, which has the submodule `deep`."""
    commit_all(write(tmp_path / "deep", {"d.rs": "d"}))
    commit_all(write(tmp_path / "sub", {"a.rs": "a", "b.rs": "b"}))
    add_submodule(tmp_path / "sub", tmp_path / "deep", "deep")
    commit_all(write(tmp_path / "top", {"app/lib.rs": "lib"}))
    add_submodule(tmp_path / "top", tmp_path / "sub", "app/sub")
    git(tmp_path / "top", "branch", "start")
    return tmp_path / "top/app"


async def test_edited_and_untracked_files_of_submodules(root):
    call = plain_call(root)
    assert await changed_files(call) == []
    git(root, "config", "submodule.app/sub.ignore", "all")
    write(root, {"sub/a.rs": "edited", "sub/né w.rs": "new", "sub/deep/d.rs": "edited"})
    changed = await changed_files(call)
    assert changed == ["sub/a.rs", "sub/deep/d.rs", "sub/né w.rs"]
    assert await texts_at(call, "HEAD", [*changed, "lib.rs"]) == {
        "sub/a.rs": "a",
        "sub/deep/d.rs": "d",
        "lib.rs": "lib",
    }


async def test_a_moved_submodule_commit(root):
    call = plain_call(root)
    commit_all(write(root / "sub", {"b.rs": "edited"}))
    assert await changed_files(call) == ["sub/b.rs"]
    commit_all(root.parent)
    assert await changed_files(call) == []
    assert await changed_files(call, "start") == ["sub/b.rs"]
    assert await texts_at(call, "start", ["sub/b.rs"]) == {"sub/b.rs": "b"}


async def test_every_file_of_a_new_repository_inside_is_new(root):
    commit_all(write(root / "vendored", {"v.rs": "v"}))
    assert await changed_files(plain_call(root)) == ["vendored/v.rs"]
    assert await texts_at(plain_call(root), "HEAD", ["vendored/v.rs"]) == {}


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
async def test_a_file_that_git_was_told_to_overlook(root, mark):
    git(root, "update-index", mark, "lib.rs")
    write(root, {"lib.rs": "edited"})
    assert await changed_files(plain_call(root)) == ["lib.rs"]
