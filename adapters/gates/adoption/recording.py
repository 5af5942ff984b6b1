"""Writing what adoption found into `rust-ai-native.toml`, around all that the user wrote there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from rust_ai_native.adapters.cargo.settings import Configuration
from rust_ai_native.adapters.project.editing import read_for_edit

_HEADING = "# How `rust-ai-native floor` builds and checks this project.\n\n"
_LONGEST_LINE = 100


def record_settings(path: Path, targets: Sequence[str] | None, configurations: Sequence[Configuration]) -> None:
    if not targets and not configurations:
        return
    original = read_for_edit(path)
    document = tomlkit.parse(_HEADING if original.content is None else original.text)
    if targets:
        document.setdefault("build", tomlkit.table())["targets"] = _array(targets)
    for configuration in configurations:
        listed = document.setdefault("configuration", tomlkit.aot())
        table = tomlkit.inline_table() if isinstance(listed, Array) else tomlkit.table()
        table.update(_keys_of(configuration))
        listed.append(table)
    original.rewrite(document.as_string())


def _keys_of(configuration: Configuration) -> dict[str, Any]:
    keys = ("name", "packages", "no_default_features", "all_features", "features", "targets", "run")
    stated = {key: value for key in keys if (value := getattr(configuration, key))}
    return {key: _array(value) if isinstance(value, tuple) else value for key, value in stated.items()}


def _array(values: Sequence[str]) -> Array:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > _LONGEST_LINE)
