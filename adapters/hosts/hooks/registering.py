"""Putting `rust-ai-native hook` among a host's hooks, beside those that are there."""

import json
import re
import shlex
from importlib.resources import files

from rust_ai_native.adapters.hosts import jsonc
from rust_ai_native.adapters.hosts.hooks.events import HookFormat, Moment
from rust_ai_native.supervisor import NAME

OPENCODE_PLUGIN = f".opencode/plugins/{NAME}.js"
_SECONDS: dict[Moment, int] = {"start": 60, "before call": 60, "after call": 600, "stop": 3600}
"""The first edit may have to build every dependency, and a stop runs the floor."""
_OUR_COMMAND = re.compile(rf"{NAME}['\"]? hook$")


def with_hooks(host: HookFormat, program: str, events: list[str], text: str) -> str:
    """A settings file's text with our hook at each of `events`. One that is there already is brought up to date."""
    text, command = jsonc.with_document(text), shlex.join([program, "hook"])
    for event in events:
        path, moment = ("hooks", event), host.events[event]
        matcher = {"matcher": tools} if (tools := host.matcher(moment)) else {}
        groups = jsonc.value_at(jsonc.loads(text), path, list)
        if (place := _find_ours(groups)) is None:
            hook = {"type": "command", "command": command, "timeout": _SECONDS[moment] * host.units_per_second}
            text = jsonc.put(text, (*path, len(groups)), {**matcher, "hooks": [hook]})
            continue
        group, index = place
        text = jsonc.put(text, (*path, group, "hooks", index, "command"), command)
        if len(groups[group]["hooks"]) == 1:
            text = jsonc.merge(text, (*path, group), matcher)
    return text


def registered_events(host: HookFormat, text: str) -> list[str]:
    document = jsonc.loads(jsonc.with_document(text))
    groups = {event: jsonc.value_at(document, ("hooks", event), list) for event in host.events}
    return [event for event in host.events if _find_ours(groups[event])]


def opencode_plugin(program: str, text: str) -> str:
    """The whole file is ours, so its old `text` does not matter."""
    template = files("rust_ai_native.adapters").joinpath("data/opencode-plugin.js").read_text("utf-8")
    return template.replace(json.dumps(NAME), json.dumps(program), 1)


def _find_ours(groups: list[object]) -> tuple[int, int] | None:
    for number, group in enumerate(groups):
        for index, hook in enumerate(jsonc.value_at(group, ("hooks",), list)):
            if _OUR_COMMAND.search(jsonc.value_at(hook, ("command",), str)):
                return number, index
    return None
