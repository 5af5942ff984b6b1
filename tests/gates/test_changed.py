"""`changed`: only the packages that a change can affect."""

import pytest

from support.programs import commit_all, git
from support.projects import manifest, write
from support.suites import FAIL, PASS, lib, with_baseline

TEST = lib(PASS)["src/lib.rs"]
EDITED = "//! Edited.\n\n" + TEST
FILES = {
    ".gitignore": "target\n",
    "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "mid", "top", "apart"]\n',
    "base/Cargo.toml": manifest("base"),
    "mid/Cargo.toml": manifest("mid", '[dependencies]\nbase = { path = "../base" }\n'),
    "top/Cargo.toml": manifest("top", '[dev-dependencies]\nmid = { path = "../mid" }\n[features]\nextra = []\n'),
    "apart/Cargo.toml": manifest("apart"),
    **{f"{name}/src/lib.rs": TEST for name in ("base", "mid", "top", "apart")},
}


@pytest.fixture
def prepared(project, serve):
    def prepared(more=None):
        root = with_baseline(project(FILES | (more or {})), {"apart t0": "passing"})
        host = serve(root)
        assert not host.call("test_gate").is_error
        commit_all(root)
        return root, host

    return prepared


def test_a_change_selects_its_package_and_the_dependants(prepared):
    root, host = prepared()
    reply = host.call("floor", changed=True)
    assert reply.data["full"] is False and len(reply.data["left_out"]) == 4 and "all green" not in reply.text
    write(root, {"mid/src/lib.rs": EDITED})
    reply = host.call("floor", changed=True)
    assert not reply.is_error and reply.data["left_out"] == ["apart", "base"]
    assert "NOT a full floor" in reply.data["verdict"] and "2 passed" in reply.text and "absent" not in reply.text
    git(root, "branch", "start")
    write(root, {"top/src/lib.rs": lib(FAIL)["src/lib.rs"]})
    commit_all(root)
    reply = host.call("test_gate", changed=True, base="start")
    assert reply.data["newly_failing"] == ["top t0"] and reply.data["results"] == 2
    assert host.call("test_gate", changed=True, base="--output=x").status == "refused"
    assert not (root / "x").exists()


def test_a_file_of_no_package_or_of_them_all_selects_everything(prepared):
    root, host = prepared()
    for path in ("Cargo.lock", "Cargo.toml", "notes.toml", "apart/.cargo/config.toml"):
        old = (root / path).read_text() if (root / path).exists() else ""
        write(root, {path: old + "\n# changed\n"})
        reply = host.call("test_gate", changed=True)
        assert reply.data["results"] == 4 and f"since {path} changed" in reply.text
        commit_all(root)


def test_a_package_that_includes_the_changed_file_is_selected(prepared):
    reader = lib('assert_eq!(include_str!("../../top/data.txt"), "old");')["src/lib.rs"]
    root, host = prepared({"apart/src/lib.rs": reader, "top/data.txt": "old"})
    write(root, {"top/data.txt": "new"})
    assert host.call("test_gate", changed=True).data["newly_failing"] == ["apart t0"]


def test_a_selected_package_keeps_the_workspaces_features(prepared):
    root, host = prepared({"rust-ai-native.toml": '[build]\nfeatures = ["extra"]\n'})
    write(root, {"apart/src/lib.rs": EDITED})
    assert host.call("test_gate", changed=True).data["results"] == 1
    write(root, {"top/src/lib.rs": '#[cfg(feature = "extra")]\n' + lib(FAIL)["src/lib.rs"]})
    assert host.call("test_gate", changed=True).data["newly_failing"] == ["top t0"]
