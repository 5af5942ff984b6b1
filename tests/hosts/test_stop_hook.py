"""An agent is sent back for what it broke and can fix, and is never trapped. The person gets one line."""

import json

import pytest

from support.agents import Agent
from support.programs import cli, commit_all
from support.projects import manifest, write
from support.suites import FAIL, PASS, lib

GOOD, BROKEN = lib(PASS)["src/lib.rs"], lib(FAIL)["src/lib.rs"]
MORE = GOOD + "\npub fn more() {}\n"
NO_DOCTESTS = "[lib]\ndoctest = false\n"
IGNORED = {".gitignore": "target\nCargo.lock\n"}


def committed(root):
    commit_all(root)
    return root


@pytest.fixture
def root(project):
    return committed(project({"Cargo.toml": manifest(extra=NO_DOCTESTS), "src/lib.rs": GOOD} | IGNORED))


def runs(root):
    return len(json.loads(cli(root, "runs", "--json").stdout)["runs"])


def test_a_break_is_sent_back_and_its_fix_passes(root):
    agent = Agent(root)
    agent.writes("src/lib.rs", BROKEN)
    stop = agent.stops()
    assert stop.is_sent_back and "one is not two" in stop.reason and "on purpose" in stop.reason
    assert "passed: clippy" in stop.line and "red: test, FAILED app t0" in stop.line
    agent.writes("src/lib.rs", MORE)
    stop = agent.stops()
    assert not stop.is_sent_back and "passed: clippy, test (1 passed" in stop.line
    assert agent.stops().is_silent and runs(root) == 2


def test_nothing_is_built_if_the_floor_was_green_on_these_files(root):
    agent = Agent(root)
    agent.writes("src/lib.rs", MORE)
    assert cli(root, "floor").returncode == 0
    assert "passed: the floor" in agent.stops().line and runs(root) == 1


@pytest.mark.parametrize("ci", [False, True])
def test_a_team_can_have_it_run_the_steps_of_the_ci(root, ci):
    command = '[[command]]\nname = "slow"\nwhen = "ci"\nrun = ["sh", "-c", "! grep more src/lib.rs"]\n'
    committed(write(root, {"rust-ai-native.toml": f"[stop]\nci = {str(ci).lower()}\n{command}"}))
    agent = Agent(root)
    agent.writes("src/lib.rs", MORE)
    assert cli(root, "floor").returncode == 0
    assert agent.stops().is_sent_back == ci


def test_a_second_stop_without_an_edit_lets_go_and_tells_the_person(root):
    agent = Agent(root)
    agent.writes("src/lib.rs", BROKEN)
    assert agent.stops().is_sent_back
    stop = agent.stops(stop_hook_active=True)
    assert not stop.is_sent_back and "red at test" in stop.line
    assert agent.stops().is_silent and runs(root) == 1


def test_it_lets_go_after_three_refusals_and_runs_no_test_behind_a_lint(root):
    agent, stops = Agent(root), []
    for turn in range(4):
        agent.writes("src/lib.rs", f"{GOOD}\nfn unused_{turn}() {{}}\n")
        stops.append(agent.stops())
    assert [stop.is_sent_back for stop in stops] == [True, True, True, False]
    assert "red: clippy" in stops[-1].line and "not checked: test" in stops[-1].line


def test_its_own_files_are_formatted_and_no_others(project):
    ugly = "pub fn  f( ) {}\n"
    root = committed(project({"src/lib.rs": "pub mod b;\n\npub fn f() {}\n", "src/b.rs": ugly} | IGNORED))
    agent = Agent(root)
    agent.writes("src/lib.rs", "pub  mod b;\n")
    stop = agent.stops()
    assert not stop.is_sent_back and "formatted: src/lib.rs" in stop.line
    assert ((root / "src/lib.rs").read_text(), (root / "src/b.rs").read_text()) == ("pub mod b;\n", ugly)
    assert agent.stops().is_silent


def test_a_project_that_does_not_use_rustfmt_is_left_as_it_is(project):
    ugly = "pub fn  f( ) {}\n"
    root = committed(project({"src/lib.rs": "pub  mod a;\n", "src/a.rs": "pub  fn g() {}\n"} | IGNORED))
    agent = Agent(root)
    agent.writes("src/a.rs", ugly)
    assert not agent.stops().is_sent_back and (root / "src/a.rs").read_text() == ugly


def test_only_what_the_work_can_affect_is_checked(project):
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["leaf", "other"]\n',
        "leaf/Cargo.toml": manifest("leaf", NO_DOCTESTS),
        "leaf/src/lib.rs": lib('assert_eq!(include_str!("../docs/word.md"), "yes");')["src/lib.rs"],
        "leaf/docs/word.md": "yes",
        "other/Cargo.toml": manifest("other", NO_DOCTESTS),
        "other/src/lib.rs": BROKEN,
    }
    agent = Agent(committed(project(files | IGNORED)))
    agent.writes("leaf/docs/notes.md", "Prose.")
    assert agent.stops().is_silent and not list(agent.root.glob("target/debug"))
    agent.writes("leaf/docs/word.md", "no")
    stop = agent.stops()
    assert (
        "FAILED leaf t0" in stop.reason and "unaffected packages (other)" in stop.line and "other t0" not in stop.line
    )


