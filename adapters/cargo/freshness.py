"""Making cargo rebuild what it would wrongly take for fresh, since an old test binary can pass for broken code.

Cargo asks only whether a listed input's mtime is later than the unit's build. That misses a file which was put in place
with an old mtime, a file that is on no list, and a build by another checkout. So we review the local units before and
after each run, and remember which we have seen and what their inputs held.

A unit is current if none of its inputs arrived after cargo began it. Once that is established, it stays current for as
long as their content stays the same. A unit that is not current is left alone if cargo will notice by itself; otherwise
its fingerprint is removed, as it is when another checkout may have built it or we cannot read its inputs. Losing our
record costs a rebuild at most.

Each profile's folder is reviewed by itself, under cargo's lock on it. Nothing but cargo's own records is touched.
"""

import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.arrivals import Arrivals, FileSurvey
from rust_ai_native.adapters.cargo.inputs import BuiltUnit, built_units
from rust_ai_native.adapters.cargo.lock_holder import attempt_cargos_lock, describe_wait
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.sharing import may_be_shared
from rust_ai_native.adapters.cargo.unit_inputs import UnitInputs
from rust_ai_native.adapters.cargo.units import all_profiles
from rust_ai_native.adapters.project.configuration import NEXTEST
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_OWN_PROFILE = re.compile(r"([^/]+/)?(debug|test-[0-9a-f]{8})")
"""Where our own cargo commands build, for any platform. The second is for the tests of a shared library."""
_RETRY_SECS = 0.1


class FolderBusy(Refusal):
    """A cargo held its lock for longer than we may wait."""


class _Seen(Struct, frozen=True, array_like=True):
    started: int
    is_current: bool


class _Record(Struct):
    """The last review of one profile's folder, for one checkout."""

    units: dict[bytes, _Seen] = {}
    """This checkout's own builds, by their fingerprint folders."""
    inputs: Arrivals = msgspec.field(default_factory=Arrivals)


class _OwnBuilds:
    def __init__(self, root: str, built: Path) -> None:
        self.until = 0


def note_own_build(call: Call, workspace: Workspace) -> None:
    """A cargo of ours has stopped compiling. It had the turn, so what was built since the last review is ours."""
    call.shared(_OwnBuilds, workspace.workspace_root, workspace.built).until = time.time_ns()


def review_builds(call: Call, workspace: Workspace, *, is_shared: bool = False, wait_secs: float = math.inf) -> None:
    """Call this while holding the target folder's turn. `is_shared` says that another checkout had it. It blocks."""
    deadline = time.monotonic() + wait_secs
    for profile in _profiles_in_use(call, workspace):
        while not _review_if_free(call, workspace, profile, is_shared=is_shared):
            if call.state.waiting_for is None:
                # The run may never build in that folder, so the user's long build there is no reason to wait.
                if not _is_own(workspace, profile) and not _Review(call, workspace, profile, is_shared).stale:
                    break
                call.state.waiting_for = describe_wait(workspace, "build directory", ())
            if time.monotonic() >= deadline:
                raise FolderBusy(f"{call.state.waiting_for} was not released; repeat the call once that build is over")
            time.sleep(_RETRY_SECS)
            call.checkpoint()
        call.state.waiting_for = None


def review_after_run(call: Call, workspace: Workspace) -> None:
    """Note what the run built. It waits for no cargo: what it misses, the next review treats as doubt."""
    for profile in _profiles_in_use(call, workspace):
        _review_if_free(call, workspace, profile, after_tests=True)


def forget_killed_probe(built: Path) -> None:
    """Cargo remembers what `rustc -vV` answered, even if that was a kill, and would fail with it from then on.

    No lock of cargo's guards that file, and a cargo that misses it only asks again.
    """
    with suppress(OSError):
        if b'"status":"signal: ' in (probes := built / ".rustc_info.json").read_bytes():
            probes.unlink()


def _profiles_in_use(call: Call, workspace: Workspace) -> list[str]:
    """A `[[command]]` or one of nextest's scripts can run cargo with any profile."""
    nextest = Path(workspace.workspace_root, NEXTEST)
    has_scripts = nextest.exists() and not read_toml(nextest, dict[str, Any]).keys().isdisjoint(("script", "scripts"))
    may_use_any = has_scripts or bool(load_settings(call.root).commands)
    found = (each for each in all_profiles(workspace.built) if may_use_any or _is_own(workspace, each))
    return sorted({f"{workspace.built}/debug", *found})


