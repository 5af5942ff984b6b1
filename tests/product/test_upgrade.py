"""A project that the first release adopted and installed works unchanged.

`first_release/` holds the files that it wrote. `BIN` and `PROJECT` stand for two folders, and `dot.` for a leading dot,
so that no host takes the fixture's entries for this repository's.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
import tomli

from support.programs import commit_all, executable
from support.projects import tree, write


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "app"
    for name, content in tree(Path(__file__).with_name("first_release")).items():
        text = content.decode().replace("BIN/", f"{os.path.dirname(executable())}/").replace("PROJECT", str(root))
        write(root, {name.replace("dot.", "."): text})
    commit_all(write(root, {".gitignore": "target\nCargo.lock\n"}))
    return root


def test_its_entries_serve_its_baselines_and_nothing_is_rewritten(root, serve):
    before = tree(root)
    claude = json.loads((root / ".mcp.json").read_text())["mcpServers"]["rust-ai-native"]
    codex = tomli.loads((root / ".codex/config.toml").read_text())["mcp_servers"]["rust-ai-native"]
    assert len(serve(command=[codex["command"], *codex["args"]], cwd="/").tools()) == 18
    host = serve(command=[claude["command"], *claude["args"]], cwd=root)
    for tool in ("floor", "test_gate", "conform_check", "specmap_check", "tripwire", "cargo_check"):
        assert host.call(tool).status == "green", tool
    assert host.call("ledger_render", check=True).status == "green"
    assert {name: content for name, content in tree(root).items() if name != "Cargo.lock"} == before

    library = (root / "src/lib.rs").read_text()
    write(root, {"src/lib.rs": f"{library}\nfn other(text: &str) -> u8 {{\n    text.parse().unwrap()\n}}\n"})
    red = [step["name"] for step in host.call("floor", keep_going=True).data["steps"] if step["status"] == "red"]
    assert red == ["clippy", "conform"]


def test_its_hook_still_reports_a_breaking_edit(root):
    (group,) = json.loads((root / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    library = root / "src/lib.rs"
    event = {"tool_name": "Write", "tool_input": {"file_path": str(library)}, "cwd": str(root)}
    library.write_text(library.read_text().replace("first: 1", 'first: "1"'))
    command = shlex.split(group["hooks"][0]["command"])
    done = subprocess.run(command, cwd=root, input=json.dumps(event), capture_output=True, text=True, check=True)
    assert "E0308" in json.loads(done.stdout)["reason"]
