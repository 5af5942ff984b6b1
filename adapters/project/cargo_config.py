"""What cargo's configuration says. No stable command reports it, so it is read here by cargo's rules.

A variable outranks every file, a nearer file one further up, a file those that it includes, and a later include an
earlier one. Lists are joined. `.cargo/config` hides a `.cargo/config.toml` beside it.
"""

import json
import os
import shutil
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import MISSING, Stamp, bare_stamp, digest_of, stamp
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.walk import list_folder
from rust_ai_native.supervisor.errors import Refusal

Key = tuple[str, ...]


class Setting(Struct, frozen=True):
    key: Key
    value: Any
    base: Path
    """The folder from which a relative path in it starts."""

    @property
    def path(self) -> str:
        return os.path.normpath(self.base / str(self.value))


class CargoConfig:
    """That of a cargo which starts in `folder`, as it is now."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        places = configuration.at_and_above(folder, configuration.CARGO)
        in_use = [file for file in filter(os.path.isfile, places) if not _is_hidden(file)]
        self._settings = [each for file in with_includes(in_use) for each in _settings_in(file)]

    def get(self, *key: str) -> Setting | None:
        variable = "_".join(("CARGO", *key)).upper().replace("-", "_").replace(".", "_")
        if variable in os.environ:
            return Setting(key, os.environ[variable], self._folder)
        return next((each for each in self._settings if each.key == key), None)

    def under(self, table: str) -> list[Setting]:
        """The settings of a table that are in force, at any depth, with one for each element of a list.

        Only the files are read, since a variable's name does not tell how its key is spelled.
        """
        found: dict[Key, list[Setting]] = {}
        for each in (each for each in self._settings if each.key[0] == table):
            if isinstance(each.value, list):
                found.setdefault(each.key, []).extend(Setting(each.key, item, each.base) for item in each.value)
            else:
                found.setdefault(each.key, [each])
        return [each for settings in found.values() for each in settings]

    def program(self, name: str) -> str | None:
        """What the user has put in the place of `rustc` or `rustdoc`, or made the `rustc-wrapper`."""
        variable = name.upper().replace("-", "_")
        chosen = Setting((), os.environ[variable], self._folder) if variable in os.environ else self.get("build", name)
        if chosen is None or not chosen.value:
            return None
        program = str(chosen.value)
        return str(chosen.base / program) if "/" in program else program

    def for_any_target(self, name: str) -> list[str]:
        """The words of `target.*.NAME` for every platform, whether or not it applies."""
        ending = f"_{name.upper()}"
        variables = (each for each in os.environ if each.startswith("CARGO_TARGET_") and each.endswith(ending))
        in_files = (str(each.value) for each in self.under("target") if each.key[2:] == (name,))
        return [*(os.environ[each] for each in variables), *in_files]

    def possible_rustflags(self) -> str:
        """All the flags that rustc may get. Only cargo knows which `target` tables apply."""
        for variable in ("CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"):
            if variable in os.environ:
                return os.environ[variable]
        general = [str(each.value) for each in self.under("build") if each.key[1:] == ("rustflags",)]
        return " ".join([*self.for_any_target("rustflags"), *general, os.environ.get("CARGO_BUILD_RUSTFLAGS", "")])

    def compiler_identity(self) -> object:
        """What changes when another rustc is chosen or installed, without starting it."""
        chosen_by = configuration.at_and_above(self._folder, configuration.TOOLCHAIN)
        rustup = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
        installed = [f"{rustup}/toolchains/{name}/bin/rustc" for name in sorted(list_folder(f"{rustup}/toolchains"))]
        compilers = [shutil.which(self.program("rustc") or "rustc") or "", *installed]
        choices = [digest_of(file) for file in (*chosen_by, f"{rustup}/settings.toml")]
        return os.environ.get("RUSTUP_TOOLCHAIN"), choices, [bare_stamp(each) for each in compilers]

    def patches(self) -> list[Setting]:
        """The `path` of each `[patch]`."""
        return [each for each in self.under("patch") if each.key[3:] == ("path",)]


def flag_for(key: Key, value: str) -> str:
    """The option that gives a setting on the command line, where it outranks all else. JSON strings are TOML too."""
    *names, quoted = (json.dumps(each, ensure_ascii=False) for each in (*key, value))
    return f"--config={'.'.join(names)}={quoted}"


def with_includes(files: list[str]) -> list[str]:
    """These files and all that they include, whether or not those exist. One that outranks another comes before it."""
    found: list[str] = []
    pending = files[::-1]
    while pending:
        if (file := pending.pop()) not in found:
            found.append(file)
            pending += _included_by(file)
    return found


def _included_by(file: str) -> Iterator[str]:
    for setting in _settings_in(file):
        if setting.key == ("include",) and isinstance(setting.value, list):
            for entry in setting.value:
                name = entry.get("path", "") if isinstance(entry, dict) else entry
                yield os.path.normpath(os.path.join(os.path.dirname(file), str(name)))


def _is_hidden(file: str) -> bool:
    return file.endswith(".toml") and os.path.isfile(file.removesuffix(".toml"))


def _settings_in(file: str) -> list[Setting]:
    version = stamp(file)
    return [] if version == MISSING else _read(file, version)


@lru_cache(maxsize=64)
def _read(file: str, version: Stamp) -> list[Setting]:
    try:
        return list(_flattened((), read_toml(Path(file), dict[str, Any]), Path(file).parent.parent))
    except (Refusal, RecursionError):
        return []  # Cargo will name the fault itself.


def _flattened(key: Key, value: object, base: Path) -> Iterator[Setting]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened((*key, name), inner, base)
    else:
        yield Setting(key, value, base)
