"""Taking out of a host's configuration what `install` wrote, in this release or an earlier one, and nothing else."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import tomli

from rust_ai_native.adapters.hosts import jsonc, toml_entry
from rust_ai_native.adapters.hosts.entries import HOSTS, SERVER_VARIABLE
from rust_ai_native.adapters.hosts.hooks import registering
from rust_ai_native.adapters.hosts.hooks.events import FORMATS
from rust_ai_native.adapters.hosts.install import host_folder
from rust_ai_native.adapters.hosts.jsonc import value_at
from rust_ai_native.adapters.hosts.results import Removal, Uninstallation
from rust_ai_native.adapters.project.editing import Original, read_for_edit
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.fields import Place

_Parts = dict[str, Callable[[str], str]]
"""By the name of each thing of ours that a file may hold, what gives the file's text without it."""


def uninstall_from(place: Place, name: str) -> Uninstallation:
    folder = host_folder(place)
    removals = (_remove(folder, file, parts) for file, parts in _parts_by_file(name).items())
    files = [each for each in removals if each.removed or each.reason or each.kept]
    if failed := [f"{each.file} was left alone: {each.reason}" for each in files if each.reason]:
        verdict = f"{'; '.join(failed)}. Repair it and repeat this, or remove {NAME} from it by hand"
        return Uninstallation(status="red", verdict=verdict, files=files)
    if not any(each.removed for each in files):
        return Uninstallation(status="green", verdict=f"{folder} has nothing to remove for {name}", files=files)
    return Uninstallation(status="green", verdict=f"{NAME} is removed from {name}; restart the host", files=files)


def _parts_by_file(name: str) -> dict[str, _Parts]:
    host = HOSTS[name]
    files: dict[str, _Parts] = defaultdict(dict)
    for file in host.files:
        is_toml = file.endswith(".toml")
        files[file]["the server"] = partial(_without_table if is_toml else _without_member, host.table, NAME)
    if hooks := FORMATS.get(name):
        for file in filter(None, (hooks.shared_file, hooks.local_file)):
            files[file]["the hooks"] = _without_hooks
        if hooks.local_file:
            files[hooks.local_file][SERVER_VARIABLE] = partial(_without_member, "env", SERVER_VARIABLE)
    if name == "opencode":
        files[registering.OPENCODE_PLUGIN]["the plugin"] = lambda text: "" if registering.is_our_plugin(text) else text
    return files


def _remove(folder: Path, file: str, parts: _Parts) -> Removal:
    removal = Removal(file)
    try:
        original = read_for_edit(folder / file)
        text = original.text
        for part, without in parts.items():
            if (shorter := without(text)) != text:
                removal.removed.append(part)
                text = shorter
        if "the hooks" in parts:
            removal.kept = sorted(set(registering.registered(_events_in(text), text).values()))
        removal.is_deleted = bool(removal.removed) and text.strip() in ("", "{}") and not original.path.is_symlink()
        if removal.is_deleted:
            _delete(original, folder)
        elif removal.removed:
            original.rewrite(text)
    except (Refusal, OSError, ValueError, RecursionError) as error:
        return Removal(file, reason=str(error))
    return removal


def _delete(original: Original, top: Path) -> None:
    """With the folders below `top` that held nothing else."""
    original.write(original.content or b"")  # This writes nothing, but refuses a file that has changed.
    original.path.unlink()
    with suppress(OSError):
        for folder in original.path.relative_to(top).parents[:-1]:
            (top / folder).rmdir()


def _without_member(table: str, key: str, text: str) -> str:
    has_it = key in value_at(jsonc.loads(jsonc.with_document(text)), (table,), dict)
    return jsonc.remove(text, (table, key)) if has_it else text


def _without_table(table: str, key: str, text: str) -> str:
    return toml_entry.without_entry(table, text) if key in value_at(tomli.loads(text), (table,), dict) else text


def _without_hooks(text: str) -> str:
    return registering.without_hooks(_events_in(text), text)


def _events_in(text: str) -> list[str]:
    """Gemini CLI has kept its settings for hooks among the events, in lower case."""
    return [key for key in value_at(jsonc.loads(jsonc.with_document(text)), ("hooks",), dict) if key[:1].isupper()]
