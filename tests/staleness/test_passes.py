"""A verdict is about the tree as it is when it is given, whoever wrote in it meanwhile."""

import os

import pytest

from support.programs import cli, commit_all, eventually
from support.projects import manifest, write
from support.suites import starts

# Reads its fixture, notes in `target/starts` that it has, and waits until `target/go` has as many lines.
READS_THEN_WAITS = """use std::{fs, io::Write, time::Duration};

#[test]
fn waits() {
    let read = fs::read_to_string("tests/data.txt").unwrap();
    let mut open = fs::OpenOptions::new();
    let starts = open.create(true).append(true).open("target/starts");
    writeln!(starts.unwrap(), "started").unwrap();
    let lines = |file| fs::read_to_string(file).map_or(0, |text| text.lines().count());
    let turn = lines("target/starts");
    while lines("target/go") < turn {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!((read.trim(), app::VALUE, near::VALUE), ("1", 1, 1));
}
"""
FILES = {
    "Cargo.toml": manifest(extra='[lib]\ndoctest = false\n[dependencies]\nnear = { path = "../near" }\n'),
    ".gitignore": "target\nignored\n",
    "src/lib.rs": 'pub const VALUE: u8 = include!("../ignored/value");\n',
    "ignored/value": "1",
    "tests/data.txt": "1",
    "tests/it.rs": READS_THEN_WAITS,
}
NEAR = "pub const VALUE: u8 = 1;\n"
NOW = 'format!("// {:?}\\n", std::time::SystemTime::now())'


@pytest.fixture
def root(project):
    project({"Cargo.toml": manifest("near"), "src/lib.rs": NEAR}, "near")
    root = project(FILES)
    commit_all(root)
    return root


def release(root, passes=99):
    write(root, {"target/go": "go\n" * passes})


@pytest.mark.parametrize(
    "edit",
    [{"tests/data.txt": "2"}, {"ignored/value": "2"}, {"../near/src/lib.rs": NEAR.replace("1", "2")}],
    ids=["fixture", "ignored include", "crate outside"],
)
def test_an_edit_repeats_the_run_and_the_waiting_call_gets_the_new_verdict(root, serve, edit):
    host = serve(root, "--tools", "dev")
    call = host.begin("cargo_test")
    assert eventually(lambda: starts(root))
    write(root, edit)
    release(root)
    reply = host.finish(call)
    assert reply.status == "red" and starts(root) == 2
    assert "repeated" in reply.data["remarks"][-1] and os.path.basename(*edit) in reply.data["remarks"][-1]


def test_an_edit_that_is_undone_counts(root, serve):
    host = serve(root, "--tools", "dev")
    write(root, {"tests/data.txt": "1"})
    call = host.begin("cargo_test")
    assert eventually(lambda: starts(root))
    for text in "21":
        write(root, {"tests/data.txt": text})
    release(root)
    assert host.finish(call).status == "green" and starts(root) == 2


def edited_in_each_pass(root, host, edits):
    call = host.begin("cargo_test")
    for turn, edit in enumerate(edits, 1):
        assert eventually(lambda turn=turn: starts(root) == turn)
        write(root, edit)
        release(root, turn)
    release(root)
    return host.finish(call)


def test_a_source_that_someone_edits_in_pass_after_pass_is_not_the_runs_output(root, serve):
    edits = [{"src/lib.rs": text} for text in (NEAR, f"{NEAR}// again\n", NEAR.replace("1", "2"))]
    assert edited_in_each_pass(root, serve(root, "--tools", "dev"), edits).status == "red"


def test_a_new_file_in_each_pass_excuses_no_later_edit(root, serve):
    edits = [{"tests/a.txt": ""}, {"tests/b.txt": ""}, {"tests/data.txt": "2"}]
    assert edited_in_each_pass(root, serve(root, "--tools", "dev"), edits).status == "red"


def test_a_log_that_another_program_appends_to_costs_one_more_pass(root, serve):
    reply = edited_in_each_pass(root, serve(root, "--tools", "dev"), [{"server.log": "1"}, {"server.log": "12"}])
    assert reply.status == "green" and starts(root) == 2 and "server.log" in reply.text


def writing(statements, files=None):
    """A library whose one test does this, and notes in `target/starts` that it ran."""
    note = 'fs::File::options().append(true).create(true).open("target/starts").unwrap().write_all(b"x\\n").unwrap();'
    return {"tests/it.rs": f"use std::{{fs, io::Write}};\n#[test] fn t() {{ {note} {statements} }}", **(files or {})}


def test_what_tests_and_build_scripts_write_gets_a_verdict_is_named_and_is_remembered(project, serve):
    script = 'fn main() { std::fs::write("src/made.rs", "").unwrap(); }'
    files = {"src/lib.rs": "mod made;", "src/made.rs": "", "build.rs": script}
    root = project(writing(f'fs::write("out.txt", {NOW}).unwrap(); fs::write("uncompiled.rs", {NOW}).unwrap();', files))
    reply = serve(root, "--tools", "dev").call("cargo_test")
    assert reply.status == "green"
    assert reply.data["remarks"] == ["written by the run itself: Cargo.lock, out.txt, src/made.rs, uncompiled.rs"]
    before = starts(root)
    assert cli(root, "cargo", "test").returncode == 0 and starts(root) == before + 1


