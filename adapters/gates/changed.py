"""Narrowing a gate to the packages that a change can affect.

A green floor leaves a mark of what every input held. If the packages that a later change can affect pass, all the
others are as they were when they passed, so that floor can move the mark on. A mark belongs to one kind of check under
one set of features and one toolchain, and says nothing about any other.

Cargo still builds the whole workspace, so the features are the workspace's. What did not change is fresh.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.inputs import all_inputs, local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import Build, load_build
from rust_ai_native.adapters.gates.affected import Affected, AffectsAll, affected_by
from rust_ai_native.adapters.gates.arguments import Selecting
from rust_ai_native.adapters.gates.survey import survey_of
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.staleness import states
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_SHAPES_A_BUILD = (
    "RUSTC", "RUSTDOC", "RUSTFLAGS", "RUSTUP_TOOLCHAIN", "CLIPPY_", "CARGO_BUILD_", "CARGO_ENCODED_", "CARGO_PROFILE_",
)  # fmt: skip


async def select(
    call: Call, args: Selecting, checks: Sequence[str] = ("tests",), *, marks: bool = False, was_red: bool = False
) -> tuple[Selection, list[str]]:
    """The packages to check, and notes on why.

    `checks` name what the run checks, such as `tests`. With `marks`, a green run is recorded for them. `was_red`
    says that the last floor was red, so that an unchanged tree is no reason to believe the green one before it.
    """
    everything = await select_workspace(call, args)
    names = [f"green {check} {_circumstances(call.root, everything.build)}" for check in checks]
    selection = everything
    notes: list[str] = []
    if args.changed:
        try:
            selection, notes = await _narrow(call, everything, args.base, names)
            if was_red and not selection.packages and args.base is None:
                raise AffectsAll("the last floor was red")
        except AffectsAll as reason:
            selection, notes = everything, [f"`changed` selects every package, since {reason}"]
    # What lies before `base` was not looked at.
    if marks and (selection.whole or args.base is None):
        for name in names:
            states.remember_when_green(call, name)
        if everything.build == load_build(call.root):
            states.remember_when_green(call, states.GREEN_FLOOR)
    return selection, notes


async def select_affected(call: Call, everything: Selection, files: set[str]) -> Selection:
    """The packages that a change of these files can affect. The paths are absolute."""
    with suppress(AffectsAll):
        return (await _narrow_to(call, everything, files))[0]
    return everything


def floor_checks(*, tests: bool, fast_loop: bool, both_runners: bool) -> list[str]:
    """The checks that a floor with these steps runs."""
    checks = {"floor": True, "tests": tests, "fast loop": fast_loop, "both runners": both_runners}
    return [name for name, is_checked in checks.items() if is_checked]


async def _narrow(call: Call, everything: Selection, base: str | None, names: list[str]) -> tuple[Selection, list[str]]:
    workspace = everything.workspace
    files = await call.in_thread(_since_marks, call, names)
    if base is not None:
        unseen = await call.in_thread(_unseen_by_git, call, workspace, files)
        files = unseen | {f"{call.root}/{file}" for file in await git.changed_files(call, base)}
    if files is None:
        raise AffectsAll("no floor has been green here with these settings")
    selection, notes = await _narrow_to(call, everything, files)
    if not files:
        notes.append(f"nothing changed since {base or 'the last green floor'}")
    return selection, notes


async def _narrow_to(call: Call, everything: Selection, files: set[str]) -> tuple[Selection, list[str]]:
    if Path(everything.workspace.workspace_root) != call.root:
        raise AffectsAll("the root is not the workspace's")
    affected = await call.in_thread(_affected, call, everything, files)
    packages = [package for package in everything.packages if package.name in affected.packages]
    if packages == everything.packages:
        raise AffectsAll("the change can affect them all")
    unread = sorted(file.removeprefix(f"{call.root}/") for file in affected.unread & files)
    notes = [f"changed, but read by no package: {some_of(unread)}"] if unread else []
    return replace(everything, packages=packages, whole=False, builds_workspace=True), notes


def _affected(call: Call, everything: Selection, files: set[str]) -> Affected:
    generated = (f"{everything.workspace.target_directory}/", f"{everything.workspace.built}/")
    inputs = {file for file in files if not file.startswith(generated)}
    return affected_by(survey_of(call, everything, inputs)) if inputs else Affected(set(), set())


def _since_marks(call: Call, names: list[str]) -> set[str] | None:
    files: set[str] = set()
    for name in names:
        if (changed := states.changed_since(call, name)) is None:
            return None
        files.update(changed)
    return files


def _unseen_by_git(call: Call, workspace: Workspace, since_mark: set[str] | None) -> set[str]:
    """The inputs that git ignores or that lie outside the root, less those that a mark shows to be unchanged."""
    ignored = tuple(f"{path}/" for path in git.ignored_paths(call, str(call.root)))
    suspects = since_mark
    if suspects is None:
        suspects = {*all_inputs(workspace).paths, *(f"{folder}/{MANIFEST}" for folder in local_packages(workspace))}
    return {path for path in suspects if f"{path}/".startswith(ignored) or not path.startswith(f"{call.root}/")}


def _circumstances(root: Path, build: Build) -> str:
    """What decides a verdict and is no file of the project."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_SHAPES_A_BUILD))
    return repr((build, variables, CargoConfig(root).compiler_identity()))
