"""Adopting a project's CI, the floor's two depths, and the jobs that it names."""

import json
from pathlib import Path

import pytest
import tomli

from support.programs import cli, commit_all
from support.projects import manifest, write

SETTINGS = "rust-ai-native.toml"
WORKFLOW = ".github/workflows/ci.yml"
CI = """\
on: [push, pull_request]
env:
  RUSTFLAGS: -D warnings
jobs:
  usual:
    steps:
      - run: cargo fmt --check && cargo test --verbose && cargo clippy --all-targets
  bare:
    steps:
      - run: cargo bare
  extra:
    strategy: {matrix: {again: [1, 2]}}
    steps:
      - run: cargo test --features extra
      - run: cargo check -F extra
  docs:
    steps:
      - {run: cargo doc --no-deps, env: {RUSTDOCFLAGS: -D warnings}}
  side:
    steps:
      - {run: cargo check --release, working-directory: side}
  broken:
    steps:
      - run: cargo check --features broken
  ancient:
    steps:
      - run: cargo +1.1.1 test
  scripted:
    steps:
      - run: touch ran
"""
LIBRARY = '//! A library.\n#[cfg(feature = "broken")]\ncompile_error!("never");\n'
FILES = {
    "Cargo.toml": manifest(extra='[features]\ndefault = ["std"]\nstd = []\nextra = []\nbroken = []\n'),
    "src/lib.rs": LIBRARY,
    "side/Cargo.toml": manifest("side", "[workspace]\n"),
    "side/src/lib.rs": "//! Apart.\n",
    ".cargo/config.toml": '[alias]\nbare = "check --no-default-features"\n',
    ".gitignore": "target\n",
    ".gitlab-ci.yml": "",
    ".github/workflows/bad.yml": "on: push\njobs: a: b\n",
    WORKFLOW: CI,
}


def statuses(reply):
    return {step["name"]: step["status"] for step in reply.data["steps"]}


def jobs_line(reply):
    (line,) = (each for each in reply.data["not_checked"] if each.startswith("CI jobs"))
    return line


def test_each_job_is_covered_or_named(project, serve):
    root = project(FILES)
    commit_all(root)
    host = serve(root)
    reply = host.call("init", adopt=True)
    assert reply.status == "green" and "error: never" in reply.text and "bad.yml:2" in reply.text, reply
    recorded = tomli.loads((root / SETTINGS).read_text())
    steps = {each["job"]: each.get("when") for each in (*recorded["configuration"], *recorded["command"])}
    assert steps == {"bare": None, "extra": "ci", "docs": "ci", "side": "ci"} and len(recorded["configuration"]) == 2
    assert not (root / "ran").exists()
    assert not any("broken" in each.read_text().partition("declared")[0] for each in root.glob("target/*/.f*/*/*.json"))
    commit_all(root)

    reply = host.call("floor")
    assert reply.status == "green" and list(statuses(reply)) == ["fmt", "test", "clippy", "bare"]
    named = ("extra", "docs", "side", "broken", "ancient", "scripted", ".gitlab-ci.yml", "bad.yml:2")
    assert all(name in jobs_line(reply) for name in named) and "usual" not in jobs_line(reply)
    assert not any("extra" in each and "add a" in each for each in reply.data["not_checked"])
    reply = host.call("floor", ci=True)
    assert reply.status == "green" and "docs" not in jobs_line(reply) and "ancient" in jobs_line(reply)
    assert "Compiling" not in Path(reply.data["log"]).read_text()
    assert host.call("init", adopt=True).data["files"] == []
    fixes = [each.get("fix", "") for each in json.loads(cli(root, "doctor", "--json").stdout)["checks"]]
    assert any("rustup toolchain install 1.1.1" in each for each in filter(None, fixes))

    faults = '/// [Nowhere]\npub fn f() {}\n#[cfg(feature = "extra")]\nfn unused() {}\n'
    later = "  later:\n    steps:\n      - run: cargo build --release\n"
    write(root, {"src/lib.rs": LIBRARY + faults, "side/src/lib.rs": "fn unused() {}\n", WORKFLOW: CI + later})
    reply = host.call("floor")
    assert reply.status == "green" and "later" in jobs_line(reply)
    reply = host.call("floor", ci=True, keep_going=True)
    assert {name for name, status in statuses(reply).items() if status == "red"} == {"extra", "docs", "side"}


