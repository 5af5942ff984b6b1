"""The cache's cap: what goes first, and what never goes."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from rust_ai_native.supervisor import eviction
from rust_ai_native.supervisor.cache import project_folder
from support.programs import cli

pytestmark = pytest.mark.quick

FILL = """
import os, pathlib, sys
from rust_ai_native.supervisor.cache import project_cache
part = project_cache(pathlib.Path(sys.argv[1]), "shadow")
(part / "big").write_bytes(os.urandom(2 << 20))
os.link(part / "big", part / "same")
(part / "source").symlink_to(sys.argv[1])
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def cached(tmp_path, project, monkeypatch):
    """Four projects with 2 MB each, from the longest unused: one in use, two idle, one deleted."""
    monkeypatch.setenv("RUST_AI_NATIVE_CACHE", str(tmp_path / "cache"))
    users = []
    for age, name in enumerate(("busy", "old", "new", "deleted"), start=1):
        root = project(folder=name)
        users.append(subprocess.Popen([sys.executable, "-c", FILL, root], stdin=-1, stdout=-1))
        users[-1].stdout.readline()
        for path in (project_folder(root) / "shadow", project_folder(root).with_suffix(".lock")):
            os.utime(path, (age, age))
    for user in users[1:]:
        user.communicate()
    shutil.rmtree(tmp_path / "deleted")
    yield lambda: [os.path.basename(entry.root) for entry in eviction.entries()]
    users[0].communicate()


def test_showing_trimming_and_cleaning(cached, tmp_path):
    shown = json.loads(cli(tmp_path, "cache", "--json").stdout)
    assert shown["cap_bytes"] == 10 * 2**30
    assert [round(each["bytes"] / 2**20) for each in shown["projects"]] == [2] * 4
    text = cli(tmp_path, "cache").stdout
    assert "busy  (in use)" in text and "deleted  (project deleted)" in text

    cli(tmp_path, "cache", "trim")
    assert cached() == ["busy", "old", "new"]
    cli(tmp_path, "cache", "trim", env={"RUST_AI_NATIVE_CACHE_MB": "5"})
    assert cached() == ["busy", "new"]
    assert "freed 2.0 MB" in cli(tmp_path, "cache", "clean").stdout
    assert cached() == ["busy"]
    assert sum(path.is_dir() for path in (tmp_path / "cache/projects").iterdir()) == 1
    assert (tmp_path / "new/Cargo.toml").exists(), "a link into the project is not followed"


def test_the_automatic_trim_takes_deleted_projects_first_then_rests(cached, monkeypatch):
    monkeypatch.setenv("RUST_AI_NATIVE_CACHE_MB", "7")
    eviction.trim()
    assert cached() == ["busy", "old", "new"]
    monkeypatch.setenv("RUST_AI_NATIVE_CACHE_MB", "0")
    eviction.trim()
    assert cached() == ["busy", "old", "new"]


def test_a_bad_cap_is_refused_and_removes_nothing(cached, tmp_path, monkeypatch):
    monkeypatch.setenv("RUST_AI_NATIVE_CACHE_MB", "2G")
    finished = cli(tmp_path, "cache", "trim")
    assert finished.returncode == 1 and "RUST_AI_NATIVE_CACHE_MB is `2G`" in finished.stderr
    eviction.trim()
    assert len(cached()) == 4


def test_there_may_be_no_cache_yet(tmp_path):
    finished = cli(tmp_path, "cache", "clean", env={"RUST_AI_NATIVE_CACHE": str(tmp_path / "none")})
    assert finished.returncode == 0 and not (tmp_path / "none").exists()
