"""Giving a target folder of ours copies of the dependencies that the user has already built.

Only fetched packages are taken: cargo judges those by version alone, while a local package's artifacts would look fresh
over different source. The user's folder is only read, and its lock is never taken.
"""

import os
import shutil
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.units import Unit, names_in, profiles, units_in
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.supervisor.tools.call import Call

StartBuild = Callable[[Callable[[str], None]], Awaitable[object]]
"""Runs the cargo command whose dependencies are wanted, and shows each line of its stderr to the given function."""


async def seed(call: Call, target: Path, users_build_dir: Path, fetched: Collection[str], start: StartBuild) -> int:
    """Copy into `target` the units of the packages `fetched` that the build `start` needs, and count them."""
    # Their unit over one that we built ourselves would look fresh, and rustc would then reject the pair.
    begun = any(_finished(unit) for profile in profiles(target) for unit in units_in(profile, fetched))
    if begun or not fetched or not profiles(users_build_dir):
        return 0
    # A target folder gathers gigabytes of other builds. To learn what this one needs, cargo is stopped as it starts.
    with trio.CancelScope() as planning:

        def stop_at_work(line: str) -> None:
            if line.split()[:1] in (["Compiling"], ["Checking"]):
                planning.cancel()

        await start(stop_at_work)
    return await call.in_thread(_copy_units, call, target, users_build_dir, fetched)


def _copy_units(call: Call, target: Path, users_build_dir: Path, fetched: Collection[str]) -> int:
    count = 0
    for profile in profiles(target):
        source = str(users_build_dir / os.path.relpath(profile, target))
        built = {unit.hash: unit for unit in units_in(source, fetched)}
        for unit in units_in(profile, fetched):
            call.checkpoint()
            unit.erase()
            if unit.hash in built:
                count += _copy_unit(built[unit.hash], source, profile)
    return count


def _copy_unit(unit: Unit, source: str, profile: str) -> bool:
    def placed(path: str) -> str:
        return profile + path.removeprefix(source)

    before = _finished(unit)
    if not before:
        return False
    try:
        # Times are kept, as cargo compares them between units. The fingerprint comes last: it marks a whole unit.
        for path in [*unit.outputs, unit.fingerprint]:
            if os.path.isdir(path):
                shutil.copytree(path, placed(path), symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(path, placed(path))
        whole = _finished(unit) == before
    except OSError:
        whole = False
    if not whole:  # The user's cargo is at work on it, or is cleaning.
        Unit(unit.package, unit.hash, placed(unit.fingerprint), list(map(placed, unit.outputs))).erase()
    return whole


def _finished(unit: Unit) -> list[Stamp]:
    """Empty unless the unit is complete. Cargo empties the file beside the JSON at first, and fills it last."""
    names = [name.removesuffix(".json") for name in names_in(unit.fingerprint) if name.endswith(".json")]
    signatures = [bare_stamp(f"{unit.fingerprint}/{name}") for name in names]
    return signatures if all(each.size for each in signatures) else []
