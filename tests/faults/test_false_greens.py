"""Ways in which cargo, or a stored verdict, passes code that is broken."""

import os
import shutil
import subprocess

import pytest
from faults.sample import CALLS

from support.programs import cli, eventually
from support.projects import manifest, write
from support.suites import FAIL, PASS, WAITS, lib, release, starts, with_baseline

NO_DOCTESTS = {"Cargo.toml": manifest(extra="[lib]\ndoctest = false\n")}
MODULE = {"src/lib.rs": "mod inner;\n", "src/inner/mod.rs": lib(PASS)["src/lib.rs"]}


def program(path, script):
    write(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)
    return str(path)


def test_a_rustfmt_that_dies_is_not_green(project, tmp_path):
    root = project({"src/lib.rs": "pub fn  unformatted() {}\n"})
    env = {"RUSTFMT": program(tmp_path / "rustfmt", "kill -KILL $$")}
    done = cli(root, "floor", env=env)
    assert done.returncode == 1 and "no verdict from fmt: rustfmt was killed by SIGKILL" in done.stderr


def test_fmt_covers_each_edition_and_the_path_dependencies(project, serve, tmp_path):
    dependencies = '[dependencies]\nnear = { path = "../near" }\n'
    old = manifest("far").replace("2021", "2015")
    project({"Cargo.toml": old, "src/lib.rs": "pub fn  async() {}\n"}, "far")
    project({"Cargo.toml": manifest("near", dependencies.replace("near", "far")), "src/lib.rs": "\n"}, "near")
    root = project({"Cargo.toml": manifest(extra=dependencies), "src/lib.rs": "pub async fn  a() {}\n"})
    failed = serve(root).call("floor").data["failed"]
    assert failed == [f"UNFORMATTED {tmp_path}/far/src/lib.rs", "UNFORMATTED src/lib.rs"]


@pytest.mark.parametrize("how", ["file", "folder", "link"])
def test_an_older_file_that_is_moved_into_place_is_compiled(project, serve, tmp_path, how):
    older = write(tmp_path / "older", {"mod.rs": lib(FAIL)["src/lib.rs"]})
    root = with_baseline(project(NO_DOCTESTS | MODULE))
    host = serve(root)
    assert host.call("test_gate").status == "green"
    if how == "folder":
        shutil.rmtree(root / "src/inner")
        older.rename(root / "src/inner")
    else:
        (root / "src/inner/mod.rs").unlink()
        (os.rename if how == "file" else os.symlink)(older / "mod.rs", root / "src/inner/mod.rs")
    assert host.call("test_gate").data["newly_failing"] == ["app inner::t0"]
    assert "Compiling" not in host.call("test_gate").text


def test_a_repeated_cargo_check_sees_an_older_file_too(project, serve, tmp_path):
    older = write(tmp_path, {"lib.rs": "not Rust"}) / "lib.rs"
    root = project()
    host = serve(root, "--tools", "dev")
    assert host.call("cargo_check").status == "green"
    older.replace(root / "src/lib.rs")
    assert host.call("cargo_check").status == "red"


def test_checkouts_that_share_a_target_folder_get_their_own_verdicts(project, serve, tmp_path):
    broken, sound = project(NO_DOCTESTS | lib(FAIL), "broken"), project(NO_DOCTESTS | lib(PASS), "sound")
    env = {"CARGO_TARGET_DIR": str(tmp_path / "shared")}
    host = serve(broken, "--tools", "dev", env=env)
    assert host.call("cargo_test").status == "red"
    (sound / "src/lib.rs").touch()
    subprocess.run(["cargo", "test", "-q"], cwd=sound, env=os.environ | env, check=True)
    assert host.call("cargo_test").status == "red"
    (binary,) = filter(os.path.isfile, (tmp_path / "shared/debug").rglob("app-" + "?" * 16))
    built = binary.stat().st_mtime_ns
    assert host.call("cargo_test").status == "red" and binary.stat().st_mtime_ns == built


