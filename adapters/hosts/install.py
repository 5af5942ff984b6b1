"""Putting our entry into a host's configuration, or printing it where that file cannot be edited safely."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rust_ai_native.adapters.hosts import jsonc
from rust_ai_native.adapters.hosts.arguments import InstallArgs
from rust_ai_native.adapters.hosts.entries import HOSTS, SERVER, SERVER_VARIABLE, EntryPlan, is_on_path, server_entry
from rust_ai_native.adapters.hosts.hooks import registering
from rust_ai_native.adapters.hosts.hooks.events import FORMATS
from rust_ai_native.adapters.hosts.jsonc import value_at
from rust_ai_native.adapters.hosts.results import Installation, Placement
from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.toolchain import executable
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.fields import Place

# Hosts replace these in an entry's strings, and have no way to escape them.
_EXPANDED = re.compile(r"\$[{\w]|\{(env|file):")

_HOSTS_WITH_HOOKS = (*FORMATS, "opencode")
_Edit = Callable[[str], str]
"""From a file's text to that with our entry. From no text, it gives the entry to print."""


def install_for(place: Place, args: InstallArgs) -> Installation:
    name, host = args.host, HOSTS[args.host]
    if args.hook and name not in _HOSTS_WITH_HOOKS:
        raise Refusal(f"--hook is for {', '.join(_HOSTS_WITH_HOOKS)}, not for {name}; leave it out")
    # A host is opened at the top of a repository, even if the workspace is in a folder below.
    folder = place.start if place.start and place.root.is_relative_to(place.start) else place.root
    has_local_file = name in FORMATS and FORMATS[name].local_file is not None
    plan = EntryPlan(place.root, args, is_portable=args.shared or has_local_file)
    if not plan.is_portable and name not in ("codex", "zed"):
        _refuse_variables(name, f"{place.root} {executable(NAME)}")

    file = next((each for each in host.files if (folder / each).exists()), host.files[0])
    edits: dict[str, list[_Edit]] = {
        file: [partial(_in_toml if file.endswith(".toml") else _in_json, host.table, partial(server_entry, plan))]
    }
    more = _hook_edits(folder, args) if args.hook else []
    if has_local_file and not args.shared and not is_on_path(SERVER):
        more.append((FORMATS[name].local_file or "", _with_server_variable))
    for other, edit in more:
        edits.setdefault(other, []).append(edit)
    files = [_place(folder, each, edits[each], args.print) for each in edits]

    if failed := [f"{each.file} was left alone: {each.reason}" for each in files if each.reason]:
        return Installation(status="red", verdict=f"{'; '.join(failed)}. Add the printed entry by hand", files=files)
    if args.print:
        return Installation(status="green", verdict=f"this belongs in {' and '.join(edits)}", files=files)
    verdict = f"{NAME} is set up for {name}; restart the host to load it"
    return Installation(status="green", verdict=verdict, files=files, notes=_steps_left(plan, list(edits)))


def _refuse_variables(host: str, paths: str) -> None:
    if found := _EXPANDED.search(paths):
        raise Refusal(f"{host} would read `{found[0]}` in {paths} as a variable; rename the folder, or pass --shared")


def _hook_edits(folder: Path, args: InstallArgs) -> list[tuple[str, _Edit]]:
    program = NAME if args.shared else str(executable(NAME))
    if args.host == "opencode":
        return [(registering.OPENCODE_PLUGIN, partial(registering.opencode_plugin, program))]
    host = FORMATS[args.host]
    if args.shared or host.local_file is None:
        return [(host.shared_file, partial(registering.with_hooks, host, program, list(host.events)))]
    # A host runs the hooks of both files, so one that the team's file has is not added again.
    shared = []
    with suppress(Refusal, ValueError, RecursionError):
        shared = registering.registered_events(host, read_text(folder / host.shared_file))
    local = [event for event in host.events if event not in shared]
    edits: list[tuple[str, _Edit]] = []
    if shared and is_on_path(NAME):
        edits.append((host.shared_file, partial(registering.with_hooks, host, NAME, shared)))
    if local:
        edits.append((host.local_file, partial(registering.with_hooks, host, program, local)))
    return edits


def _with_server_variable(text: str) -> str:
    return jsonc.merge(jsonc.with_document(text), ("env", SERVER_VARIABLE), str(executable(SERVER)))


def _steps_left(plan: EntryPlan, files: list[str]) -> list[str]:
    """We grant no approval, so each is the person's to give."""
    args, host = plan.args, HOSTS[plan.args.host]
    steps = [*host.steps, *([host.hook_step] if args.hook and host.hook_step else [])]
    local = FORMATS[args.host].local_file if args.host in FORMATS else None
    if args.shared:
        steps.append(f"Commit {' and '.join(files)}. Everyone needs `{SERVER}` on the PATH that the host has")
        if not is_on_path(SERVER):
            steps.append(f"Put {executable(SERVER).parent} on your own PATH")
    elif not plan.is_portable:
        steps.append(f"Do not commit {' or '.join(files)}, with this machine's paths; --shared writes none")
    elif local in files:
        steps.append(f"Do not commit {local}, which holds this machine's paths")
    return [f"left to you: {step}." for step in steps]


def _place(root: Path, file: str, edits: list[_Edit], only_print: bool) -> Placement:
    def edit(text: str) -> str:
        for each in edits:
            text = each(text)
        return text

    path, alone = root / file, edit("").rstrip()
    if only_print:
        return Placement(file, "printed", alone)
    try:
        original = read_for_edit(path)
        old = original.text
        if (new := edit(old)) != old:
            original.rewrite(new)
    except (Refusal, OSError, ValueError, RecursionError) as error:
        return Placement(file, "left alone", alone, str(error))
    return Placement(file, "current" if new == old else "written", alone)


def _in_json(table: str, entry: Callable[[Any], dict[str, Any]], text: str) -> str:
    text = jsonc.with_document(text)
    present = _checked(value_at(jsonc.loads(text), (table, NAME), dict))
    wanted = entry(present)
    for key, value in wanted.items():
        # Merging keeps the comments between members, but cannot take one away.
        takes_away = isinstance(value, dict) and not present.get(key, {}).keys() <= value.keys()
        text = (jsonc.put if takes_away else jsonc.merge)(text, (table, NAME, key), value)
    return text


def _in_toml(table: str, entry: Callable[[Any], dict[str, Any]], text: str) -> str:
    import tomli
    import tomlkit

    before = tomli.loads(text)
    present = _checked(value_at(before, (table, NAME), dict))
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
            for gone in table[key].keys() - value.keys():
                del table[key][gone]
            _merge_table(table[key], value)
        elif isinstance(value, list) and key in table and table[key] == value[: len(table[key])]:
            table[key].extend(value[len(table[key]) :])
        elif table.get(key) != value:
            table[key] = value


def _checked(present: dict[str, Any]) -> dict[str, Any]:
    for key, kind in (("env", dict), ("environment", dict), ("env_vars", list)):
        value_at(present, (key,), kind)
    return present
