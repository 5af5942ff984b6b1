"""Taking turns in a target folder, from a run's first build to its last test.

Cargo holds its own lock only while it compiles. After that, another checkout's build can replace a test binary before
it has run. So our runs hold a lock of their own, which lies in the target folder, where each of them finds it.

The wait is bounded, since the holder may be waiting for us: one of its tests can run this very program. After it, a run
builds in a private folder.

A plain cargo takes no turn. We wait for its lock as another cargo would, unless a cargo started us: that one may be the
holder, waiting for the build script that waits for us. Then this wait is bounded too.

Work ahead takes a turn only if it is free. A run that waits says what it needs, by sharing the lock of a file with that
name, so that work ahead in any process can give way to it.
"""

import math
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal, get_args

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.freshness import FolderBusy, review_after_run, review_builds
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.cargo.seeding import warm_new_checkout
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Build, load_build
from rust_ai_native.adapters.cargo.units import has_unknown_layout
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.supervisor import NAME, locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Journal

WAIT_VARIABLE = "RUST_AI_NATIVE_TURN_SECS"
_DEFAULT_WAIT_SECS = 30
_TURN, _WAITING = f".{NAME}-turn", f".{NAME}-waiting"
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# This folder holds cargo's builds.\n"


Need = Literal["all", "lints", "tests", "other"]
"""Which of the floor's builds a run will do: `all` of them, or the main build's `lints` or `tests`."""


async def take_turn(call: Call, selection: Selection, needs: Need = "other") -> Selection:
    """Make a target folder this run's until it ends, with no old build in it that cargo would take for fresh.

    The result names that folder, which is a private one if the workspace's own stayed busy.
    """
    holders = call.shared(_RunsWithATurn, call.root).journals
    if call.journal in holders:
        await _review(call, selection.workspace, is_shared=False)
        return selection
    needs = needs if selection.build == load_build(call.root) else "other"
    selection = replace(selection, workspace=await call.until_end(_turn(call, selection, needs, holders)))
    await warm_new_checkout(call, selection)
    return selection


@asynccontextmanager
async def free_turn(call: Call, workspace: Workspace) -> AsyncIterator[None]:
    """The turn in the workspace's own folder, for work ahead. It waits for nobody, and raises `FolderBusy` instead."""
    with ExitStack() as held:
        if obstacle := await _enter_own_folder(call, workspace, None, held):
            raise FolderBusy(obstacle)
        async with _reviewed_afterwards(call, workspace):
            yield


def is_turn_free(workspace: Workspace) -> bool:
    return not awaited_needs(workspace) and not any(_is_locked(folder / _TURN) for folder in _folders(workspace))


def awaited_needs(workspace: Workspace) -> set[Need]:
    """Those of the runs that are waiting for the turn."""
    folders = _folders(workspace)
    return {need for need in get_args(Need) if any(_is_locked(folder / _WAITING / need) for folder in folders)}


def last_taken(workspace: Workspace) -> int:
    """When a run last took the turn, in nanoseconds."""
    return bare_stamp(workspace.built / _TURN).modified


class _RunsWithATurn:
    def __init__(self, root: Path) -> None:
        self.journals: set[Journal] = set()


@asynccontextmanager
async def _turn(call: Call, selection: Selection, needs: Need, holders: set[Journal]) -> AsyncIterator[Workspace]:
    workspace = selection.workspace
    with ExitStack() as held:
        holders.add(call.journal)
        held.callback(holders.discard, call.journal)
        if obstacle := await _enter_own_folder(call, workspace, needs, held):
            workspace = await _enter_private_folder(call, workspace, selection.build, held)
            call.journal.remarks.append(f"{obstacle}, so this one built in {workspace.built}")
        async with _reviewed_afterwards(call, workspace):
            yield workspace


@asynccontextmanager
async def _reviewed_afterwards(call: Call, workspace: Workspace) -> AsyncIterator[None]:
    try:
        yield
    finally:
        with trio.CancelScope(shield=True), suppress(OSError, Refusal):
            await call.in_thread(review_after_run, call, workspace)


def _folders(workspace: Workspace) -> list[Path]:
    return sorted({workspace.built.resolve(), Path(workspace.target_directory).resolve()})


