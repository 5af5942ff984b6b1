"""Whose change it is, and what a stop then does, as tables."""

import os
from pathlib import Path

import pytest

from rust_ai_native.adapters.authorship.looks import Change
from rust_ai_native.adapters.hosts.hooks.agents import AgentRecord, LastStop
from rust_ai_native.adapters.hosts.hooks.claims import claim_of, end_call, note_event
from rust_ai_native.adapters.hosts.hooks.events import HookEvent
from rust_ai_native.adapters.hosts.hooks.stopping import what_to_do

pytestmark = pytest.mark.quick

START, STOP = HookEvent("SessionStart"), HookEvent("Stop")
MCP = "mcp__rust-ai-native__floor"


def before(call="1", tool="Bash", **fields):
    return HookEvent("PreToolUse", tool_name=tool, tool_use_id=call, **fields)


def after(call="1", tool="Bash", **fields):
    return HookEvent("PostToolUse", tool_name=tool, tool_use_id=call, **fields)


def edit(file, name="PostToolUse"):
    return HookEvent(name, tool_name="Edit", tool_input={"file_path": file})


def own_work(*story):
    """A story has events, and the names of files as they change. This gives the agent's changes, as `NAME@PLACE`."""
    record, unclaimed, own = AgentRecord(began=0), [], []
    for now, happening in enumerate(story, start=1):
        if isinstance(happening, str):
            unclaimed.append(Change(os.fsencode(happening), b"old", b"new", now))
            continue
        edited = Path(happening.tool_input["file_path"]) if happening.tool_input else None
        if claim := claim_of(happening, end_call(record, happening), edited, unclaimed):
            own += claim.changes if claim.is_own_work else []
            unclaimed = [change for change in unclaimed if change not in claim.changes]
        note_event(record, happening, now)
    return " ".join(f"{os.fsdecode(change.path)}@{change.seen_at}" for change in own)


CASES = {
    "during a command": ([START, before(), "a", "b", after()], "a@3 b@4"),
    "before the agent began": (["a", START, before(), after()], ""),
    "between its calls": ([START, before(), after(), "a", before("2"), after("2")], ""),
    "after its last call": ([START, before(), after(), "a", STOP], ""),
    "during the first of two calls at once": ([START, before(), "a", before("2"), after("2"), after()], "a@3"),
    "during a call that never ended": ([START, before(), "a", STOP], ""),
    "the host did not say when the call began": (["a", START, "b", after()], "b@3"),
    "nothing is known of the agent": (["a", after()], ""),
    "a tool that names its file": ([START, "a", "b", edit("a")], "a@2"),
    "the person had changed that file too": ([START, "a", "a", edit("a")], "a@3"),
    "an edit that failed": ([START, "a", edit("a", "PostToolUseFailure")], ""),
    "a call whose end Codex does not report": (
        [START, before(tool=MCP, turn_id="t"), "a", HookEvent("Stop", turn_id="t")],
        "a@3",
    ),
    "the same, but a new turn has begun": (
        [START, before(tool=MCP, turn_id="t"), "a", HookEvent("Stop", turn_id="u")],
        "",
    ),
}


@pytest.mark.parametrize(("story", "expected"), CASES.values(), ids=CASES)
def test_a_change_is_the_agents(story, expected):
    assert own_work(*story) == expected


@pytest.mark.parametrize(
    ("last", "fields", "last_changed", "expected"),
    [
        (LastStop(), {}, 0, "nothing"),
        (LastStop(), {}, 5, "check"),
        (LastStop(at=9), {}, 5, "nothing"),
        (LastStop(at=9, folder="/a", times_sent_back=1), {"cwd": "/a"}, 10, "check"),
        (LastStop(at=9, folder="/a", times_sent_back=1), {"cwd": "/a"}, 5, "let go"),
        (LastStop(at=9, folder="/a", times_sent_back=1), {"cwd": "/b"}, 5, "check"),
        (LastStop(at=9, folder="/a", times_sent_back=1), {"cwd": "/b", "stop_hook_active": True}, 5, "let go"),
    ],
)
def test_a_stop_checks_only_what_is_new(last, fields, last_changed, expected):
    assert what_to_do(last, HookEvent("Stop", **fields), last_changed) == expected
