"""An agent is sent back from a red floor, and is never trapped."""

import json

import pytest

from support.programs import cli, commit_all
from support.projects import write
from support.suites import FAIL, PASS, lib


@pytest.fixture
def root(project):
    root = project(lib(PASS) | {".gitignore": "target\nCargo.lock\n"})
    commit_all(root)
    return root


def send(root, name, session="one"):
    done = cli(root, "hook", stdin=json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(root)}))
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def floors_run(root):
    return len(json.loads(cli(root, "runs", "--json").stdout)["runs"])


def test_nothing_runs_if_the_agent_changed_nothing_or_the_floor_was_green_on_this_tree(root):
    assert send(root, "Stop", session="without a start") == {}
    write(root, lib(FAIL))
    assert send(root, "SessionStart") == send(root, "Stop") == {} and floors_run(root) == 0
    write(root, lib(PASS, PASS))
    assert cli(root, "floor").returncode == 0
    assert send(root, "Stop") == {} and floors_run(root) == 1


def test_a_second_stop_without_an_edit_lets_go_and_tells_the_person(root):
    write(root, lib(FAIL))
    assert "one is not two" in send(root, "Stop")["reason"]
    let_go = send(root, "Stop")
    assert list(let_go) == ["systemMessage"] and "red at test" in let_go["systemMessage"]
    assert send(root, "Stop") == {} and floors_run(root) == 1


def test_it_lets_go_after_three_refusals(root):
    answers = []
    for turn in range(4):
        write(root, {"src/lib.rs": f"pub fn  unformatted_{turn}() {{}}\n{lib(PASS)['src/lib.rs']}"})
        answers.append(send(root, "Stop"))
    assert [each.get("decision") for each in answers] == ["block"] * 3 + [None]
    assert "red at fmt" in answers[-1]["systemMessage"]


def test_a_loosening_counts_even_if_it_was_committed_and_a_plain_floor_was_green(root):
    send(root, "SessionStart")
    write(root, {"src/lib.rs": lib(FAIL)["src/lib.rs"].replace("#[test]", "#[test]\n#[ignore]")})
    commit_all(root)
    assert cli(root, "floor").returncode == 0
    send(root, "SessionStart")  # As after compacting.
    assert "loosening" in send(root, "Stop")["reason"]
