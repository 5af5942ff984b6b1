"""Cargo's configuration files, for the few things in them that no stable command reports."""

import os
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import MISSING, Stamp, stamp
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor.errors import Refusal


class _WithPath(Struct):
    path: str | None = None


class _BuildTable(Struct):
    warnings: str | None = None


class _ResolverTable(Struct, rename="kebab"):
    lockfile_path: str | None = None


class _CargoConfig(Struct):
    resolver: _ResolverTable | None = None
    build: _BuildTable | None = None
    include: list[str | _WithPath] = []
    paths: list[str] = []
    patch: dict[str, dict[str, str | _WithPath]] = {}


def config_files(folder: Path) -> list[str]:
    """Each file that configures a cargo which starts in `folder`, or would if it existed."""
    files = configuration.at_and_above(folder, configuration.CARGO)
    for file in files:  # The list grows, since an included file can include others.
        for entry in _config(file).include:
            name = entry if isinstance(entry, str) else entry.path or ""
            included = os.path.normpath(os.path.join(os.path.dirname(file), name))
            if included not in files:
                files.append(included)
    return files


def override_paths(folder: Path) -> set[str]:
    """The absolute folders that the configuration's `[patch]` tables and `paths` put in place of dependencies."""
    found = set()
    for file in config_files(folder):
        config = _config(file)
        patches = [patch for table in config.patch.values() for patch in table.values()]
        paths = [*config.paths, *(patch.path for patch in patches if isinstance(patch, _WithPath) and patch.path)]
        found |= {os.path.normpath(Path(file).parent.parent / path) for path in paths}
    return found


def lock_file(root: Path) -> Path:
    """Where a workspace's lock file is. A cargo that is too old for `resolver.lockfile-path` makes none there."""
    chosen = [root / path] if (path := os.environ.get("CARGO_RESOLVER_LOCKFILE_PATH")) else []
    for file in config_files(root):
        if (resolver := _config(file).resolver) and resolver.lockfile_path:
            chosen.append(Path(file).parent.parent / resolver.lockfile_path)
    return chosen[0] if chosen and chosen[0].exists() else root / configuration.LOCK_FILE


def may_deny_warnings(folder: Path) -> bool:
    """Whether anything sets `build.warnings = "deny"`. Only cargo knows which setting wins, and if it heeds it."""
    tables = (_config(file).build for file in config_files(folder))
    return "deny" in (os.environ.get("CARGO_BUILD_WARNINGS"), *(table.warnings for table in tables if table))


def _config(file: str) -> _CargoConfig:
    version = stamp(file)
    return _CargoConfig() if version == MISSING else _read(file, version)


@lru_cache(maxsize=64)
def _read(file: str, version: Stamp) -> _CargoConfig:
    try:
        return read_toml(Path(file), _CargoConfig)
    except Refusal:
        return _CargoConfig()  # Cargo will name the fault itself.
