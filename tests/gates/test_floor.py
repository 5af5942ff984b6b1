"""The floor's steps, their order, and what its report holds."""

import json
import subprocess
from pathlib import Path

import pytest

from support.programs import cli
from support.projects import files_of, manifest, tree, write
from support.suites import FAIL, PASS, WAITS, kills_itself, lib, starts, statuses, with_baseline

UNFORMATTED = "pub fn   one() {}\n"
LINTED = "pub fn one() -> u8 {\n    return 1;\n}\n"
BAD_DOCTEST = '/// ```\n/// panic!("stale example");\n/// ```\npub fn one() {}\n'


def disabling(*steps, reason="not yet"):
    return {
        "conform.toml": "".join(f'[[rust.floor_disable]]\nstep = "{each}"\nreason = "{reason}"\n' for each in steps)
    }


def test_a_plain_project_is_green_and_the_other_steps_are_named(project, serve):
    reply = serve(project(lib(PASS))).call("floor")
    assert not reply.is_error and reply.text.startswith("floor: all green (3 step(s) run, 0 disabled")
    assert statuses(reply) == {"fmt": "green", "test": "green", "clippy": "green"}
    idle = [step["name"] for step in reply.data["steps"] if "not set up" in step["note"]]
    assert idle == ["conform", "specmap", "test-gate"]
    assert "1 passed, 0 failed, under cargo test" in reply.text


@pytest.mark.parametrize("gated", [False, True])
def test_each_fault_is_red_at_its_step_with_the_tools_own_words(project, serve, gated):
    root = with_baseline(project()) if gated else project()
    host = serve(root)
    faults = [
        ("fmt", UNFORMATTED, "+pub fn one() {}"),
        ("test", lib(FAIL)["src/lib.rs"], "one is not two"),
        ("test", lib(kills_itself("KILL"))["src/lib.rs"], "SIGKILL"),
        ("test", BAD_DOCTEST, "stale example"),
        ("test", 'pub const A: u8 = "a";\n', "E0308"),
        ("clippy", LINTED, "unneeded `return`"),
    ]
    for step, source, words in faults:
        write(root, {"src/lib.rs": source})
        reply = host.call("floor")
        assert reply.is_error and reply.data["verdict"] == f"floor: red at {step}", reply
        assert words in reply.text and words in "".join(reply.data["errors"])
        assert list(statuses(reply))[-1] == step


def test_keep_going_lists_every_red_step_in_order(project, serve):
    root = with_baseline(project({"src/lib.rs": UNFORMATTED.replace("one", "two") + LINTED + lib(FAIL)["src/lib.rs"]}))
    reply = serve(root).call("floor", keep_going=True, fast_loop=True)
    assert reply.data["verdict"] == "floor: red at fmt, test, clippy, test-gate, fast-loop"
    headers = [reply.text.index(f"== {name} ==") for name in ("fmt", "test", "clippy", "fast-loop")]
    assert headers == sorted(headers)


def test_a_known_failure_is_green_and_an_unexpected_pass_is_red(project, serve):
    root = with_baseline(project(lib(FAIL, FAIL, PASS)), {"app t0": "failing-known", "app t1": "flaky"})
    host = serve(root)
    reply = host.call("floor", fast_loop=True)
    assert not reply.is_error and "2 known to fail" in reply.text and "under cargo test" in reply.text
    write(root, lib(PASS, PASS, PASS))
    reply = host.call("floor")
    assert reply.data["verdict"] == "floor: red at test-gate" and "UNEXPECTEDLY PASSING app t0" in reply.text


def test_the_tests_run_once_for_the_test_step_and_the_gate(project, serve):
    root = write(with_baseline(project(WAITS)), {"target/go": ""})
    assert statuses(serve(root).call("floor"))["test-gate"] == "green" and starts(root) == 1


def test_a_formatting_fault_does_not_wait_for_the_suite(project, serve):
    root = project(WAITS)
    write(root, {"tests/ugly.rs": UNFORMATTED})
    host = serve(root)
    reply = host.call("floor")
    assert statuses(reply) == {"fmt": "red"} and "keep_going" in reply.text
    assert host.leaves_nothing()


def test_with_tidy_formatting_costs_no_second_floor(project, serve):
    root = project({"src/lib.rs": UNFORMATTED})
    reply = serve(root).call("floor", tidy=True)
    assert reply.status == "green" and reply.data["tidied"] == ["src/lib.rs"] and "tidied: src/lib.rs" in reply.text
    assert (root / "src/lib.rs").read_text() == "pub fn one() {}\n"
    assert reply.data["remarks"] == ["written by the run itself: Cargo.lock"]


