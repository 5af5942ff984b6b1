"""The test gate's verdicts, above all where reading nextest's printed output would get them wrong."""

import os
import shutil
import signal

import psutil
import pytest

from support.programs import cli, eventually
from support.projects import manifest, tree, write
from support.suites import BASELINE, FAIL, PASS, WAITS, kills_itself, lib, starts, with_baseline

NEXTEST = ".config/nextest.toml"


@pytest.fixture
def gate(project, serve):
    def gate(files, baseline=None, **arguments):
        return serve(with_baseline(project(files), baseline)).call("test_gate", **arguments)

    return gate


def test_each_baseline_status_meets_each_outcome(gate):
    ignored = "//- tests/it.rs\n" + "".join(f"#[test] #[ignore] fn s{n}() {{}}\n" for n in range(4))
    statuses = ["passing", "failing-known", "flaky", "obsolete"]
    baseline = {f"app t{n}": statuses[n % 4] for n in range(8)} | {f"app::it s{n}": statuses[n] for n in range(4)}
    reply = gate(lib(*[PASS] * 4, *[FAIL] * 4, more=ignored), baseline | {"app gone": "failing-known"})
    assert reply.is_error and reply.status == "red"
    assert reply.data["newly_failing"] == ["app t4"]
    assert reply.data["unexpectedly_passing"] == ["app t1"]
    assert reply.data["flaky"] == ["app t2 (passed)", "app t6 (failed)", "app::it s2 (skipped)"]
    assert reply.data["absent"] == ["app gone"]
    assert [reply.data[key] for key in ("results", "failed", "skipped", "baseline_entries")] == [12, 4, 4, 13]
    assert "NEWLY FAILING app t4" in reply.text and "UNEXPECTEDLY PASSING app t1" in reply.text
    assert "one is not two" in reply.text and "one is not two" in reply.data["errors"][0]


def test_a_test_killed_by_a_signal_is_red(gate):
    signals = ["KILL", "TERM", "FPE", "TRAP", "BUS $PPID; sleep 0.2; kill -BUS"]  # Rust's handler absorbs one SIGBUS.
    reply = gate(lib(*map(kills_itself, signals), PASS))
    assert reply.data["newly_failing"] == [f"app t{n}" for n in range(5)]
    assert "SIGKILL" in reply.data["errors"][0]


def test_leaks_retries_and_timeouts_are_read_right(gate):
    leak = 'std::process::Command::new("sleep").arg("3").spawn().unwrap();'
    second_try = 'assert!(std::fs::create_dir("target/tried").is_err());'
    config = """
        //- .config/nextest.toml
        [profile.default]
        retries = 1
        leak-timeout = { period = "100ms", result = "fail" }
        [[profile.default.overrides]]
        filter = "test(t3)"
        slow-timeout = { period = "300ms", terminate-after = 1 }
    """
    hang = "std::thread::sleep(std::time::Duration::from_secs(60));"
    reply = gate(lib(leak, leak + FAIL, "std::process::abort();", hang, second_try, *[PASS] * 8, more=config))
    assert reply.data["newly_failing"] == ["app t0", "app t1", "app t2", "app t3"]


def test_a_known_failure_among_many_is_green_and_a_printed_status_is_no_result(gate):
    ghost = 'println!("        FAIL [   0.1s] ( 1/12) app ghost");' + FAIL
    reply = gate(lib(ghost, *[PASS] * 11), {"app t0": "failing-known"})
    assert not reply.is_error
    assert (reply.data["results"], reply.data["failed"]) == (12, 1)


def test_ids_name_each_kind_of_binary(gate):
    test = "#[test] fn r#fn() { panic!() } #[test] fn é() { panic!() } #[allow(dead_code)] fn main() {}"
    targets = '[[example]]\nname = "ex"\ntest = true\n[[bench]]\nname = "be"\ntest = true\n'
    files = dict.fromkeys(["src/lib.rs", "tests/it.rs", "src/bin/tool.rs", "examples/ex.rs", "benches/be.rs"], test)
    reply = gate({"Cargo.toml": manifest("my-app", targets), **files})
    binaries = ["my-app", "my-app::bench/be", "my-app::bin/tool", "my-app::example/ex", "my-app::it"]
    assert reply.data["newly_failing"] == [f"{binary} {name}" for binary in binaries for name in ("r#fn", "é")]


def test_a_failed_setup_script_gives_no_verdict(gate):
    config = """
        //- tests/it.rs
        #[test] #[ignore] fn later() {}
        //- .config/nextest.toml
        experimental = ["setup-scripts"]
        [scripts.setup.prepare]
        command = "sh -c 'echo no database >&2; exit 3'"
        [[profile.default.scripts]]
        filter = "all()"
        setup = "prepare"
    """
    reply = gate(lib(PASS, more=config))
    assert reply.status == "refused" and "setup script" in reply.data["verdict"]
    assert "no database" in reply.text


def test_an_interrupted_nextest_gives_no_verdict(project, serve):
    root = project(WAITS)
    write(root, {NEXTEST: "[profile.default]\ntest-threads = 1\n", "tests/z.rs": "#[test] fn never() {}"})
    host = serve(with_baseline(root, {"app waits": "failing-known"}))
    call = host.begin("test_gate")
    assert eventually(lambda: starts(root))
    (test,) = [each for each in host.descendants() if "--exact" in each.cmdline()]
    psutil.Process(test.ppid()).send_signal(signal.SIGTERM)
    reply = host.finish(call)
    assert reply.status == "refused" and "app::z never" in reply.data["verdict"]


