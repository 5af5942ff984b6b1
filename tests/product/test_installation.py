"""The package as users get it: a wheel or a git URL, by pip or `uv tool`, in a new environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.programs import commit_all, executable
from support.projects import manifest, write

TOP = Path(__file__).parents[2]


def run(*argv, cwd=None, **env):
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def sources(tmp_path):
    """A repository of what a release is built from, since a build leaves files in its tree."""
    copy = tmp_path / "sources"
    for folder in ("supervisor", "lsp", "adapters"):
        shutil.copytree(TOP / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(TOP / file, copy)
    commit_all(copy)
    return copy


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_copy_runs_the_floor_the_oracle_and_init(sources, project, tmp_path, form, installer):
    what = f"git+{sources.as_uri()}"
    if form == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", sources)
        (what,) = (tmp_path / "dist").glob("*.whl")
    if installer == "pip":
        run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
        run(sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python", "install", "--no-compile", what)
    else:
        folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "env/bin")}
        run(executable("uv"), "tool", "install", "--python", sys.executable, what, UV_NATIVE_TLS="1", **folders)
    shutil.rmtree(sources)
    programs = tmp_path / "env/bin"
    assert len(list(programs.glob("rust-ai-native*"))) == 5
    root = project({"src/lib.rs": 'specmark::scope!("spec://app/a#a");\n', "spec/a.md": "# A {#a}\n"})
    run(programs / "rust-ai-native", "init", "--specmark", cwd=root)
    write(root, {"Cargo.toml": manifest(extra='[dependencies]\nspecmark = { path = "discipline/specmark" }\n')})
    assert json.loads(run(programs / "rust-ai-native", "floor", "--json", cwd=root))["status"] == "green"
    validated = json.loads(run(programs / "rust-ai-native-tcg", "validate", "src/lib.rs", "--json", cwd=root))
    assert validated["engine"] == "rustc" and not validated["degraded"]
