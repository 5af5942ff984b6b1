"""What `--ahead` compiles, what it leaves alone, and whom it gives way to."""

import os
import subprocess
import time

import psutil
import pytest

from rust_ai_native.adapters.ahead.giving_way import is_joined
from rust_ai_native.adapters.hosts.hooks.mailbox import has_server
from rust_ai_native.supervisor.cache import project_folder
from support.programs import HANG_SECS, cli, eventually, executable, git
from support.projects import crate, manifest, tree, write

QUIET_SECS = 2
"""Long enough for work to begin that should not."""


@pytest.mark.quick
@pytest.mark.parametrize(
    ("step", "needs", "joins"),
    [
        ("clippy", {"all"}, True),
        ("clippy", {"all", "lints"}, True),
        ("clippy", {"tests"}, False),
        ("test", {"tests"}, True),
        ("test", {"all", "other"}, False),
        ("no-default", {"all"}, True),
        ("no-default", {"lints"}, False),
    ],
)
def test_a_step_is_joined_only_if_every_waiting_run_needs_it(step, needs, joins):
    assert is_joined(step, needs) is joins


@pytest.mark.parametrize("portable", ["", "1"])
def test_an_edit_is_compiled_and_nothing_is_run_or_written(built, wait_for_run, portable):
    settings = f"""
        [[configuration]]
        name = "plain"
        [[command]]
        name = "trace"
        run = ["touch", "{built.outside}/commanded"]
    """
    write(built.root, {"rust-ai-native.toml": settings})
    host = built.serve(env={"RUST_AI_NATIVE_PORTABLE": portable})
    before = tree(built.root)

    assert wait_for_run(host, built.edit) == "green"

    assert [step["name"] for step in built.runs()[0]["steps"]] == ["clippy", "test", "plain"]
    assert {name for name, content in tree(built.root).items() if before.get(name) != content} == {"src/lib.rs"}
    assert not (built.outside / "tested").exists() and not (built.outside / "commanded").exists()
    assert built.cargo("test", "--no-run") == built.cargo("check") == set()
    assert built.cargo("clippy", "--all-targets", "--", "-D", "warnings") == set()
    assert host.call("floor").status == "green"


def test_a_floor_repeats_only_the_lints_that_can_tell_something_new(built, wait_for_run, monkeypatch):
    def install_compiler(version):
        rustc.write_text(f'#!/bin/sh\nrustc "$@" || exit\n[ "$1" != -vV ] || echo "patch: {version}"\n')
        rustc.chmod(0o755)
        built.cargo("test", "--no-run")

    monkeypatch.setenv("RUSTC", str(rustc := built.outside / "rustc"))
    install_compiler(1)
    built.cargo("check")
    host = built.serve()

    def floor():
        """Its status, and whether it started clippy."""
        status = host.call("floor").status
        eventually(lambda: len(host.events("request.ended")) == len(host.events("request.started")))
        run = [event["run"] for event in host.events("run.started") if event["tool"] == "floor"][-1]
        return status, any(
            "clippy" in each["command"] for each in host.events("child.started") if each.get("run") == run
        )

    wait_for_run(host, built.edit)
    assert floor() == ("green", False)
    install_compiler(2)
    assert floor() == ("green", True)
    subprocess.run(["cargo", "clean", "--quiet"], cwd=built.root, check=True)
    built.cargo("test", "--no-run")
    assert floor() == ("green", True)
    write(built.root, {"clippy.toml": 'disallowed-methods = ["coins::mint"]\n'})
    assert floor() == ("red", True)
    (built.root / "clippy.toml").unlink()
    wait_for_run(host, lambda: write(built.root, {"src/lib.rs": built.next_text() + "\nfn unused() {}\n"}))
    assert floor() == ("red", True)


def test_a_file_in_a_new_folder_is_noticed(built, wait_for_run):
    host = built.serve()
    assert wait_for_run(host, lambda: write(built.root, {"tests/new/main.rs": "fn wrong( {"})) == "red"
    assert wait_for_run(host, lambda: write(built.root, {"tests/new/main.rs": "#[test]\nfn right() {}\n"})) == "green"


