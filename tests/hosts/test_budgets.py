"""No host cuts anything of ours, and the everyday set is small."""

import json

import pytest

from support.programs import eventually
from support.suites import WAITS, lib, release, starts

STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def whole(reply):
    return {"content": [{"type": "text", "text": reply.text}], "structuredContent": reply.data}


FITS = {
    "claude-code": lambda reply: len(reply.text) <= 10_000,
    "codex-mcp-client": lambda reply: len(json.dumps(whole(reply))) <= 40_000,
    "gemini-cli-mcp-client": lambda reply: len(json.dumps(json.dumps(whole(reply)))) <= 25_000,
    "opencode": lambda reply: reply.text.count("\n") < 2000,
}


def test_a_long_failure_fits_what_each_host_shows(project, serve):
    root = project(lib(*['panic!("{}", "\\"\\n".repeat(2000));'] * 12))
    for client, fits in FITS.items():
        reply = serve(root, "--tools", "cargo_test", client=client).call("cargo_test")
        assert reply.status == "red" and "t0" in reply.text and fits(reply), client


@pytest.mark.quick
def test_codex_is_not_sent_what_it_would_repeat_with_each_tool(project, serve):
    host = serve(project(), "--tools", "core,dev", client="codex-mcp-client")
    tools, instructions = host.tools().values(), host.greeting["instructions"]
    assert len(instructions) <= 250 and not any("outputSchema" in tool for tool in tools)
    assert sum(len(json.dumps(tool)) + len(instructions) for tool in tools) < 40_000


@pytest.mark.quick
def test_the_everyday_set_is_small_and_its_instructions_name_only_its_tools(project, serve):
    host = serve(project(), "--tools", "everyday")
    listed = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in host.tools().values()]
    assert len(listed) == 10 and len(json.dumps(listed)) <= 10_000
    instructions = host.greeting["instructions"]
    assert "`floor`" in instructions[:250] and "`rename`" in instructions and "`init`" not in instructions
    assert "floor" not in serve(project(), "--tools", "outline").greeting["instructions"]


def test_without_a_handshake_the_next_call_names_its_run(project, serve):
    root = project(WAITS)
    host = serve(root, "--tools", "cargo_test")
    running = host.call("cargo_test", _meta=STATELESS, filter="waits", wait_secs=0).data
    assert running["next_call"]["arguments"] == {"filter": "waits", "resume": running["run"]}
    assert eventually(lambda: starts(root))
    assert host.call("cargo_test", _meta=STATELESS, filter="waits", wait_secs=0).data["run"] == running["run"]
    release(root)
    assert host.call("cargo_test", _meta=STATELESS, resume=running["run"]).status == "green" and starts(root) == 1
    assert "without `resume`" in host.call("cargo_test", _meta=STATELESS, resume=running["run"]).text


@pytest.mark.quick
def test_a_cursor_that_we_never_gave_is_invalid(project, serve):
    host = serve(project())
    for method in ("tools/list", "prompts/list", "resources/list", "resources/templates/list"):
        assert [host.request(method, {"cursor": each})["error"]["code"] for each in ("x", "7", "", 3)] == [-32602] * 4
