"""`runs`, `watch` and the progress bar, on a floor whose test waits to be let go."""

import json
import os
import pty
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from support.programs import HANG_SECS, cli, commit_all, eventually, executable, git
from support.projects import write

SUITE = """
    //- src/lib.rs
    #[test]
    fn fails() {
        panic!("[bold]no markup");
    }

    #[test]
    fn waits() {
        std::fs::write("../waiting", "").unwrap();
        while !std::path::Path::new("../go").exists() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
    //- discipline/registry/tests-baseline.json
    {"entries": []}
"""


def listed(root):
    return json.loads(cli(root, "runs", "--json").stdout)["runs"]


@pytest.fixture
def live(project, serve):
    """A root, its server, and the id of a `test_gate` call that is under way."""
    root = project(SUITE)
    server = serve(root, env={"NEXTEST_TEST_THREADS": "2"})
    call = server.begin("test_gate")
    assert eventually((root.parent / "waiting").exists)
    return root, server, call


@contextmanager
def started(root, *arguments, terminal=False):
    """A command, and a function that gives what it has written so far."""
    ours, theirs = pty.openpty() if terminal else os.pipe()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "NEXTEST_TEST_THREADS": "2"}
    process = subprocess.Popen(
        [executable(), *arguments], cwd=root, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    said = bytearray()

    def read():
        with suppress(OSError), open(ours, "rb", buffering=0) as stream:
            while chunk := stream.read(65536):
                said.extend(chunk)

    threading.Thread(target=read, daemon=True).start()
    try:
        yield process, lambda: said.decode(errors="replace")
    finally:
        process.kill()
        process.wait()


def test_a_run_is_listed_watched_and_shown(live):
    root, server, call = live
    (run,) = listed(root)
    assert (run["tool"], run["status"]) == ("test_gate", "running")
    with (
        started(root, "watch", terminal=True) as (drawing, drawn),
        started(root, "watch", "--json") as (_, records),
        started(root, "watch", run["id"][-6:]) as (following, lines),
    ):
        assert eventually(lambda: "1/2" in drawn() and "failed: app fails" in drawn() and "waits" in records())
        assert eventually(lambda: "running: " in lines())
        write(root, {"../go": ""})
        assert server.finish(call).status == "red"
        assert following.wait(HANG_SECS) == 1 and eventually(lambda: "test_gate red: " in lines())
        assert eventually(lambda: "█" in drawn() and '"status":"red"' in records())
        assert "\x1b" not in lines() and all(json.loads(line) for line in records().splitlines())
        drawing.send_signal(signal.SIGINT)
        assert drawing.wait(HANG_SECS) == 0

    shown = cli(root, "runs", "show", "last").stdout
    for words in ("[bold]no markup", "█", "2/2 tests", "peak memory", "slowest tests", "app waits"):
        assert words in shown
    record = json.loads(cli("/", "runs", "show", run["id"], "--json").stdout)["record"]
    assert record["slowest"][0]["name"] == "app waits" and record["peak_memory_bytes"] > 0
    assert cli(root, "runs").stdout.splitlines()[1].split()[:3] == [run["id"], "test_gate", "red"]
    assert "is not live" in cli(root, "runs", "cancel", "last").stderr


def test_cancelling_from_another_terminal(live):
    root, server, call = live
    assert cli(root, "runs", "cancel", "last").returncode == 0
    assert not server.descendants()
    assert "cancelled" in server.finish(call).text and listed(root)[0]["status"] == "cancelled"
    assert server.request("ping")["result"] == {}


def test_a_killed_servers_run_is_interrupted(live):
    root, server, _ = live
    with started(root, "watch") as (_, lines):
        assert eventually(lambda: "running" in lines())
        server.process.kill()
        assert eventually(lambda: "interrupted" in lines())
    assert listed(root)[0]["status"] == "interrupted"
    assert "its process died" in cli(root, "runs", "show", "last").stdout


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_command_shows_its_progress(project, terminal):
    root = project(SUITE)
    with started(root, "test-gate", terminal=terminal) as (process, said):
        assert eventually(lambda: ("1/2" if terminal else "1 of 2") in said())
        assert ("━" in said(), "\x1b" in said()) == (terminal, terminal)
        write(root, {"../go": ""})
        assert process.wait(HANG_SECS) == 1


def test_worktrees_count_and_other_projects_do_not(project, serve):
    root, other = project(), project(folder="other")
    commit_all(root)
    git(root, "worktree", "add", "-q", "../tree")
    cell = {"crate": ".", "cell": "a", "seam": "S", "variant": "a", "spec_uri": "spec://a/b#c"}
    serve(root).call("codemod_add_cell", root="../tree", **cell)
    assert [run["root"] for run in listed(root)] == [str(root.parent / "tree")]
    assert "0 stored run(s)" in cli(other, "runs").stdout


@pytest.mark.quick
@pytest.mark.parametrize("command", ["runs show", "runs cancel", "watch"])
def test_an_unknown_run_is_refused(project, command):
    finished = cli(project(), *command.split(), "../*")
    assert finished.returncode == 1 and "there is no run `../*`" in finished.stderr