def test_a_name_that_is_not_utf8_does_not_end_the_watch(built, wait_for_run):
    host = built.serve()
    assert wait_for_run(host, built.edit) == "green"
    (built.root / os.fsdecode(b"caf\xe9")).mkdir()
    (built.root / os.fsdecode(b"caf\xe9.txt")).touch()
    assert wait_for_run(host, built.edit) == "green"


def test_dependencies_are_never_built_ahead(unbuilt, wait_for_run):
    host = unbuilt.serve()
    unbuilt.edit()
    time.sleep(QUIET_SECS)
    assert not (unbuilt.root / "target").exists()

    unbuilt.cargo("test", "--no-run")
    wait_for_run(host, unbuilt.edit)
    assert [(step["name"], step["status"]) for step in unbuilt.runs()[0]["steps"]] == [
        ("clippy", "stopped"),
        ("test", "green"),
    ]
    assert unbuilt.cargo("test", "--no-run") == set()


def test_another_environment_does_not_undo_the_users_dependencies_after_each_edit(built, wait_for_run):
    host = built.serve(env={"MINT": "other"})
    wait_for_run(host, built.edit)
    built.cargo("test", "--no-run")
    wait_for_run(host, built.edit)
    assert built.cargo("test", "--no-run") == {"app"}


def test_a_stale_lock_file_stays_as_it_is(built, wait_for_run):
    host, lock, manifest = built.serve(), (built.root / "Cargo.lock").read_text(), built.root / "Cargo.toml"
    assert wait_for_run(host, lambda: manifest.write_text(manifest.read_text().replace("0.1.0", "0.2.0"))) == "refused"
    assert (built.root / "Cargo.lock").read_text() == lock


def test_it_runs_at_low_priority_is_replaced_by_each_edit_and_ends_with_the_server(built):
    host = built.serve()
    script = built.edit_and_hold()
    assert psutil.Process(script).nice() > psutil.Process().nice()
    assert [run["status"] for run in built.runs()] == ["running"]
    for _ in range(3):
        earlier, script = script, built.edit_and_hold()
        assert not psutil.pid_exists(earlier)
    assert host.close() == 0 and host.leaves_nothing()


def test_a_floor_joins_the_build(built):
    host = built.serve()
    script = built.edit_and_hold()
    floor = host.begin("floor")
    assert eventually((built.root / "target/.rust-ai-native-waiting/all").exists)
    assert psutil.pid_exists(script)
    built.release()
    assert host.finish(floor).status == "green"
    assert (built.outside / "tested").exists()


def test_a_call_of_another_process_that_needs_something_else_goes_first(built):
    host = built.serve()
    script = built.edit_and_hold()
    check = subprocess.Popen([executable(), "cargo", "check"], cwd=built.root)
    assert eventually(lambda: not psutil.pid_exists(script))
    built.release()
    assert check.wait(HANG_SECS) == 0
    assert "gave way to a call" in [run["verdict"] for run in built.runs()]
    assert eventually(lambda: built.runs()[0]["status"] == "green") and host.close() == 0


def test_a_shells_cargo_has_the_folder_until_its_last_test_has_ended(built, wait_for_run):
    waits = """#[test]
fn waits() {
    let file = concat!(env!("OUTSIDE"), "/testing");
    std::fs::write(file, "").unwrap();
    while std::path::Path::new(file).exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}
"""
    write(built.root, {"tests/waits.rs": waits})
    host, testing = built.serve(), built.outside / "testing"
    script = built.edit_and_hold()
    shell = subprocess.Popen(["cargo", "test", "--quiet", "--", "waits", "metadata"], cwd=built.root / "src")
    assert eventually(lambda: not psutil.pid_exists(script))
    built.release()
    assert eventually(testing.exists)

    scripts = built.script_runs()
    built.edit()
    time.sleep(QUIET_SECS)
    assert built.script_runs() == scripts
    assert wait_for_run(host, testing.unlink) == "green"
    assert shell.wait(HANG_SECS) == 0


@pytest.mark.parametrize("ending", ["", "panic!();"])
def test_a_build_script_that_writes_a_source_does_not_keep_it_going(built, wait_for_run, ending):
    host, script = built.serve(), built.root / "build.rs"
    writes = f'std::fs::write("src/made.rs", format!("// {{}}", std::process::id())).unwrap(); {ending}'
    wait_for_run(host, lambda: script.write_text(script.read_text().replace("// more", writes)))
    time.sleep(QUIET_SECS)
    assert [run["status"] for run in built.runs()] == ["red" if ending else "green", "cancelled"]