def test_no_tests_is_green_only_with_an_empty_baseline(project, serve):
    root = with_baseline(project())
    host = serve(root)
    assert "no test to run" in host.call("test_gate").data["verdict"]
    with_baseline(root, {"app t0": "passing"})
    assert host.call("test_gate").status == "refused"


def test_a_compile_error_and_a_bad_nextest_configuration_are_reported(project, serve):
    root = with_baseline(project(lib('let _: u8 = "a";')))
    host = serve(root)
    reply = host.call("test_gate")
    assert reply.is_error and "E0308" in reply.text and "E0308" in reply.data["errors"][0]
    write(root, lib(PASS) | {NEXTEST: '[profile.default]\nretries = "many"\n'})
    reply = host.call("test_gate")
    assert reply.status == "refused" and "retries" in reply.text


def test_a_target_with_its_own_harness_runs_once_and_counts(project, serve):
    targets = "".join(f'[[test]]\nname = "{name}"\nharness = false\n' for name in ("loud", "silent"))
    files = {
        "Cargo.toml": manifest(extra=targets),
        "tests/loud.rs": 'fn main() { println!("hello"); std::fs::create_dir("target/once").unwrap(); }',
        "tests/silent.rs": 'fn main() { if std::env::args().len() == 1 { panic!("quietly wrong") } }',
    }
    root = with_baseline(project(lib(PASS) | files))
    reply = serve(root).call("test_gate")
    assert reply.data["newly_failing"] == ["app::silent (whole binary)"]
    assert reply.data["results"] == 3 and "quietly wrong" in reply.data["errors"][0]


def test_a_projects_own_profiles_filter_and_junit_path_are_honoured(project, serve):
    config = """
        [profile.default]
        default-filter = "rdeps(app) and not test(t1)"
        junit.path = "mine.xml"
        [profile.ci]
        default-filter = "all()"
    """
    root = with_baseline(project(lib(PASS, FAIL) | {NEXTEST: config}))
    host = serve(root)
    reply = host.call("test_gate")
    assert not reply.is_error and "default-filter left out 1" in reply.text
    assert host.call("test_gate", profile="ci").data["newly_failing"] == ["app t1"]
    reply = host.call("test_gate", profile="typo")
    assert reply.status == "refused" and "typo" in reply.text


def test_two_shards_share_the_tests_and_neither_misses_the_others(project, serve):
    host = serve(with_baseline(project(lib(FAIL, FAIL, FAIL, PASS)), {f"app t{n}": "failing-known" for n in (0, 1)}))
    shards = [host.call("test_gate", partition=f"count:{n}/2") for n in (1, 2)]
    assert [shard.data["results"] for shard in shards] == [2, 2]
    assert sorted(shard.status for shard in shards) == ["green", "red"]
    assert all(not shard.data["absent"] and "not the whole suite" in shard.data["verdict"] for shard in shards)
    assert host.call("test_gate", partition="count:3/2").data["issues"][0]["rule"] == "partition"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "rust-ai-native init"),
        ("{", "line 1"),
        ('{"entries": [{"test": "a", "status": "broken"}]}', "$.entries[0].status"),
        ('{"schema": 1}', "entries"),
        (b"\xff\xfe{}", "UTF-8"),
    ],
)
def test_a_bad_baseline_is_refused_before_anything_runs(project, content, cause):
    root = project({} if content is None else {BASELINE: content})
    before = tree(root, skip=())
    done = cli(root, "test-gate")
    assert done.returncode == 1 and cause in done.stderr and "tests-baseline.json" in done.stderr
    assert tree(root, skip=()) == before


def test_a_baseline_as_windows_saves_it_is_read(project):
    text = '\ufeff{\r\n"entries": [\r\n\r\n{"test": "app t0", "status": "failing-known", "owner": "x"}]}'
    assert cli(project(lib(FAIL) | {BASELINE: text}, folder="my app é"), "test-gate").returncode == 0


@pytest.mark.quick
def test_a_baseline_outside_the_root_is_refused(project, serve, tmp_path):
    root = project()
    with_baseline(tmp_path)
    (root / "link").symlink_to(tmp_path)
    host = serve(root)
    for path in (f"../{BASELINE}", str(tmp_path / BASELINE), f"link/{BASELINE}"):
        assert host.call("test_gate", baseline=path).data["issues"][0]["rule"] == "inside_root"


def test_without_nextest_the_gate_refuses_with_the_install_command(project, serve, tmp_path):
    # The server looks beyond PATH, so cargo itself is made to say what it says of a subcommand that it lacks.
    real = shutil.which("cargo")
    script = f'#!/bin/sh\n[ "$1" = nextest ] && exec "{real}" nextest-that-is-absent\nexec "{real}" "$@"\n'
    write(tmp_path, {"bin/cargo": script}).joinpath("bin/cargo").chmod(0o755)
    host = serve(with_baseline(project(lib(PASS))), env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    reply = host.call("test_gate")
    assert reply.status == "refused" and "cargo install cargo-nextest" in reply.text
    steps = {step["name"]: step["status"] for step in host.call("floor").data["steps"]}
    assert (steps["test"], steps["test-gate"]) == ("green", "green")
