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
from rust_ai_native.adapters.hosts.hooks.events import FORMATS, HookFormat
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
_COMPILES_AHEAD = (
    "The server compiles ahead, so build scripts and macros run after each saved edit, whoever made it. "
    "To turn that off, take `--ahead` out of its entry."
)
_Edit = Callable[[str], str]
"""From a file's text to that with our entry. From no text, it gives the entry to print."""


def install_for(place: Place, args: InstallArgs) -> Installation:
    name, host = args.host, HOSTS[args.host]
    if args.hook and name not in _HOSTS_WITH_HOOKS:
        raise Refusal(f"--hook is for {', '.join(_HOSTS_WITH_HOOKS)}, not for {name}; leave it out")
    folder = host_folder(place)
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
    with_entries = [each.file for each in files if each.entry]
    verdict = f"{NAME} is set up for {name}; restart the host to load it"
    notes = [*([_COMPILES_AHEAD] if args.hook else []), *_steps_left(plan, with_entries)]
    return Installation(status="green", verdict=verdict, files=files, notes=notes)


def host_folder(place: Place) -> Path:
    """A host is opened at the top of a repository, even if the workspace is in a folder below."""
    return place.start if place.start and place.root.is_relative_to(place.start) else place.root


def _refuse_variables(host: str, paths: str) -> None:
    if found := _EXPANDED.search(paths):
        raise Refusal(f"{host} would read `{found[0]}` in {paths} as a variable; rename the folder, or pass --shared")


def _hook_edits(folder: Path, args: InstallArgs) -> list[tuple[str, _Edit]]:
    program = NAME if args.shared else str(executable(NAME))
    if args.host == "opencode":
        return [(registering.OPENCODE_PLUGIN, partial(registering.opencode_plugin, program))]
    host = FORMATS[args.host]
    in_shared, in_local = (_registered(folder, file, host) for file in (host.shared_file, host.local_file))
    commands = registering.commands_for(host, program, in_local | in_shared)
    if host.local_file is None:
        return [(host.shared_file, partial(registering.with_hooks, host, commands))]
    # A host runs the hooks of both files, so each event is in only one: the team's, if that has it.
    shared = commands
    if not args.shared:
        updated = registering.commands_for(host, NAME if is_on_path(NAME) else None, in_shared)
        shared = {event: command for event, command in updated.items() if event in in_shared}
    edits: list[tuple[str, _Edit]] = []
    if shared:
        edits.append((host.shared_file, partial(registering.with_hooks, host, shared)))
    if doubled := [event for event in shared if event in in_local]:
        edits.append((host.local_file, partial(registering.without_hooks, doubled)))
    if local := {event: command for event, command in commands.items() if event not in shared}:
        edits.append((host.local_file, partial(registering.with_hooks, host, local)))
    return edits


def _registered(folder: Path, file: str | None, host: HookFormat) -> dict[str, str]:
    """A fault in the file is reported when it is edited."""
    with suppress(Refusal, ValueError, RecursionError):
        return registering.registered(host.events, read_text(folder / file)) if file else {}
    return {}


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

    from rust_ai_native.adapters.hosts.toml_entry import with_entry

    return with_entry(table, entry(_checked(value_at(tomli.loads(text), (table, NAME), dict))), text)


def _checked(present: dict[str, Any]) -> dict[str, Any]:
    for key, kind in (("env", dict), ("environment", dict), ("env_vars", list)):
        value_at(present, (key,), kind)
    return present