def _is_own(workspace: Workspace, profile: str) -> bool:
    """A folder that cargo has asked about rustc is a target folder itself, such as an editor's, and no platform's."""
    parent = Path(profile).parent
    is_nested = parent != workspace.built and (parent / ".rustc_info.json").exists()
    return not is_nested and bool(_OWN_PROFILE.fullmatch(os.path.relpath(profile, workspace.built)))


def _review_if_free(
    call: Call, workspace: Workspace, profile: str, *, is_shared: bool = False, after_tests: bool = False
) -> bool:
    with attempt_cargos_lock(profile) as is_free:
        if is_free:
            forget_killed_probe(workspace.built)
            _Review(call, workspace, profile, is_shared, after_tests=after_tests).apply()
        return is_free


class _Review:
    """Which units in one profile's folder cargo would wrongly take for fresh. Making one changes nothing."""

    def __init__(
        self, call: Call, workspace: Workspace, profile: str, is_shared: bool, *, after_tests: bool = False
    ) -> None:
        self.stale: list[tuple[BuiltUnit, str]] = []
        """Each with its cause."""
        self._stored = Stored(call.root, "builds", profile, _Record)
        self._last = last = self._stored.load() or _Record()
        units = built_units(workspace, [profile])
        self._inputs = UnitInputs(call, workspace, units, last.inputs.paths())
        self._look = FileSurvey(last.inputs, self._inputs.paths, workspace.workspace_root, after_tests=after_tests)
        self._record = _Record(inputs=self._look.remembered())
        self._own_outputs = call.journal.own_outputs | self._rewritten_by_scripts(units)

        own_until = call.shared(_OwnBuilds, workspace.workspace_root, workspace.built).until
        unexplained = []
        for built in units:
            key = os.fsencode(built.unit.fingerprint)
            before = last.units.get(key)
            if seen := self._review_unit(built, before):
                self._record.units[key] = seen
                if seen.started > own_until and not (before and before.started == seen.started):
                    unexplained.append(built)
        if unexplained and (is_shared or may_be_shared(workspace, unexplained)):
            for built in unexplained:
                self.stale.append((built, "another checkout"))
                del self._record.units[os.fsencode(built.unit.fingerprint)]

    def apply(self) -> None:
        """Call this while holding cargo's lock on the folder."""
        for built, cause in self.stale:
            if built.unit.invalidate():
                logs.event("build.invalidated", package=built.unit.package, cause=cause)
        if self._record != self._last:
            self._stored.save(self._record)

    def _rewritten_by_scripts(self, units: list[BuiltUnit]) -> set[str]:
        """With the content that they had. A script runs once for the lints and once for the tests, and so would have
        each of those builds outdate the other."""
        times = [built.unit.script_time() for built in units if built.is_script_run]
        same = self._look.files.keys() - self._look.changed if times else ()
        return {path for path in same if any(self._look.files[path].at in each for each in times)}

    def _review_unit(self, built: BuiltUnit, before: _Seen | None) -> _Seen | None:
        """`None` if the unit is not built, or no longer counts as built."""
        unit, started, files = built.unit, built.unit.started(), self._look.files
        if not started or not (built.inputs.compiled or built.is_script_run):
            if not unit.is_invalidated() and any(not role.startswith("doc-") for role in unit.roles()):
                self.stale.append((built, "cargo's record of it is not understood"))
            return None
        was_current = before == _Seen(started, is_current=True)

        def arrived_later(paths: set[str]) -> list[str]:
            suspects = paths & self._look.changed if was_current else paths
            return [path for path in suspects if files[path].at > started]

        listed = arrived_later(self._inputs.listed[unit.fingerprint])
        missed = [path for path in listed if files[path].stamp.modified <= started and os.path.exists(path)]
        missed += arrived_later(self._inputs.hidden[unit.fingerprint] - self._own_outputs)
        if missed:
            self.stale.append((built, missed[0]))
            return None
        return _Seen(started, is_current=not listed)