@pytest.mark.parametrize("moment", ["-vV", "--test"])
@pytest.mark.parametrize("tool", ["cargo_test", "cargo_check", "tcg_validate"])
def test_a_killed_compiler_is_no_verdict_and_is_forgotten(project, serve, tmp_path, moment, tool):
    script = f'case " $* " in *" {moment} "*) rm "$0.armed" 2>/dev/null && kill -KILL $$;; esac; exec rustc "$@"'
    host = serve(
        with_baseline(project(lib(PASS))), "--tools", "core,dev", env={"RUSTC": program(tmp_path / "cc", script)}
    )
    (tmp_path / "cc.armed").touch()
    assert [host.call(tool, **CALLS[tool]).status for _ in range(2)] == ["refused", "green"]


@pytest.mark.parametrize("edited", ["data.txt", "../near/src/lib.rs"])
def test_a_run_is_not_joined_once_something_that_it_compiled_has_changed(project, serve, edited):
    project({"Cargo.toml": manifest("near"), "src/lib.rs": ""}, "near")
    files = {"Cargo.toml": manifest(extra='[dependencies]\nnear = { path = "../near" }\n'), "data.txt": ""}
    root = with_baseline(write(project(WAITS), files))
    with (root / "src/lib.rs").open("a") as library:
        library.write('include!("../data.txt");\n')
    host = serve(root)
    assert host.call("test_gate", wait_secs=0).status == "running" and eventually(lambda: starts(root))
    write(root, {edited: "not Rust"})
    call = host.begin("test_gate")
    host.request("ping")
    release(root)
    assert "do not build" in host.finish(call).text


def test_a_shared_library_that_a_dependency_builds_is_found_by_the_tests(project, serve):
    """nextest is given the members' metadata only, and the dependency is none of them."""
    script = """
        //- build.rs
        fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            let mut rustc = std::process::Command::new("rustc");
            rustc.args(["--crate-type=cdylib", "native.rs", "--out-dir", &out]).status().unwrap();
            println!("cargo:rustc-link-search=native={out}\\ncargo:rustc-link-lib=dylib=native");
        }
        //- native.rs
        #[no_mangle]
        pub extern "C" fn seven() -> u8 { 7 }
        //- src/lib.rs
        extern "C" { pub fn seven() -> u8; }
    """
    write(project(script, "sys"), {"Cargo.toml": manifest("sys")})
    files = {"Cargo.toml": manifest(extra='[dependencies]\nsys = { path = "../sys" }\n')}
    reply = serve(with_baseline(project(files | lib("assert_eq!(unsafe { sys::seven() }, 7);")))).call("test_gate")
    assert reply.status == "green" and reply.data["results"] == 1 and "saw package ID" not in reply.text


@pytest.mark.quick
def test_a_pinned_toolchain_that_is_missing_is_named(project, serve, tmp_path):
    """This `cargo` answers as rustup's does, so that the test needs no rustup."""
    said = "error: toolchain '1.80.0' is not installed"
    program(tmp_path / "bin/cargo", f'echo "{said}" >&2; [ -z "$RUST_BACKTRACE" ] || echo Stack backtrace >&2; exit 1')
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "RUST_BACKTRACE": "1"}
    reply = serve(project(), env=env).call("floor")
    assert reply.status == "refused" and said in reply.text and "backtrace" not in reply.text


@pytest.mark.parametrize(
    "step",
    [
        '[[configuration]]\nname = "extra"\nfeatures = ["extra"]\nrun = "test"\n',
        '[[command]]\nname = "optimised"\nrun = ["cargo", "test", "--release", "--features=extra"]\n',
    ],
    ids=["a shared library's configuration", "a command's profile"],
)
def test_an_older_file_is_compiled_in_every_folder_that_a_floor_builds_in(project, serve, step):
    tables = '[lib]\ncrate-type = ["cdylib", "rlib"]\ndoctest = false\n[features]\nextra = []\n'
    files = {"Cargo.toml": manifest(extra=tables), "src/lib.rs": '#[cfg(feature = "extra")]\nmod extra;\n'}
    root = project(files | {"src/extra.rs": lib(PASS)["src/lib.rs"], "rust-ai-native.toml": step})
    host = serve(root)
    assert host.call("floor").status == "green"
    write(root, {"src/extra.rs": lib(FAIL)["src/lib.rs"]})
    os.utime(root / "src/extra.rs", (1e9, 1e9))
    assert host.call("floor").status == "red"
