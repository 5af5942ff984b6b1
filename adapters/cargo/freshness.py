"""Making cargo rebuild what it would wrongly take for fresh, since an old test binary can pass for broken code.

Cargo asks only whether a listed input's mtime is later than the unit's build. That misses a file which was put in place
with an old mtime, a file that is on no list, and a build by another checkout. So we review the local units before and
after each run, and remember which we have seen and what their inputs held.

A unit is current if none of its inputs arrived after cargo began it. Once that is established, it stays current for as
long as their content stays the same. A unit that is not current is left alone if cargo will notice by itself; otherwise
its fingerprint is removed, as it is when another checkout may have built it or we cannot read its inputs. Losing our
record costs a rebuild at most.
"""

import hashlib
import os
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.arrivals import Arrivals, FileSurvey
from rust_ai_native.adapters.cargo.inputs import BuiltUnit, built_units
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.sharing import may_be_shared
from rust_ai_native.adapters.cargo.unit_inputs import UnitInputs
from rust_ai_native.adapters.cargo.units import profiles
from rust_ai_native.adapters.project.walk import list_folder, walk
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import remove, write_atomic
from rust_ai_native.supervisor.tools.call import Call

_MOST_OUTPUTS_CLEARED = 200
"""More files than these are another build system's, which would take long to start afresh."""


class _Seen(Struct, frozen=True, array_like=True):
    started: int
    is_current: bool


class _Record(Struct):
    """The last review of one target folder, for one checkout."""

    units: dict[bytes, _Seen] = {}
    """This checkout's own builds, by their fingerprint folders."""
    inputs: Arrivals = msgspec.field(default_factory=Arrivals)


class _OwnBuilds:
    def __init__(self, root: str, built: Path) -> None:
        self.until = 0


def note_own_build(call: Call, workspace: Workspace) -> None:
    """A cargo of ours has stopped compiling. It had the turn, so what was built since the last review is ours."""
    call.shared(_OwnBuilds, workspace.workspace_root, workspace.built).until = time.time_ns()


def review_builds(call: Call, workspace: Workspace, *, is_shared: bool = False, after_tests: bool = False) -> None:
    """Call this while holding the target folder's turn. `is_shared` says that another checkout had it. It blocks."""
    forget_killed_probe(workspace.built)
    last = _load(call, workspace)
    used = tuple(f"{profile}/" for profile in profiles(workspace.built))
    units = [built for built in built_units(workspace) if built.unit.fingerprint.startswith(used)]
    inputs = UnitInputs(call, workspace, units, last.inputs.paths())
    look = FileSurvey(last.inputs, inputs.paths, workspace.workspace_root, after_tests=after_tests)
    if look.changed and not after_tests:
        _clear_old_outputs(units, inputs, look)

    record = _Record(inputs=look.remembered())
    own_until = call.shared(_OwnBuilds, workspace.workspace_root, workspace.built).until
    unexplained = []
    for built in units:
        key = os.fsencode(built.unit.fingerprint)
        before = last.units.get(key)
        if seen := _review_unit(built, before, inputs, look, call.journal.own_outputs):
            record.units[key] = seen
            if seen.started > own_until and not (before and before.started == seen.started):
                unexplained.append(built)
    if unexplained and (is_shared or may_be_shared(workspace, unexplained)):
        for built in unexplained:
            _invalidate(built, "another checkout")
            del record.units[os.fsencode(built.unit.fingerprint)]
    if record != last:
        with suppress(OSError):
            project_cache(call.root, "builds")
            write_atomic(_record_file(call, workspace), msgspec.msgpack.encode(record), durable=False)


def forget_killed_probe(built: Path) -> None:
    """Cargo remembers what `rustc -vV` answered, even if that was a kill, and would fail with it from then on."""
    with suppress(OSError):
        if b'"status":"signal: ' in (probes := built / ".rustc_info.json").read_bytes():
            probes.unlink()


def _review_unit(
    built: BuiltUnit, before: _Seen | None, inputs: UnitInputs, look: FileSurvey, own_outputs: set[str]
) -> _Seen | None:
    """`None` if the unit is not built, or no longer counts as built."""
    unit, started = built.unit, built.unit.started()
    if not started or not (built.inputs.compiled or built.is_script_run):
        if any(not role.startswith("doc-") for role in unit.roles()):
            _invalidate(built, "cargo's record of it is not understood")
        return None
    was_current = before == _Seen(started, is_current=True)
    listed = _arrived_after(started, inputs.listed[unit.fingerprint], look, only_changed=was_current)
    hidden = _arrived_after(started, inputs.hidden[unit.fingerprint], look, only_changed=was_current)
    missed = [path for path in listed if look.files[path].stamp.modified <= started and os.path.exists(path)]
    missed += [path for path in hidden if path not in own_outputs]
    if missed:
        _invalidate(built, missed[0])
        return None
    return _Seen(started, is_current=not listed)


def _clear_old_outputs(units: list[BuiltUnit], inputs: UnitInputs, look: FileSurvey) -> None:
    """Cargo never empties `OUT_DIR`, so code can go on compiling with a file that its script no longer writes."""
    packages = set()
    for built in units:
        key = built.unit.fingerprint
        if not built.is_script_run and not built.is_script_code:
            continue
        if started := built.unit.started():
            paths = _arrived_after(started, inputs.listed[key] | inputs.hidden[key], look, only_changed=True)
            if any(not (built.inputs.watches_package and path.endswith(".rs")) for path in paths):
                packages.add(built.unit.package)
    for built in units:
        out_dir = built.unit.out_dir() if built.unit.package in packages else None
        if out_dir and 0 < len(list(islice(walk(out_dir), _MOST_OUTPUTS_CLEARED + 1))) <= _MOST_OUTPUTS_CLEARED:
            _invalidate(built, "its old outputs")
            for name in list_folder(out_dir):
                remove(f"{out_dir}/{name}")


def _arrived_after(started: int, paths: set[str], look: FileSurvey, *, only_changed: bool) -> list[str]:
    suspects = paths & look.changed if only_changed else paths
    return [path for path in suspects if look.files[path].at > started]


def _invalidate(built: BuiltUnit, cause: str) -> None:
    if built.unit.invalidate():
        logs.event("build.invalidated", package=built.unit.package, cause=cause)


def _load(call: Call, workspace: Workspace) -> _Record:
    try:
        return msgspec.msgpack.decode(_record_file(call, workspace).read_bytes(), type=_Record)
    except (OSError, msgspec.DecodeError):
        return _Record()


def _record_file(call: Call, workspace: Workspace) -> Path:
    name = hashlib.sha256(os.fsencode(workspace.built)).hexdigest()[:16]
    return project_folder(call.root) / "builds" / f"{name}.review"
