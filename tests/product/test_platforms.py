"""Installations unlike the developer's: the oldest dependencies, a user's own site-packages, and Windows."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rust_ai_native.supervisor.system import PORTABLE_VARIABLE
from support.programs import HANG_SECS, commit_all, executable

TOP = Path(__file__).parents[2]
SOURCE = "/// Two.\npub fn two() -> u8 {\n    return 2;\n}\n\n#[test]\nfn fails() {\n    panic!();\n}\n"


def test_a_user_install_with_every_dependency_at_its_floor(project, serve, tmp_path):
    sources = tmp_path / "sources"
    for folder in ("supervisor", "lsp", "adapters"):
        shutil.copytree(TOP / folder, sources / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(TOP / file, sources)
    # Outside a virtual environment, so that only the user's site-packages hold us, as after `pip install --user`.
    options = [
        "--python",
        os.path.realpath(sys.executable),
        "--prefix",
        tmp_path / "user",
        "--resolution=lowest-direct",
    ]
    install = [executable("uv"), "pip", "install", "--quiet", *options, sources]
    subprocess.run(install, env=os.environ | {"UV_NATIVE_TLS": "1"}, check=True, timeout=HANG_SECS)
    env = {"PYTHONUSERBASE": str(tmp_path / "user"), PORTABLE_VARIABLE: "1"}
    root = project({".gitignore": "target\n", "src/lib.rs": SOURCE, "spec/a.md": "# A {#a}\n"})
    commit_all(root)

    def run(*arguments):
        command = [tmp_path / "user/bin/rust-ai-native", *arguments]
        done = subprocess.run(command, cwd=root, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("init", "--adopt")
    assert json.loads(run("floor", "--no-loosening", "--json"))["status"] == "green"
    run("install", "codex")
    assert "floor" in run("runs")
    host = serve(command=[tmp_path / "user/bin/rust-ai-native-mcp", "--path", root], env=env)
    assert host.call("floor").status == "green"
    assert host.call("tcg_validate", file="src/lib.rs", content="fn f() -> u8 { true }").status == "red"


@pytest.mark.quick
@pytest.mark.parametrize("entry", ["cli", "conform", "mcp", "specmap", "tcg"])
def test_on_windows_each_executable_points_to_wsl(entry):
    as_on_windows = "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None"
    code = f"{as_on_windows}; from rust_ai_native.adapters.main import {entry}; {entry}()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "WSL" in done.stderr
