"""Cargo's units of work, as a target folder holds them.

A unit has a hash of 16 digits. Its files are `.fingerprint/PACKAGE-HASH`, `build/PACKAGE-HASH` and `deps/*-HASH*`, or
under cargo's newer layout all in `build/PACKAGE/HASH`. None of this is cargo's public interface, so whoever relies on
it must treat a unit of unknown shape as doubt.
"""

import os
import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, bare_stamp, is_young
from rust_ai_native.supervisor.files import remove

HASH = re.compile(r"(?<=[-/])[0-9a-f]{16}(?![0-9a-f])")


class Unit(Struct):
    package: str
    hash: str
    fingerprint: str
    outputs: list[str]

    def started(self) -> int:
        """When cargo last began to work on it, in nanoseconds."""
        folders = [self.fingerprint, *self._folders()]
        if began := max(bare_stamp(f"{folder}/invoked.timestamp").modified for folder in folders):
            return began
        # The unit was invalidated while cargo worked on it. Cargo dates its list of inputs back to the start too.
        lists = (name for name in names_in(self.fingerprint) if name.startswith("dep-"))
        return max((bare_stamp(f"{self.fingerprint}/{name}").modified for name in lists), default=0)

    def inputs(self) -> str:
        """rustc's own list of the files that it read. It writes one despite type errors, but not syntax errors."""
        return "".join(os.fsdecode(Path(path).read_bytes()) for path in self.dep_info_files())

    def dep_info_files(self) -> list[str]:
        """Where rustc left its lists. A C compiler that a build script runs can leave such files too."""
        found = [path for path in self.outputs if path.endswith(".d")]
        if not found and not self.is_script_run():
            found = [path for path in self.files() if path.endswith(".d")]
        return found

    def files(self) -> list[str]:
        """The outputs, and the files directly in those that are folders."""
        return [*self.outputs, *(f"{folder}/{name}" for folder in self._folders() for name in names_in(folder))]

    def roles(self) -> list[str]:
        """The kind and name of each target, such as `test-lib-app`, that passed or had something to say."""
        names = [name for name in names_in(self.fingerprint) if name.startswith("output-") or name.endswith(".json")]
        return sorted({name.removeprefix("output-").removesuffix(".json") for name in names})

    def role(self) -> str | None:
        """Only targets whose files have no hash can share a unit."""
        return next(iter(self.roles()), None)

    def is_script_run(self) -> bool:
        """Running a build script is a unit of its own, apart from compiling it."""
        return any(os.path.exists(f"{folder}/invoked.timestamp") for folder in self._folders())

    def printed_file(self) -> str | None:
        """If this is the run of a build script, the file that holds its stdout."""
        folders = [folder for folder in self._folders() if os.path.exists(f"{folder}/invoked.timestamp")]
        paths = (f"{folder}/{name}" for folder in folders for name in ("output", "stdout"))
        return next(filter(os.path.isfile, paths), None)

    def printed(self) -> str | None:
        """If this is the run of a build script, its stdout, which names the files that it watches."""
        path = self.printed_file()
        return Path(path).read_text(errors="replace") if path else None

    def script_time(self) -> range:
        """If this is the run of a build script that has passed, when it ran. Cargo notes the end of no other."""
        printed = self.printed_file() if self.is_finished() else None
        return range(self.started(), bare_stamp(printed).changed + 1) if printed else range(0)

    def is_invalidated(self) -> bool:
        return all(name.endswith(".json") for name in names_in(self.fingerprint))

    def was_discarded(self) -> bool:
        """It was built once, and cargo has since begun to build it anew."""
        return any(not each.size for each in self.signatures())

    def is_finished(self) -> bool:
        return bool(self.signatures()) and not self.was_discarded()

    def signatures(self) -> list[Stamp]:
        """Of the file beside each role's JSON. Cargo empties it at first, and fills it last."""
        names = [name.removesuffix(".json") for name in names_in(self.fingerprint) if name.endswith(".json")]
        return [bare_stamp(f"{self.fingerprint}/{name}") for name in names]

    def invalidate(self) -> bool:
        """Make cargo do this unit again, and so all that depends on it. Says whether that was still to do.

        What tells us of the unit stays: its role, and what it read.
        """
        names = [name for name in names_in(self.fingerprint) if not name.endswith(".json")]
        for name in names:
            remove(f"{self.fingerprint}/{name}")
        # Unless its output looks old, cargo runs a script again and in that same build takes its dependants for fresh.
        if names and (printed := self.printed_file()):
            os.utime(printed, (0, 0))
        return bool(names)

    def erase(self) -> None:
        """The fingerprint goes first, so that no interruption leaves the unit looking fresh. Its folder stays."""
        for path in [*(f"{self.fingerprint}/{name}" for name in names_in(self.fingerprint)), *self.outputs]:
            remove(path)

    def _folders(self) -> list[str]:
        """The outputs that can be folders."""
        return [path for path in self.outputs if "." not in os.path.basename(path)]


