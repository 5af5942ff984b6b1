"""When work ahead must leave the target folder to someone else.

It stops for any cargo that is not ours, for as long as that one lives: a `cargo test` holds no lock while it runs the
programs that we would replace. It stops for a run of ours too, unless that run needs the very step that is going on.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil
import trio

from rust_ai_native.adapters.ahead.compiling import LINTS, TESTS
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.turns import Need, awaited_needs, is_turn_free, turn_wait_secs
from rust_ai_native.adapters.cargo.units import names_in, profiles
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor.runs.vitals import Meter
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Step

_CARGOS = ("cargo", "cargo-nextest")
_NEED_MET_BY: dict[str, Need] = {LINTS: "lints", TESTS: "tests"}
_CALL_POLL_SECS = 0.02
_CARGO_POLL_SECS = 0.2
_READING_SECS = 0.5
_BUSY_PERCENT = 90
_STARVED_PERCENT = 50


async def wait_until_free(call: Call, workspace: Workspace) -> None:
    while not is_turn_free(workspace) or await call.in_thread(other_cargo, workspace) is not None:
        await trio.sleep(_CARGO_POLL_SECS)


async def wait_for_other_cargo(call: Call, workspace: Workspace) -> str:
    """Returns once one has started, with the reason to stop."""
    while not (pid := await call.in_thread(other_cargo, workspace)):
        await trio.sleep(_CARGO_POLL_SECS)
    return f"gave way to cargo, pid {pid}"


async def wait_for_call(call: Call, workspace: Workspace) -> str:
    """Returns once a waiting run should have the turn, with the reason to stop."""
    while True:
        while not (needs := awaited_needs(workspace)):
            await trio.sleep(_CALL_POLL_SECS)
        step = call.journal.active()[0]
        if step is call.journal.main or not is_joined(step.name, needs):
            return "gave way to a call"
        # A run that waited out its whole limit would build everything again in a private folder.
        with trio.move_on_after(turn_wait_secs() * 2 / 3):
            await _until_ended_or_starved(call, step)
        if awaited_needs(workspace):
            return f"handed over to a call at {step.name}"


def is_joined(step: str, needs: Collection[Need]) -> bool:
    """Whether every run that waits would do this step itself."""
    return all(need in ("all", _NEED_MET_BY.get(step)) for need in needs)


async def _until_ended_or_starved(call: Call, step: Step) -> None:
    """A priority cannot be raised again. So on a busy machine, the run that waits is quicker by itself."""
    meter = Meter()
    while True:
        await call.in_thread(meter.read, step)
        psutil.cpu_percent()
        with trio.move_on_after(_READING_SECS):
            while step.active:
                await trio.sleep(_CALL_POLL_SECS)
            return
        machine, ours = psutil.cpu_percent(), await call.in_thread(meter.read, step)
        if machine > _BUSY_PERCENT and ours.cpu_percent < _STARVED_PERCENT:
            return


def has_program_since(workspace: Workspace, time: int) -> bool:
    """Whether a build has put a program in place since then. Ours would replace it, perhaps with other features."""
    folders = [
        Path(profile, name) for profile in profiles(Path(workspace.target_directory)) for name in ("", "examples")
    ]
    files = (folder / name for folder in folders for name in names_in(folder))
    return any(file.is_file() and os.access(file, os.X_OK) and bare_stamp(file).changed > time for file in files)


def other_cargo(workspace: Workspace) -> int | None:
    """The pid of a cargo that this process did not start, and that works on the workspace or in its target folder."""
    for pid in psutil.pids():
        with suppress(Exception):  # psutil can raise anything about another process.
            process = psutil.Process(pid)
            if process.name() in _CARGOS and _works_on(process, workspace) and not _is_ours(process):
                return pid
    return None


def _works_on(cargo: psutil.Process, workspace: Workspace) -> bool:
    if next((word for word in cargo.cmdline()[1:] if not word.startswith(("+", "-"))), None) == "metadata":
        return False
    root, folder = Path(workspace.workspace_root).resolve(), Path(cargo.cwd())
    named = [(folder / word.rpartition("=")[2]).resolve() for word in cargo.cmdline() if word.endswith(MANIFEST)]
    if any(place.is_relative_to(root) and top_of(place) == top_of(root) for place in named or [folder]):
        return True
    return any(Path(each.path).is_relative_to(workspace.built.resolve()) for each in cargo.open_files())


def _is_ours(process: psutil.Process) -> bool:
    return any(parent.pid == os.getpid() for parent in process.parents())
