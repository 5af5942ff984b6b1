"""What is remembered about a project, and what outlasts its cache."""

import os

import pytest

from rust_ai_native.adapters.gates.loosening.allowances import Loosening, allow, is_allowed
from rust_ai_native.supervisor.cache import project_folder
from rust_ai_native.supervisor.stored import Stored
from support.programs import cli
from support.projects import write

pytestmark = pytest.mark.quick

LOOSENING = Loosening("tests/it.rs: test is_two was removed", b"earlier text")


@pytest.fixture
def root(tmp_path, project, monkeypatch):
    monkeypatch.delenv("RUST_AI_NATIVE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return project()


def test_a_value_of_another_version_or_shape_or_with_a_changed_byte_is_a_miss(root):
    stored = Stored(root, "part", "name", list[int])
    assert stored.load() is None
    stored.save([1, 2])
    assert stored.load() == [1, 2]
    assert Stored(root, "part", "name", list[int], version="other").load() is None
    assert Stored(root, "part", "name", list[str]).load() is None
    (file,) = (project_folder(root) / "part").iterdir()
    file.write_bytes(file.read_bytes()[:-1] + b"\x03")
    assert stored.load() is None


def test_the_oldest_values_go_first(root):
    values = [Stored(root, "part", name, str, most=2) for name in "abc"]
    for stored in values:
        stored.save("saved")
        for file in (project_folder(root) / "part").iterdir():
            os.utime(file, (0, file.stat().st_mtime - 10))
    assert [stored.load() for stored in values] == [None, "saved", "saved"]


def test_an_allowance_outlasts_the_cache(root):
    allow(root, LOOSENING)
    assert cli(root, "cache", "clean").returncode == 0
    assert is_allowed(root, LOOSENING) and not is_allowed(root, Loosening(LOOSENING.line, b"other text"))


@pytest.mark.parametrize("cleaned", [False, True])
def test_an_allowance_that_an_earlier_release_left_in_the_cache_still_holds(root, cleaned):
    write(project_folder(root), {f"allowed/{LOOSENING.digest}": LOOSENING.line})
    if cleaned:
        assert cli(root, "cache", "clean").returncode == 0
        assert not project_folder(root).exists()
    assert is_allowed(root, LOOSENING)