def files_listed(inputs: str) -> list[str]:
    """The files that a unit's `inputs` name, as rustc spelled them."""
    lines = inputs.splitlines()
    return [line[:-1].replace("\\ ", " ") for line in lines if line.endswith(":") and not line.startswith("#")]


def profiles(target: Path) -> list[str]:
    """The folders that `cargo check` fills: the host's, and one for each other platform."""
    others = [f"{target}/{name}/debug" for name in names_in(target) if name not in ("debug", "release", "doc")]
    return [folder for folder in (f"{target}/debug", *others) if os.path.isdir(folder)]


def all_profiles(target: Path) -> list[str]:
    """The folder of each profile and platform, also those of a target folder that lies directly in this one."""
    found = []
    for folder in (f"{target}/{name}" for name in names_in(target) if name not in ("doc", "tmp")):
        names = names_in(folder)
        if ".cargo-lock" in names or ".fingerprint" in names or "build" in names:
            found.append(folder)
        else:
            found += [f"{folder}/{name}" for name in names if os.path.isdir(f"{folder}/{name}/build")]
    return found


def has_unknown_layout(target: Path) -> bool:
    """Whether something was built there, and yet no unit lies where either layout has it."""
    folders = [Path(profile) for profile in profiles(target)]
    if any((folder / ".fingerprint").is_dir() or any(folder.glob("build/*/*/fingerprint")) for folder in folders):
        return False
    return any(names_in(f"{folder}/{name}") for folder in folders for name in names_in(folder))


def units_in(profile: str, packages: Collection[str]) -> list[Unit]:
    """Those of `packages`. Cargo makes a folder for each unit of a build before it starts the first."""
    return [*_units_in_old_layout(profile, packages), *_units_in_new_layout(profile, packages)]


def _units_in_old_layout(profile: str, packages: Collection[str]) -> list[Unit]:
    outputs = [_by_hash(f"{profile}/{part}") for part in ("deps", "examples", "build")]
    units = []
    for name in names_in(f"{profile}/.fingerprint"):
        package, _, digits = name.rpartition("-")
        if package in packages:
            files = [path for folder in outputs for path in folder.get(digits, ())]
            unit = Unit(package, digits, f"{profile}/.fingerprint/{name}", files)
            if not files:
                unit.outputs = [path for role in unit.roles() for path in _outputs_without_hash(profile, role)]
            units.append(unit)
    return units


def _outputs_without_hash(profile: str, role: str) -> list[str]:
    """Cargo names a local `cdylib` or `dylib`, and on some platforms a program, after its crate alone."""
    kind, _, target = role.partition("-")
    crate = target.replace("-", "_")
    files = _by_hash(f"{profile}/examples" if kind == "example" else f"{profile}/deps").get("", ())
    return [path for path in files if os.path.basename(path).partition(".")[0] in (crate, f"lib{crate}")]


def _units_in_new_layout(profile: str, packages: Collection[str]) -> list[Unit]:
    units = []
    for package in names_in(f"{profile}/build"):
        if package in packages:
            for digits in names_in(f"{profile}/build/{package}"):
                folder = f"{profile}/build/{package}/{digits}"
                outputs = [f"{folder}/{name}" for name in names_in(folder) if name != "fingerprint"]
                units.append(Unit(package, digits, f"{folder}/fingerprint", outputs))
    return units


def _by_hash(folder: str) -> dict[str, list[str]]:
    """A folder's paths by the hash in their names, or by "". It can hold many thousands, so the answer is kept."""
    stamp = bare_stamp(folder)
    group = _group_by_hash.__wrapped__ if is_young(stamp.changed) else _group_by_hash
    return group(folder, stamp)


@lru_cache(maxsize=32)
def _group_by_hash(folder: str, version: Stamp) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names_in(folder):
        found = HASH.search(name.partition(".")[0][-17:])
        groups.setdefault(found[0] if found else "", []).append(f"{folder}/{name}")
    return groups


def names_in(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
