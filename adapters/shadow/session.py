"""Using a root's shadow: one caller at a time, whichever process it is in.

    async with open_shadow(call, wait_limit=45) as shadow:
        outcome = await shadow.check({"src/lib.rs": "..."})

The saved files are always built first, with no draft in place. That build is the slow one, so it can go on after the
call has given up; and it leaves the incremental state from which each draft's check starts.
"""

import math
import os
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import msgspec
import trio
from msgspec import Struct

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.cargo.settings import Build, load_build
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.changes import MISSING, Stamp, Tracker, bare_stamp
from rust_ai_native.adapters.shadow import drafting, outside, seeding, traces
from rust_ai_native.adapters.shadow.compiling import Compiler, Outcome
from rust_ai_native.adapters.shadow.scanning import scan
from rust_ai_native.adapters.shadow.tree import Listing, Tree
from rust_ai_native.supervisor import locks, logs
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import remove, write_atomic
from rust_ai_native.supervisor.tools.call import Call

_BAD_METADATA = ("E0460", "E0514", "E0786")
"""A dependency's artifact is of another build or compiler, or is corrupt."""
_REFRESH_SECS = 600
"""How long the incremental state may lag behind the saved files."""


class StillBuilding(Exception):
    """The caller's wait limit ran out. The build goes on."""


class _State(Struct):
    """What the shadow remembers between calls and processes."""

    surroundings: Tracker = msgspec.field(default_factory=Tracker)
    workspace: str = ""
    users_target: str = ""
    users_build_dir: str = ""
    adopted: set[str] = set()
    """Paths beyond the usual copy that the build turned out to need."""
    listing: Listing = msgspec.field(default_factory=Listing)
    version: bytes = b""
    """Changes whenever a file does."""
    built: Build | None = None
    """The settings under which the saved files were built. `None` once a slow build may be due."""
    built_version: bytes = b""
    built_at: float = 0
    passed: bool = False
    seeding: bool = True


@asynccontextmanager
async def open_shadow(
    call: Call, features: FeatureArguments | None = None, wait_limit: float = math.inf
) -> AsyncIterator["Shadow"]:
    """The shadow, equal to the saved files and built. Raises `StillBuilding` after `wait_limit` seconds."""
    build = load_build(call.root, features)
    shadow = call.shared(Shadow, call.root)
    await shadow.enter(call, build, trio.current_time() + wait_limit)
    try:
        yield shadow
    finally:
        shadow.leave()


def last_seen(root: Path, path: Path) -> bytes | None:
    """A saved file as the shadow's latest user found it."""
    home = project_folder(root) / "shadow"
    return None if (home / traces.LAID).exists() else Tree(home / "tree", "", Listing()).content(str(path))


class _FirstBuild:
    def __init__(self) -> None:
        self.scope = trio.CancelScope()
        self.done = trio.Event()
        self.failure: Exception | None = None


