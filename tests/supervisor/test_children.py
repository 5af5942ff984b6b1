"""No descendant outlives its run, however that ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import trio

from rust_ai_native.supervisor import system
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.capture import Capture
from rust_ai_native.supervisor.children.command import Command, Exited, NotStarted, Signalled, TimedOut
from support.programs import cli, eventually, processes_with
from support.projects import write
from support.suites import PASS, WAITS, lib, release, starts, with_baseline

STUBBORN = """
    //- tests/stubborn.rs
    extern "C" {
        fn signal(number: i32, handler: usize) -> usize;
    }

    #[test]
    fn ignores_term_and_leaves_a_daemon() {
        unsafe { signal(15, 1) };
        let mut daemon = std::process::Command::new("setsid");
        daemon.args(["-f", "sleep", "600"]).status().unwrap();
        app::wait();
    }
"""
WITH_A_MOCK_CLOCK = """
import functools, signal, sys, trio, trio.testing
from rust_ai_native.adapters.main import mcp

clock = trio.testing.MockClock(rate=1)
signal.signal(signal.SIGUSR1, lambda *_: clock.jump(1))
signal.signal(signal.SIGUSR2, lambda *_: clock.jump(6000))
trio.run = functools.partial(trio.run, clock=clock)
sys.exit(mcp())
"""
PORTABLE = {system.PORTABLE_VARIABLE: "1"}


@pytest.fixture(params=[True, False], ids=["linux", "portable"])
def on_each_system(request, monkeypatch):
    monkeypatch.setattr(system, "USES_LINUX", request.param)


@pytest.fixture
def stubborn(project, serve):
    def start(tool="test_gate", deadline_secs=None, env=None):
        root = write(project(WAITS), STUBBORN)
        write(root, {"src/lib.rs": (root / "src/lib.rs").read_text().partition("\n#[test]")[0]})
        subprocess.run(["cargo", "test", "--no-run", "-q"], cwd=root, check=True)
        if tool == "test_gate":
            with_baseline(root)
        flags = ["--path", str(root), "--deadline-secs", str(deadline_secs)]
        host = serve(
            root, env=env, command=[sys.executable, "-c", WITH_A_MOCK_CLOCK, *flags] if deadline_secs else None
        )
        call = host.begin(tool)
        assert eventually(lambda: starts(root) or host.answered(call))
        return root, host, call

    return start


def has_a_daemon(host):
    return eventually(lambda: any(each.cmdline() == ["sleep", "600"] for each in host.descendants()))


@pytest.mark.parametrize(
    ("ending", "env"),
    [
        *((ending, {}) for ending in ("normal", "cancel", "SIGTERM", "SIGKILL", "keeper killed", "all get SIGTERM")),
        *((ending, PORTABLE) for ending in ("normal", "cancel", "SIGKILL")),
    ],
)
def test_nothing_survives(stubborn, ending, env):
    root, host, call = stubborn(env=env)
    assert has_a_daemon(host)
    assert host.request("ping")["result"] == {}
    if ending == "normal":
        release(root)
        assert not host.finish(call).is_error
    elif ending == "cancel":
        host.cancel(call)
    elif ending.startswith("SIG"):
        host.process.send_signal(getattr(signal, ending))
    else:
        for keeper in psutil.Process(host.process.pid).children():
            keeper.kill() if ending == "keeper killed" else keeper.terminate()
        assert host.finish(call).status == "refused"
    assert host.leaves_nothing()
    assert ending.startswith("SIG") or host.request("ping")["result"] == {}


@pytest.mark.parametrize("env", [{}, PORTABLE], ids=["linux", "portable"])
def test_the_next_run_ends_what_a_server_and_its_keepers_left_when_killed_together(stubborn, env):
    root, host, _ = stubborn(env=env)
    assert cli(root, "doctor").stdout and has_a_daemon(host), "a live server's children are left alone"
    server = psutil.Process(host.process.pid)
    doomed = [server, *server.children()]
    for process in doomed:
        process.suspend()
    for process in doomed:
        process.kill()
    host.process.wait()
    assert has_a_daemon(host)
    assert eventually(lambda: cli(root, "doctor", env=env).stdout and not host.descendants())


@pytest.mark.parametrize(
    ("tool", "test"), [("test_gate", "ignores_term_and_leaves_a_daemon"), ("floor", "ignores_term_an")]
)
def test_the_deadline_names_the_step_and_the_test(stubborn, tool, test):
    _, host, call = stubborn(tool=tool, deadline_secs=6000)

    def let_time_pass():
        host.process.send_signal(signal.SIGUSR1)
        return next((each for each in host.events("step.heartbeat") if each["tests"]), None)

    beat = eventually(let_time_pass)
    assert test in beat["tests"][0] and beat["memory_bytes"] > 0
    host.process.send_signal(signal.SIGUSR2)
    reply = host.finish(call)
    assert reply.status == "refused" and "deadline of 6000 s" in reply.text and beat["run"] == reply.data["run"]
    assert f"app::stubborn {test}" in reply.data["verdict"] and "interrupted test" in reply.data["verdict"]
    assert host.leaves_nothing()


def test_the_daemon_of_real_sccache_survives_and_serves_the_next_build(project, serve, tmp_path):
    env = {"RUSTC_WRAPPER": "sccache", "SCCACHE_DIR": str(tmp_path / "sccache"), "CARGO_INCREMENTAL": "0"}
    env |= {"SCCACHE_SERVER_UDS": str(tmp_path / "s"), "SCCACHE_IDLE_TIMEOUT": "120"}
    root = with_baseline(project(lib(PASS) | {"tests/it.rs": "#[test]\nfn it() {}\n"}))
    host = serve(root, env=env)
    try:
        assert not host.call("test_gate").is_error
        (daemon,) = host.descendants()
        assert daemon.name() == "sccache"
        subprocess.run(["cargo", "clean", "-q"], cwd=root, check=True)
        assert not host.call("floor").is_error
        assert host.descendants() == [daemon]
        stats = subprocess.run(["sccache", "--show-stats"], env=os.environ | env, capture_output=True, text=True)
        assert int(stats.stdout.partition("Cache hits")[2].split()[0]) > 0
    finally:
        subprocess.run(["sccache", "--stop-server"], env=os.environ | env, capture_output=True)


def shell(script, **options):
    return Command(["sh", "-c", script], Path("/"), **options)


@pytest.mark.quick
async def test_each_ending_has_its_name_and_no_descriptor_leaks(on_each_system):
    await runner.run(shell("true"))
    descriptors = psutil.Process().num_fds()
    assert (await runner.run(shell("exit 3"))).ending == Exited(3)
    assert (await runner.run(shell("kill -KILL 0"))).ending == Signalled(signal.SIGKILL)
    assert (await runner.run(shell("sleep 600", timeout=0.1))).ending == TimedOut(0.1)
    assert isinstance((await runner.run(Command(["no-such-program"], Path("/")))).ending, NotStarted)
    assert isinstance((await runner.run(Command(["true"], Path("/no/such/folder")))).ending, NotStarted)
    with trio.move_on_after(0.05):
        await runner.run(shell("sleep 600"))
    assert psutil.Process().num_fds() == descriptors


@pytest.mark.quick
async def test_both_streams_keep_their_order_and_a_held_pipe_hangs_nothing(on_each_system):
    mark = os.urandom(8).hex()
    finished = await runner.run(shell("echo 1; echo 2 >&2; setsid sleep 600 & echo 3; cat", env={"MARK": mark}))
    assert finished.output.text() == "1\n2\n3\n" and not processes_with("MARK", mark)


@pytest.mark.quick
async def test_a_stopped_child_takes_along_one_that_shed_its_session_and_its_mark(on_each_system):
    mark = os.urandom(8).hex()
    with trio.CancelScope() as scope:
        script = f"env -i MARK={mark} setsid sh -c 'echo started; exec sleep 600' & wait"
        await runner.run(shell(script, watch=lambda line: scope.cancel()))
    assert scope.cancelled_caught and not processes_with("MARK", mark)


@pytest.mark.quick
async def test_a_named_daemon_outlives_a_normal_end(on_each_system):
    mark = os.urandom(8).hex()
    script = 'setsid sleep 600 & until [ "$(cat /proc/$!/comm)" = sleep ]; do :; done'
    await runner.run(shell(script, env={"MARK": mark}, spare=["sleep"]))
    (daemon,) = processes_with("MARK", mark)
    daemon.kill()


@pytest.mark.quick
@pytest.mark.parametrize("spooled", [False, True])
def test_a_capture_counts_what_it_cannot_keep(tmp_path, spooled):
    capture = Capture(tmp_path / "spool" if spooled else None)
    data = b"".join(b"%07d\n" % number for number in range(100_000))
    for start in range(0, len(data), 999):
        capture.write(data[start : start + 999])
    ends = data[:65536] + b"\n[668928 bytes left out]\n" + data[-65536:]
    assert b"".join(capture.chunks()) == (data if spooled else ends) and capture.text() == ends.decode()
