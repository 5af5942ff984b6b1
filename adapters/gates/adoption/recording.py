"""Writing what adoption found into `rust-ai-native.toml`, around all that the user wrote there."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from rust_ai_native.adapters.cargo.settings import ADOPTION_HEADING, Configuration
from rust_ai_native.adapters.project.editing import read_for_edit

_LONGEST_LINE = 100


def record_settings(
    path: Path,
    build: Mapping[str, Sequence[str]],
    configurations: Sequence[Configuration],
    no_rustfmt: str | None = None,
) -> None:
    """The file is made even if there is nothing to record, since it shows that the project has been adopted."""
    original = read_for_edit(path)
    document = tomlkit.parse(f"{ADOPTION_HEADING}\n" if original.content is None else original.text)
    if no_rustfmt:
        document.setdefault("disabled", tomlkit.table())["fmt"] = no_rustfmt
    for key, values in build.items():
        document.setdefault("build", tomlkit.table())[key] = _array(values)
    for configuration in configurations:
        listed = document.setdefault("configuration", tomlkit.aot())
        table = tomlkit.inline_table() if isinstance(listed, Array) else tomlkit.table()
        table.update(_keys_of(configuration))
        listed.append(table)
    if original.content is None:
        original.rewrite(document.as_string().rstrip("\n") + "\n")
    elif no_rustfmt or build or configurations:
        original.rewrite(document.as_string())


def _keys_of(configuration: Configuration) -> dict[str, Any]:
    keys = ("name", "packages", "no_default_features", "all_features", "features", "targets", "run")
    stated = {key: value for key in keys if (value := getattr(configuration, key))}
    return {key: _array(value) if isinstance(value, tuple) else value for key, value in stated.items()}


def _array(values: Sequence[str]) -> Array:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > _LONGEST_LINE)