class Shadow:
    _call: Call
    _compiler: Compiler

    def __init__(self, root: Path) -> None:
        self._root = root
        self._turn = trio.Semaphore(1)
        self._lock: int | None = None
        self._state = _State()
        self._stored: Stamp | None = None
        """The state file's, when it last said what `_state` does."""
        self._unsaved = False
        self._saved: tuple[float, Outcome] | None = None
        self._entered = 0.0

    async def saved_errors(self) -> list[Diagnostic]:
        """Cargo's errors on the saved files, perhaps remembered from an earlier call."""
        if self._state.passed and self._state.built_version == self._state.version:
            return []
        return (self._remembered(since=0) or await self._check_saved()).errors

    async def check(self, texts: Mapping[str, str | None]) -> Outcome:
        """Cargo's verdict with `texts` in place, by root-relative file. `None` removes a file."""
        given = {str(self._root / file): None if text is None else text.encode() for file, text in texts.items()}
        drafts = {path: text for path, text in given.items() if text != self._compiler.tree.content(path)}
        if not drafts:
            return self._remembered(since=self._entered) or await self._check_saved()
        return await self._check(drafts)

    async def enter(self, call: Call, build: Build, deadline: float) -> None:
        with trio.move_on_at(deadline) as waiting:
            await self._turn.acquire()
            try:
                await self._take_lock()
                self._call, self._entered = call, time.time()
            except BaseException:
                self._release()
                raise
        if waiting.cancelled_caught:
            raise StillBuilding
        try:
            await self._follow_disk(build)
        except BaseException:
            self.leave()
            raise
        if self._needs_building():
            await self._build_first(call, deadline)

    def leave(self) -> None:
        try:
            if self._unsaved:
                write_atomic(self._home / "state", msgspec.msgpack.encode(self._state), durable=False)
                self._stored = bare_stamp(self._home / "state")
        except (OSError, UnicodeEncodeError) as error:
            remove(self._home / "state")  # The next call copies the files afresh.
            logs.event("shadow.forgotten", "warning", reason=str(error))
        finally:
            self._release()

    async def _take_lock(self) -> None:
        self._home = project_cache(self._root, "shadow")
        self._lock = locks.open_file(self._home / traces.LOCK)
        await locks.wait_for(self._lock)

    def _release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
        self._lock, self._unsaved = None, False
        self._turn.release()

    def _remembered(self, since: float) -> Outcome | None:
        """The latest check of the saved files, if it was this process's and they have not changed."""
        state = self._state
        if self._saved and self._saved[0] == state.built_at >= since and state.built_version == state.version:
            return self._saved[1]
        return None

    def _needs_building(self) -> bool:
        state = self._state
        # A crate that fails leaves no incremental state, so it is tried again as soon as it changes.
        lagging = not state.passed or time.time() - state.built_at > _REFRESH_SECS
        return state.built != self._compiler.build or (lagging and state.built_version != state.version)

    async def _build_first(self, call: Call, deadline: float) -> None:
        """Holds the shadow on return. On failure it is let go, by the build itself if that goes on."""
        build = _FirstBuild()
        abandoned = False

        async def work() -> None:
            try:
                with build.scope:
                    await self._seed_and_check()
            except Exception as error:
                build.failure = error
            finally:
                build.done.set()
                if abandoned:
                    self.leave()

        self._call = call.detached("shadow")
        call.nursery.start_soon(work)
        try:
            with trio.move_on_at(deadline):
                await build.done.wait()
        except BaseException:
            build.scope.cancel()
            with trio.CancelScope(shield=True):
                await build.done.wait()
            self.leave()
            raise
        if not build.done.is_set():
            abandoned = True
            raise StillBuilding
        if build.failure:
            self.leave()
            raise build.failure
        self._call = call

    async def _seed_and_check(self) -> None:
        state, theirs = self._state, self._state.users_build_dir
        if state.built != self._compiler.build and state.seeding:
            try:
                call, compiler = self._call, self._compiler
                start = partial(compiler.check, call, ())
                units = await seeding.seed(call, compiler.target, Path(theirs), compiler.packages.fetched, start)
                logs.event("shadow.seeded", units=units)
            except Unloadable as error:
                if await self._adopt(outside.wanted_by_cargo(self._compiler.tree, str(error))):
                    return await self._seed_and_check()
                raise
        await self._check_saved()

    async def _check_saved(self) -> Outcome:
        state = self._state
        outcome = await self._check({})
        await self._call.in_thread(traces.keep_incremental_state, self._home)
        state.built, state.built_version, state.built_at = self._compiler.build, state.version, time.time()
        state.passed, self._unsaved = outcome.passed, True
        self._saved = (state.built_at, outcome)
        return outcome

    async def _check(self, drafts: Mapping[str, bytes | None]) -> Outcome:
        """Again, for as long as a failure is the shadow's own fault."""
        call, compiler, state = self._call, self._compiler, self._state
        wiped = False
        while True:
            try:
                outcome = await (drafting.check_drafts(call, compiler, drafts) if drafts else compiler.check(call))
            except Unloadable as error:
                if await self._adopt(outside.wanted_by_cargo(compiler.tree, str(error))):
                    continue
                raise
            # Generated code that we copied may name a file in the user's target folder, which has been cleaned.
            astray = state.seeding and any(f"{state.users_build_dir}/" in error.rendered for error in outcome.errors)
            if not wiped and (astray or any(error.code in _BAD_METADATA for error in outcome.errors)):
                state.seeding, state.built, self._unsaved, wiped = False, None, True, True
                await call.in_thread(remove, compiler.target)
            elif not await self._adopt(outside.wanted_by_errors(compiler.tree, outcome.errors)):
                return outcome

    async def _adopt(self, paths: set[str]) -> bool:
        if paths <= self._state.adopted:
            return False
        self._state.adopted |= paths
        await self._call.in_thread(self._copy_files)
        self._unsaved = True
        return True

    async def _follow_disk(self, build: Build) -> None:
        state = self._state = self._load_state()
        surroundings = Tracker(state.surroundings.stamps)
        if (
            surroundings.update(configuration.at_and_above(self._root, configuration.SHAPES_THE_BUILD))
            or not state.workspace
        ):
            try:
                workspace = await load_workspace(self._call)
            except Refusal as refusal:
                raise Unloadable(str(refusal)) from None
            state.workspace, state.users_target = workspace.workspace_root, workspace.target_directory
            state.users_build_dir = workspace.build_directory or workspace.target_directory
            state.built, self._unsaved = None, True
        state.surroundings = surroundings
        tree = Tree(self._home / "tree", state.workspace, state.listing)
        self._compiler = Compiler(tree, self._home / "target", build)
        await self._call.in_thread(self._recover_and_copy)

    def _load_state(self) -> _State:
        stored, self._stored = self._stored, bare_stamp(self._home / "state")
        if stored == self._stored != MISSING:
            return self._state
        try:
            return msgspec.msgpack.decode((self._home / "state").read_bytes(), type=_State)
        except (OSError, msgspec.DecodeError):
            return _State()

    def _recover_and_copy(self) -> None:
        state, compiler = self._state, self._compiler
        traces.recover(self._home)
        if not compiler.target.exists():
            state.built, self._unsaved = None, True
        if not state.version or not os.path.isdir(compiler.tree.folder):
            remove(compiler.tree.folder)
            state.listing = compiler.tree.listing = Listing()
        self._copy_files()
        if compiler.build.locked and f"{state.workspace}/Cargo.lock" not in state.listing.files:
            remove(compiler.tree.mirror(f"{state.workspace}/Cargo.lock"))

    def _copy_files(self) -> None:
        state, tree = self._state, self._compiler.tree
        skipped = [state.users_target, state.users_build_dir]
        found = scan(self._call, [state.workspace, str(self._root), *state.adopted], skipped)
        if (outdated := tree.outdated(found)) is None:
            return
        # Should we die among the copies, the state must not vouch for them.
        remove(self._home / "state")
        version, state.version, self._unsaved = state.version, b"", True
        changes = tree.update(found, outdated)
        if changes.relinked:
            for unit in self._compiler.local_units():
                unit.erase()
        if any(configuration.is_one_of(path, (*configuration.SHAPES_THE_BUILD, "build.rs")) for path in changes.paths):
            state.built = None
        state.version = os.urandom(8) if changes.paths or not version else version
