"""Children get the user's environment: nothing of ours causes a rebuild, and nothing of a git hook's misleads them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.environment import GIT_REPOSITORY_VARIABLES
from support.programs import cli, commit_all, executable, git
from support.projects import write
from support.suites import FAIL, PASS, lib, with_baseline

WATCHED = "PATH LC_CTYPE RUSTUP_AUTO_INSTALL CARGO_TERM_COLOR CARGO_TERM_QUIET CARGO_TERM_VERBOSE RUSTDOC"
WATCHING_SCRIPT = f"""
use std::io::Write;

fn main() {{
    for name in "{WATCHED} CARGO_TERM_PROGRESS_WHEN".split(' ') {{
        println!("cargo:rerun-if-env-changed={{name}}");
    }}
    let mut options = std::fs::OpenOptions::new();
    let mut log = options.create(true).append(true).open("../runs").unwrap();
    writeln!(log, "ran").unwrap();
}}
"""
MAKES_A_REPOSITORY = """
#[test]
fn makes_a_repository() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("own");
    std::fs::create_dir_all(&folder).unwrap();
    let mut git = std::process::Command::new("git");
    assert!(git.arg("init").current_dir(&folder).status().unwrap().success());
    assert!(folder.join(".git").exists());
    assert!(std::env::var_os("GIT_INDEX_FILE").is_none());
}
"""
LOUD = {"CARGO_TERM_COLOR": "always", "CARGO_TERM_PROGRESS_WHEN": "always", "CARGO_TERM_PROGRESS_WIDTH": "80"}


@pytest.mark.parametrize("env", [{}, LOUD | {"CARGO_TERM_QUIET": "true"}], ids=["plain", "forced"])
def test_taking_turns_with_plain_cargo_runs_no_build_script_again(project, monkeypatch, env):
    for name in ("LANG", "LC_ALL", "LC_CTYPE", "RUSTUP_AUTO_INSTALL"):
        monkeypatch.delenv(name, raising=False)
    # An empty entry and a repeated one, and none of the usual folders that is not needed.
    folders = [os.path.dirname(shutil.which(name)) for name in ("cargo", "cc", "git", "cargo-nextest", "cargo")]
    env = {**env, "PATH": ":".join([*folders, ""])}
    root = with_baseline(project(lib(PASS) | {"build.rs": WATCHING_SCRIPT.lstrip()}))

    def script_runs_after_plain_cargo():
        for words in (["test"], ["clippy", "--all-targets"], ["check", "--all-targets"]):
            subprocess.run(["cargo", *words], cwd=root, env=os.environ | env, check=True, capture_output=True)
        return (root / "../runs").read_text()

    before = script_runs_after_plain_cargo()
    for words in (["cargo", "check"], ["floor", "--both-runners"]):
        done = cli(root, *words, env=env)
        assert done.returncode == 0 and "\x1b" not in done.stderr and "Building [" not in done.stderr, done.stderr
    assert script_runs_after_plain_cargo() == before


def test_forced_colours_reach_no_result(project):
    settings = '[[command]]\nname = "own"\nrun = ["sh", "-c", "cargo build --no-such-flag"]\n'
    root = project(lib(FAIL) | {"rust-ai-native.toml": settings})
    result = json.loads(cli(root, "floor", "--keep-going", "--json", env=LOUD).stdout)
    assert len(result["errors"]) == 2 and not any("\x1b" in error for error in result["errors"])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("on_path", "elsewhere", "argv", "is_extended"),
    [
        ("cargo cc", "git cargo-nextest", "cargo check", False),
        ("cargo cc", "git", "git status", True),
        ("cargo cc", "cargo-nextest", "cargo nextest run", True),
        ("cargo cc", "", "cargo nextest run", False),
        ("cargo", "cc", "cargo check", True),
        ("cargo", "", "cargo check", False),
        ("cc just", "cargo", "just check", True),
    ],
)
def test_path_is_extended_only_for_a_missing_program(tmp_path, monkeypatch, on_path, elsewhere, argv, is_extended):
    for folder, programs in (("own", on_path), ("usual", elsewhere)):
        (tmp_path / folder).mkdir()
        for program in programs.split():
            (tmp_path / folder / program).touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/own")
    monkeypatch.setenv("CARGO_HOME", f"{tmp_path}/home")
    monkeypatch.setattr(toolchain, "usual_folders", lambda: [f"{tmp_path}/usual"])
    path = toolchain.command(tmp_path, *argv.split()).env.get("PATH")
    assert path == (f"{tmp_path}/own:{tmp_path}/usual" if is_extended else None)


@pytest.mark.quick
def test_we_know_each_variable_that_git_calls_local(tmp_path):
    local = set(git(tmp_path, "rev-parse", "--local-env-vars").split()) - {"GIT_INTERNAL_SUPER_PREFIX"}
    assert local - set(GIT_REPOSITORY_VARIABLES) <= {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}


@pytest.mark.parametrize("commit", [["-a"], ["app/src/lib.rs"]], ids=["all", "one path"])
def test_a_hook_in_a_linked_worktree_misleads_neither_us_nor_a_child(project, tmp_path, commit):
    check = 'test -z "$GIT_DIR$GIT_INDEX_FILE" && test "$(git config user.name)" = test'
    settings = f"[[command]]\nname = 'own'\nrun = ['sh', '-c', '{check}']\n"
    files = {"tests/own.rs": MAKES_A_REPOSITORY, "rust-ai-native.toml": settings, ".gitignore": "target\n"}
    main = project(lib(PASS) | files, folder="main/app").parent
    subprocess.run(["cargo", "fmt"], cwd=main / "app", check=True)
    commit_all(main)
    git(main, "worktree", "add", "-q", tmp_path / "job")
    hook = main / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ncd app && exec '{executable()}' floor --no-loosening\n")
    hook.chmod(0o755)
    source = Path(tmp_path, "job/app/src/lib.rs")
    source.write_text(f"pub fn new() {{}}\n\n{source.read_text()}")
    git(tmp_path / "job", "commit", "-m", "sound", *commit)
    assert git(main, "config", "core.bare") == "false\n"

    source.write_text(source.read_text().replace("#[test]", "#[test]\n#[ignore]"))
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git(tmp_path / "job", "commit", "-m", "loosened", *commit)
    assert "LOOSENED src/lib.rs" in refusal.value.stderr


def test_a_work_tree_without_a_git_folder_keeps_its_repository(project, tmp_path):
    root = project(lib(PASS) | {".gitignore": "target\n"})
    commit_all(root)
    (root / ".git").rename(tmp_path / "elsewhere")
    write(root, {"src/lib.rs": (root / "src/lib.rs").read_text().replace("#[test]", "#[test]\n#[ignore]")})
    env = {"GIT_DIR": str(tmp_path / "elsewhere"), "GIT_WORK_TREE": str(root)}
    assert "LOOSENED src/lib.rs" in cli(root, "floor", "--no-loosening", env=env).stderr
