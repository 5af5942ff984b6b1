"""The order in which tests run: the last failures first, and then cargo's order, one at a time."""

import pytest

from support.programs import processes_with
from support.projects import write
from support.suites import NO_OTHER_STEPS, note_of, with_baseline

# Each test notes its name outside the project, and does what a file there tells it to.
OBEYS = """
    //- src/lib.rs
    //! ```
    //! app::run("doctest");
    //! ```
    use std::{fs, io::Write, path::Path};
    pub fn run(name: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../notes");
        let log = fs::OpenOptions::new().create(true).append(true).open(folder.join("log"));
        log.unwrap().write_all(format!("{name}\\n").as_bytes()).unwrap();
        match fs::read_to_string(folder.join(name)).unwrap_or_default().as_str() {
            "" => {}
            "needs a" => assert!(fs::read_to_string(folder.join("log")).unwrap().starts_with('a')),
            words => panic!("{words}"),
        }
    }
    //- tests/a.rs
    #[test] fn a() { app::run("a") }
    //- tests/b.rs
    #[test] fn b() { app::run("b") }
    //- tests/c.rs
    #[test] fn c() { app::run("c") }
"""


@pytest.fixture
def floor(project, serve, tmp_path):
    """`floor(a="words")` gives the reply, and the tests that started, in order."""
    root = write(project(OBEYS), NO_OTHER_STEPS)
    host = serve(root)

    def floor(keep_going=False, **orders):
        write(tmp_path / "notes", dict.fromkeys(["a", "b", "c", "doctest", "log"], "") | orders)
        return host.call("floor", keep_going=keep_going), (tmp_path / "notes/log").read_text().split()

    floor.root = root
    return floor


def test_a_new_failure_ends_the_run_and_goes_first_next_time(floor):
    reply, started = floor(b="wrong")
    assert started == ["a", "b"] and "not run after that failure: app::c, the doctests" in reply.text
    reply, started = floor(b="wrong")
    assert started == ["b"] and reply.data["failed"] == ["FAILED app::b b"] and "ran alone" in reply.text
    write(floor.root, {"tests/unbuilt.rs": "no Rust"})
    reply, started = floor(b="wrong")
    assert started == [] and note_of(reply) == "the tests do not build"
    write(floor.root, {"tests/unbuilt.rs": ""})
    reply, started = floor(doctest="stale")
    assert started == ["b", "a", "b", "c", "doctest"] and "stale" in reply.text
    assert floor(doctest="stale")[1] == ["doctest"]
    reply, started = floor(keep_going=True, a="wrong", doctest="stale")
    assert started == ["a", "b", "c", "doctest"] and len(reply.data["failed"]) == 2


def test_after_a_failure_alone_the_same_call_runs_everything_in_order(floor):
    floor(b="wrong")
    reply, started = floor(b="needs a")
    assert reply.status == "red" and started == ["b"]
    reply, started = floor(b="needs a")
    assert reply.status == "green" and started == ["a", "b", "c", "doctest"]
    assert floor()[1] == ["a", "b", "c", "doctest"]


def test_under_nextest_too_and_a_known_failure_ends_nothing(floor):
    write(floor.root, {".config/nextest.toml": "[profile.default]\ntest-threads = 1\n"})
    with_baseline(floor.root, {"app::c c": "failing-known"})
    reply, started = floor(a="wrong", c="known")
    assert started == ["c", "a"] and "not run after that failure: 1 test(s), the doctests" in reply.text
    assert floor(a="wrong", c="known")[1] == ["a"]
    assert note_of(floor(c="known")[0]) == "3 passed, 0 failed, 1 known to fail, under nextest"


def test_a_failed_test_runs_against_the_examples_as_they_are_now(project, serve):
    test = """#[test] fn greets() {
        let example = std::process::Command::new("target/debug/examples/greet").output().unwrap();
        assert_eq!(example.stdout, b"hello");
    }"""
    example = 'fn main() { print!("WORD") }'
    root = project({"tests/it.rs": test, "examples/greet.rs": example, **NO_OTHER_STEPS})
    host = serve(root, "--tools", "core,dev")
    assert host.call("floor").status == "red"
    write(root, {"examples/greet.rs": example.replace("WORD", "hello")})
    assert host.call("floor").status == "green"
    write(root, {"examples/greet.rs": example})
    assert host.call("cargo_test", filter="app::it greets").status == "red"


SERVICE = """
    //- src/lib.rs
    //! ```
    //! app::expect_service();
    //! ```
    /// The service writes to the pipes that it inherited, and then answers.
    pub fn expect_service() {
        std::fs::write("target/asked", "").unwrap();
        let answered = |_: &u32| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            !std::path::Path::new("target/asked").exists()
        };
        (0..3000).find(answered).expect("the service is gone");
    }
    //- tests/a.rs
    #[test] fn starts() {
        let script = "while :; do echo waiting; rm -f target/asked; sleep 0.05; done";
        std::process::Command::new("sh").args(["-c", script]).spawn().unwrap();
    }
    //- tests/b.rs
    #[test] fn uses() { app::expect_service() }
"""


@pytest.mark.parametrize("portable", ["", "1"], ids=["subreaper", "sweep"])
def test_what_a_test_leaves_running_lasts_until_the_last_test_has_ended(project, serve, portable):
    root = write(project(SERVICE), NO_OTHER_STEPS)
    host = serve(root, env={"RUST_AI_NATIVE_PORTABLE": portable})
    assert note_of(host.call("floor")) == "3 passed, 0 failed, under cargo test"
    assert not processes_with("CARGO_MANIFEST_DIR", str(root))


def test_no_cargo_of_ours_runs_beside_a_test(project, serve):
    settings = """
        [[configuration]]
        name = "more"
        run = "test"
        [[command]]
        name = "docs"
        run = ["cargo", "doc"]
    """
    test = "#[test]\nfn waits() {\n    std::thread::sleep(std::time::Duration::from_millis(500));\n}\n"
    host = serve(project({"tests/it.rs": test, "rust-ai-native.toml": settings}))
    assert host.call("floor").status == "green"
    running, tests_seen = {}, 0
    for event in host.events():
        if event["event"] == "child.started":
            running[event["pid"]] = event["command"].split()[0]
            tests_seen += running[event["pid"]].startswith("target/")
            assert not ("cargo" in running.values() and any(each.startswith("target/") for each in running.values()))
        elif event["event"] == "child.ended":
            del running[event["pid"]]
    assert tests_seen == 4
