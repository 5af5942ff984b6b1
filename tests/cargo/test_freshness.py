"""Cargo never passes an old build, and builds nothing twice."""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.programs import commit_all, eventually, git
from support.projects import manifest, tree, write
from support.suites import FAIL, PASS, lib

NEW_LAYOUT = {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true"}
DEBUG_INFO = {"CARGO_PROFILE_DEV_DEBUG": "true"}
NO_DOCTESTS = {"Cargo.toml": manifest(extra="[lib]\ndoctest = false\n")}
READS_A_FILE = """
    #[proc_macro]
    pub fn read(name: proc_macro::TokenStream) -> proc_macro::TokenStream {
        let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap();
        let name = name.to_string().replace('"', "");
        std::fs::read_to_string(folder + "/" + &name).unwrap().parse().unwrap()
    }
"""


def script(watched, read):
    """A build script that fails unless the file `read` says `good`."""
    watch = f'println!("cargo:rerun-if-changed={watched}");' if watched else ""
    return f'fn main() {{ {watch} assert_eq!(std::fs::read_to_string("{read}").unwrap(), "good"); }}'


def backdate(path, content):
    """As `mv` of an old file leaves it."""
    path.write_text(content)
    os.utime(path, (1e9, 1e9))


@contextmanager
def rebuilds(target, *packages):
    """Expect the block to build exactly these packages again."""

    def starts():
        return {path: path.stat().st_mtime_ns for path in target.rglob("invoked.timestamp")}

    before = starts()
    yield
    units = (path.relative_to(target).parts[2] for path, time in starts().items() if before.get(path) != time)
    assert {unit.partition("-")[0] for unit in units} == set(packages)


def cargo(root, *arguments, env=None):
    subprocess.run(["cargo", *arguments], cwd=root, env=os.environ | (env or {}), check=True, capture_output=True)


@pytest.mark.parametrize("env", [{}, NEW_LAYOUT], ids=["old layout", "new layout"])
def test_an_old_mtime_hides_no_input(project, serve, env):
    project({"Cargo.toml": manifest("patched"), "src/lib.rs": ""}, "patched")
    tables = '[lib]\ncrate-type = ["cdylib", "rlib"]\ndoctest = false\ntest = false\n[dependencies]\npatched = "0.1"\n'
    root = project(
        {
            "Cargo.toml": manifest(extra=tables + '[patch.crates-io]\npatched = { path = "../patched" }\n'),
            "src/lib.rs": "",
            "src/main.rs": "#![cfg(not(test))] mod part; fn main() {}",
            "src/part.rs": "",
            "tests/it.rs": "",
            "build.rs": script("data", "data/deep/word"),
            "data/deep/word": "good",
        }
    )
    host = serve(root, "--tools", "dev", env=env | {"CARGO_NET_OFFLINE": "true"})
    host.call("cargo_test")
    for name in ("src/lib.rs", "src/part.rs", "../patched/src/lib.rs", "build.rs", "data/deep/word"):
        good = (root / name).read_text()
        backdate(root / name, "not Rust")
        assert host.call("cargo_test").status == "red", name
        backdate(root / name, good)
        assert host.call("cargo_test").status != "red", name
    (root / "src/lib.rs").chmod(0o600)
    with rebuilds(root / "target"):
        host.call("cargo_test")


def test_the_files_that_a_macro_or_a_quiet_script_may_read_count(project, serve):
    root = project(
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["reads", "user", "script", "plain"]\n',
            ".gitignore": "target\nlocal.txt\n",
            "reads/Cargo.toml": manifest("reads", "[lib]\nproc-macro = true\n"),
            "reads/src/lib.rs": READS_A_FILE,
            "user/Cargo.toml": manifest("user", '[dependencies]\nreads = { path = "../reads" }\n'),
            "user/src/lib.rs": 'pub const N: u8 = reads::read!("n.txt") + reads::read!("../plain/n.txt")'
            '+ reads::read!("local.txt");',
            "script/Cargo.toml": manifest("script"),
            "script/build.rs": script(None, "word"),
            "script/word": "good",
            "script/src/lib.rs": "",
            "plain/Cargo.toml": manifest("plain"),
            "plain/src/lib.rs": "mod part;",
            "plain/src/part.rs": "pub fn f(_: u8, _: u8) {}",
            **dict.fromkeys(["user/n.txt", "user/local.txt", "plain/n.txt"], "1"),
        }
    )
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    for name in ("user/n.txt", "plain/n.txt", "user/local.txt", "script/word"):
        good = (root / name).read_text()
        write(root, {name: '"bad"'})
        assert host.call("cargo_check").status == "red", name
        write(root, {name: good})
        assert host.call("cargo_check").status == "green", name
    write(root, {"README.md": "New.", "user/CHANGELOG.md": "New.", "plain/fixture.json": "{}", "user/n.txt": "1"})
    with rebuilds(root / "target"):
        host.call("cargo_check")
    write(root, {"plain/src/part.rs": "pub fn g() {}"})
    with rebuilds(root / "target", "plain"):
        host.call("cargo_check")
    write(root, {"plain/src/part/mod.rs": ""})
    (root / "user/n.txt").unlink()
    assert {each["file"] for each in host.call("cargo_check").data["diagnostics"]} == {
        "plain/src/lib.rs",
        "user/src/lib.rs",
    }


