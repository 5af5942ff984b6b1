"""Putting `rust-ai-native hook` among a host's hooks, beside those that are there, and taking it away again."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import NamedTuple

from rust_ai_native.adapters.hosts import jsonc
from rust_ai_native.adapters.hosts.hooks.events import FORMATS, HookFormat, Moment
from rust_ai_native.supervisor import NAME

OPENCODE_PLUGIN = f".opencode/plugins/{NAME}.js"
_SECONDS: dict[Moment, int] = {"start": 60, "before call": 60, "after call": 600, "stop": 3600}
"""The first edit may have to build every dependency, and a stop runs the floor."""
_NEVER_BLOCKING = "|| exit 1"
"""Hosts take other exit codes for a block, such as the shell's for a missing program, or ours for an unknown flag."""
_FAILED = f"{NAME} is not installed or has failed, so nothing was checked. Try its command in .codex/hooks.json"
_TELLING_CODEX = f"|| echo '{json.dumps({'systemMessage': _FAILED})}'"
"""Of a hook that fails, Codex shows only the exit code."""

_WORD = r"""(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|#])++"""
_HOOK = rf"(?: +--path[= ]{_WORD})? +hook(?![\w.-])"
_RUNS_OUR_HOOK = re.compile(rf"""(?<![\w.-]){NAME}['"]?{_HOOK}""")
_ONLY_OUR_HOOK = re.compile(
    rf"(?P<variables>(?:env +)?(?:\w+=(?:{_WORD})? +)*+)(?P<program>{_WORD})(?P<arguments>{_HOOK}(?: +{_WORD})*)"
    r" *(?P<ending>\|\| *(?:true|exit [01]|echo '[^']*'))?"
)
"""A person may have added variables and flags. A command that does more is theirs, and is never changed."""


class _Hook(NamedTuple):
    group: int
    place_in_group: int
    command: str


def registered(events: Iterable[str], text: str) -> dict[str, str]:
    """The command that runs our hook, for each of `events` that has one in a settings file's text."""
    return {event: hook.command for event in events for hook in reversed(list(_our_hooks(event, text)))}


def commands_for(host: HookFormat, program: str | None, present: dict[str, str]) -> dict[str, str]:
    """Each event's command, with what a person has added to the `present` one. With no `program`, that stays too.

    The hooks must agree on such variables as the cache's folder, so a new one gets those that all the others have.
    """
    variables = {found["variables"] for found in map(_ONLY_OUR_HOOK.fullmatch, present.values()) if found}
    new = f"{variables.pop() if len(variables) == 1 else ''}{NAME} hook"
    ending = _TELLING_CODEX if host is FORMATS["codex"] else _NEVER_BLOCKING
    return {event: _up_to_date(present.get(event, new), program, ending) for event in host.events}


def with_hooks(host: HookFormat, commands: dict[str, str], text: str) -> str:
    """A settings file's text with each event's command, and with the tools for which it must run."""
    text = jsonc.with_document(text)
    for event, command in commands.items():
        path, moment = ("hooks", event), host.events[event]
        matcher = {"matcher": tools} if (tools := host.matcher(moment)) else {}
        groups = jsonc.value_at(jsonc.loads(text), path, list)
        hook = {"type": "command", "command": command, "timeout": _SECONDS[moment] * host.units_per_second}
        if ours := next(_our_hooks(event, text), None):
            group, place = groups[ours.group], (*path, ours.group, "hooks", ours.place_in_group)
            if len(group["hooks"]) == 1 or matcher.items() <= group.items():
                text = jsonc.merge(jsonc.put(text, (*place, "command"), command), (*path, ours.group), matcher)
                continue
            # The matcher is another hook's too, so ours moves to a group of its own.
            hook = group["hooks"][ours.place_in_group] | {"command": command}
            text = jsonc.remove(text, place)
        text = jsonc.put(text, (*path, len(groups)), {**matcher, "hooks": [hook]})
    return text


def without_hooks(events: Iterable[str], text: str) -> str:
    """A group goes with its last hook."""
    for event in events:
        for ours in reversed(list(_our_hooks(event, text))):
            if _ONLY_OUR_HOOK.fullmatch(ours.command):
                group = ("hooks", event, ours.group)
                is_last = len(jsonc.loads(text)["hooks"][event][ours.group]["hooks"]) == 1
                text = jsonc.remove(text, group if is_last else (*group, "hooks", ours.place_in_group))
    return text


def opencode_plugin(program: str, text: str) -> str:
    """The whole file is ours, so its old `text` does not matter."""
    template = files("rust_ai_native.adapters").joinpath("data/opencode-plugin.js").read_text("utf-8")
    return template.replace(json.dumps(NAME), json.dumps(program), 1)


def is_our_plugin(text: str) -> bool:
    return f"Written by `{NAME} install" in text


def _up_to_date(command: str, program: str | None, ending: str) -> str:
    if not (found := _ONLY_OUR_HOOK.fullmatch(command)):
        return command
    started = shlex.quote(program) if program else found["program"]
    return f"{found['variables']}{started}{found['arguments']} {found['ending'] or ending}"


def _our_hooks(event: str, text: str) -> Iterator[_Hook]:
    document = jsonc.loads(jsonc.with_document(text))
    for number, group in enumerate(jsonc.value_at(document, ("hooks", event), list)):
        for index, hook in enumerate(jsonc.value_at(group, ("hooks",), list)):
            if _RUNS_OUR_HOOK.search(command := jsonc.value_at(hook, ("command",), str)):
                yield _Hook(number, index, command)