def test_a_loosening_sends_it_back_once_even_if_it_was_committed(root):
    agent = Agent(root)
    agent.writes("src/lib.rs", BROKEN.replace("#[test]", "#[test]\n#[ignore]"))
    agent.runs(lambda: commit_all(root))
    assert cli(root, "floor").returncode == 0
    agent.send("SessionStart")  # As after compacting.
    assert "LOOSENED src/lib.rs: test t0" in agent.stops().reason
    agent.runs(lambda: write(root, {"src/lib.rs": (root / "src/lib.rs").read_text() + "\npub fn more() {}\n"}))
    stop = agent.stops()
    assert not stop.is_sent_back and "loosened: src/lib.rs: test t0" in stop.line


def test_a_loosening_that_was_let_go_is_not_told_again(root):
    agent = Agent(root)
    agent.writes("src/lib.rs", "pub fn more() {}\n")
    assert agent.stops().is_sent_back and "loosened" in agent.stops().line
    agent.writes("src/lib.rs", "pub fn other() {}\n")
    assert "loosened" not in agent.stops().line


@pytest.mark.parametrize(("reason", "is_sent_back"), [(', reason = "for later"', False), (', reason = " "', True)])
def test_a_suppression_that_gives_its_reason_is_only_shown(root, reason, is_sent_back):
    agent = Agent(root)
    agent.writes("src/lib.rs", f"{GOOD}\n#[allow(dead_code{reason})]\nfn spare() {{}}\n")
    stop = agent.stops()
    assert stop.is_sent_back == is_sent_back and "loosened: src/lib.rs: new #[allow(dead_code)]" in stop.line


def test_a_missing_tool_goes_to_the_person_and_hides_no_failure(root):
    steps = {"audit": ["cargo", "not-installed-here"], "check": ["test", "!", "-e", "src/wrong.txt"]}
    settings = "".join(f'[[command]]\nname = "{name}"\nrun = {json.dumps(run)}\n' for name, run in steps.items())
    agent = Agent(committed(write(root, {"rust-ai-native.toml": settings})))
    agent.writes("src/lib.rs", MORE)
    stop = agent.stops()
    assert not stop.is_sent_back and "no verdict: audit" in stop.line and "not-installed-here" in stop.line
    agent.writes("src/wrong.txt", "")
    assert "FAILED command check" in agent.stops().reason


def test_a_missing_rustfmt_is_told_to_the_person(root, monkeypatch):
    monkeypatch.setenv("RUSTFMT", "not-installed-here")
    agent = Agent(root)
    agent.writes("src/lib.rs", MORE)
    stop = agent.stops()
    assert not stop.is_sent_back and "not checked: formatting, since `rustfmt` is not installed" in stop.line


def test_a_broken_manifest_is_sent_back_only_to_who_broke_it(root):
    agent, other = Agent(root), Agent(root, "other")
    other.writes("clippy.toml", "")
    agent.writes("Cargo.toml", "[package")
    assert "unclosed table" in agent.stops().reason
    stop = other.stops()
    assert not stop.is_sent_back and "no verdict" in stop.line


def test_a_source_file_that_keeps_the_workspace_from_loading_is_sent_back(root):
    members = {"crates/old/Cargo.toml": manifest("old"), "crates/old/src/lib.rs": GOOD}
    write(root, {"Cargo.toml": manifest(extra='[workspace]\nmembers = ["crates/*"]\n')} | members)
    agent = Agent(committed(root))
    agent.writes("crates/new/src/lib.rs", GOOD)
    assert "crates/new/Cargo.toml" in agent.stops().reason


@pytest.mark.parametrize(("flags", "settings"), [(("--deadline-secs", "20"), ""), ((), "[stop]\ndeadline_secs = 20\n")])
def test_a_time_limit_names_the_test_that_hangs(root, flags, settings):
    hangs = lib("loop {\n        std::thread::park();\n    }")
    write(root, {"rust-ai-native.toml": settings} | hangs)
    agent = Agent(committed(root), flags=flags)
    agent.writes("src/lib.rs", hangs["src/lib.rs"] + "\npub fn more() {}\n")
    stop = agent.stops()
    assert not stop.is_sent_back and "limit of 20 s" in stop.line and "running app t0" in stop.line


def test_a_pause_holds_until_it_is_ended(root):
    agent = Agent(root)
    assert cli(root / "src", "pause").returncode == 0
    assert agent.writes("src/lib.rs", "not Rust") == {}
    assert ["paused" in agent.stops().line for _ in range(2)] == [True, True] and runs(root) == 0
    assert cli(root, "resume").returncode == 0
    assert agent.stops().is_silent
    write(root, {"src/lib.rs": GOOD})
    agent.runs(lambda: write(root, {"src/lib.rs": BROKEN}))
    assert agent.stops().is_sent_back
