"""Which debts fire, on which change set."""

import json

import pytest

from support.programs import cli, commit_all, git
from support.projects import write

pytestmark = pytest.mark.quick

DEBT = "discipline/registry/debt.json"


def registry(*wires, **others):
    entries = [
        {"id": f"DBT-{number}", "severity": "P2", "title": "A debt", "disposition": "open", "tripwires": each, **others}
        for number, each in enumerate(wires, start=1)
    ]
    return {DEBT: json.dumps({"entries": entries})}


def touched(server, **arguments):
    reply = server.call("tripwire", **arguments)
    assert reply.status == "green", reply
    return [path for debt in reply.data["fired"] for wire in debt["matched"] for path in wire["paths"]]


def test_the_change_set(tmp_path, project, serve):
    """The root lies below the repository's top, which once made diffs and untracked files disagree."""
    root = project(registry(["touch:*.rs"]) | {"old/a.rs": "a", "edited.rs": "", ".gitignore": "ignored.rs"})
    server = serve(root)
    git(tmp_path, "init", "-q")
    git(root, "add", "old")
    assert touched(server) == ["edited.rs", "old/a.rs", "src/lib.rs"], "before the first commit"

    commit_all(tmp_path)
    git(root, "tag", "start")
    assert touched(server) == []
    git(root, "mv", "old/a.rs", "b.rs")
    write(root, {"edited.rs": "more", 'new/é "x".rs': "", "ignored.rs": "", "../above.rs": ""})
    changed = ["b.rs", "edited.rs", 'new/é "x".rs', "old/a.rs"]
    assert touched(server) == changed

    commit_all(tmp_path)
    assert (touched(server), touched(server, base="start")) == ([], changed)


def test_each_wire_takes_only_its_own_paths(project, serve):
    wires = ["a/**", "a", "a?b", "[ab]/c", "a/c", "**/c", "b/*"]
    root = project(registry([f"touch:{wire}" for wire in wires]))
    commit_all(root)
    write(root, dict.fromkeys(["a-b", "a/b", "a/c", "a0", "b/c", "b/é"], ""))
    (debt,) = serve(root).call("tripwire").data["fired"]
    assert {wire["wire"].removeprefix("touch:"): " ".join(wire["paths"]) for wire in debt["matched"]} == {
        "a/**": "a/b a/c",
        "a?b": "a-b a/b",
        "[ab]/c": "a/c b/c",
        "a/c": "a/c",
        "**/c": "a/c b/c",
        "b/*": "b/c b/é",
    }


def test_the_report(project, serve):
    root = project()
    commit_all(root)
    entries = json.loads(registry(["rev:spec://a/b#c", "touch:src/**", "touch:src"], ["rev:x"], ["touch:*"])[DEBT])
    entries["entries"][2]["disposition"] = "fixed"
    write(
        root, {DEBT: b"\xef\xbb\xbf" + json.dumps(entries, indent=1).replace("\n", "\r\n").encode(), "src/a/b.rs": ""}
    )
    reply = serve(root).call("tripwire")
    assert [(debt["id"], debt["not_evaluated"]) for debt in reply.data["fired"]] == [("DBT-1", ["rev:spec://a/b#c"])]
    assert reply.text.splitlines()[1:4] == [
        "[P2] DBT-1: A debt (open)",
        "  touch:src/** matches src/a/b.rs",
        "  rev:spec://a/b#c (not evaluated)",
    ]
    finished = cli(root, "tripwire")
    assert (finished.returncode, finished.stdout) == (0, "") and "DBT-1" in finished.stderr


def test_bad_input_is_refused_by_name(project, serve):
    root = project()
    server = serve(root)
    for files, words in [
        ({}, "init` writes an empty one"),
        ({DEBT: '{"entries": [\n}'}, "line 2"),
        ({DEBT: '{"entries": [{"id": "a"}]}'}, "`severity`"),
        (registry(["touch:a**"]), "`touch:a**` of DBT-1"),
        (registry([]), "git working tree"),
    ]:
        write(root, files)
        reply = server.call("tripwire")
        assert reply.status == "refused" and words in reply.text
    assert server.call("tripwire", debt="../debt.json").data["issues"][0]["rule"] == "inside_root"


def test_a_root_that_an_outer_repository_ignores_is_refused(project, tmp_path):
    root = project(registry([]) | {"../.gitignore": "*"})
    commit_all(tmp_path)
    finished = cli(root, "tripwire")
    assert finished.returncode == 1 and "ignores it" in finished.stderr


@pytest.mark.parametrize("base", ["--output=x", "no-such-branch"])
def test_a_base_is_only_ever_a_revision(project, base):
    root = project(registry([]))
    commit_all(root)
    finished = cli(root, "tripwire", f"--base={base}")
    assert finished.returncode == 1 and base in finished.stderr
    assert git(root, "status", "--porcelain") == ""
