"""Projects that use our `specmark`, which is built once."""

import pytest

from support.conform import app, host  # noqa: F401
from support.programs import cli
from support.projects import crate


@pytest.fixture(scope="session")
def specmark_home(tmp_path_factory):
    root = crate(tmp_path_factory.mktemp("tags") / "app")
    assert cli(root, "init", "--specmark").returncode == 0
    return root


@pytest.fixture
def uses_specmark(specmark_home, monkeypatch):
    """The lines that a manifest needs."""
    monkeypatch.setenv("CARGO_TARGET_DIR", str(specmark_home / "target"))
    return f'[dependencies]\nspecmark = {{ path = "{specmark_home}/discipline/specmark" }}\n'
