"""`untested` through the real process, with the toolchain's LLVM tools."""

import json
import os
import subprocess

import pytest

from support.agents import Agent
from support.programs import cli, commit_all, eventually, git
from support.projects import manifest, tree, write

LIBRARY = """\
pub fn by_unit_test(n: u32) -> u32 {
    if n > 100 {
        return 0;
    }
    n
}

/// ```
/// assert_eq!(app::by_doctest(1), 1);
/// ```
pub fn by_doctest<T>(value: T) -> T {
    value
}

pub fn by_nobody() -> u32 {
    let n = 1;
    // A comment is no code.
    n + 1
}

#[cfg(windows)]
pub fn elsewhere() {}

#[test]
fn unit() {
    assert_eq!(by_unit_test(1), 1);
    if std::env::var("NEVER").is_ok() {
        assert_eq!(by_unit_test(101), 0);
    }
}
"""
PROGRAM = """\
fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("bare") => std::process::exit(3),
        Some("killed") => serve(),
        _ => println!("usage"),
    }
}

fn serve() {
    println!("ready");
    std::thread::sleep(std::time::Duration::from_secs(100));
}
"""
STARTS_IT = """\
use std::{io::Read, process::{Command, Stdio}};
#[test]
fn starts() {
    let program = env!("CARGO_BIN_EXE_app");
    assert_eq!(Command::new(program).arg("bare").env_clear().status().unwrap().code(), Some(3));
    let mut child = Command::new(program).arg("killed").stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
}
"""
HALF_TESTED = """\
pub fn one() -> u32 {
    1
}

pub fn two() -> u32 {
    2
}

#[test]
fn is_one() {
    assert_eq!(one(), 1);
}
"""


@pytest.fixture
def committed(project):
    def make(files=None, **options):
        root = project({".gitignore": "target\nCargo.lock\n", **(files or {})}, **options)
        commit_all(root)
        return root

    return make


def untested(root, *flags, **options):
    return json.loads(cli(root, "untested", "--json", *flags, **options).stdout)


def places(gaps):
    return [(gap["file"], gap["lines"], gap.get("function", "")) for gap in gaps]


def compiled_by_cargo_test(root):
    done = subprocess.run(["cargo", "test", "--no-run", "--message-format=json"], cwd=root, capture_output=True)
    assert done.returncode == 0
    return [each for each in map(json.loads, done.stdout.splitlines()) if each.get("fresh") is False]


def is_instrumented(program):
    return b"__llvm_covmap" in program.read_bytes()


@pytest.mark.parametrize("runner", ["cargo", "nextest"])
def test_every_kind_of_test_counts_and_nothing_changes_for_the_user(committed, serve, runner):
    settings = f'[test]\nrunner = "{runner}"\n'
    root = committed({"tests/it.rs": STARTS_IT, "rust-ai-native.toml": settings}, folder="a pp é")
    write(root, {"src/lib.rs": "\ufeff" + LIBRARY.replace("\n", "\r\n"), "src/main.rs": PROGRAM})
    assert compiled_by_cargo_test(root)
    before, program = tree(root), root / "target/debug/app"
    plain = program.read_bytes()
    reply = serve(root, "--tools", "everyday").call("untested")
    assert places(reply.data["not_run"]) == [
        ("src/lib.rs", "15-16,18-19", "by_nobody"),
        ("src/lib.rs", "3", "by_unit_test"),
        ("src/lib.rs", "28", "unit"),
        ("src/main.rs", "5", "main"),
    ]
    assert {gap["cause"] for gap in reply.data["not_compiled"]} == {"cfg(windows)"}
    assert (reply.status, reply.data["changed"] - reply.data["ran"]) == ("green", 7)
    assert tree(root) == before and program.read_bytes() == plain
    assert not compiled_by_cargo_test(root) and not list(root.rglob("*.profraw"))


def test_only_changed_lines_are_listed_and_lcov_has_all(committed, tmp_path):
    root = committed({"src/lib.rs": "mod old;\n", "src/old.rs": HALF_TESTED})
    assert untested(root)["changed"] == 0 and not (root / "target").exists()
    git(root, "tag", "start")
    (root / "src/old.rs").unlink()
    write(root, {"src/lib.rs": "mod new;\n", "src/new.rs": HALF_TESTED.replace("    2", "    1 + 1")})
    commit_all(root)
    report = untested(root, "--base", "start", "--lcov", str(tmp_path / "out.info"))
    assert (report["ran"], report["changed"], places(report["not_run"])) == (0, 1, [("src/new.rs", "6", "two")])
    assert {f"SF:{root}/src/new.rs", "DA:2,1", "DA:6,0"} <= set((tmp_path / "out.info").read_text().splitlines())


