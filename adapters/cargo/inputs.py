"""What rustc and the build scripts read for each local package, as the last builds in a target folder recorded it.

A local package is one that is built from a folder of the user's: a member, a path dependency or a patch, inside the
root or not. All paths are absolute. Files that cargo generated in the target folder are left out, since they follow
from the others. Builds with other features or profiles count too, so the answer can hold too much. It holds too little
for a package that was never built, and for what a macro or a build script reads without telling cargo.

The functions block. Each of cargo's records is parsed once and kept for as long as its stamp stands.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.config_files import override_paths
from rust_ai_native.adapters.cargo.messages import Artifact
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import HASH, Unit, all_profiles, files_listed, units_in
from rust_ai_native.adapters.project import manifests
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.adapters.project.configuration import cargo_home
from rust_ai_native.supervisor.errors import Refusal

_WATCHED = re.compile(r"^cargo::?rerun-if-changed=(.*?)\s*$", re.MULTILINE)
_WATCHES_A_VARIABLE = re.compile(r"^cargo::?rerun-if-env-changed=", re.MULTILINE)
_KEPT_RECORDS = 8192


class BuildInputs(Struct, frozen=True):
    compiled: frozenset[str] = frozenset()
    """The files that rustc read: modules, included files, and clippy's configuration."""
    watched: frozenset[str] = frozenset()
    """The files and folders that a build script named with `rerun-if-changed`. They need not exist."""
    watches_package: bool = False
    """A build script named nothing, so cargo runs it again after a change to any file of its package."""

    @property
    def paths(self) -> frozenset[str]:
        return self.compiled | self.watched


class BuiltUnit(Struct, frozen=True):
    unit: Unit
    inputs: BuildInputs
    is_clippy: bool = False
    is_script_run: bool = False

    @property
    def is_script_code(self) -> bool:
        return (self.unit.role() or "").startswith("build-script-")


def local_packages(workspace: Workspace) -> dict[str, str]:
    """The folder of each local package, with its name. This needs no build."""
    found = {os.path.dirname(package.manifest_path): package.name for package in workspace.members}
    root = Path(workspace.workspace_root)
    pending = {each.path for package in workspace.members for each in package.dependencies if each.path}
    pending |= override_paths(root)
    with suppress(Refusal):
        pending |= manifests.patch_paths(root)
    while pending:
        folder = pending.pop()
        with suppress(Refusal):  # Cargo will name a manifest's fault itself.
            if folder not in found and (name := manifests.package_name(Path(folder))):
                found[folder] = name
                pending |= manifests.path_dependencies(Path(folder))
    return found


def all_inputs(workspace: Workspace) -> BuildInputs:
    return _merged(built.inputs for built in built_units(workspace))


def compiled_for(workspace: Workspace, artifacts: Iterable[Artifact]) -> frozenset[str]:
    """The files that rustc read for the local ones among these artifacts of one build, and for no other build."""
    units = built_units(workspace)
    by_hash = {built.unit.hash: built for built in units}
    by_output = {_identity(path): built for built in units for path in built.unit.files()}
    found = []
    for file in (file for artifact in artifacts for file in artifact.filenames):
        found += [by_hash[digits] for digits in HASH.findall(file) if digits in by_hash]
        if not HASH.search(file) and (built := by_output.get(_identity(file))):
            found.append(built)
    return _merged(built.inputs for built in found).compiled


def declared_by(printed: str, folders: Iterable[str]) -> BuildInputs:
    """What a build script that printed this told cargo to watch. Its paths are relative to its package's folder."""
    names = _WATCHED.findall(printed)
    watched = frozenset(_absolute(folder, name) for folder in folders for name in names)
    return BuildInputs(watched=watched, watches_package=not names and not _WATCHES_A_VARIABLE.search(printed))


def _identity(path: str) -> tuple[int, int]:
    """Cargo reports a program or a `cdylib` by a link or copy with a plain name, which has the same size and time."""
    stamp = bare_stamp(path)
    return stamp.size, stamp.modified


def built_units(workspace: Workspace, profiles: Iterable[str] | None = None) -> list[BuiltUnit]:
    """The units of the local packages, each with what it read: in the folders `profiles`, or in all."""
    folders: dict[str, tuple[str, ...]] = {}
    for folder, name in local_packages(workspace).items():
        folders[name] = (*folders.get(name, ()), folder)
    generated = (f"{workspace.built}/", f"{workspace.target_directory}/")
    found = []
    for profile in all_profiles(workspace.built) if profiles is None else profiles:
        for unit in units_in(profile, folders):
            if built := _read_unit(unit, workspace.workspace_root, folders[unit.package], generated):
                found.append(built)
    return found


def _read_unit(unit: Unit, root: str, folders: tuple[str, ...], generated: tuple[str, ...]) -> BuiltUnit | None:
    """`None` for a unit of a fetched package that shares a local one's name."""
    try:
        if lists := [_read_dep_info(path, bare_stamp(path), root, generated) for path in unit.dep_info_files()]:
            if any(each.is_fetched for each in lists):
                return None
            return BuiltUnit(unit, _merged(each.inputs for each in lists), any(each.is_clippy for each in lists))
        if printed := unit.printed_file():
            inputs = _read_script_output(printed, bare_stamp(printed), folders, generated)
            return BuiltUnit(unit, inputs, is_script_run=True)
    except FileNotFoundError:
        pass  # A build is replacing the record just now.
    return BuiltUnit(unit, BuildInputs())


class _DepInfo(Struct, frozen=True):
    inputs: BuildInputs
    is_clippy: bool
    is_fetched: bool


@lru_cache(maxsize=_KEPT_RECORDS)
def _read_dep_info(path: str, version: Stamp, root: str, generated: tuple[str, ...]) -> _DepInfo:
    """rustc runs in the workspace's root, or is given absolute paths. It names the crate's root file first."""
    text = os.fsdecode(Path(path).read_bytes())
    files = [_absolute(root, name) for name in files_listed(text)]
    fetched = (f"{cargo_home()}/registry/", f"{cargo_home()}/git/")
    is_fetched = bool(files) and files[0].startswith(fetched) and not root.startswith(fetched)
    compiled = frozenset(file for file in files if not file.startswith(generated))
    return _DepInfo(BuildInputs(compiled), "# env-dep:CLIPPY_ARGS" in text, is_fetched)


@lru_cache(maxsize=_KEPT_RECORDS)
def _read_script_output(path: str, version: Stamp, folders: tuple[str, ...], generated: tuple[str, ...]) -> BuildInputs:
    """The unit does not say to which of two packages of one name it belongs."""
    declared = declared_by(os.fsdecode(Path(path).read_bytes()), folders)
    return replace(declared, watched=frozenset(each for each in declared.watched if not each.startswith(generated)))


def _absolute(folder: str, name: str) -> str:
    """Symlinks stay as they were spelled, unless a `..` leads back out of one."""
    joined = os.path.join(folder, name)
    plain = os.path.normpath(joined)
    if "/.." in joined and os.path.realpath(joined) != os.path.realpath(plain):
        return os.path.realpath(joined)
    return plain


def _merged(parts: Iterable[BuildInputs]) -> BuildInputs:
    distinct = set(parts)
    if len(distinct) == 1:
        return distinct.pop()
    return BuildInputs(
        frozenset().union(*(each.compiled for each in distinct)),
        frozenset().union(*(each.watched for each in distinct)),
        any(each.watches_package for each in distinct),
    )
