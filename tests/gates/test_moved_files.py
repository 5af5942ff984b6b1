"""What a project has accepted follows a file that is moved, and does not follow a copy."""

import subprocess

import pytest

from rust_ai_native.adapters.source.moves import Moves, moves_since
from support.conform import new_call  # noqa: F401
from support.programs import cli, commit_all
from support.projects import manifest, tree, write

FLAWED = """\
pub trait Port {}

pub fn port(text: &str) -> u16 {
    return text.parse().unwrap();
}

#[test]
fn broken() {
    assert_eq!(port("1"), 2);
}
"""
FILES = {
    ".gitignore": "target\n",
    "spec/app.md": "# App {#app}\n",
    "src/lib.rs": "pub mod low;\n",
    "src/low.rs": FLAWED,
}
BASELINES = {
    "conform-baseline.json",
    "specmap.toml",
    "discipline/registry/clippy-baseline.json",
    "discipline/registry/tests-baseline.json",
}


def shell(root, script):
    identity = 'git() { command git -c user.name=t -c user.email=t@example.invalid "$@"; }'
    subprocess.run(["sh", "-ec", f"{identity}\n{script}"], cwd=root, check=True, capture_output=True)


@pytest.fixture
def adopted(project):
    root = project(FILES)
    assert cli(root, "init", "--adopt", "--discipline", "--search-secs=0").returncode == 0
    commit_all(root)
    return root


@pytest.mark.parametrize("is_committed", [False, True])
def test_every_baseline_follows_a_move_and_tidy_records_it(adopted, serve, is_committed):
    host = serve(adopted, "--tools", "core,dev")
    shell(adopted, "mv src/low.rs src/high.rs; echo 'pub mod high;' > src/lib.rs")
    if is_committed:
        commit_all(adopted)
    for tidied in (set(), BASELINES):
        reply = host.call("floor", no_loosening=True, keep_going=True, tidy=bool(tidied))
        assert reply.status == "green" and set(reply.data.get("tidied") or ()) & BASELINES == tidied, reply
    assert not any(b"low" in tree(adopted)[name] for name in BASELINES)
    assert host.call("tidy").data["files"] == []


def test_a_copy_beside_a_move_is_new(adopted, serve):
    shell(adopted, "cp src/low.rs src/copy.rs; mv src/low.rs src/high.rs")
    write(adopted, {"src/lib.rs": "pub mod copy;\npub mod high;\n"})
    reply = serve(adopted).call("floor", keep_going=True, tidy=True)
    assert reply.data["verdict"] == "floor: red at test, clippy, conform, specmap, test-gate"
    assert "1 new warning(s)" in reply.text and "2 new finding(s)" in reply.text and reply.data["loosened"] == []


def test_rename_rewrites_the_baselines_even_without_git(adopted, serve):
    shell(adopted, "rm -rf .git")
    host = serve(adopted, "--tools", "core,dev")
    reply = host.call("rename", name="low", new_name="high", force=True)
    assert set(reply.data["files"]) == {"src/lib.rs", "src/high.rs", *BASELINES} and not reply.data["in_text"], reply
    assert host.call("floor", keep_going=True).status == "green"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git mv src/a.rs src/b.rs", {"src/a.rs": "src/b.rs"}),
        ("mv src/a.rs 'src/é b.rs'; echo '// More.' >> 'src/é b.rs'", {"src/a.rs": "src/é b.rs"}),
        ("mv src/d src/e", {"src/d/mod.rs": "src/e/mod.rs"}),
        (
            "git mv src/a.rs src/b.rs; git commit -m 1; mv src/b.rs src/c.rs",
            {"src/a.rs": "src/c.rs", "src/b.rs": "src/c.rs"},
        ),
        ("git mv src/a.rs src/b.rs; git commit -m 1; git mv src/b.rs src/a.rs", {"src/b.rs": "src/a.rs"}),
        ("cp src/a.rs src/b.rs", {}),
        ("rm src/a.rs; echo 'fn other() { x.unwrap(); }' > src/b.rs", {}),
    ],
)
def test_which_files_have_moved(project, new_call, script, expected):  # noqa: F811
    root = project({"src/a.rs": FLAWED, "src/d/mod.rs": "//! A folder.\n", "baseline": ""}, folder="top/app")
    commit_all(root.parent)
    shell(root, script)
    assert moves_since(new_call(root), "baseline").files == expected


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new", "test", "renamed"),
    [
        ("src/a.rs", "src/x/b.rs", "app a::tests::t", "app x::b::tests::t"),
        ("src/a.rs", "src/b.rs", "app::bin/app a::t", "app::bin/app b::t"),
        ("src/a.rs", "src/b.rs", "app::it a::t", "app::it a::t"),
        ("src/a.rs", "src/b.rs", "app ab::t", "app ab::t"),
        ("src/a.rs", "src/a/mod.rs", "app a::t", "app a::t"),
        ("src/a.rs", "src/a/inner.rs", "app a::t", "app a::inner::t"),
        ("src/a.rs", "src/a/inner.rs", "app a::inner::t", "app a::inner::t"),
        ("src/a.rs", "src/placed.rs", "app a::t", "app a::t"),
        ("src/a.rs", "crates/lib/src/a.rs", "app a::t", "my-lib a::t"),
        ("tests/a.rs", "tests/b.rs", "app::a t", "app::b t"),
        ("tests/a.rs", "tests/it/a.rs", "app::a t", "app::it a::t"),
        ("src/bin/a.rs", "src/bin/b/main.rs", "app::bin/a t", "app::bin/b t"),
    ],
)
def test_what_a_test_is_called_after_a_move(project, old, new, test, renamed):
    files = {"src/lib.rs": '#[path = "placed.rs"]\nmod a;\n', "crates/lib/Cargo.toml": manifest("my-lib"), new: ""}
    assert Moves(project(files), {old: new}).test(test) == renamed
