"""A root's analyzer over time: started on demand, in step with the disk, restarted after a crash, stopped when idle."""

import contextvars
import math
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import trio

from rust_ai_native.lsp.analyzer import Analyzer, Launch, WatchedFiles
from rust_ai_native.lsp.client import Disconnected
from rust_ai_native.lsp.limits import Limits, Overdue, limits_from_environment
from rust_ai_native.supervisor import logs

T = TypeVar("T")
Plan = Callable[[], Awaitable[Launch]]


class Crashed(Exception):
    """Two analyzers in a row ended during one operation."""

    def __init__(self, last: Analyzer, cause: Disconnected, *, at_start: bool) -> None:
        ending = f"it {last.ending}" if last.ending and not cause.garbled else str(cause)
        super().__init__(f"{ending}; its stderr: {last.stderr or 'empty'}")
        self.at_start = at_start
        """Neither got through the handshake."""
        self.garbled = cause.garbled
        self.ending = last.ending


class Sessions:
    """The sessions of one process, and its cap on running analyzers."""

    def __init__(
        self,
        nursery: trio.Nursery,
        watch: Callable[[Launch], WatchedFiles],
        prepare: Callable[[Launch], Awaitable[None]],
    ) -> None:
        """`prepare` is awaited before each analyzer starts."""
        self.nursery = nursery
        self.watch = watch
        self.prepare = prepare
        self.limits: Limits = limits_from_environment()
        self._slots = trio.Semaphore(self.limits.max_analyzers)
        self._by_root: dict[Path, Session] = {}

    def of(self, root: Path) -> "Session":
        if root not in self._by_root:
            self._by_root[root] = Session(root, self)
        return self._by_root[root]

    async def take_slot(self) -> None:
        """At the cap, the analyzer that has been idle longest makes way. A busy one is waited for."""
        while self._slots.value == 0:
            if idle := [session for session in self._by_root.values() if session.is_idle]:
                await min(idle, key=lambda session: session.last_used).stop("making room")
            else:
                await trio.sleep(0.05)
        self._slots.acquire_nowait()

    def free_slot(self) -> None:
        self._slots.release()


class Session:
    def __init__(self, root: Path, sessions: Sessions) -> None:
        self.last_used = 0.0
        self._root = root
        self._sessions = sessions
        self._limits = sessions.limits
        self._turn = trio.StrictFIFOLock()
        """Drafts change the answers about every file, so operations take turns."""
        self._analyzer: Analyzer | None = None
        self._idling = trio.CancelScope()
        self._slot_freed = trio.Event()
        self._slot_freed.set()
        self._has_retried = False
        self._changed: set[Path] = set()
        """Kept until acted upon: an operation that finds a change may fail or be cancelled first."""

    @property
    def is_idle(self) -> bool:
        return self._analyzer is not None and not self._turn.locked()

    @property
    def is_loaded(self) -> bool:
        return self._analyzer is not None and self._analyzer.status.quiescent

    async def run(self, plan: Plan, operation: Callable[[Analyzer], Awaitable[T]]) -> T:
        """Give `operation` the analyzer to itself. After a crash it is called once more, with a new one."""
        async with self._turn:
            self._idling.deadline = math.inf
            try:
                return await self._run_twice(plan, operation)
            except Overdue:
                await self._discard("overdue")
                raise
            finally:
                self.last_used = trio.current_time()
                self._idling.deadline = self.last_used + self._limits.analyzer_idle_secs

    async def stop(self, reason: str) -> None:
        """Returns once its slot is free, or whoever waits for one would stop a second analyzer too."""
        async with self._turn:
            await self._discard(reason)
            await self._slot_freed.wait()

    async def _run_twice(self, plan: Plan, operation: Callable[[Analyzer], Awaitable[T]]) -> T:
        lost: list[Analyzer] = []
        while True:
            analyzer = await self._in_step(plan)
            try:
                return await operation(analyzer)
            except Disconnected as cause:
                await self._discard("crashed")
                lost.append(analyzer)
                if len(lost) == 2:
                    raise Crashed(analyzer, cause, at_start=not any(each.greeting for each in lost)) from None

    async def _in_step(self, plan: Plan) -> Analyzer:
        """A live analyzer that has been told of every change on disk."""
        if self._analyzer and self._analyzer.client.ended:
            await self._discard("crashed")
        if not (analyzer := self._analyzer):
            return await self._start(await plan())
        self._changed |= await trio.to_thread.run_sync(analyzer.files.changes)
        # A running analyzer never reads generated code again.
        if analyzer.status.quiescent and await trio.to_thread.run_sync(analyzer.files.outdate_generated_code):
            await self._discard("a build script's input changed")
            return await self._start(await plan())
        launch = analyzer.launch
        # A cargo that was killed looks like one that failed, and no change on disk would ever fix that.
        retry = analyzer.failed_to_load and not self._has_retried
        if analyzer.status.quiescent:
            self._has_retried = analyzer.failed_to_load
        reload = retry or self._changed_in(launch.inputs) or any(path.name == "Cargo.toml" for path in self._changed)
        moved = bool(self._changed) and await trio.to_thread.run_sync(analyzer.files.may_move_sources, self._changed)
        if (reload or moved) and (launch := await plan()) != analyzer.launch:
            await self._discard("its settings changed")
            return await self._start(launch)
        analyzer.documents.changed(self._changed)
        if reload:
            analyzer.pending_reloads.add("rust-analyzer/reloadWorkspace")
        # A reload that finds the same packages leaves a failed build as it is.
        if (reload and analyzer.failed_to_load) or self._changed_in(launch.macros) or analyzer.lost_its_macros:
            analyzer.pending_reloads.add("rust-analyzer/rebuildProcMacros")
        self._changed.clear()
        return analyzer

    def _changed_in(self, places: frozenset[Path]) -> bool:
        return any(place in places for path in self._changed for place in (path, *path.parents))

    async def _start(self, launch: Launch) -> Analyzer:
        analyzer = await trio.to_thread.run_sync(Analyzer, launch, self._sessions.watch(launch), self._limits)
        await self._sessions.take_slot()
        self._analyzer, self._idling, self._slot_freed = analyzer, trio.CancelScope(), trio.Event()
        self._changed.clear()
        self._has_retried = False
        # In a context of its own, or its log events would name the request that happened to start it.
        contextvars.Context().run(
            self._sessions.nursery.start_soon, self._keep, analyzer, self._idling, self._slot_freed
        )
        return analyzer

    async def _keep(self, analyzer: Analyzer, idling: trio.CancelScope, slot_freed: trio.Event) -> None:
        logs.event("analyzer.started", root=str(self._root))
        try:
            with idling:
                await analyzer.run(self._sessions.prepare)
        finally:
            self._sessions.free_slot()
            slot_freed.set()
        if self._analyzer is analyzer:
            self._analyzer = None
            logs.event("analyzer.stopped", root=str(self._root), reason="idle" if idling.cancel_called else "crashed")

    async def _discard(self, reason: str) -> None:
        analyzer, self._analyzer = self._analyzer, None
        if analyzer:
            logs.event("analyzer.stopped", root=str(self._root), reason=reason)
            await analyzer.stop()
