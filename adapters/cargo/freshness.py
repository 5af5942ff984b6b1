"""Making cargo rebuild what it would wrongly take for fresh, since an old test binary can pass for broken code.

Cargo asks only whether a source's mtime is later than the last build. That misses a file that `mv`, `cp -p` or `tar`
put in place, and a build by another checkout that shares the target folder. Only cargo's own records are removed.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import Unit, files_listed, names_in, profiles, units_in
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.files import remove


def distrust_stale_builds(workspace: Workspace) -> None:
    """Call this before cargo builds in the user's tree. It blocks."""
    forget_killed_probe(workspace.built)
    vouched = None
    if _may_be_shared(workspace):
        vouched = 0
        with suppress(OSError):
            vouched = _voucher(workspace).stat().st_mtime_ns
    backdated = cache(_backdated)
    for unit in local_units(workspace):
        started = unit.started()
        places = {place for file in files_read(workspace, unit) for place in _with_folders(workspace, file)}
        foreign = vouched is not None and started > vouched
        if foreign or any(times and times[0] <= started < times[1] for times in map(backdated, places)):
            for name in names_in(unit.fingerprint):
                remove(f"{unit.fingerprint}/{name}")


def vouch(workspace: Workspace) -> None:
    """Our own build has ended, so all that was built up to now is this checkout's."""
    if _may_be_shared(workspace):
        with suppress(OSError):
            _voucher(workspace).touch()


def forget_killed_probe(built: Path) -> None:
    """Cargo remembers what `rustc -vV` answered, even if that was a kill, and would fail with it from then on."""
    with suppress(OSError):
        if b'"status":"signal: ' in (probes := built / ".rustc_info.json").read_bytes():
            probes.unlink()


def local_units(workspace: Workspace) -> list[Unit]:
    """What has been built of the members and their path dependencies."""
    names = {each.name for package in workspace.members for each in package.dependencies if each.path}
    names |= {package.name for package in workspace.members}
    return [unit for profile in profiles(workspace.built) for unit in units_in(profile, names)]


def files_read(workspace: Workspace, unit: Unit) -> list[str]:
    """What rustc read when it last built a unit."""
    try:
        names = files_listed(unit.inputs())
    except FileNotFoundError:
        return []
    return [os.path.normpath(os.path.join(workspace.workspace_root, name)) for name in names]


def _with_folders(workspace: Workspace, path: str) -> Iterator[str]:
    """A folder that is moved into place leaves the times of its files alone. Generated files are cargo's own."""
    if not path.startswith(f"{workspace.built}/"):
        while not f"{workspace.workspace_root}/".startswith(f"{path.rstrip('/')}/"):
            yield path
            path = os.path.dirname(path)


def _backdated(path: str) -> tuple[int, int] | None:
    """The mtime, and the later time at which the file or its link got here. No program can set a ctime."""
    signed = bare_stamp(path)
    modified, changed = signed.modified, signed.changed
    with suppress(OSError):
        changed = max(changed, os.lstat(path).st_ctime_ns)
    return (modified, changed) if modified < changed else None


def _may_be_shared(workspace: Workspace) -> bool:
    return not workspace.built.resolve().is_relative_to(Path(workspace.workspace_root).resolve())


def _voucher(workspace: Workspace) -> Path:
    name = hashlib.sha256(os.fsencode(workspace.built)).hexdigest()[:16]
    return project_cache(Path(workspace.workspace_root), "builds") / name