def test_a_command_that_chooses_features_is_named_in_place_of_advice(project, serve):
    command = '[[command]]\nname = "sweep"\nwhen = "ci"\nrun = ["cargo", "hack", "check", "--each-feature"]\n'
    root = project({"Cargo.toml": manifest(extra="[features]\nextra = []\n"), "src/lib.rs": "", SETTINGS: command})
    line = serve(root, "--tools", "dev").call("cargo_check").data["not_checked"][0]
    assert "extra" in line and "sweep" in line and "[[configuration]]" not in line


def test_what_only_the_ci_s_toolchain_knows_does_not_keep_a_project_from_adopting(project, serve):
    steps = "[run: cargo +nightly-2020-01-01 fmt --check, run: cargo clippy -- -D warnings -A clippy::not_yet_known]"
    workflow = f"on: push\njobs: {{lint: {{steps: {steps}}}}}"
    host = serve(project({WORKFLOW: workflow, "rustfmt.toml": "", "src/lib.rs": "pub fn  f() {}\n"}))
    assert host.call("init", adopt=True).status == "green"
    reply = host.call("floor")
    assert reply.status == "green" and statuses(reply)["fmt"] == "not run" and "lint" in jobs_line(reply), reply


def test_a_recorded_step_gives_way_where_its_tool_is_missing_and_a_person_s_does_not(project, serve):
    command = '[[command]]\nname = "old"\nrun = ["cargo", "check"]\ntoolchain = "1.1.1"\n'
    root = project({SETTINGS: command + 'job = "msrv"\n'})
    host = serve(root)
    reply = host.call("floor")
    assert reply.status == "green" and statuses(reply)["old"] == "not run"
    write(root, {SETTINGS: command})
    assert statuses(host.call("floor"))["old"] == "refused"


def test_under_github_actions_a_stale_lock_file_fails_and_failures_are_annotated(project, tmp_path):
    root = project({".gitignore": "target\n"})
    assert cli(root, "floor").returncode == 0
    commit_all(root)
    lock = (root / "Cargo.lock").read_text()
    write(root, {"Cargo.toml": manifest().replace("0.1.0", "0.2.0")})
    assert cli(root, "floor", "--ci", "--keep-going").returncode == 1 and (root / "Cargo.lock").read_text() == lock

    write(root, {"src/lib.rs": "\nfn unused() {}\n"})
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path), "GITHUB_STEP_SUMMARY": f"{tmp_path}/summary"}
    done = cli(root, "floor", "--keep-going", env=env)
    assert done.returncode == 1 and "\n::error file=app/src/lib.rs,line=2::" in done.stdout
    assert "<td>clippy</td><td>red</td>" in (tmp_path / "summary").read_text()


@pytest.mark.parametrize(
    ("old", "new", "is_loosening"),
    [
        ("", 'when = "ci"', True),
        ("deny_warnings = true", "", True),
        ("", 'job = "a"', True),
        ("[stop]\nci = true", "", True),
        ('when = "ci"\njob = "a"', 'job = "b"\ndeny_warnings = true', False),
    ],
)
def test_the_new_settings_can_loosen_a_gate(project, old, new, is_loosening):
    off = '[disabled]\ntest = "slow"\nclippy = "slow"\n'
    for step in ('[[configuration]]\nname = "a"\n', '[[command]]\nname = "a"\nrun = ["true"]\n'):
        root = project({SETTINGS: off + step + old, ".gitignore": "target\nCargo.lock\n"})
        commit_all(root)
        write(root, {SETTINGS: off + step + new})
        assert bool(json.loads(cli(root, "floor", "--json").stdout)["loosened"]) == is_loosening
