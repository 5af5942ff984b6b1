"""Projects that earlier releases adopted and installed work unchanged.

`first_release/` holds the files that `3d71888` wrote, and `second_release/` those of `f0d886c`. `BIN` and `PROJECT`
stand for two folders, and `dot.` for a leading dot, so that no host takes a fixture's entries for this repository's.
"""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import tomli

from rust_ai_native.supervisor.cache import project_folder
from support.programs import cli, commit_all, executable
from support.projects import tree, write


def _project_of(release, tmp_path):
    root = tmp_path.resolve() / "app"
    for name, content in tree(Path(__file__).with_name(release)).items():
        text = content.decode().replace("BIN/", f"{os.path.dirname(executable())}/").replace("PROJECT", str(root))
        write(root, {name.replace("dot.", "."): text})
    commit_all(write(root, {".gitignore": "target\nCargo.lock\n"}))
    return root


@pytest.fixture
def root(tmp_path):
    return _project_of("first_release", tmp_path)


@pytest.fixture
def second(tmp_path):
    return _project_of("second_release", tmp_path)


def _edit(root, old, new):
    library = root / "src/lib.rs"
    library.write_text(library.read_text().replace(old, new))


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


def test_the_second_releases_entries_serve_its_steps_baselines_and_tags(second, serve):
    before = tree(second)
    codex = tomli.loads((second / ".codex/config.toml").read_text())["mcp_servers"]["rust-ai-native"]
    gemini = json.loads((second / ".gemini/settings.json").read_text())["mcpServers"]["rust-ai-native"]
    opencode = json.loads((second / "opencode.json").read_text())["mcp"]["rust-ai-native"]
    claude = json.loads((second / ".mcp.json").read_text())["mcpServers"]["rust-ai-native"]
    for command in ([codex["command"], *codex["args"]], [gemini["command"], *gemini["args"]], opencode["command"]):
        assert {"floor", "conform_check"} <= set(serve(command=command, cwd="/").tools())
    host = serve(command=[executable(claude["command"]), *claude["args"]], cwd=second)

    steps = {step["name"]: step["status"] for step in host.call("floor").data["steps"]}
    names = "fmt test clippy conform specmap test-gate no-default-features all-features no-std manifest"
    assert steps == dict.fromkeys(names.split(), "green")
    assert len(host.call("trace_explain", target="spec://app/app#counting").data["edges"]) == 2
    assert {name: content for name, content in tree(second).items() if name != "Cargo.lock"} == before

    _edit(second, "fn restart(", "fn rewind(")
    red = [step["name"] for step in host.call("floor", keep_going=True).data["steps"] if step["status"] == "red"]
    assert red == ["clippy", "all-features"]


def test_a_loosening_that_the_second_release_allowed_stays_allowed(second):
    line = "src/lib.rs: test parses_zero no longer runs (#[ignore])"
    write(project_folder(second), {"allowed/df4b8ef4663dc0b11d17be4bc93eab645e646a881dbba7087e009e2b2c89cb7f": line})
    _edit(second, "fn parses_zero", "#[ignore]\nfn parses_zero")
    floor = json.loads(cli(second, "floor", "--tidy", "--no-loosening", "--json").stdout)
    assert (floor["status"], floor["allowed"], floor["loosened"]) == ("green", [line], [])


@pytest.mark.parametrize(
    ("file", "after_a_call", "tool", "at_a_stop"),
    [
        (".claude/settings.local.json", "PostToolUse", "Bash", "Stop"),
        (".codex/hooks.json", "PostToolUse", "Bash", "Stop"),
        (".gemini/settings.json", "AfterTool", "run_shell_command", "AfterAgent"),
        (".opencode/plugins/rust-ai-native.js", "PostToolUse", "Bash", "Stop"),
    ],
)
def test_the_second_releases_hooks_send_an_agent_back(second, file, after_a_call, tool, at_a_stop):
    def send(name, **fields):
        text = (second / file).read_text()
        if file.endswith(".js"):
            command = [re.search(r'PROGRAM = "(.*)"', text)[1], "hook"]
        else:
            command = shlex.split(json.loads(text)["hooks"][name][0]["hooks"][0]["command"])
        event = json.dumps({"hook_event_name": name, "session_id": "one", "cwd": str(second), **fields})
        done = subprocess.run(command, cwd=second, input=event, capture_output=True, text=True, check=True)
        return json.loads(done.stdout or "{}")

    send("SessionStart")
    _edit(second, "first: u8", "first: bool")
    assert "E0308" in str(send(after_a_call, tool_name=tool))
    stop = send(at_a_stop)
    assert stop["decision"] in ("block", "deny") and "E0308" in stop["reason"]
