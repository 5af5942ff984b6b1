"""Which features are on, as `cargo tree` tells without compiling. Every function here blocks.

Asking never writes `Cargo.lock`. If that is missing or out of date, cargo is asked in a scratch folder of links to the
workspace, where it may write one. An answer is stored until something that decides it changes.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.config_files import config_files, lock_file
from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import configuration, toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig, flag_for
from rust_ai_native.adapters.project.changes import digest_of
from rust_ai_native.adapters.project.configuration import LOCK_FILE, MANIFEST
from rust_ai_native.adapters.project.walk import list_folder
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_KEPT_ANSWERS = 64

MemberFeatures = dict[str, set[str]]
"""By the name of each member that is compiled, selected or not."""


class Unresolvable(Refusal):
    """Cargo cannot resolve the dependencies, so it cannot build them either."""


class PackageBuild(Struct, frozen=True, array_like=True):
    """A package is built once more, with features of its own, if build scripts or macros use it too."""

    package: str
    """As cargo shows it: `NAME vVERSION`, and last its folder or source in brackets."""
    features: frozenset[str]
    is_selected: bool


def enabled_features(call: Call, selection: Selection, copy: str = "") -> MemberFeatures:
    """Raises `Unresolvable`. `copy` is a folder to ask in, under which the workspace lies at its own absolute path."""
    builds = package_builds(call, selection, copy)
    enabled = {}
    for member in selection.workspace.members:
        shown = f"({member.folder})"
        own = [each for each in builds if each.package.endswith(shown)]
        if own := [each for each in own if each.is_selected] or own:
            enabled[member.name] = {feature for each in own for feature in each.features}
    return enabled


def features_or_none(call: Call, selection: Selection) -> MemberFeatures:
    """For saying what a build covered. One that cargo cannot resolve covered no feature."""
    with suppress(Unresolvable):
        return enabled_features(call, selection)
    return {package.name: set() for package in selection.built_packages}


def package_builds(call: Call, selection: Selection, copy: str = "") -> set[PackageBuild]:
    """Those of the whole graph. Raises `Unresolvable`."""
    if not selection.built_packages:
        return set()
    workspace, flags = selection.workspace, _flags(selection)
    folders = local_packages(workspace).keys()
    # The files are looked at before cargo runs, so a change in between shows at the next call.
    question = repr((flags, _deciding_inputs(call, workspace, folders, copy)))
    stored = Stored(call.root, "features", question, set[PackageBuild], most=_KEPT_ANSWERS)
    if (builds := stored.load()) is None:
        builds = _ask_cargo(call, workspace, flags, folders, copy)
        stored.save(builds)
    return builds


def _flags(selection: Selection) -> list[str]:
    """Members are chosen by leaving out the others, since a package's id does not hold in another folder."""
    built = {package.name for package in selection.built_packages}
    others = tuple(package.name for package in selection.workspace.members if package.name not in built)
    build = replace(selection.build, exclude=others, locked=False)
    edges = "normal,build" if build == build.without_dev_targets() else "normal,build,dev"
    return [*build.workspace(), *build.flags(), f"--edges={edges}"]


def _deciding_inputs(call: Call, workspace: Workspace, folders: Iterable[str], copy: str) -> object:
    root = Path(workspace.workspace_root)
    packages = (root, *map(Path, folders))
    manifests = sorted({file for each in packages for file in configuration.at_and_above(each, (MANIFEST,))})
    files = [*(copy + file for file in manifests), *config_files(call.root), str(_lock_file_for(root, copy))]
    config = CargoConfig(call.root)
    platform = (config.get("build", "target"), config.possible_rustflags(), config.compiler_identity())
    return [digest_of(file) for file in files], platform


def _lock_file_for(root: Path, copy: str) -> Path:
    in_copy = Path(f"{copy}{root}", LOCK_FILE)
    return in_copy if copy and in_copy.exists() else lock_file(root)


def _ask_cargo(
    call: Call, workspace: Workspace, flags: list[str], folders: Iterable[str], copy: str
) -> set[PackageBuild]:
    root = Path(workspace.workspace_root)
    lock = _lock_file_for(root, copy)
    if lock.exists() and (finished := _tree(call, copy, [*flags, "--locked"])).ok:
        return _builds_in(finished.stdout, copy)
    with scratch() as top:
        _link_workspace(top, root, folders, copy)
        own_lock = f"{top}{root}/{LOCK_FILE}"
        with suppress(FileNotFoundError):
            shutil.copyfile(lock, own_lock)
        finished = _tree(call, str(top), [*flags, *_redirections(CargoConfig(call.root), top, own_lock)])
    if not finished.ok:
        said = finished.output.text().strip().replace(str(top), "")
        raise Unresolvable(f"cargo cannot resolve the features; fix what it names:\n{said}")
    return _builds_in(finished.stdout, str(top))


def _link_workspace(top: Path, root: Path, packages: Iterable[str], copy: str) -> None:
    """Make `root` and its parents under `top`, with links to all that cargo reads in them but the lock file."""
    Path(f"{top}{root}").mkdir(parents=True)
    wanted = {root / name for name in list_folder(f"{copy}{root}")} - {root / LOCK_FILE}
    for package in map(Path, packages):
        wanted.update(each for each in (package, *package.parents) if each.parent in root.parents)
        if package in root.parents:
            wanted.update(package / name for name in list_folder(f"{copy}{package}"))
    wanted.update(folder / MANIFEST for folder in root.parents)
    for path in wanted - {root, *root.parents}:
        if os.path.exists(f"{copy}{path}"):
            os.symlink(f"{copy}{path}", f"{top}{path}")


def _redirections(config: CargoConfig, top: Path, lock: str) -> list[str]:
    """The paths in cargo's configuration must lead to the links too."""
    paths = {each.key: f"{top}{each.path}" for each in config.patches()}
    if setting := config.get("resolver", "lockfile-path"):
        paths[setting.key] = lock
    return [flag_for(key, path) for key, path in paths.items()]


def _tree(call: Call, top: str, flags: list[str]) -> Finished:
    """Cargo starts in the real root, so that it finds the same configuration and toolchain.

    A failed download is not tried again: offline, that would hold up calls which need none of it.
    """
    flags = [*flags, "--config=net.retry=0"]
    argv = [
        "cargo",
        "tree",
        f"--manifest-path={top}{call.root}/{MANIFEST}",
        *flags,
        "--prefix=depth",
        "--format=|{f}|{p}",
    ]
    return call.run_blocking(toolchain.command(call.root, *argv, stdout="keep", quiet=True))


def _builds_in(tree: bytes, top: str) -> set[PackageBuild]:
    """`tree` has a line `DEPTH|FEATURES|PACKAGE` for each edge of the graph."""
    builds = set()
    for line in filter(None, tree.decode(errors="replace").split("\n")):
        depth, _, rest = line.removesuffix(" (*)").partition("|")
        features, _, package = rest.partition("|")
        names = frozenset(filter(None, features.split(",")))
        builds.add(PackageBuild(package.replace(f"({top}/", "(/"), names, depth == "0"))
    return builds
