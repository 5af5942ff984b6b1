"""Giving a new target folder copies of the dependencies that the user has already built, here or in another checkout.

Only fetched packages are taken: cargo judges those by version alone, while a local package's artifacts would look fresh
over different source. The folder that they come from is only read, and its lock is never taken.
"""

import os
import re
import shutil
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.build import CargoBuild, Unloadable, run_build
from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.lock_holder import attempt_cargos_lock
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.units import Unit, files_listed, profiles, units_in
from rust_ai_native.adapters.project.checkouts import in_each_checkout
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.tools.call import Call

StartBuild = Callable[[Callable[[str], None]], Awaitable[object]]
"""Runs the cargo command whose dependencies are wanted, and shows each line of its stderr to the given function."""
_READS_OUT_DIR = re.compile(rb'env!\s*\(\s*"OUT_DIR"')
_INCLUDES_OUT_DIR = re.compile(rb'include\w*!\s*[({]\s*concat!\s*\(\s*env!\s*\(\s*"OUT_DIR"')


async def warm_new_checkout(call: Call, selection: Selection) -> None:
    """For the floor's builds in the workspace's own target folder, if no dependency has been built there."""
    workspace = selection.workspace
    if not _other_checkouts(workspace):
        return
    configured = [(selection.under(each), each.run == "test") for each in load_settings(call.root).configurations]
    builds = [(selection, True), (selection, False), *configured]
    starts = [partial(start_build, call, each, tests) for each, tests in builds if each.packages]
    with suppress(Unloadable):  # Seeding only saves time. The run's own build will meet the same fault.
        if units := await seed(call, workspace.built, workspace, *starts):
            logs.event("checkout.seeded", units=units)


async def start_build(call: Call, selection: Selection, tests: bool, on_line: Callable[[str], None]) -> None:
    """A `StartBuild`, once the first three are given. Clippy needs the same dependencies as `cargo check`."""
    build = CargoBuild("check", [*selection.flags(), *selection.target_flags()], on_line=on_line)
    if tests:
        build = CargoBuild("test", ["--no-run", *selection.flags(), *selection.test_target_flags()], on_line=on_line)
    await run_build(call, selection.workspace, build, quiet=True)


async def seed(call: Call, target: Path, users: Workspace, *starts: StartBuild) -> int:
    """Copy into `target` the fetched packages' units that these builds need, and count them."""
    source, fetched = await call.in_thread(_choose_source, target, users)
    if source is None:
        return 0
    # A target folder gathers gigabytes of other builds. To learn what one needs, cargo is stopped as it starts.
    for start in starts:
        with trio.CancelScope() as planning:
            await start(partial(_stop_at_work, planning))
    return await call.in_thread(_copy_units, call, target, source, fetched, source != users.built)


def _stop_at_work(planning: trio.CancelScope, line: str) -> None:
    if line.split()[:1] in (["Compiling"], ["Checking"]):
        planning.cancel()


def _choose_source(target: Path, users: Workspace) -> tuple[Path | None, set[str]]:
    """The first folder that has dependencies built, and the packages to take from it."""
    for root, source in {Path(users.workspace_root): users.built, **_other_checkouts(users)}.items():
        # A new checkout may have no lock file yet.
        fetched = PackageGraph(users, lock_file(root)).fetched - set(local_packages(users).values())
        # Their unit over one that we built ourselves would look fresh, and rustc would then reject the pair.
        if _has_built(target, fetched):
            break
        if _has_built(source, fetched):
            return source, fetched
    return None, set()


def _other_checkouts(workspace: Workspace) -> dict[Path, Path]:
    """The workspace's root in each, with its target folder. The main checkout comes first."""
    root = Path(workspace.workspace_root)
    if not workspace.built.is_relative_to(root):
        return {}
    return {other: other / workspace.built.relative_to(root) for other in in_each_checkout(root) if other != root}


def _has_built(target: Path, packages: Collection[str]) -> bool:
    return any(unit.is_finished() for profile in profiles(target) for unit in units_in(profile, packages))


def _copy_units(call: Call, target: Path, source: Path, fetched: Collection[str], may_be_removed: bool) -> int:
    count = 0
    for profile in profiles(target):
        theirs = str(source / os.path.relpath(profile, target))
        built = {unit.hash: unit for unit in units_in(theirs, fetched)}
        with attempt_cargos_lock(profile) as is_free:
            for unit in units_in(profile, fetched) if is_free else ():
                call.checkpoint()
                unit.erase()
                if unit.hash in built and not (may_be_removed and _points_into(built[unit.hash], theirs)):
                    count += _copy_unit(built[unit.hash], theirs, profile)
    return count


def _points_into(unit: Unit, profile: str) -> bool:
    """Whether a copy may go on using the folder: as a path that was compiled in, or that generated code names."""
    with suppress(OSError):
        if unit.is_script_run():
            generated = (Path(file) for output in unit.outputs for file in files_at(output) if file.endswith(".rs"))
            return any(os.fsencode(profile) in file.read_bytes() for file in generated)
        inputs = unit.inputs()
        has_read_the_path = any(profile in line for line in inputs.splitlines() if line.startswith("# env-dep:"))
        return has_read_the_path and not _only_includes_from(profile, files_listed(inputs))
    return True


def _only_includes_from(profile: str, files: list[str]) -> bool:
    """Whether the code that rustc read from `files` uses `OUT_DIR` to include generated files, and for nothing else."""
    if not any(file.startswith(profile) for file in files):
        return False
    sources = (Path(file).read_bytes() for file in files if file.endswith(".rs"))
    return all(len(_READS_OUT_DIR.findall(text)) == len(_INCLUDES_OUT_DIR.findall(text)) for text in sources)


def _copy_unit(unit: Unit, source: str, profile: str) -> bool:
    def placed(path: str) -> str:
        return profile + path.removeprefix(source)

    before = unit.signatures()
    if not unit.is_finished():
        return False
    try:
        # Times are kept, as cargo compares them between units. The fingerprint comes last: it marks a whole unit.
        for path in [*unit.outputs, unit.fingerprint]:
            if os.path.isdir(path):
                shutil.copytree(path, placed(path), symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(path, placed(path))
        whole = unit.signatures() == before
    except OSError:
        whole = False
    if not whole:  # The user's cargo is at work on it, or is cleaning.
        Unit(unit.package, unit.hash, placed(unit.fingerprint), list(map(placed, unit.outputs))).erase()
    return whole
