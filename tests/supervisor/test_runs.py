"""Runs that outlive a call: joining, staleness, order, progress, and reports that fit."""

import fcntl
import json
import os
import subprocess
from pathlib import Path

import pytest

from support.programs import eventually
from support.projects import write
from support.suites import FAIL, PASS, WAITS, lib, release, starts, with_baseline


@pytest.fixture
def waiting(project, serve):
    """A test gate that has been answered `running`, and whose test waits to be released."""
    root = with_baseline(project(WAITS))
    host = serve(root)
    assert host.call("test_gate", wait_secs=0).status == "running"
    assert eventually(lambda: starts(root))
    return root, host


def ended(host, count=1):
    return eventually(lambda: len(host.events("run.ended")) >= count)


def test_a_client_that_gives_up_gets_the_verdict_and_the_tests_ran_once(project, serve):
    root = with_baseline(write(project(WAITS), {"tests/it.rs": lib(FAIL)["src/lib.rs"]}))
    write(root, {".config/nextest.toml": "[profile.default]\ntest-threads = 2\n"})
    host = serve(root, "--wait-secs", 1, client="unknown")
    while not (reply := host.call("floor", keep_going=True)).data.get("failures_so_far"):
        assert reply.is_error and reply.status == "running"
    assert (reply.data["step"], reply.data["tests_done"], reply.data["tests_total"]) == ("test", 1, 2)
    assert reply.data["next_call"] == {"name": "floor", "arguments": {"keep_going": True}}
    assert 'floor again with {"keep_going": true}' in reply.text and "app::it t0" in reply.text
    release(root)
    while (reply := host.call("floor", keep_going=True)).status == "running":
        pass
    assert reply.status == "red" and starts(root) == 1


def test_a_finished_verdict_is_collected_once(waiting):
    root, host = waiting
    release(root)
    assert ended(host)
    assert not host.call("test_gate").is_error and starts(root) == 1
    assert not host.call("test_gate").is_error and starts(root) == 2


@pytest.mark.parametrize("path", ["src/lib.rs", "tests/data.txt"])
def test_a_verdict_from_before_an_edit_is_not_collected(waiting, path):
    root, host = waiting
    release(root)
    assert ended(host)
    write(root, {path: (root / "src/lib.rs").read_text() + "\n"})
    assert not host.call("test_gate").is_error and starts(root) == 2


def test_a_cancel_stops_a_run_only_when_nobody_else_waits(waiting):
    root, host = waiting
    calls = [host.begin("test_gate", _meta={"progressToken": token}) for token in "ab"]
    assert eventually(lambda: {each["progressToken"] for each in host.progress()} == set("ab"))
    assert "0 of 1 tests" in host.progress()[-1]["message"]
    host.cancel(calls[0])
    assert host.call("test_gate", wait_secs=1).status == "running" and starts(root) == 1
    host.cancel(calls[1])
    assert host.leaves_nothing()


def test_a_long_run_blocks_no_other_tool_and_a_call_sees_earlier_writes(waiting):
    _, host = waiting
    calls = [host.begin("init"), host.begin("ledger_render"), host.begin("ledger_render", check=True)]
    assert [host.finish(call).status for call in calls] == ["green"] * 3


def test_at_the_end_of_input_a_call_gets_its_verdict(project, serve):
    host = serve(project(lib(PASS)), "--wait-secs", 1)
    call = host.begin("floor")
    assert host.close() == 0 and host.finish(call).status == "green"


def test_waiting_on_cargos_lock_is_named_with_its_holder(project, serve):
    root = with_baseline(project(lib(PASS)))
    subprocess.run(["cargo", "check", "-q"], cwd=root, check=True)
    host = serve(root)
    with (root / "target/debug/.cargo-lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        call = host.begin("test_gate", _meta={"progressToken": 1})
        assert eventually(lambda: any(f"held by pid {os.getpid()}" in each["message"] for each in host.progress()))
    assert not host.finish(call).is_error


def peak_kb(host):
    return int(Path(f"/proc/{host.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])


@pytest.mark.parametrize("gated", [False, True])
def test_fifty_megabytes_of_output_fit_the_budget_and_not_the_memory(project, serve, gated):
    flood = 'eprint!("{}", format!("{:99}\\n", "noise").repeat(500_000));'
    root = project(lib(PASS))
    host = serve(with_baseline(root) if gated else root)
    assert not host.call("floor").is_error
    before = peak_kb(host)
    write(root, lib(f"{flood}\n    {FAIL}", FAIL.replace("one is", "again")))
    reply = host.call("floor")
    for form in (reply.text, json.dumps(reply.data, separators=(",", ":"))):
        assert len(form.encode()) <= 24_000 and reply.data["log"] in form
        assert all(words in form for words in ("red at test", "FAILED app t0", "one is not two", "again not two"))
    assert "Left out" in reply.text and os.path.getsize(reply.data["log"]) > 50_000_000
    assert peak_kb(host) - before < 20_000


def test_a_log_can_be_paged_whole_without_starting_anything(project, serve):
    root = with_baseline(project(lib(f'print!("{{}}", "é\\"\\n".repeat(4000)); {FAIL}')))
    host = serve(root, client="codex-mcp-client")
    reply = host.call("test_gate", wait_secs=240)
    assert len(reply.text.encode()) <= 8000 and f'run="{reply.data["run"]}"' in reply.text
    pages, offset = [], 0
    while offset is not None:
        page = host.call("test_gate", run=reply.data["run"], offset=offset)
        assert page.status == "red" and len(page.text.encode()) <= 8000
        pages.append(page.data["page"])
        offset = page.data.get("next_offset")
    assert len(pages) > 3 and "".join(pages) == Path(reply.data["log"]).read_text()
    assert len(host.events("run.started")) == 1
    for bad in ({"run": "../../x"}, {"run": reply.data["run"], "offset": 10**9}, {"offset": 0}):
        assert host.call("test_gate", **bad).status == "refused"
    stranger = serve(project(folder="other")).call("floor", run=reply.data["run"])
    assert stranger.status == "refused" and "page" not in stranger.data


def test_without_a_budget_the_report_is_whole(project, serve):
    root = with_baseline(project(lib(f'print!("{{}}", "line\\n".repeat(60_000)); {FAIL}')))
    assert serve(root, "--report-bytes", 0).call("test_gate").text.count("line\n") >= 60_000


def test_a_cache_that_cannot_be_written_costs_no_verdict(project, serve, tmp_path):
    (tmp_path / "file").touch()
    reply = serve(project(lib(FAIL)), env={"RUST_AI_NATIVE_CACHE": str(tmp_path / "file/cache")}).call("floor")
    assert reply.status == "red" and "one is not two" in reply.text and "log" not in reply.data


def test_each_request_step_and_child_logs_its_start_and_end(project, serve, tmp_path):
    host = serve(project(lib(PASS)), "--log-file", tmp_path / "log")
    run = host.call("floor").data["run"]
    assert host.close() == 0 and host.stderr() == ""
    events = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    for kind in ("request", "run", "step", "child"):
        started, ends = ([each for each in events if each["event"] == f"{kind}.{end}"] for end in ("started", "ended"))
        assert len(started) == len(ends) > 0 and all("seconds" in each for each in ends)
    child = next(each for each in events if each["event"] == "child.ended" and each["step"] == "test")
    assert (child["run"], child["tool"], child["exit"]) == (run, "floor", 0) and "cargo test" in child["command"]
