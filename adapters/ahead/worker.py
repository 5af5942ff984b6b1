"""The work ahead in one project: each edit starts a run, which replaces the one before."""

import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

import trio
from msgspec import Struct

from rust_ai_native.adapters.ahead import giving_way
from rust_ai_native.adapters.ahead.compiling import Compiling, FirstBuild
from rust_ai_native.adapters.ahead.edits import Digests, Sources
from rust_ai_native.adapters.ahead.events import touched_paths
from rust_ai_native.adapters.cargo.freshness import FolderBusy
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.metadata import Workspace, last_workspace, load_workspace
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.turns import free_turn, last_taken
from rust_ai_native.adapters.cargo.units import profiles
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs import store
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.run import Queue, Request, Run
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import Arguments
from rust_ai_native.supervisor.tools.results import Refused, Result

_MOST_REPLACED = 20
"""If so many runs in a row are outdated as they go, a macro is writing a source, and the next waits for an edit."""
_KEPT_RUNS = 5
"""More would push the calls' own runs out of the store."""
_KEPT_STATES = 20


class _State(Struct, frozen=True):
    digests: Digests
    errors: list[Diagnostic]


class Worker:
    def __init__(self, call: Call, since: int, deadline_secs: float, is_paused: Callable[[], bool]) -> None:
        self.first_build_secs = 0.0
        """What the first build took when it last passed and had something to compile."""
        self._call = call
        self._rules = Rules(deadline_secs=deadline_secs)
        self._is_paused = is_paused
        self._sources = Sources(call, since, self._may_still_run)
        self._looking = trio.Lock()
        self._due = trio.Event()
        self._run: Run | None = None
        self._run_began = 0
        self._times_replaced = 0
        self._first_build: FirstBuild | None = None
        self._first_build_is_over = trio.Event()
        self._states: deque[_State] = deque(maxlen=_KEPT_STATES)
        self._stored_runs: deque[str] = deque()
        self._at_odds: set[str] = set()
        """Steps that are left out until a call has built here."""
        self._own_turn_at = 0

    async def work(self) -> None:
        """`OSError` means that the project cannot be watched."""
        with suppress(Refusal):  # Loading tells which files builds read. A run will name the fault.
            await load_workspace(self._call)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._run_when_due)
            while True:
                await (self._watch_present_folders() if self._call.root.is_dir() else trio.sleep(1))

    async def first_build(self, edited_at: int) -> FirstBuild | None:
        """That of the sources as they are now, once there is one. `None` if work ahead cannot do it."""
        if await self._call.in_thread(self._has_other_cargo):
            return None  # It may go on for hours.
        self._times_replaced = 0
        await self._look()
        if self._run_began <= edited_at or (self._first_build_is_over.is_set() and self._first_build is None):
            self._start_again("an agent asked for errors")
        while not self._first_build_is_over.is_set():
            await self._first_build_is_over.wait()
        return self._first_build

    def errors_with(self, instead: dict[str, bytes | None]) -> list[Diagnostic] | None:
        """The errors at a time when all was as at the last first build, but these files had these digests or none."""
        wanted = {path: digest for path, digest in (self._states[-1].digests | instead).items() if digest}
        return next((state.errors for state in reversed(self._states) if state.digests == wanted), None)

    def _has_other_cargo(self) -> bool:
        workspace = last_workspace(self._call)
        return workspace is not None and giving_way.other_cargo(workspace) is not None

    def _may_still_run(self, started: int) -> bool:
        return started >= self._run_began if self._run else self._has_other_cargo()

    async def _watch_present_folders(self) -> None:
        await self._look()
        inputs, is_new = self._sources.inputs, True
        async with aclosing(touched_paths(inputs.tops, inputs.folders)) as bursts:
            async for paths in bursts:
                if is_new or self._sources.may_matter(paths):
                    await self._look()
                # A folder that was removed and made again needs a new watch.
                if self._sources.inputs.folders != inputs.folders or not inputs.folders.isdisjoint(paths):
                    return
                is_new = False
        await trio.sleep(1)

    async def _look(self) -> None:
        async with self._looking:
            edited = await self._call.in_thread(self._sources.look)
        if edited:
            self._times_replaced = self._times_replaced + 1 if self._run else 0
            names = [path.removeprefix(f"{self._call.root}/") for path in edited]
            self._start_again(f"replaced, since {some_of(names)} changed")

    def _start_again(self, reason: str) -> None:
        self._stop(reason)
        self._forget_first_build()

    def _forget_first_build(self) -> None:
        self._first_build = None
        if self._first_build_is_over.is_set():
            self._first_build_is_over = trio.Event()

    def _stop(self, reason: str) -> None:
        """The work is due again."""
        if self._run and not self._run.void:
            self._run.result = Refused(verdict=reason)
            self._run.cancel()
        self._due.set()

    async def _run_when_due(self) -> None:
        while True:
            await self._due.wait()
            self._due = trio.Event()
            if selection := await self._selection():
                await giving_way.wait_until_free(self._call, selection.workspace)
                if not self._due.is_set():
                    await self._perform(selection)
            if not self._due.is_set():
                self._first_build_is_over.set()

    async def _selection(self) -> Selection | None:
        """`None` if there is nothing to do."""
        if self._times_replaced >= _MOST_REPLACED:
            self._sources.forget_who_wrote()
            return None
        if self._is_paused():
            return None
        with suppress(Refusal, OSError):  # The next call will name the fault.
            selection = await select_workspace(self._call)
            return selection if profiles(selection.workspace.built) else None
        return None

    async def _perform(self, selection: Selection) -> None:
        @tool("ahead", effects=BUILDS, scheduling="slow")
        async def ahead(call: Call, args: Arguments) -> Result:
            """Do the floor's compiling."""
            return await self._compile(call, selection)

        self._run = run = Run(Request(ahead, Arguments(), self._call.place), self._call.services, self._rules)
        self._run_began = time.time_ns()
        self._forget_first_build()
        try:
            await run.perform(Queue())
            await self._look()
        finally:
            self._run = None
        self._stored_runs.append(run.journal.id)
        if len(self._stored_runs) > _KEPT_RUNS:
            store.forget(self._call.root, self._stored_runs.popleft())

    async def _compile(self, call: Call, selection: Selection) -> Result:
        async def give_way(reason_to_stop: Callable[[Call, Workspace], Awaitable[str]]) -> None:
            self._stop(await reason_to_stop(call, selection.workspace))

        call.journal.low_priority = True
        if last_taken(selection.workspace) != self._own_turn_at:
            self._at_odds = set()
        try:
            await call.until_end(free_turn(call, selection.workspace))
        except FolderBusy:
            await trio.sleep(1)
            self._due.set()
            raise
        self._own_turn_at = last_taken(selection.workspace)
        assert call.journal.leftovers
        call.journal.leftovers.start_soon(give_way, giving_way.wait_for_call)
        call.journal.leftovers.start_soon(give_way, giving_way.wait_for_other_cargo)
        only_lints = await call.in_thread(giving_way.has_program_since, selection.workspace, self._sources.edited_at)
        return await Compiling(call, self._at_odds, self._note_first_build).run(selection, only_lints=only_lints)

    async def _note_first_build(self, build: FirstBuild | None) -> None:
        await self._look()
        digests = await self._call.in_thread(self._sources.digests)
        await trio.lowlevel.checkpoint_if_cancelled()  # An edit has cancelled the run, if there was one.
        if build:
            self._states.append(_State(digests, build.messages.errors))
            if build.messages.success and not all(artifact.fresh for artifact in build.messages.artifacts):
                self.first_build_secs = build.seconds
        self._first_build = build
        self._first_build_is_over.set()