async def _enter_own_folder(call: Call, workspace: Workspace, needs: Need | None, held: ExitStack) -> str | None:
    """Take the turn in the workspace's target folder and review it, or say what stood in the way.

    Without `needs` it does not wait.
    """
    checkout, is_shared = os.fsencode(workspace.workspace_root), False
    with ExitStack() as attempt:
        call.state.waiting_for = "another run in the target folder"
        try:
            for folder in _folders(workspace):
                if (last := await _lock(folder, checkout, needs, attempt)) is None:
                    return "another run kept the target folder busy"
                is_shared |= last not in (b"", checkout)
            call.state.waiting_for = None
            await _review(call, workspace, is_shared=is_shared, may_wait=needs is not None)
        except FolderBusy:
            return "a run of cargo kept the target folder busy"
        finally:
            call.state.waiting_for = None
        if has_unknown_layout(workspace.built):
            return "a run cannot tell what is fresh in a target folder whose layout it does not know"
        held.enter_context(attempt.pop_all())
    return None


async def _enter_private_folder(call: Call, workspace: Workspace, build: Build, held: ExitStack) -> Workspace:
    """The folders are kept in the cache, so the next run that needs one finds the dependencies built."""
    for number in count(1):
        folder = project_cache(call.root, "targets") / str(number)
        if await _lock(folder, os.fsencode(workspace.workspace_root), None, held) is not None:
            break
    call.journal.environment.update(CARGO_TARGET_DIR=str(folder), CARGO_BUILD_BUILD_DIR=str(folder))
    workspace = await load_workspace(call)
    if has_unknown_layout(workspace.built):
        await _clean_local_packages(call, workspace, build)
    await _review(call, workspace, is_shared=False)
    return workspace


async def _review(call: Call, workspace: Workspace, *, is_shared: bool, may_wait: bool = True) -> None:
    seconds = 0.0
    if may_wait:
        seconds = turn_wait_secs() if "CARGO" in os.environ else math.inf  # Cargo sets that for all that it starts.
    await call.in_thread(partial(review_builds, call, workspace, is_shared=is_shared, wait_secs=seconds))


async def _clean_local_packages(call: Call, workspace: Workspace, build: Build) -> None:
    """What cannot be reviewed is built afresh. Cargo refuses to clean a package that the workspace does not use."""
    packages = [f"--package={name}" for name in sorted(PackageGraph(workspace).local)]
    target = [f"--target={build.target}"] if build.target else []
    argv = ["cargo", "clean", *packages, *target, *(["--locked"] if build.locked else [])]
    finished = await call.run(toolchain.command(call.root, *argv, quiet=True))
    if not finished.ok:
        raise Refusal(f"cargo cannot remove its old builds; fix what it names:\n{finished.output.text().strip()}")


async def _lock(folder: Path, checkout: bytes, needs: Need | None, held: ExitStack) -> bytes | None:
    """Lock a folder for as long as `held` lasts, and give the checkout that had it last. `None` if it stayed busy."""
    try:
        descriptor = locks.open_file(_made(folder) / _TURN)
    except OSError:
        return b""  # Cargo cannot build there either, and will say why.
    held.callback(os.close, descriptor)
    if not locks.try_lock(descriptor) and not (needs and await _wait_in_line(folder, descriptor, needs)):
        return None
    last = os.pread(descriptor, len(checkout) + 1, 0).partition(b"\0")[0]
    with suppress(OSError):  # On a full disk the file names nobody.
        os.ftruncate(descriptor, 0)
        os.pwrite(descriptor, checkout + b"\0", 0)
    return last


async def _wait_in_line(folder: Path, turn: int, needs: Need) -> bool:
    with ExitStack() as in_line, trio.move_on_after(turn_wait_secs()):
        with suppress(OSError):  # Work ahead then ends in its own time.
            (folder / _WAITING).mkdir(exist_ok=True)
            waiting = locks.open_file(folder / _WAITING / needs)
            in_line.callback(os.close, waiting)
            await locks.wait_for(waiting, shared=True)
        await locks.wait_for(turn)
        return True
    return False


def _is_locked(file: Path) -> bool:
    with suppress(OSError), locks.attempt(os.open(file, os.O_RDONLY)) as is_free:
        return not is_free
    return False


def _made(folder: Path) -> Path:
    """Cargo tags a target folder as a cache, for backup tools and for `cargo clean`, only if it makes the folder."""
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        (folder / "CACHEDIR.TAG").write_text(_CACHE_TAG)
    return folder


def turn_wait_secs() -> int:
    given = os.environ.get(WAIT_VARIABLE) or str(_DEFAULT_WAIT_SECS)
    if not given.isdecimal():
        raise Refusal(f"{WAIT_VARIABLE} is `{given}`; set it to a whole number of seconds, such as 30")
    return int(given)
