"""A built project with a fetched dependency, whose compilers and build script can be watched and held up."""

import json
import os
import re
import subprocess

import pytest

from support.programs import HANG_SECS, cli, commit_all, eventually
from support.projects import crate, manifest, write

# It runs again after each edit, and waits for as long as the file `hold` is there.
SCRIPT = """fn main() {
    let outside = std::path::Path::new(env!("OUTSIDE"));
    std::fs::write(outside.join(format!("script-{}", std::process::id())), "").unwrap();
    while outside.join("hold").exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    // more
}
"""
LIBRARY = """/// ```
/// assert!(app::number() > 0);
/// ```
pub fn number() -> u32 {
    coins::mint() + NUMBER
}

#[test]
fn leaves_a_trace() {
    std::fs::write(concat!(env!("OUTSIDE"), "/tested"), "").unwrap();
}
"""


class Project:
    def __init__(self, root, outside, serve):
        self.root, self.outside, self._serve = root, outside, serve
        self._number = 0

    def serve(self, **options):
        host = self._serve(self.root, "--ahead", "--tools", "everyday", **options)
        assert eventually(lambda: host.events("ahead.started"))
        return host

    def next_text(self):
        self._number += 1
        return LIBRARY.replace("NUMBER", str(self._number))

    def edit(self):
        write(self.root, {"src/lib.rs": self.next_text()})

    def edit_and_hold(self):
        """Returns once the build script is waiting, with its pid."""
        before = self.script_runs()
        (self.outside / "hold").touch()
        self.edit()
        return eventually(lambda: self.script_runs() - before).pop()

    def release(self):
        (self.outside / "hold").unlink()

    def script_runs(self):
        return {int(file.name.removeprefix("script-")) for file in self.outside.glob("script-*")}

    def cargo(self, *arguments):
        """The packages that it had to compile."""
        argv = ["cargo", *arguments[:1], "--message-format=json", *arguments[1:]]
        done = subprocess.run(argv, cwd=self.root, capture_output=True, text=True, timeout=HANG_SECS)
        assert done.returncode == 0, done.stderr
        return set(re.findall(r"^ +(?:Compiling|Checking) (\S+)", done.stderr, re.MULTILINE))

    def runs(self):
        """Those ahead, the newest first."""
        return [run for run in json.loads(cli(self.root, "runs", "--json").stdout)["runs"] if run["tool"] == "ahead"]


def ended(host):
    """The status of each run ahead that has ended."""
    return [event["status"] for event in host.events("run.ended") if event["tool"] == "ahead"]


@pytest.fixture
def wait_for_run():
    """`wait_for_run(host, action)` gives the status of the first run after `action` that is not cancelled."""

    def wait(host, action):
        before = len(ended(host))
        action()
        return eventually(lambda: [status for status in ended(host)[before:] if status != "cancelled"])[0]

    return wait


@pytest.fixture
def unbuilt(tmp_path, serve, monkeypatch):
    outside = tmp_path / "outside"
    outside.mkdir()
    monkeypatch.setenv("OUTSIDE", str(outside))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo-home"))
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup")))
    script = 'fn main() { println!("cargo:rerun-if-env-changed=MINT"); }'
    files = {"Cargo.toml": manifest("coins"), "src/lib.rs": "pub fn mint() -> u32 { 1 }", "build.rs": script}
    commit_all(coins := crate(tmp_path / "coins", files))
    needs = manifest(extra=f'[dependencies]\ncoins = {{ git = "file://{coins}" }}\n')
    root = crate(tmp_path / "app", {"Cargo.toml": needs, "build.rs": SCRIPT, ".gitignore": "target\n"})
    project = Project(root, outside, serve)
    project.edit()
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=root, check=True)
    commit_all(root)
    return project


@pytest.fixture
def built(unbuilt):
    assert cli(unbuilt.root, "floor").returncode == 0
    (unbuilt.outside / "tested").unlink()
    return unbuilt
