"""`doctor` runs each program, and names the fix for each gap."""

import json
import os

from support.programs import cli
from support.projects import write


def checkup(root, scripts=None, **env):
    folder = write(root.parent / "bin", {name: f"#!/bin/sh\n{body}\n" for name, body in (scripts or {}).items()})
    for name in scripts or ():
        (folder / name).chmod(0o755)
    finished = cli(root, "doctor", "--json", env={"PATH": f"{folder}:{os.environ['PATH']}", **env})
    return finished.returncode, json.loads(finished.stdout)["checks"]


def test_a_whole_installation(project):
    finished = cli(project(), "doctor")
    assert finished.returncode == 0, finished.stdout
    good = {line.split()[1] for line in finished.stdout.splitlines() if line.startswith("ok")}
    programs = {"cargo", "rustc", "rustfmt", "cargo-clippy", "cargo-nextest", "rust-analyzer", "git"}
    assert good == programs | {"rust-src", "linker", "llvm-tools", "bubblewrap", "cache"}


def test_gaps_and_namesakes(project):
    root = project()
    scripts = {
        "rust-analyzer": "echo \"error: Unknown binary 'rust-analyzer' in official toolchain\" >&2; exit 1",
        "bwrap": "echo 'bwrap: no user namespaces' >&2; exit 1",
        "rust-ai-native": "echo rust-ai-native 0.9.0",
        "rust-ai-native-mcp": "exit 2",
    }
    code, checks = checkup(root, scripts, RUST_SRC_PATH=str(root), RUST_AI_NATIVE_CACHE=str(root / "Cargo.toml/cache"))
    fixes = {check["name"]: check["fix"] for check in checks if check["state"] == "gap"}
    assert code == 1 and fixes.keys() == {"rust-analyzer", "rust-src", "cache"}
    assert "rustup component add rust-analyzer" in fixes["rust-analyzer"]
    sandbox, older, original, *_ = (check for check in checks if check["state"] == "warning")
    assert "install bubblewrap" in sandbox["fix"]
    assert "0.9.0" in older["found"] and "rust-ai-native-mcp is from another installation" in original["found"]