def test_the_affected_packages_are_tested_and_what_has_no_count_is_named(committed):
    needs_low = '[dependencies]\nlow = { path = "../low" }\n'
    root = committed(
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["low", "high", "apart"]\n',
            "low/Cargo.toml": manifest("low", '[lib]\ncrate-type = ["lib", "cdylib"]\n'),
            "low/src/lib.rs": "",
            "high/Cargo.toml": manifest("high", needs_low),
            "high/src/lib.rs": "#[test] fn uses() { assert_eq!(low::one(), 1) }",
            "apart/Cargo.toml": manifest("apart"),
            "apart/src/lib.rs": "#[test] fn fails() { panic!() }",
        }
    )
    write(root, {"low/src/lib.rs": "pub fn one() -> u32 { 1 }\n", "low/build.rs": "fn main() {}\n"})
    write(root, {"low/src/stray.rs": "fn f() {}\n"})
    assert compiled_by_cargo_test(root)
    report = untested(root)
    assert (report["status"], report["ran"], report["changed"]) == ("green", 1, 1)
    assert places(report["not_compiled"]) == [("low/src/stray.rs", "1", "f")]
    assert places(report["not_measured"]) == [("low/build.rs", "1", "main")]
    assert not compiled_by_cargo_test(root)


def test_a_failure_is_red_and_a_line_counts_only_in_the_run_that_ran_it(committed):
    root = committed()
    write(root, {"src/lib.rs": HALF_TESTED + '#[test]\nfn fails() { assert!(option_env!("NO").is_some()) }\n'})
    write(root, {"tests/it.rs": '#[test]\nfn maybe() { if std::env::var("ALL").is_ok() { app::two(); } }\n'})
    report = untested(root, env={"ALL": "1"})
    assert (report["status"], report["failed"], report["not_run"]) == ("red", ["app fails"], [])
    assert ("src/lib.rs", "5-7", "two") in places(untested(root)["not_run"])
    write(root, {"src/lib.rs": "broken"})
    assert untested(root)["summary"] == "the tests do not build"


def test_other_llvm_tools_are_refused_with_the_command_that_adds_the_right_ones(committed):
    root = committed()
    write(root, {"src/lib.rs": HALF_TESTED})
    report = untested(root, env={"LLVM_COV": "/bin/true"})
    assert report["status"] == "refused" and "rustup component add llvm-tools" in report["verdict"]
    assert not (root / "target").exists()


def test_a_killed_server_leaves_no_program_instrumented(committed, serve, tmp_path):
    waits = f'#[test] fn waits() {{ std::fs::write("{tmp_path}/began", "").unwrap(); loop {{ std::thread::park() }} }}'
    root = committed({"tests/it.rs": waits})
    write(root, {"src/main.rs": "fn main() {}\n"})
    assert compiled_by_cargo_test(root)
    host, program = serve(root, "--tools", "dev"), root / "target/debug/app"
    host.begin("untested")
    assert eventually((tmp_path / "began").exists) and is_instrumented(program)
    os.kill(host.process.pid, 9)
    assert host.leaves_nothing() and not is_instrumented(program)


@pytest.mark.parametrize(("setting", "status"), [("name", "green"), ("red", "red")])
def test_a_team_can_have_the_floor_and_the_stop_hook_look(committed, setting, status):
    root = committed({"rust-ai-native.toml": f'[test]\nuntested = "{setting}"\n'})
    write(root, {"src/lib.rs": "pub mod own;\n\npub fn of_the_person() {}\n", "src/own.rs": "\n"})
    agent = Agent(root)
    agent.writes("src/own.rs", HALF_TESTED)
    stop = agent.stops()
    assert stop.is_sent_back == (status == "red")
    assert "src/own.rs:5-7 two" in stop.line and "of_the_person" not in stop.line + stop.reason
    floor = json.loads(cli(root, "floor", "--json").stdout)
    named = " ".join(floor["failed" if status == "red" else "not_checked"])
    assert floor["status"] == status and "src/own.rs:5-7 two" in named and "of_the_person" in named
