"""Putting our entry into a host's configuration, or printing it where that file cannot be edited safely."""

import json
import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rust_ai_native.adapters.hosts import jsonc
from rust_ai_native.adapters.hosts.entries import HOSTS, server_entry
from rust_ai_native.adapters.hosts.results import Installation, Placement
from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.project.editing import rewrite
from rust_ai_native.adapters.project.toolchain import executable
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal

_HOOK_FILE = ".claude/settings.json"
_HOOK_SECS = 600
"""The first edit may have to build every dependency."""
# Hosts replace these in an entry's strings, and have no way to escape them.
_EXPANDED = re.compile(r"\$[{\w]|\{(env|file):")

_Edit = Callable[[str], str]
"""From a file's text to that with our entry. From no text, it gives the entry to print."""


def install_for(root: Path, name: str, *, only_print: bool, dev: bool, hook: bool) -> Installation:
    host = HOSTS[name]
    if hook and name != "claude-code":
        raise Refusal(f"--hook is a post-edit hook of claude-code, not of {name}; leave it out")
    if name not in ("codex", "zed") and (found := _EXPANDED.search(f"{root} {executable(NAME)}")):
        raise Refusal(
            f"{name} would read `{found[0]}` in {root} or {executable(NAME)} as a variable; rename the folder"
        )
    file = next((each for each in host.files if (root / each).exists()), host.files[0])
    entry = partial(server_entry, name, root, dev=dev)
    edits: dict[str, _Edit] = {file: partial(_in_toml if file.endswith(".toml") else _in_json, host.table, entry)}
    if hook:
        edits[_HOOK_FILE] = _with_hook
    files = [_place(root, each, edit, only_print) for each, edit in edits.items()]
    if failed := [f"{each.file} was left alone: {each.reason}" for each in files if each.reason]:
        return Installation(status="red", verdict=f"{'; '.join(failed)}. Add the printed entry by hand", files=files)
    if only_print:
        return Installation(status="green", verdict=f"this belongs in {' and '.join(edits)}", files=files)
    notes = ["The entry holds this machine's paths, so each clone and worktree runs `install` for itself", host.note]
    verdict = f"{NAME} is set up for {name}; restart the host to load it"
    return Installation(status="green", verdict=verdict, files=files, notes=[f"{note}." for note in notes if note])


def _place(root: Path, file: str, edit: _Edit, only_print: bool) -> Placement:
    path, alone = root / file, edit("").rstrip()
    if only_print:
        return Placement(file, "printed", alone)
    try:
        old = read_text(path) if path.exists() else ""
        if (new := edit(old)) != old:
            rewrite(path, new)
    except (Refusal, OSError, ValueError, RecursionError) as error:
        return Placement(file, "left alone", alone, str(error))
    return Placement(file, "current" if new == old else "written", alone)


def _in_json(table: str, entry: Callable[[Any], dict[str, Any]], text: str) -> str:
    text = jsonc.with_document(text)
    present = _checked(_at(jsonc.loads(text), (table, NAME), dict))
    return jsonc.merge(text, (table, NAME), entry(present))


def _in_toml(table: str, entry: Callable[[Any], dict[str, Any]], text: str) -> str:
    import tomli
    import tomlkit

    before = tomli.loads(text)
    present = _checked(_at(before, (table, NAME), dict))
    document = tomlkit.parse(text)
    ours = document.setdefault(table, tomlkit.table(is_super_table=True)).setdefault(NAME, {})
    _merge_table(ours, wanted := entry(present))
    # tomlkit can misplace a key among dotted keys and tables out of order, so a second parser reads the result back.
    before.setdefault(table, {})[NAME] = present | wanted
    if tomli.loads(text := document.as_string()) != before:
        raise Refusal("its layout would not take the entry")
    return text


def _merge_table(table: Any, wanted: dict[str, Any]) -> None:
    """Member by member, so that the comments between them stay."""
    for key, value in wanted.items():
        if key in table and isinstance(value, dict):
            _merge_table(table[key], value)
        elif isinstance(value, list) and key in table and table[key] == value[: len(table[key])]:
            table[key].extend(value[len(table[key]) :])
        elif table.get(key) != value:
            table[key] = value


def _with_hook(text: str) -> str:
    text, path = jsonc.with_document(text), ("hooks", "PostToolUse")
    command = shlex.join([str(executable(NAME)), "hook"])
    groups = _at(jsonc.loads(text), path, list)
    for number, group in enumerate(groups):
        for index, present in enumerate(_at(group, ("hooks",), list)):
            if re.search(rf"{NAME}['\"]? hook$", _at(present, ("command",), str)):
                return jsonc.put(text, (*path, number, "hooks", index, "command"), command)
    hooks = [{"type": "command", "command": command, "timeout": _HOOK_SECS}]
    return jsonc.put(text, (*path, len(groups)), {"matcher": "Edit|MultiEdit|Write", "hooks": hooks})


def _checked(present: dict[str, Any]) -> dict[str, Any]:
    for key, kind in (("env", dict), ("environment", dict), ("env_vars", list)):
        _at(present, (key,), kind)
    return present


def _at(document: Any, path: tuple[str, ...], kind: type) -> Any:
    """The value at `path`; an empty one if there is none."""
    for key in path:
        if not isinstance(document, dict):
            raise Refusal(f"what should hold `{key}` is not an object")
        if key not in document:
            return kind()
        document = document[key]
    if not isinstance(document, kind):
        raise Refusal(f"`{'.'.join(path)}` has an unexpected value, {json.dumps(document, default=str)[:40]}")
    return document