def test_a_file_that_a_script_writes_again_outdates_no_user_of_a_macro(project, serve):
    writes = 'println!("cargo:rerun-if-changed=src"); std::fs::write("manual.txt", "text").unwrap();'
    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\nreads = { path = "reads" }\n'),
            "reads/Cargo.toml": manifest("reads", "[lib]\nproc-macro = true\n"),
            "reads/src/lib.rs": READS_A_FILE,
            "build.rs": f"fn main() {{ {writes} }}",
            "src/lib.rs": 'pub const N: u8 = reads::read!("n.txt");',
            "n.txt": "1",
            "manual.txt": "text",
        }
    )
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    write(root, {"src/lib.rs": 'pub const M: u8 = reads::read!("n.txt");'})
    cargo(root, "check", "--all-targets")
    cargo(root, "clippy")
    with rebuilds(root / "target"):
        assert host.call("cargo_check").status == "green"
    write(root, {"n.txt": '"bad"'})
    assert host.call("cargo_check").status == "red"


def test_a_build_script_runs_only_for_what_it_declares_and_keeps_what_it_made(project, serve, tmp_path):
    """Its package also uses a macro that reads files, which is no reason to run the script again."""
    makes = f"""fn main() {{
        println!("cargo:rerun-if-changed=name");
        let name = std::fs::read_to_string("name").unwrap();
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/" + &name, "").unwrap();
        let runs = std::fs::read_to_string("{tmp_path}/runs").unwrap_or_default();
        std::fs::write("{tmp_path}/runs", runs + &name).unwrap();
    }}"""
    project({"Cargo.toml": manifest("reads", "[lib]\nproc-macro = true\n"), "src/lib.rs": READS_A_FILE}, "reads")
    files = {"Cargo.toml": manifest(extra='[dependencies]\nreads.path = "../reads"\n'), "src/lib.rs": ""}
    root = project(files | {"build.rs": makes, "name": "a", "docs/plan.md": "one"})
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    write(root, {"docs/plan.md": "two"})
    assert host.call("cargo_check").status == "green"
    backdate(root / "name", "b")
    assert host.call("cargo_check").status == "green"
    assert (tmp_path / "runs").read_text() == "ab"
    assert {path.name for path in root.glob("target/debug/build/**/out/[ab]")} == {"a", "b"}


