"""Writing what adoption found into `rust-ai-native.toml`, around all that the user wrote there."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from rust_ai_native.adapters.cargo.settings import ADOPTION_HEADING, Configuration, ProjectCommand
from rust_ai_native.adapters.project.editing import read_for_edit

_LONGEST_LINE = 100


def record_settings(
    path: Path,
    build: Mapping[str, Sequence[str]],
    steps: Sequence[Configuration | ProjectCommand],
    no_rustfmt: str | None = None,
) -> None:
    """The file is made even if there is nothing to record, since it shows that the project has been adopted."""
    original = read_for_edit(path)
    document = tomlkit.parse(f"{ADOPTION_HEADING}\n" if original.content is None else original.text)
    if no_rustfmt:
        document.setdefault("disabled", tomlkit.table())["fmt"] = no_rustfmt
    for key, values in build.items():
        document.setdefault("build", tomlkit.table())[key] = _array(values)
    for step in steps:
        listed = document.setdefault("configuration" if isinstance(step, Configuration) else "command", tomlkit.aot())
        table = tomlkit.inline_table() if isinstance(listed, Array) else tomlkit.table()
        table.update(dict(_keys_of(step)))
        if not listed and not isinstance(listed, Array) and not document.as_string().endswith("\n\n"):
            table.trivia.indent = "\n"
        listed.append(table)
    if original.content is None:
        original.rewrite(document.as_string().rstrip("\n") + "\n")
    elif no_rustfmt or build or steps:
        original.rewrite(document.as_string())


def _keys_of(step: Configuration | ProjectCommand) -> Iterator[tuple[str, Any]]:
    """Those that differ from their defaults."""
    blank = Configuration("") if isinstance(step, Configuration) else ProjectCommand("", ())
    for key in dict.fromkeys(("name", "job", "when", *step.__struct_fields__)):
        value = getattr(step, key)
        if isinstance(value, dict) and value:
            table = tomlkit.inline_table()
            table.update(value)
            yield key, table
        elif value != getattr(blank, key) or key == "run":
            yield key, _array(value) if isinstance(value, tuple) else value


def _array(values: Sequence[str]) -> Array:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > _LONGEST_LINE)