def test_tests_that_clash_in_one_process_fail_only_with_both_runners(project, serve):
    body = "assert!(!TAKEN.swap(true, std::sync::atomic::Ordering::SeqCst));"
    static = (
        "#[cfg(test)]\nstatic TAKEN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);\n\n"
    )
    root = project({"src/lib.rs": static + lib(body, body, FAIL)["src/lib.rs"], ".config/nextest.toml": ""})
    host = serve(with_baseline(root, {"app t2": "failing-known"}))
    assert not host.call("floor").is_error
    reply = host.call("floor", both_runners=True)
    assert reply.data["verdict"] == "floor: red at test" and len(reply.data["failed"]) == 1


def test_a_test_that_exits_the_process_early_is_not_green(project, serve):
    reply = serve(project(lib("std::process::exit(0);"))).call("floor")
    assert reply.status == "red" and "process::exit" in reply.text


def test_doctests_follow_the_manifests(project, serve):
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["quiet", "tool", "loud"]\n',
        "quiet/Cargo.toml": manifest("quiet", "[lib]\ndoctest = false\n"),
        "quiet/src/lib.rs": BAD_DOCTEST,
        "tool/Cargo.toml": manifest("tool"),
        "tool/src/main.rs": "fn main() {}\n",
        "loud/Cargo.toml": manifest("loud"),
        "loud/src/lib.rs": BAD_DOCTEST.replace('panic!("stale example");', "loud::one();"),
    }
    reply = serve(with_baseline(project(files))).call("floor", fast_loop=True)
    assert not reply.is_error and "1 passed" in reply.text


def test_a_doctest_under_a_feature_that_only_a_package_without_doctests_enables_runs(project, serve):
    wants = '[lib]\ndoctest = false\n[dependencies]\nbase = { path = "../base", features = ["on"] }\n'
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "quiet"]\n',
        "base/Cargo.toml": manifest("base", "[features]\non = []\n"),
        "base/src/lib.rs": '#[cfg(feature = "on")]\n' + BAD_DOCTEST,
        "quiet/Cargo.toml": manifest("quiet", wants),
        "quiet/src/lib.rs": "//! A library.\n",
    }
    reply = serve(with_baseline(project(files))).call("floor")
    assert reply.data["verdict"] == "floor: red at test" and "stale example" in reply.text


def test_children_get_no_stdin_and_may_print_any_bytes(project, serve):
    reads = "assert_eq!(std::io::stdin().lines().count(), 0);"
    prints = 'std::io::Write::write_all(&mut std::io::stderr(), b"caf\\xe9\\n").unwrap();'
    host = serve(project(lib(reads, prints)))
    reply = host.call("floor")
    assert not reply.is_error and "caf\ufffd" in Path(reply.data["log"]).read_text(errors="replace")
    assert host.request("ping")["result"] == {}


def test_disabled_steps_are_announced_even_when_quiet(project):
    root = project({"src/lib.rs": UNFORMATTED} | disabling("fmt", "conform", "test"))
    done = cli(with_baseline(root), "floor", "--quiet")
    assert done.returncode == 0 and "2 step(s) run, 3 disabled" in done.stderr
    assert "not run: fmt, test, conform (disabled: not yet)" in done.stderr and "==" not in done.stderr


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (disabling("fmt", "test", "clippy", "conform", "specmap", "test-gate"), "nothing ran"),
        (disabling("fmt", reason=" "), "reason"),
        (disabling("lint"), "lint"),
        ({"rust-ai-native.toml": '[disabled]\nlint = "why"'}, "unknown step `lint`"),
        ({"rust-ai-native.toml": '[disabled]\nfmt = ""'}, "blank reason"),
        ({"conform.toml": "max_file_lines ="}, "conform.toml"),
        ({"Cargo.toml": "[package"}, "unclosed table"),
        ({"rust-ai-native.toml": "[build]\nfeature = []"}, "feature"),
        ({"rust-ai-native.toml": '[build]\nexclude = ["nope"]'}, "nope"),
        ({"rust-ai-native.toml": '[build]\nfeatures = ["nope"]'}, "nope"),
    ],
)
def test_bad_configuration_is_refused_and_nothing_is_written(project, files, cause):
    root = project(files)
    before = tree(root, skip=())
    done = cli(root, "floor")
    assert done.returncode == 1 and "Error: " in done.stderr and cause in done.stderr
    assert tree(root, skip=()) == before


