"""The order in which tests run: the last failures first, an early end, and overlap that changes no verdict."""

import pytest

from support.projects import write
from support.suites import NO_OTHER_STEPS, note_of, with_baseline

# Each test notes its name outside the project, and does what a file there tells it to.
OBEYS = """
    //- src/lib.rs
    //! ```
    //! app::run("doctest");
    //! ```
    use std::{fs, io::Write, path::Path, thread::sleep, time::Duration};
    pub fn run(name: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../notes");
        let log = fs::OpenOptions::new().create(true).append(true).open(folder.join("log"));
        log.unwrap().write_all(format!("{name}\\n").as_bytes()).unwrap();
        let lock = match fs::read_to_string(folder.join(name)).unwrap_or_default().as_str() {
            "" => return,
            "write" => return fs::write("target/left-behind", "").unwrap(),
            "lock" => folder.join("lock"),
            words => panic!("{words}"),
        };
        if fs::create_dir(&lock).is_err() {
            fs::write(folder.join("clashed"), "").unwrap();
            panic!("the lock is taken");
        }
        // Hold it until the other test has met it, or clearly runs at another time.
        (0..200).find(|_| { sleep(Duration::from_millis(10)); folder.join("clashed").exists() });
        fs::remove_dir(lock).unwrap();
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
    write(floor.root, {"tests/unbuilt.rs": "no Rust"})
    reply, started = floor(b="wrong")
    assert started == ["b"] and reply.data["failed"] == ["FAILED app::b b"] and "no other test ran" in reply.text
    (floor.root / "tests/unbuilt.rs").unlink()
    # Another symptom may come of running it alone, so it counts only in the test's usual place.
    assert floor(b="no logger")[1] == ["b", "a", "b"]
    reply, started = floor(doctest="stale")
    assert started[0] == "b" and sorted(started[1:4]) == ["a", "b", "c"] and "stale" in reply.text
    assert floor(doctest="stale")[1] == ["doctest"]
    reply, started = floor(keep_going=True, a="wrong", doctest="stale")
    assert set(started) == {"a", "b", "c", "doctest"} and len(reply.data["failed"]) == 2


def test_under_nextest_too_and_a_known_failure_ends_nothing(floor):
    write(floor.root, {".config/nextest.toml": "[profile.default]\ntest-threads = 1\n"})
    with_baseline(floor.root, {"app::c c": "failing-known"})
    reply, started = floor(a="wrong", c="known")
    assert started == ["c", "a"] and "not run after that failure: 1 test(s), the doctests" in reply.text
    assert floor(a="wrong", c="known")[1] == ["a"]
    assert note_of(floor(c="known")[0]) == "3 passed, 0 failed, 1 known to fail, under nextest"


def test_binaries_that_clash_beside_each_other_are_green_named_and_kept_apart(floor, tmp_path):
    assert floor()[1] == ["a", "b", "c", "doctest"]
    reply, started = floor(a="lock", b="lock")
    assert reply.status == "green" and "passed only on a second try: app::" in reply.text
    assert started[-1] == "doctest"
    reply, started = floor(a="lock", b="lock")
    assert reply.status == "green" and "second try" not in reply.text and len(started) == 4
    reply, _ = floor(c="wrong")
    assert reply.data["failed"] == ["FAILED app::c c"]


def test_tests_that_turn_out_to_write_in_the_project_run_in_cargos_order(floor):
    floor()
    reply, started = floor(b="write")
    assert reply.status == "green" and started[3:] == ["a", "b", "c", "doctest"]
    assert floor(b="write")[1] == ["a", "b", "c", "doctest"]
    floor(b="write", c="stale file")
    assert [floor(b="write", c="stale file")[1] for _ in range(4)] == [["c"], ["c"], ["c"], ["a", "b", "c"]]