def test_each_edit_of_a_failing_build_script_is_noticed(built, wait_for_run):
    (script := built.root / "build.rs").write_text("fn main() { panic!() }")
    assert subprocess.run(["cargo", "check", "--quiet"], cwd=built.root).returncode
    host = built.serve()
    assert wait_for_run(host, lambda: script.write_text("fn main() { todo!() }")) == "red"
    assert wait_for_run(host, lambda: script.write_text("fn main() {}")) == "green"


def test_a_program_that_the_user_built_after_the_edit_stays(tmp_path, serve, wait_for_run):
    main = 'fn main() { print!("{}", cfg!(feature = "extra")) }'
    files = {"Cargo.toml": manifest(extra="[features]\nextra = []\n"), "src/main.rs": main, "tests/any.rs": ""}
    root = crate(tmp_path / "app", files)
    subprocess.run(["cargo", "check", "--quiet"], cwd=root, check=True)
    host = serve(root, "--ahead")
    assert eventually(lambda: host.events("ahead.started"))

    def edit_and_build():
        write(root, {"src/main.rs": main + "\n"})
        subprocess.run(["cargo", "build", "--quiet", "--features=extra"], cwd=root, check=True)

    wait_for_run(host, edit_and_build)
    assert subprocess.check_output([root / "target/debug/app"]) == b"true"


def test_it_goes_on_after_the_cache_was_removed(built, wait_for_run):
    host = built.serve()
    assert wait_for_run(host, built.edit) == "green"
    project_folder(built.root).rename(built.outside / "removed")
    assert eventually(lambda: has_server(built.root))
    assert wait_for_run(host, built.edit) == "green"


def test_a_pause_stops_it_too(built):
    built.serve()
    assert cli(built.root, "pause").returncode == 0
    built.edit()
    time.sleep(QUIET_SECS)
    assert built.runs() == []


def test_a_second_server_takes_over_from_the_first(built, serve, wait_for_run):
    first, second = built.serve(), serve(built.root, "--ahead")
    assert wait_for_run(first, built.edit) == "green"
    assert not second.events("run.started")
    first.close()
    assert eventually(lambda: second.events("ahead.started"))
    assert wait_for_run(second, built.edit) == "green"


def test_a_new_worktree_takes_the_dependencies_and_builds_its_own_crates(built, serve, tmp_path):
    other = tmp_path / "other"
    git(built.root, "worktree", "add", "-q", other)
    library = other / "src/lib.rs"
    library.write_text(library.read_text().replace("> 0", "== 0"))
    os.utime(library, (1, 1))

    host = serve(other, "--tools", "everyday")
    floor = host.call("floor", keep_going=True)

    assert floor.status == "red" and "FAILED app::doc" in floor.text
    theirs, ours = (sorted(root.glob("target/**/libcoins-*")) for root in (built.root, other))
    assert len(ours) == 3 and [each.stat().st_mtime_ns for each in ours] == [each.stat().st_mtime_ns for each in theirs]


@pytest.mark.parametrize("more", ["", 'pub const COIN: &str = include_str!(concat!(env!("OUT_DIR"), "/coin"));'])
def test_a_dependency_that_remembers_the_other_checkout_is_built_again(unbuilt, tmp_path, more):
    coins = tmp_path / "coins"
    script = 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/coin", "gold").unwrap(); }'
    library = 'pub fn mint() -> u32 { std::fs::read(concat!(env!("OUT_DIR"), "/coin")).unwrap().len() as u32 }'
    git(write(coins, {"build.rs": script, "src/lib.rs": library + more}), "commit", "-qam", "Read a file")
    subprocess.run(["cargo", "update", "--quiet"], cwd=unbuilt.root, check=True)
    git(unbuilt.root, "commit", "-qam", "Update")
    unbuilt.cargo("test", "--no-run")
    git(unbuilt.root, "worktree", "add", "-q", other := tmp_path / "other")
    assert cli(other, "floor").returncode == 0

    subprocess.run(["cargo", "clean", "--quiet"], cwd=unbuilt.root, check=True)

    assert cli(other, "floor").returncode == 0
