"""Cargo's units of work, as a target folder holds them, and the packages that `Cargo.lock` names.

A unit has a hash of 16 digits. Its files are `.fingerprint/PACKAGE-HASH`, `build/PACKAGE-HASH` and `deps/*-HASH*`, or
under cargo's newer layout all in `build/PACKAGE/HASH`.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor.files import remove

HASH = re.compile(r"(?<=[-/])[0-9a-f]{16}(?![0-9a-f])")


class Unit(Struct):
    package: str
    hash: str
    fingerprint: str
    outputs: list[str]

    def started(self) -> int:
        """When cargo last began to work on it, in nanoseconds."""
        folders = [self.fingerprint, *(path for path in self.outputs if "." not in os.path.basename(path))]
        return max(bare_stamp(f"{folder}/invoked.timestamp").modified for folder in folders)

    def inputs(self) -> str:
        """rustc's own list of the files that it read. It writes one despite type errors, but not syntax errors."""
        lists = [path for path in self.outputs if path.endswith(".d")]
        for folder in self.outputs:
            if "." not in os.path.basename(folder) and os.path.isdir(folder):
                lists += [f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(f"{self.hash}.d")]
        return "".join(os.fsdecode(Path(path).read_bytes()) for path in lists)

    def role(self) -> str | None:
        """The target's kind and name, by which cargo calls the files of a unit that passed, or had something to say."""
        names = (name for name in names_in(self.fingerprint) if name.startswith("output-") or name.endswith(".json"))
        return next((name.removeprefix("output-").removesuffix(".json") for name in names), None)

    def printed(self) -> str | None:
        """If this is the run of a build script, its stdout, which names the files that it watches."""
        paths = (Path(folder, name) for folder in self.outputs for name in ("output", "stdout"))
        return next((path.read_text(errors="replace") for path in paths if path.is_file()), None)

    def erase(self) -> None:
        """The fingerprint goes first, so that no interruption leaves the unit looking fresh. Its folder stays."""
        for path in [*(f"{self.fingerprint}/{name}" for name in names_in(self.fingerprint)), *self.outputs]:
            remove(path)


def files_listed(inputs: str) -> list[str]:
    """The files that a unit's `inputs` name, as rustc spelled them."""
    lines = inputs.splitlines()
    return [line[:-1].replace("\\ ", " ") for line in lines if line.endswith(":") and not line.startswith("#")]


def profiles(target: Path) -> list[str]:
    """The folders that `cargo check` fills: the host's, and one for each other platform."""
    others = [f"{target}/{name}/debug" for name in names_in(target) if name not in ("debug", "release", "doc")]
    return [folder for folder in (f"{target}/debug", *others) if os.path.isdir(folder)]


def units_in(profile: str, packages: Collection[str]) -> list[Unit]:
    """Those of `packages`. Cargo makes a folder for each unit of a build before it starts the first."""
    units = {}
    for name in names_in(f"{profile}/.fingerprint"):
        if name[:-17] in packages:
            units[name[-16:]] = Unit(name[:-17], name[-16:], f"{profile}/.fingerprint/{name}", [])
    for part in ("deps", "examples", "build"):
        for name in names_in(f"{profile}/{part}"):
            if unit := units.get(name.partition(".")[0][-16:]):
                unit.outputs.append(f"{profile}/{part}/{name}")
            elif part == "build" and name in packages:
                for digits in names_in(f"{profile}/build/{name}"):
                    folder = f"{profile}/build/{name}/{digits}"
                    outputs = [f"{folder}/{each}" for each in names_in(folder) if each != "fingerprint"]
                    units[digits] = Unit(name, digits, f"{folder}/fingerprint", outputs)
    return list(units.values())


def names_in(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


class _Locked(Struct):
    name: str
    source: str | None = None
    dependencies: list[str] = []


class Packages(Struct, frozen=True):
    """A build's packages, by name. One that shares its name with a local one counts as local."""

    package: list[_Locked] = []

    @property
    def local(self) -> set[str]:
        return {each.name for each in self.package if each.source is None}

    @property
    def fetched(self) -> set[str]:
        return {each.name for each in self.package} - self.local

    def dependants(self, names: Iterable[str]) -> set[str]:
        """`names`, and all that depends on them."""
        reached, count = set(names), 0
        while count != len(reached):
            count = len(reached)
            for each in self.package:
                if any(dependency.partition(" ")[0] in reached for dependency in each.dependencies):
                    reached.add(each.name)
        return reached


def locked_packages(lock: Path) -> Packages:
    return _read_lock(lock, bare_stamp(lock)) if lock.exists() else Packages()


@lru_cache(maxsize=8)
def _read_lock(lock: Path, signed: Stamp) -> Packages:
    return read_toml(lock, Packages)
