"""What four real hosts sent, as `scripts/hosts --record tests/hosts/recorded` saved it, is answered as they need."""

import json
from pathlib import Path

import pytest

from support.programs import cli, commit_all
from support.projects import write

HOSTS = ["claude-code", "codex", "gemini", "opencode"]
GOOD = (
    'const _: &str = env!("PKG_CONFIG_PATH");\n\n'
    "pub fn double(number: u32) -> u32 {\n    number * 2\n}\n\n"
    "#[test]\nfn doubles() {\n    assert_eq!(double(4), 8);\n}\n"
)
EDITS = [('"twice"', "E0308"), ("unknown", "E0425"), ("number * 3", None), ("2 * number", None)]


@pytest.fixture(autouse=True)
def variable_that_the_recorded_project_needs(monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", "set")


def recording(host, root):
    text = Path(__file__).with_name("recorded").joinpath(f"{host}.json").read_text()
    return json.loads(text.replace("PROJECT", str(root)))


@pytest.mark.parametrize("name", HOSTS)
def test_the_handshake_leads_to_a_green_floor(project, serve, name):
    root = project({"src/lib.rs": GOOD})
    host = serve(root, "--tools", "everyday", revision=None, cwd=root)
    for message in recording(name, root)["handshake"]:
        host.write(json.dumps(message))
        if "method" in message and "id" in message:
            result = host.reply_to(message["id"])["result"]
    assert result["structuredContent"]["status"] == "green"


@pytest.mark.parametrize("name", HOSTS)
def test_edits_are_checked_and_a_stop_on_red_is_sent_back(project, name):
    root = project({"src/lib.rs": GOOD, ".gitignore": "target\nCargo.lock\n"})
    commit_all(root)
    edits, stops = list(EDITS), []
    for event in recording(name, root)["events"]:
        code = None
        is_after_a_call = event["hook_event_name"] in ("PostToolUse", "PostToolUseFailure", "AfterTool")
        if is_after_a_call and not event["tool_name"].startswith("mcp_"):
            body, code = edits.pop(0)
            write(root, {"src/lib.rs": GOOD.replace("number * 2", body)})
        done = cli(root, "hook", stdin=json.dumps(event))
        assert (done.returncode, done.stderr) == (0, "")
        if event["hook_event_name"] in ("Stop", "AfterAgent"):
            stops.append(json.loads(done.stdout or "{}"))
        else:
            assert code in done.stdout if code else done.stdout == ""
    red, green = stops
    assert not edits and red["decision"] in ("block", "deny") and "doubles" in red["reason"]
    assert list(green) == ["systemMessage"] and green["systemMessage"].startswith("rust-ai-native: passed: ")
    assert "\n" not in green["systemMessage"]
