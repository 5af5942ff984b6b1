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


def save_by_rename(path, text):
    write(path.parent, {"saving": text})
    os.replace(path.with_name("saving"), path)


@pytest.mark.parametrize(
    "edit",
    [{"tests/data.txt": "2"}, {"ignored/value": "2"}, {"../near/src/lib.rs": NEAR.replace("1", "2")}],
    ids=["fixture", "ignored include", "crate outside"],
)
def test_an_edit_stops_the_pass_and_the_waiting_call_gets_the_new_verdict(root, serve, edit):
    host = serve(root, "--tools", "dev")
    call = host.begin("cargo_test")
    assert eventually(lambda: starts(root))
    write(root, edit)
    assert eventually(lambda: starts(root) == 2), "the first pass was never released, so it must have been stopped"
    release(root)
    assert host.finish(call).status == "red"


def test_an_edit_that_is_undone_counts(root, serve):
    host = serve(root, "--tools", "dev")
    write(root, {"tests/data.txt": "1"})
    call = host.begin("cargo_test")
    assert eventually(lambda: starts(root))
    for text in "21":
        write(root, {"tests/data.txt": text})
    release(root)
    assert host.finish(call).status == "green" and starts(root) == 2


@pytest.mark.parametrize(
    ("file", "by_rename"), [("tests/data.txt", False), ("tests/data.txt", True), ("src/lib.rs", True)]
)
def test_a_file_that_someone_edits_in_pass_after_pass_is_not_the_runs_output(root, serve, file, by_rename):
    texts = ["1\n", "1\n\n", "1 ", "2"] if file.endswith("txt") else [NEAR, f"{NEAR}// again\n", NEAR.replace("1", "2")]
    host = serve(root, "--tools", "dev")
    call = host.begin("cargo_test")
    for turn, text in enumerate(texts, 1):
        assert eventually(lambda turn=turn: starts(root) == turn)
        save_by_rename(root / file, text) if by_rename else write(root, {file: text})
        release(root, turn)
    release(root)
    assert host.finish(call).status == "red"


def test_a_call_does_not_wait_behind_a_run_that_went_stale(root, serve):
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_test", wait_secs=0).status == "running" and eventually(lambda: starts(root))
    write(root, {"src/lib.rs": f"{NEAR}#[test]\nfn other() {{}}\n"})
    assert host.call("cargo_test", filter="other").status == "green"


def test_what_tests_and_build_scripts_write_gets_a_verdict_is_named_and_is_remembered(project, serve):
    test = f"""#[test]
    fn writes() {{
        use std::{{fs, io::Write}};
        fs::write("out.txt", {NOW}).unwrap();
        let case = format!("cases/{{}}/src", std::process::id());
        fs::create_dir_all(&case).unwrap();
        fs::write(case + "/lib.rs", "").unwrap();
        fs::File::options().append(true).create(true).open("target/starts").unwrap().write_all(b"x\\n").unwrap();
    }}"""
    script = f'fn main() {{ std::fs::write("src/made.rs", {NOW}).unwrap(); }}'
    root = project({"src/lib.rs": f"mod made;\n{test}", "src/made.rs": "", "build.rs": script})
    reply = serve(root, "--tools", "dev").call("cargo_test")
    assert reply.status == "green"
    assert all(name in reply.data["remarks"][0] for name in ("out.txt", "src/made.rs", "cases/"))
    before = starts(root)
    assert cli(root, "cargo", "test").returncode == 0 and starts(root) == before + 1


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
    root = project({"src/lib.rs": "pub fn  f() {}\n"})
    host = serve(root)
    assert host.call("init", adopt=True, wait_secs=0).status == "running"
    assert eventually(lambda: host.events("run.ended"))[0]["status"] == "red"
    write(root, {"src/lib.rs": "pub fn f() {}\n"})
    assert host.call("init", adopt=True).status == "green"
