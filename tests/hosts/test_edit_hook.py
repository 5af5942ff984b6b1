"""The post-edit hook reports what an edit broke, and nothing else."""

import json

import pytest

from support.programs import cli, commit_all, git
from support.projects import write

GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn old() -> u32 { "a" }\n'
UNWRAP = "fn port(text: &str) -> u16 { text.parse().unwrap() }\n"
FILES = {"src/lib.rs": "pub mod a;\npub mod b;\n", "src/a.rs": GOOD, "src/b.rs": "pub use crate::a::f;\n"}


def edit(root, file, text, *, tells=True, session=None, **given):
    """Save `text` as the host would, and give what the hook says to the model."""
    path = root / file
    original = path.read_text() if path.exists() else None
    write(root, {file: text})
    event = {
        "hook_event_name": "PostToolUse",
        "cwd": str(session or root),
        "tool_name": "Edit" if given else "Write",
        "tool_input": {"file_path": str(path), **(given or {"content": text})},
        "tool_response": {"originalFile": original, "type": "update" if original else "create"} if tells else {},
    }
    done = cli(session or root, "hook", stdin=json.dumps(event))
    assert (done.returncode, done.stderr) == (0, "")
    if not done.stdout:
        return None
    said = json.loads(done.stdout)
    assert said["decision"] == "block"
    return said["reason"]


def test_only_new_errors_are_reported(project):
    root = project(FILES)
    assert edit(root, "src/a.rs", "\n" + GOOD) is None
    assert "src/a.rs:2:22 error E0308" in edit(root, "src/a.rs", GOOD + BAD)
    assert edit(root, "src/a.rs", "\n\n" + GOOD + BAD) is None
    said = edit(root, "src/a.rs", BAD.replace("old", "new") + GOOD + BAD)
    assert "1 new problem" in said and "src/a.rs:1:" in said
    assert "src/b.rs:1:8 error E0432" in edit(root, "src/a.rs", "")


def test_only_new_findings_are_reported(project):
    root = project({"conform.toml": '[rust]\nroots = ["."]\ngated = ["app"]\n', "src/lib.rs": UNWRAP})
    assert edit(root, "src/lib.rs", "\n" + UNWRAP) is None
    said = edit(root, "src/lib.rs", UNWRAP.replace("port", "other") + UNWRAP)
    assert "1 new problem" in said and "finding src/lib.rs:1 no-unwrap-in-domain" in said


def test_an_event_without_the_old_text(project):
    root = project(FILES | {"src/a.rs": GOOD + BAD})
    commit_all(root)
    assert edit(root, "src/a.rs", BAD + GOOD, tells=False) is None
    assert "1 new problem" in edit(root, "src/a.rs", BAD + GOOD + "fn g() { nope }", tells=False)
    assert edit(root, "src/a.rs", BAD + GOOD + "\nfn g() { nope }", tells=False) is None
    said = edit(root, "src/a.rs", BAD + GOOD + "fn g() { nada }", tells=False, old_string="nope", new_string="nada")
    assert "1 new problem" in said and "nada" in said


def test_a_new_file_and_a_manifest(project):
    root = project(FILES)
    assert "src/new.rs:1:22 error E0308" in edit(root, "src/new.rs", BAD)
    assert "unclosed table" in edit(root, "Cargo.toml", "[package")


def test_an_edit_in_a_worktree_is_judged_there(project):
    root = project(FILES)
    commit_all(root)
    git(root, "worktree", "add", "-q", "trees/one")
    assert "The edit of src/a.rs" in edit(root / "trees/one", "src/a.rs", GOOD + BAD, session=root)


@pytest.mark.quick
def test_other_files_and_projects_are_left_alone(project):
    root, other = project(), project(folder="other")
    assert edit(root, "README.md", BAD) is None
    assert edit(other, "src/lib.rs", BAD, session=root) is None
    done = cli(root, "hook", stdin='{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {}}')
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.quick
@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"tool_name": "Edit", "tool_input": 1}'])
def test_a_bad_event_exits_1_which_blocks_nothing(project, stdin):
    done = cli(project(), "hook", stdin=stdin)
    assert (done.returncode, done.stdout, "no hook event" in done.stderr) == (1, "", True)


def after(root, **fields):
    done = cli(root, "hook", stdin=json.dumps({"hook_event_name": "PostToolUse", "cwd": str(root), **fields}))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_an_edit_through_the_shell_is_noticed_once(project):
    root = project(FILES | {".gitignore": "target\n"})
    commit_all(root)
    assert after(root, tool_name="Bash") == ""
    write(root, {"src/a.rs": GOOD + BAD})
    assert "src/a.rs:2:22 error E0308" in after(root, tool_name="Bash")
    assert after(root, tool_name="Bash") == ""
    write(root, {"src/a.rs": GOOD})
    assert after(root, tool_name="Bash") == ""
    (root / "src/a.rs").unlink()
    assert "E0583" in after(root, tool_name="Bash")


def test_it_says_when_it_could_not_check_an_edit(project):
    root = project(FILES | {"src/lib.rs": "pub mod a;\n#[cfg(windows)]\npub mod b;\n", "tests/it.rs": ""})
    written = {"tool_name": "Write", "tool_response": {"originalFile": ""}}
    write(root, {"src/b.rs": "not Rust"})
    assert "cargo does not compile src/b.rs" in after(root, tool_input={"file_path": "src/b.rs"}, **written)
    write(root, {"src/a.rs": BAD, "tests/it.rs": "not Rust"})
    assert "rustc did not get to tests/it.rs" in after(root, tool_input={"file_path": "tests/it.rs"}, **written)
