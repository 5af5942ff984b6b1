"""Taking turns in a target folder, from a run's first build to its last test.

Cargo holds its own lock only while it compiles. After that, another checkout's build can replace a test binary before
it has run. So our runs hold a lock of their own, which lies in the target folder, where each of them finds it.

The wait is bounded, since the holder may be waiting for us: one of its tests can run this very program. After it, a run
builds in a private folder.

A plain cargo takes no turn. We wait for its lock as another cargo would, unless a cargo started us: that one may be the
holder, waiting for the build script that waits for us. Then this wait is bounded too.
"""

import math
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.freshness import FolderBusy, review_after_run, review_builds
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Build
from rust_ai_native.adapters.cargo.units import has_unknown_layout
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor import NAME, locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Journal

WAIT_VARIABLE = "RUST_AI_NATIVE_TURN_SECS"
_DEFAULT_WAIT_SECS = 30
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# This folder holds cargo's builds.\n"


async def take_turn(call: Call, selection: Selection) -> Selection:
    """Make a target folder this run's until it ends, with no old build in it that cargo would take for fresh.

    The result names that folder, which is a private one if the workspace's own stayed busy.
    """
    holders = call.shared(_RunsWithATurn, call.root).journals
    if call.journal in holders:
        await _review(call, selection.workspace, is_shared=False)
        return selection
    return replace(
        selection, workspace=await call.until_end(_turn(call, selection.workspace, selection.build, holders))
    )


class _RunsWithATurn:
    def __init__(self, root: Path) -> None:
        self.journals: set[Journal] = set()


@asynccontextmanager
async def _turn(call: Call, workspace: Workspace, build: Build, holders: set[Journal]) -> AsyncIterator[Workspace]:
    with ExitStack() as held:
        holders.add(call.journal)
        held.callback(holders.discard, call.journal)
        if obstacle := await _enter_own_folder(call, workspace, held):
            workspace = await _enter_private_folder(call, workspace, build, held)
            call.journal.remarks.append(f"{obstacle}, so this one built in {workspace.built}")
        try:
            yield workspace
        finally:
            with trio.CancelScope(shield=True), suppress(OSError, Refusal):
                await call.in_thread(review_after_run, call, workspace)


async def _enter_own_folder(call: Call, workspace: Workspace, held: ExitStack) -> str | None:
    """Take the turn in the workspace's target folder and review it, or say what stood in the way."""
    checkout, is_shared = os.fsencode(workspace.workspace_root), False
    with ExitStack() as attempt:
        call.state.waiting_for = "another run in the target folder"
        try:
            for folder in sorted({workspace.built.resolve(), Path(workspace.target_directory).resolve()}):
                if (last := await _lock(folder, checkout, _wait_secs(), attempt)) is None:
                    return "another run kept the target folder busy"
                is_shared |= last not in (b"", checkout)
            call.state.waiting_for = None
            await _review(call, workspace, is_shared=is_shared)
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
        if await _lock(folder, os.fsencode(workspace.workspace_root), 0, held) is not None:
            break
    call.journal.environment.update(CARGO_TARGET_DIR=str(folder), CARGO_BUILD_BUILD_DIR=str(folder))
    workspace = await load_workspace(call)
    if has_unknown_layout(workspace.built):
        await _clean_local_packages(call, workspace, build)
    await _review(call, workspace, is_shared=False)
    return workspace


async def _review(call: Call, workspace: Workspace, *, is_shared: bool) -> None:
    # Cargo sets this variable for each program that it starts.
    wait_secs = _wait_secs() if "CARGO" in os.environ else math.inf
    await call.in_thread(partial(review_builds, call, workspace, is_shared=is_shared, wait_secs=wait_secs))


async def _clean_local_packages(call: Call, workspace: Workspace, build: Build) -> None:
    """What cannot be reviewed is built afresh. Cargo refuses to clean a package that the workspace does not use."""
    packages = [f"--package={name}" for name in sorted(PackageGraph(workspace).local)]
    target = [f"--target={build.target}"] if build.target else []
    argv = ["cargo", "clean", *packages, *target, *(["--locked"] if build.locked else [])]
    finished = await call.run(toolchain.command(call.root, *argv, quiet=True))
    if not finished.ok:
        raise Refusal(f"cargo cannot remove its old builds; fix what it names:\n{finished.output.text().strip()}")


async def _lock(folder: Path, checkout: bytes, wait_secs: float, held: ExitStack) -> bytes | None:
    """Lock a folder for as long as `held` lasts, and give the checkout that had it last. `None` if it stayed busy."""
    try:
        descriptor = locks.open_file(_made(folder) / f".{NAME}-turn")
    except OSError:
        return b""  # Cargo cannot build there either, and will say why.
    held.callback(os.close, descriptor)
    with trio.move_on_after(wait_secs) as waited:
        await locks.wait_for(descriptor)
    if waited.cancelled_caught:
        return None
    last = os.pread(descriptor, len(checkout) + 1, 0).partition(b"\0")[0]
    with suppress(OSError):  # On a full disk the file names nobody.
        os.ftruncate(descriptor, 0)
        os.pwrite(descriptor, checkout + b"\0", 0)
    return last


def _made(folder: Path) -> Path:
    """Cargo tags a target folder as a cache, for backup tools and for `cargo clean`, only if it makes the folder."""
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        (folder / "CACHEDIR.TAG").write_text(_CACHE_TAG)
    return folder


def _wait_secs() -> int:
    given = os.environ.get(WAIT_VARIABLE) or str(_DEFAULT_WAIT_SECS)
    if not given.isdecimal():
        raise Refusal(f"{WAIT_VARIABLE} is `{given}`; set it to a whole number of seconds, such as 30")
    return int(given)
