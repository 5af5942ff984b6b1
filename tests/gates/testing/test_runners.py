"""The floor's test step: which runner it uses, and verdicts that tests cannot forge or hide."""

from support.projects import manifest, write
from support.suites import FAIL, NO_OTHER_STEPS, PASS, lib, note_of, with_baseline

SHARES_A_STATIC = """
    //- src/lib.rs
    #[cfg(test)] static ONCE: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
    #[test] fn a() { ONCE.set(1).unwrap() }
    #[test] fn b() { ONCE.set(2).unwrap() }
"""
RUNS_TESTS_ITSELF = """
    //- src/lib.rs
    #[test] #[ignore] fn child_panics() { panic!("boom") }
    #[test] fn parent() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(!child.args(["--ignored", "--exact", "child_panics"]).status().unwrap().success());
    }
    #[test] fn forges() {
        let lines = "\\ntest forges ... ok\\ntest ghost ... ok\\n\\ntest result: ok. 9 passed; 0 failed\\n";
        std::io::Write::write_all(&mut std::io::stdout(), lines.as_bytes()).unwrap();
        panic!("real");
    }
"""
CRASHES = """
    //- src/lib.rs
    #[test] fn a_fails() { panic!("before the crash") }
    #[test] fn b_aborts() { println!("last words"); std::process::abort() }
    #[test] fn c_passes() {}
    #[test] fn d_exits() {
        let lines = "test x ... ok\\n".to_string() + "\\ntest result: ok. 7 passed; 0 failed\\n";
        std::io::Write::write_all(&mut std::io::stdout(), lines.as_bytes()).unwrap();
        std::process::exit(0)
    }
    #[test] fn e_overflows() { fn down(n: u64) -> u64 { if n == 1 { 0 } else { down(n + 2) + 1 } } down(0); }
    #[test] #[ignore] fn f_ignored() {}
    #[test] fn g_passes() {}
    //- tests/at_exit.rs
    extern "C" { fn atexit(hook: extern "C" fn()) -> i32; }
    extern "C" fn crash() { std::process::abort() }
    #[test] fn known() { unsafe { atexit(crash) }; panic!() }
"""
LISTS_ITS_TESTS = """
fn main() {
    let has = |word: &str| std::env::args().any(|each| each == word);
    if has("--list") {
        if !has("--ignored") { println!("known: test\\nnew: test\\nfine: test") }
    } else if !has("fine") {
        panic!("case failed")
    }
}
"""


def test_the_runner_is_the_projects_own_and_the_setting_decides_outright(project, serve):
    root = write(with_baseline(project(SHARES_A_STATIC)), NO_OTHER_STEPS)
    host = serve(root)
    reply = host.call("floor")
    assert reply.status == "red" and note_of(reply) == "1 passed, 1 failed, under cargo test"
    write(root, {".config/nextest.toml": ""})
    assert note_of(host.call("floor")) == "2 passed, 0 failed, under nextest"
    assert note_of(host.call("floor", both_runners=True)) == "1 passed, 1 failed, under nextest, then cargo test"
    write(root, {"rust-ai-native.toml": '[test]\nrunner = "cargo"\n'})
    assert note_of(host.call("floor")).endswith("under cargo test")


def test_what_tests_and_their_children_print_is_no_result(project, serve):
    reply = serve(write(project(RUNS_TESTS_ITSELF), NO_OTHER_STEPS)).call("floor")
    assert reply.data["failed"] == ["FAILED app forges"] and "real" in reply.data["errors"][0]
    assert note_of(reply) == "1 passed, 1 failed, 1 skipped, under cargo test"


def test_each_test_that_ends_its_binary_is_named_and_the_rest_run(project, serve):
    root = write(with_baseline(project(CRASHES), {"app::at_exit known": "failing-known"}), NO_OTHER_STEPS)
    reply = serve(root).call("floor", keep_going=True)
    assert note_of(reply) == "2 passed, 5 failed, 1 known to fail, 1 skipped, under cargo test"
    outputs = dict(error.split(" failed:\n", 1) for error in reply.data["errors"] if "\n" in error)
    assert any(error.startswith("app a_fails failed:") for error in reply.data["errors"])
    assert "SIGABRT" in outputs["app b_aborts"]
    assert "process::exit" in outputs["app d_exits"] and "overflowed its stack" in outputs["app e_overflows"]
    assert "SIGABRT" in outputs["app::at_exit (whole binary)"]


def test_the_baseline_reaches_into_a_target_with_its_own_harness(project, serve):
    files = {"Cargo.toml": manifest(extra='[[test]]\nname = "cases"\nharness = false\n'), **NO_OTHER_STEPS}
    root = project(files | lib(PASS) | {"tests/cases.rs": LISTS_ITS_TESTS})
    host = serve(root)
    assert host.call("floor").data["failed"] == ["FAILED app::cases (whole binary)"]
    reply = serve(with_baseline(root, {"app::cases known": "failing-known"})).call("floor", keep_going=True)
    assert reply.data["failed"] == ["FAILED app::cases new", "NEWLY FAILING app::cases new"]
    assert note_of(reply).startswith("2 passed, 1 failed, 1 known")


def test_a_test_that_parses_its_own_arguments_passes_as_under_cargo(project, serve):
    strict = 'if let Some(word) = std::env::args().nth(1) { panic!("unexpected argument {word}") }'
    assert serve(project(lib(strict) | NO_OTHER_STEPS)).call("floor").status == "green"


def test_a_test_that_starts_its_binary_again_with_the_same_arguments_passes_as_under_cargo(project, serve):
    again = """
        if std::env::var("INNER").is_ok() { panic!("as it should") }
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        assert!(!child.args(std::env::args().skip(1)).env("INNER", "1").status().unwrap().success());
    """
    reply = serve(project(lib(PASS, again) | NO_OTHER_STEPS)).call("floor")
    assert note_of(reply) == "2 passed, 0 failed, under cargo test"


def test_a_flaky_test_that_nextest_fails_is_red_beside_a_known_failure_and_otherwise_named(project, serve):
    second_try = 'assert_eq!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "2");'
    retries = "[profile.default]\nretries = 1\n"
    root = project(lib(FAIL, second_try) | {".config/nextest.toml": retries})
    host = serve(with_baseline(root, {"app t0": "failing-known"}))
    reply = host.call("test_gate")
    assert reply.status == "green" and "passed only on a second try: app t1" in reply.text
    assert "doctests" in reply.data["not_checked"][0]
    write(root, {".config/nextest.toml": f'{retries}flaky-result = "fail"\njunit.flaky-fail-status = "success"\n'})
    assert host.call("test_gate").data["newly_failing"] == ["app t1"]