def test_the_command_line_puts_diffs_and_test_output_on_stdout(project):
    done = cli(project({"src/lib.rs": UNFORMATTED + lib(FAIL)["src/lib.rs"]}), "floor", "--keep-going")
    assert done.returncode == 1 and done.stderr.endswith("Error: floor: red at fmt, test\n")
    assert "+pub fn one() {}" in done.stdout and "one is not two" in done.stdout


def test_static_gates_report_their_findings(project, serve):
    root = project()
    assert cli(root, "init").returncode == 0
    host = serve(root)
    assert list(statuses(host.call("floor"))) == ["fmt", "test", "clippy", "conform", "specmap", "test-gate"]
    write(root, {"src/lib.rs": "pub fn one() -> u8 {\n    unsafe { *[1].as_ptr() }\n}\n"})
    reply = host.call("floor", keep_going=True)
    assert reply.data["verdict"] == "floor: red at conform, specmap"
    for form in (reply.text, json.dumps(reply.data)):
        assert "unsafe-gate" in form and "ORPHAN" in form


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"build.rs": 'fn main() {\n    panic!("no libfoo here");\n}\n'}, "no libfoo here"),
        (
            {"src/lib.rs": 'extern "C" {\n    pub fn gone();\n}\n\n' + lib("unsafe { gone() };")["src/lib.rs"]},
            "undefined",
        ),
    ],
)
def test_build_script_panics_and_linker_errors_survive_a_small_budget(project, serve, files, words):
    noise = "".join(f"\nfn unused_{n}() {{}}\n" for n in range(60))
    root = project(files | {"src/lib.rs": files.get("src/lib.rs", "//! A library.\n") + noise})
    reply = serve(root, "--report-bytes", 8000).call("floor")
    assert words in reply.text and words in reply.data["errors"][0]
    assert len(reply.text.encode()) <= 8000


def test_settings_make_the_floor_match_ci_and_a_call_overrides_the_features(project, serve):
    files = files_of("""
        //- Cargo.toml
        [workspace]
        resolver = "2"
        members = ["good", "bad"]
        //- rust-ai-native.toml
        [build]
        features = ["extra"]
        exclude = ["bad"]
        clippy_args = ["-D", "warnings", "-A", "clippy::needless_return"]
        //- bad/src/lib.rs
        compile_error!("excluded");
    """)
    files |= {"bad/Cargo.toml": manifest("bad"), "good/Cargo.toml": manifest("good", "[features]\nextra = []\n")}
    root = project(files | {"good/src/lib.rs": LINTED + '\n#[cfg(feature = "extra")]\n' + lib(FAIL)["src/lib.rs"]})
    host = serve(root)
    assert host.call("floor").data["failed"] == ["FAILED good t0"]
    reply = host.call("floor", features=[])
    assert not reply.is_error and reply.data["left_out"] == ["bad"]
    (root / "Cargo.lock").unlink()
    write(root, {"rust-ai-native.toml": "[build]\nlocked = true\n"})
    assert "--locked" in host.call("floor").data["errors"][0] and not (root / "Cargo.lock").exists()


def test_accepted_clippy_warnings_may_move_but_not_multiply(project, serve):
    root = project({"src/lib.rs": LINTED})
    assert cli(root, "init", "--adopt").returncode == 0
    host = serve(root)
    write(root, {"src/lib.rs": "//! Moved down.\n\n" + LINTED})
    assert "1 accepted" in host.call("floor").text
    write(root, {"src/lib.rs": LINTED + "\n" + LINTED.replace("one", "two")})
    reply = host.call("floor")
    assert reply.data["verdict"] == "floor: red at clippy" and "1 new warning(s)" in reply.text


def test_a_project_with_its_own_habits(project, serve, tmp_path):
    """It sits below its git root, forces colour and verbosity, moves its target folder and names its target."""
    rustc = subprocess.run(["rustc", "-vV"], capture_output=True, text=True, check=True).stdout
    triple = rustc.partition("host: ")[2].split()[0]
    config = f'[build]\ntarget-dir = "out put"\ntarget = "{triple}"\n[term]\ncolor = "always"\nverbose = true\n'
    root = project(lib(PASS, FAIL) | {".cargo/config.toml": config}, folder="repo/w 4#é")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path / "repo", check=True)
    host = serve(root, env={"CARGO_TERM_COLOR": "always", "CLICOLOR_FORCE": "1", "NEXTEST_STATUS_LEVEL": "none"})
    for _ in ("cargo test", "nextest"):
        reply = host.call("floor")
        assert reply.data["failed"] == ["FAILED app t1"] and "\x1b" not in reply.text
        with_baseline(root)
