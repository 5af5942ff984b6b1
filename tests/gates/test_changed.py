"""`changed`: only the packages that a change can affect."""

import shutil

import pytest

from support.programs import commit_all, git
from support.projects import manifest, write
from support.suites import FAIL, PASS, lib, with_baseline

TEST = lib(PASS)["src/lib.rs"]
EDITED = "//! Edited.\n\n" + TEST
MEMBERS = {"base", "mid", "top", "apart"}


def member(name, tables=""):
    return {f"{name}/Cargo.toml": manifest(name, "[lib]\ndoctest = false\n" + tables), f"{name}/src/lib.rs": TEST}


def source(body):
    return lib(body)["src/lib.rs"]


FILES = {
    ".gitignore": "target\nlocal.rs\n",
    ".cargo/config.toml": "[net]\noffline = true\n",
    "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "mid", "top", "apart"]\n'
    '[patch.crates-io]\nbase = { path = "base" }\n',
    **member("base", "[features]\nfast = []\n"),
    **member("mid", '[dependencies]\nbase = "0.1"\n'),
    **member("top", '[dev-dependencies]\nmid = { path = "../mid" }\n[features]\nextra = []\n'),
    **member("apart"),
}


@pytest.fixture
def prepared(project, serve):
    """A committed workspace whose floor has been green."""

    def prepared(more=None):
        root = with_baseline(project(FILES | {"rustfmt.toml": "max_width = 200\nuse_small_heuristics = 'Max'\n"}))
        write(root, more or {})
        host = serve(root)
        reply = host.call("floor", changed=True)
        assert reply.status == "green" and reply.data["full"] and "no floor has been green" in reply.text
        commit_all(root)
        return root, host

    return prepared


def selected(host, tool="test_gate", **arguments):
    reply = host.call(tool, changed=True, **arguments)
    assert reply.status != "refused", reply
    return MEMBERS - set(reply.data.get("left_out", ()))


def test_a_change_since_the_last_green_floor_selects_its_package_and_the_dependants(prepared):
    root, host = prepared()
    write(root, {"README.md": "New.", "base/CHANGELOG.md": "New."})
    reply = host.call("floor", changed=True)
    assert reply.data["full"] is False and len(reply.data["left_out"]) == 4 and "all green" not in reply.text
    assert "read by no package: README.md, base/CHANGELOG.md" in reply.text
    write(root, {"mid/src/lib.rs": EDITED})
    reply = host.call("floor", changed=True)
    assert not reply.is_error and reply.data["left_out"] == ["apart", "base"] and "2 passed" in reply.text
    write(root, {"base/tests/new.rs": TEST})
    assert selected(host) == {"base"}
    write(root, {"base/src/lib.rs": source(FAIL)})
    commit_all(root)
    assert host.call("floor", changed=True).status == "red"
    assert selected(host) == {"base", "mid", "top"}


def test_base_counts_commits_and_says_nothing_about_earlier_ones(prepared):
    root, host = prepared()
    write(root, {"apart/src/lib.rs": source(FAIL)})
    commit_all(root)
    git(root, "branch", "start")
    write(root, {"top/src/lib.rs": EDITED})
    commit_all(root)
    reply = host.call("floor", changed=True, base="start")
    assert reply.status == "green" and reply.data["left_out"] == ["apart", "base", "mid"]
    assert host.call("test_gate", changed=True).data["newly_failing"] == ["apart t0"]
    assert host.call("test_gate", changed=True, base="--output=x").status == "refused"
    assert not (root / "x").exists()


def test_settings_and_files_of_no_package_select_everything(prepared):
    root, host = prepared()
    for path in ("Cargo.toml", "apart/Cargo.toml", "notes.toml", "apart/.cargo/config.toml"):
        old = (root / path).read_text() if (root / path).exists() else None
        write(root, {path: f"{old or ''}\n# changed\n"})
        reply = host.call("test_gate", changed=True)
        assert reply.data["results"] == 4 and f"since {path} changed" in reply.text
        write(root, {path: old}) if old else (root / path).unlink()


def test_whoever_reads_a_file_is_selected(prepared):
    watches = 'fn main() {\n    let name = ["../t", "op/watched"].concat();\n'
    watches += '    println!("cargo:rerun-if-changed={name}");\n}\n'
    reads = lib('assert!(!include_str!("../../README.md").is_empty());', 'std::fs::read("../top/opened").unwrap();')
    root, host = prepared(
        {
            "apart/src/lib.rs": "mod local;\n\n" + reads["src/lib.rs"],
            "apart/src/local.rs": TEST,
            "mid/build.rs": watches,
            **dict.fromkeys(["README.md", "top/opened", "top/watched", "top/other", "top/linked"], "old"),
        }
    )
    (root / "apart/link").symlink_to("../top/linked")
    assert host.call("floor", changed=True).status == "green"
    readers = {
        "README.md": {"apart"},
        "top/opened": {"top", "apart"},
        "top/linked": {"top", "apart"},
        "top/watched": {"top", "mid"},
        "top/other": {"top"},
        "apart/src/local.rs": {"apart"},
    }
    for name, packages in readers.items():
        old = (root / name).read_text()
        write(root, {name: EDITED})
        assert selected(host) == packages, name
        write(root, {name: old})
    commit_all(root)
    write(root, {"apart/src/local.rs": EDITED})
    assert selected(host, base="HEAD") == {"apart"}
    write(root, {"apart/src/local.rs": TEST, "README.md": ""})
    shutil.rmtree(root / "target")
    assert host.call("test_gate", changed=True, base="HEAD").data["newly_failing"] == ["apart t0"]


def test_features_are_the_workspaces_and_a_mark_holds_for_its_own(prepared):
    root, host = prepared(
        {
            **member("apart", '[dependencies]\nbase = { path = "../base", features = ["fast"] }\n'),
            "base/src/lib.rs": 'pub fn is_fast() -> bool {\n    cfg!(feature = "fast")\n}\n',
            "top/src/lib.rs": '#[cfg(feature = "extra")]\n' + source(FAIL),
        }
    )
    assert host.call("floor", changed=True, features=["extra"]).status == "red"
    write(root, {"mid/src/lib.rs": source("assert!(!base::is_fast());")})
    reply = host.call("test_gate", changed=True)
    assert reply.data["newly_failing"] == ["mid t0"] and reply.data["left_out"] == ["apart", "base"]
