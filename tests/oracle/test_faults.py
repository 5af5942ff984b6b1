"""An analyzer that misbehaves ends in a right answer or a clear error, and the next call works."""

import os

import pytest

from support.programs import cli, eventually

TEXT = "pub fn saved() {}"
ASK = {"file": "src/lib.rs", "position": "1:8"}
CRASHES = ["dies at start", "dies in mid-frame", "garbage", "not JSON", "huge frame", "wrong shape", "no result"]


@pytest.fixture
def root(project):
    return project({"src/lib.rs": TEXT})


@pytest.mark.parametrize("fault", CRASHES)
def test_one_crash_costs_a_restart_and_the_draft_is_sent_again(serve, root, scripted, fault):
    host = serve(root, env=scripted(fault))
    assert host.call("tcg_type", **ASK, content="pub fn drafted() {}").data["display"] == "pub fn drafted() {}"
    assert len(host.events("analyzer.started")) == 2


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("dies at start", "workspace-unloadable", "exited with code 1; its stderr: no room to start"),
        ("dies in mid-frame", "oracle-crashed", "ran out of memory"),
        ("garbage", "protocol", "it sent garbage"),
        ("wrong shape", "protocol", "textDocument/hover makes no sense"),
    ],
)
def test_a_second_crash_is_reported_and_the_next_call_starts_afresh(serve, root, scripted, fault, kind, words):
    host = serve(root, env=scripted(fault, fault))
    reply = host.call("tcg_type", **ASK)
    assert reply.status == "refused" and reply.text.startswith(f"{kind} — ") and words in reply.text
    assert host.leaves_nothing()
    assert host.call("tcg_type", **ASK).data["display"] == TEXT


@pytest.mark.parametrize("fault", ["modified", "reloads"])
def test_an_answer_that_raced_an_edit_or_a_reload_is_asked_for_again(serve, root, scripted, fault):
    host = serve(root, env=scripted(fault))
    assert host.call("tcg_type", **ASK).data["display"] == TEXT
    assert len(host.events("analyzer.started")) == 1


@pytest.mark.parametrize(
    ("fault", "limit", "words"),
    [
        ("never settles", "load_secs", "no end of the workspace's loading in 2000 ms"),
        ("always modified", "load_secs", "no settled answer to textDocument/hover in 2000 ms"),
        ("no handshake", "answer_secs", "no answer to initialize in 2000 ms"),
        ("never answers", "answer_secs", "in 2000 ms"),
    ],
)
def test_a_hang_is_named_with_its_limit_and_the_analyzer_is_stopped(serve, root, scripted, fault, limit, words):
    host = serve(root, env=scripted(fault, **{limit: 2}))
    reply = host.call("tcg_type", **ASK)
    assert reply.text.startswith("timeout — ") and words in reply.text and limit.upper() in reply.text
    assert host.leaves_nothing()


def test_short_waits_add_up_to_the_limit(serve, root, scripted):
    host = serve(root, "--wait-secs", 1, env=scripted("never settles", load_secs=3))
    assert host.call("tcg_type", **ASK).status == "running"
    assert eventually(lambda: host.call("tcg_type", **ASK).text.startswith("timeout — "))
    assert eventually(lambda: host.call("tcg_type", **ASK).data.get("display") == TEXT)


def test_a_late_answer_is_not_taken_for_the_next_one(serve, root, scripted, tmp_path):
    host = serve(root, env=scripted("late"))
    abandoned = host.begin("tcg_type", **ASK)
    assert eventually((tmp_path / "asked").exists)
    host.cancel(abandoned)
    assert host.call("tcg_type", **ASK).data["display"] == TEXT


@pytest.mark.parametrize(
    ("fault", "words"), [("panics", "request handler panicked"), ("no workspace", "workspace-unloadable")]
)
def test_the_analyzers_own_error_is_passed_on(serve, root, scripted, fault, words):
    reply = serve(root, env=scripted(fault)).call("tcg_type", **ASK)
    assert reply.status == "refused" and words in reply.text


def test_an_analyzer_that_will_not_leave_is_killed(serve, root, scripted):
    host = serve(root, env=scripted("will not leave"))
    assert host.call("tcg_type", **ASK).data["display"] == TEXT
    assert host.close() == 0 and host.leaves_nothing()


def test_a_missing_analyzer_names_the_way_to_install_it(serve, root, tmp_path):
    for name in ("rustup", "rust-analyzer"):  # As rustup's proxies behave without the component.
        (tmp_path / name).write_text("#!/bin/sh\necho \"error: Unknown binary 'rust-analyzer'\" >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    reply = serve(root, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).call("tcg_type", **ASK)
    assert reply.text.startswith("rust-analyzer-missing — ") and "rustup component add rust-analyzer" in reply.text


@pytest.mark.quick
def test_a_bad_limit_is_refused_by_name(root):
    run = cli(root, "tcg", "type", "src/lib.rs", "--position", "1:8", env={"RUST_AI_NATIVE_MAX_ANALYZERS": "0"})
    assert run.returncode == 1 and "RUST_AI_NATIVE_MAX_ANALYZERS is `0`" in run.stderr