def test_a_source_that_comes_out_different_each_time_must_be_declared(project):
    script = f'fn main() {{ std::fs::write("src/made.rs", {NOW}).unwrap(); }}'
    root = project({"src/lib.rs": "mod made;", "src/made.rs": "", "build.rs": script})
    refused = cli(root, "cargo", "test")
    assert refused.returncode and all(each in refused.stdout + refused.stderr for each in ("made.rs", "`generated`"))
    write(root, {"rust-ai-native.toml": '[build]\ngenerated = ["src/made.rs"]\n'})
    assert cli(root, "cargo", "test").returncode == 0


def test_tests_that_leave_new_files_in_every_pass_get_a_verdict(project, serve):
    root = project(writing('fs::write(format!("left-{}.rs", std::process::id()), "").unwrap();'))
    reply = serve(root, "--tools", "dev").call("cargo_test")
    assert reply.status == "green" and all(left.name in reply.text for left in root.glob("left-*"))


@pytest.mark.parametrize("golden", ["expected.txt", "tests/expected/code.rs"])
def test_a_test_that_fails_and_mends_its_own_file_stays_failed(project, serve, golden):
    test = f'if fs::read("{golden}").unwrap() != b"new" {{ fs::write("{golden}", "new").unwrap(); panic!("stale") }}'
    root = project(writing(test, {golden: "old"}))
    reply = serve(root, "--tools", "dev").call("cargo_test")
    assert reply.status == "red" and starts(root) == 1 and f"changed during the run: {golden}" in reply.text


@pytest.mark.parametrize("tool", ["cargo_test", "floor"])
def test_a_test_that_swaps_a_file_gets_to_put_it_back(project, serve, tool):
    """In the floor, a scan that is red must not stop it either."""
    test = """let mine = fs::read("app.ini").unwrap(); fs::write("app.ini", "broken").unwrap();
        std::thread::sleep(std::time::Duration::from_secs(1)); fs::write("app.ini", mine).unwrap();"""
    root = project(writing(test, {"app.ini": "not committed"}))
    slow_rustfmt = write(root.parent, {"rustfmt": "#!/bin/sh\nsleep 2; exit 1\n"}) / "rustfmt"
    slow_rustfmt.chmod(0o755)
    reply = serve(root, "--tools", "core,dev", env={"RUSTFMT": str(slow_rustfmt)}).call(tool)
    assert (root / "app.ini").read_text() == "not committed"
    assert (reply.status, starts(root)) == (("green", 2) if tool == "cargo_test" else ("red", 0))


def test_a_lock_file_that_cargo_updates_is_named_and_costs_no_pass(project, serve):
    root = project(writing(""))
    host = serve(root, "--tools", "dev")
    host.call("cargo_test")
    assert "remarks" not in host.call("cargo_test").data
    write(root, {"Cargo.toml": manifest().replace("0.1.0", "0.2.0")})
    assert host.call("cargo_test").data["remarks"] == ["written by the run itself: Cargo.lock"] and starts(root) == 3


def test_what_tidy_wrote_is_listed_after_the_run_was_repeated(root, serve):
    write(root, {"src/lib.rs": NEAR.replace(" = ", "=")})
    host = serve(root)
    call = host.begin("floor", tidy=True)
    assert eventually(lambda: starts(root))
    write(root, {"notes.txt": ""})
    release(root)
    reply = host.finish(call)
    assert starts(root) == 2 and "src/lib.rs" in reply.data["tidied"]


def test_our_own_log_in_the_project_is_no_edit(root, serve):
    release(root)
    host = serve(root, "--tools", "dev", "--log-file", root / "server.log")
    assert host.call("cargo_test").status == "green" and starts(root) == 1


def test_a_spec_outside_the_usual_folder_is_an_input_even_if_git_ignores_it(root, serve):
    write(root, {"ignored/design/app.md": "# App {#app}\n", "src/lib.rs": NEAR})
    write(root, {"specmap.toml": 'namespace = "app"\nspec_roots = ["ignored/design"]\nscan_roots = []\n'})
    assert cli(root, "specmap").returncode == 0
    host = serve(root)
    call = host.begin("floor")
    assert eventually(lambda: any(each["step"] == "specmap" for each in host.events("step.ended")) and starts(root))
    write(root, {"ignored/design/app.md": "# App {#app}\n\n## More {#more}\n"})
    release(root)
    assert "red at specmap" in host.finish(call).text


def test_a_red_adoption_is_not_handed_over_after_the_fault_is_fixed(project, serve):
    root = project({"rustfmt.toml": "", "src/lib.rs": "pub fn  f() {}\n"})
    host = serve(root)
    assert host.call("init", adopt=True, wait_secs=0).status == "running"
    assert eventually(lambda: host.events("run.ended"))[0]["status"] == "red"
    write(root, {"src/lib.rs": "pub fn f() {}\n"})
    assert host.call("init", adopt=True).status == "green"
