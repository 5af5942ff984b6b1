"""Putting a program of ours in the place of cargo's target runner, and knowing which runner cargo would have used.

Which `target.*.runner` applies depends on the platform of each binary and on `cfg` expressions. We evaluate none of
that. Every runner that the user has configured is replaced by our program with a number of its own, and one more
number stands for "no runner". Cargo chooses, and the number that our program receives tells us its choice.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.project.documents import read_toml

_RUNNER_VARIABLE = re.compile(r"CARGO_TARGET_\w+_RUNNER")
_Setting = str | list[str]


class RunnerOverride(Struct, frozen=True):
    cargo_flags: list[str]
    env: dict[str, str]
    runners: list[list[str]]
    """By number: the program and arguments that go before a binary's path. Empty for no runner."""


class _Targets(Struct):
    target: dict[str, Any] = {}


def override_runners(root: Path, stand_in: Sequence[str]) -> RunnerOverride:
    """No word of `stand_in` may hold a space: cargo splits a runner that is given as one string."""
    override = RunnerOverride([], {}, [])

    def take_number(runner: list[str]) -> list[str]:
        override.runners.append(runner)
        return [*stand_in, str(len(override.runners) - 1)]

    def set_in_config(key: Sequence[str], value: _Setting) -> None:
        path = ".".join(json.dumps(part, ensure_ascii=False) for part in key)
        override.cargo_flags.append(f"--config=target.{path}.runner={json.dumps(value, ensure_ascii=False)}")

    for name, value in os.environ.items():
        if _RUNNER_VARIABLE.fullmatch(name):
            override.env[name] = " ".join(take_number(_resolved(value, root)))
    configured = _configured_runners(root)
    for key, (setting, base) in configured.items():
        # A variable outranks a file, and our flag would outrank the variable.
        if _variable_for(key) not in override.env:
            words = take_number(_resolved(setting, base))
            # Cargo refuses to override a string with a list, or a list with a string.
            set_in_config(key, " ".join(words) if isinstance(setting, str) else words)
    # Cargo also refuses two `cfg` runners that both apply, so ours applies only where none of the user's does.
    conditions = [key[0].removeprefix("cfg(")[:-1] for key in configured if key[0].startswith("cfg(")]
    set_in_config([f"cfg(not(any({', '.join(conditions)})))"], take_number([]))
    return override


def _configured_runners(root: Path) -> dict[tuple[str, ...], tuple[_Setting, Path]]:
    """By the key under `target`: the setting that wins, and the folder from which its path counts."""
    found: dict[tuple[str, ...], tuple[_Setting, Path]] = {}
    for file in filter(Path.is_file, map(Path, config_files(root))):
        for key, setting in _runners_in(read_toml(file, _Targets).target, ()):
            found.setdefault(key, (setting, file.parent.parent))
    return found


def _runners_in(table: dict[str, Any], key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], _Setting]]:
    """A platform with a dot in its name, such as `thumbv8m.main-none-eabi`, is a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _runners_in(value, (*key, name))
        elif name == "runner" and key and isinstance(value, str | list):
            yield key, value


def _variable_for(key: Sequence[str]) -> str:
    return f"CARGO_TARGET_{re.sub('[-.]', '_', '.'.join(key)).upper()}_RUNNER"


def _resolved(setting: _Setting, base: Path) -> list[str]:
    """A program with a slash in it is a path from `base`. Any other is looked up on `PATH`."""
    words = setting.split() if isinstance(setting, str) else [str(word) for word in setting]
    if words and "/" in words[0]:
        words[0] = str(base / words[0])
    return words