@pytest.mark.parametrize("lock_file", [".cargo-lock", ".cargo-build-lock"])
def test_cargos_records_are_left_alone_while_a_cargo_holds_its_lock(project, serve, lock_file):
    root = project()
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    backdate(root / "src/lib.rs", "not Rust")
    with open(root / "target/debug" / lock_file, "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        assert eventually(lambda: "cargo's lock" in host.call("cargo_check", wait_secs=0).text)
        assert host.events("build.invalidated") == []
    assert host.call("cargo_check").status == "red"


def test_a_busy_profile_with_nothing_stale_is_not_waited_for(project, serve):
    root = project({"rust-ai-native.toml": '[[command]]\nname = "other"\nrun = ["true"]\n'})
    cargo(root, "check", "--release")
    with open(root / "target/release/.cargo-lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert serve(root, "--tools", "dev").call("cargo_check").status == "green"


def test_a_run_that_a_build_script_started_does_not_wait_for_that_build(project, tmp_path):
    starts_us = f"""fn main() {{
        if std::env::var("INNER").is_err() {{
            let mut inner = std::process::Command::new("{os.path.dirname(sys.executable)}/rust-ai-native");
            let said = inner.args(["cargo", "check"]).env("INNER", "1").output().unwrap();
            assert!(said.status.success(), "{{said:?}}");
            std::fs::write("{tmp_path}/said", [said.stdout, said.stderr].concat()).unwrap();
        }}
    }}"""
    cargo(project({"build.rs": starts_us}), "check", env={"RUST_AI_NATIVE_TURN_SECS": "0"})
    assert "a run of cargo kept the target folder busy" in (tmp_path / "said").read_text()


def test_what_is_not_understood_is_rebuilt(project, serve):
    root = project()
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    for dep_info in root.glob("target/debug/**/*.d"):
        dep_info.write_text("a list of a new kind")
    backdate(root / "src/lib.rs", "not Rust")
    assert host.call("cargo_check").status == "red"
    for records in list(root.glob("target/debug/**/*fingerprint")):
        records.rename(records.with_name("elsewhere"))
    before = tree(root, skip=())
    reply = host.call("cargo_check")
    assert reply.status == "red" and "whose layout it does not know" in reply.text
    assert tree(root, skip=()) == before


def test_a_folder_that_was_moved_in_and_then_used_is_compiled(project, serve, tmp_path):
    older = write(tmp_path / "older", {"mod.rs": "not Rust"})
    root = project({"src/lib.rs": "mod inner;", "src/inner/mod.rs": ""})
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    shutil.rmtree(root / "src/inner")
    older.rename(root / "src/inner")
    write(root, {"src/inner/note.txt": ""})
    assert host.call("cargo_check").status == "red"


def test_the_users_own_builds_are_reused_until_a_clippy_toml_appears(project, serve):
    library = "pub fn add(a: u32, b: u32, c: u32) -> u32 {\n    a + b + c\n}\n"
    root = project({"src/lib.rs": library, "build.rs": "fn main() {}\n"})
    cargo(root, "test", env=DEBUG_INFO)
    cargo(root, "clippy", "--all-targets", "--", "-D", "warnings", env=DEBUG_INFO)
    host = serve(root, "--tools", "core,dev", env=DEBUG_INFO)
    with rebuilds(root / "target"):
        assert host.call("floor").status == host.call("cargo_check", clippy=True).status == "green"
    backdate(root / "clippy.toml", "too-many-arguments-threshold = 2\n")
    assert "too_many_arguments" in host.call("floor").text


@pytest.mark.parametrize("other", ["worktree", "copy"])
def test_another_checkouts_build_in_our_own_target_folder_is_not_ours(project, serve, tmp_path, other):
    def library(body):
        return {"src/lib.rs": "pub fn f() {}\n" + lib(body)["src/lib.rs"]}

    root = project(NO_DOCTESTS | library(FAIL))
    if other == "worktree":
        commit_all(root)
        git(root, "worktree", "add", "-q", str(tmp_path / other))
    theirs = project(NO_DOCTESTS | library(PASS), other)
    cargo(theirs, "test", env={"CARGO_TARGET_DIR": str(root / "target")} | DEBUG_INFO)
    host = serve(root, "--tools", "dev", env=DEBUG_INFO)
    assert host.call("cargo_test").status == "red"
    with rebuilds(root / "target"):
        assert host.call("cargo_test").status == "red"


def test_runs_take_turns_and_one_that_cannot_wait_builds_elsewhere(project, serve, tmp_path):
    waits = f"""#[test] fn waits() {{
        std::fs::write("{tmp_path}/began", "").unwrap();
        while std::env::var("WAIT").is_ok() && !std::path::Path::new("{tmp_path}/go").exists() {{
            std::thread::sleep(std::time::Duration::from_millis(20));
        }}
    }}"""
    files = NO_DOCTESTS | {"src/lib.rs": waits}
    broken = project(files | {"tests/later.rs": lib(FAIL)["src/lib.rs"]}, "broken")
    sound = project(files | {"tests/later.rs": lib(PASS)["src/lib.rs"]}, "sound")
    env = {"CARGO_TARGET_DIR": str(tmp_path / "shared")}
    first = serve(broken, "--tools", "dev", env=env | {"WAIT": "1"})
    running = first.begin("cargo_test")
    assert eventually((tmp_path / "began").exists)
    with rebuilds(tmp_path / "shared"):
        reply = serve(sound, "--tools", "dev", env=env | {"RUST_AI_NATIVE_TURN_SECS": "0"}).call("cargo_test")
    assert reply.status == "green" and "kept the target folder busy" in reply.text
    patient = serve(sound, "--tools", "dev", env=env | {"RUST_AI_NATIVE_TURN_SECS": "600"})
    assert eventually(lambda: "another run in the target folder" in patient.call("cargo_test", wait_secs=0).text)
    (tmp_path / "go").touch()
    assert first.finish(running).status == "red" and patient.call("cargo_test").status == "green"
    assert (tmp_path / "shared/CACHEDIR.TAG").exists()


def test_a_plain_cargo_that_is_still_building_another_checkout_is_waited_for(project, serve, tmp_path):
    waits = f"""fn main() {{
        std::fs::write("{tmp_path}/began", "").unwrap();
        while !std::path::Path::new("{tmp_path}/go").exists() {{
            std::thread::sleep(std::time::Duration::from_millis(20));
        }}
    }}"""
    broken = project({"build.rs": waits, "src/lib.rs": "not Rust"}, "broken")
    sound = project({"build.rs": waits}, "sound")
    env = {"CARGO_TARGET_DIR": str(tmp_path / "shared")}
    with subprocess.Popen(["cargo", "check", "-q", "--all-targets"], cwd=sound, env=os.environ | env) as theirs:
        try:
            assert eventually((tmp_path / "began").exists)
            host = serve(broken, "--tools", "dev", env=env)
            assert eventually(lambda: "cargo's lock" in host.call("cargo_check", wait_secs=0).text)
        finally:
            (tmp_path / "go").touch()
    assert theirs.returncode == 0 and host.call("cargo_check").status == "red"


def test_denied_warnings_are_red_if_cargo_says_so(project, serve):
    root = project({"src/lib.rs": "fn unused() {}\n", ".cargo/config.toml": '[build]\nwarnings = "deny"\n'})
    env = {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_WARNINGS": "true"}
    reply = serve(root, "--tools", "dev", env=env).call("cargo_check")
    assert reply.status == "red" and "never used" in reply.text
    overridden = serve(root, "--tools", "dev", env=env | {"CARGO_BUILD_WARNINGS": "warn"})
    assert overridden.call("cargo_check").status == "green"
