"""Giving the shadow's target folder copies of the dependencies that the user has already built.

Only fetched packages are taken: cargo judges those by version alone, while a local package's artifacts would look fresh
over different source. The user's folder is only read, and its lock is never taken.
"""

import os
import shutil
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.units import Unit, names_in, profiles, units_in
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.adapters.shadow.compiling import Compiler
from rust_ai_native.supervisor.tools.call import Call


async def seed(call: Call, compiler: Compiler, theirs: Path) -> int:
    """Copy the units that the first check needs, and count them."""
    fetched = compiler.packages.fetched
    # Their unit over one that we built ourselves would look fresh, and rustc would then reject the pair.
    begun = any(_finished(unit) for profile in profiles(compiler.target) for unit in units_in(profile, fetched))
    if begun or not fetched or not profiles(theirs):
        return 0
    # A target folder gathers gigabytes of other builds. To learn what this one needs, cargo is stopped as it starts.
    with trio.CancelScope() as planning:

        def stop_at_work(line: str) -> None:
            if line.split()[:1] in (["Compiling"], ["Checking"]):
                planning.cancel()

        await compiler.check(call, watch=stop_at_work)
    return await call.in_thread(_copy_units, call, compiler, theirs)


def _copy_units(call: Call, compiler: Compiler, theirs: Path) -> int:
    fetched, count = compiler.packages.fetched, 0
    for profile in profiles(compiler.target):
        source = str(theirs / os.path.relpath(profile, compiler.target))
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
    outputs = [path for path in unit.outputs if not path.endswith(".d")]
    try:
        # Times are kept, as cargo compares them between units. The fingerprint comes last: it vouches for the rest.
        for path in [*outputs, unit.fingerprint]:
            if os.path.isdir(path):
                shutil.copytree(path, placed(path), symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(path, placed(path))
        whole = _finished(unit) == before
    except OSError:
        whole = False
    if not whole:  # The user's cargo is at work on it, or is cleaning.
        Unit(unit.package, unit.hash, placed(unit.fingerprint), list(map(placed, outputs))).erase()
    return whole


def _finished(unit: Unit) -> list[Stamp]:
    """Empty unless the unit is complete. Cargo empties the file beside the JSON at first, and fills it last."""
    names = [name.removesuffix(".json") for name in names_in(unit.fingerprint) if name.endswith(".json")]
    signatures = [bare_stamp(f"{unit.fingerprint}/{name}") for name in names]
    return signatures if all(each.size for each in signatures) else []
