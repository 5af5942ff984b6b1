"""One execution of a tool, from its place in the queue to its stored verdict.

A run is made of passes. Each watches its inputs from before the tool starts until after it returns, so a pass that saw
no change has judged the files as they are. One whose result is out of date is thrown away, and the run goes to the back
of its queue for another. An edit stops no child: a test that is killed cannot put back what it has changed.
"""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

import trio
from msgspec import Struct

from rust_ai_native.supervisor import NAME, files, logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs import monitoring
from rust_ai_native.supervisor.runs.execution import execute, refused
from rust_ai_native.supervisor.runs.rules import Inputs, Rules
from rust_ai_native.supervisor.runs.store import Recorder
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import Scheduling, Tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import Refused, Result

MOST_PASSES = 4
_SETTLE_SECS = 0.2
"""Edits come in bursts, so the next pass does not start at once."""


class Request(Struct, frozen=True, eq=False):
    tool: Tool
    args: Arguments
    place: Place

    @property
    def scheduling(self) -> Scheduling:
        return self.tool.scheduling_of(self.args) if self.tool.scheduling_of else self.tool.scheduling

    @property
    def is_quick(self) -> bool:
        return self.scheduling == "quick"

    def repeats(self, other: "Request") -> bool:
        return not self.is_quick and (self.tool, self.args, self.place) == (other.tool, other.args, other.place)


class Queue:
    """The heavy runs of one root."""

    def __init__(self) -> None:
        self.lock = trio.StrictFIFOLock()
        self.holder: Run | None = None


class Run:
    def __init__(self, request: Request, services: Services, rules: Rules) -> None:
        self.request = request
        self.journal = Journal(request.tool.name, request.args)
        self.result: Result = Refused(verdict="the run was cancelled, so there is no verdict")
        self.done = trio.Event()
        self.waiters = 0
        self.scope = trio.CancelScope()
        self.recorder: Recorder | None = None
        self.void = False
        """It was cancelled or never had a current verdict, so no later call may take its result."""
        self.is_concluding = False
        """Its last look at the inputs has begun, and may miss an edit that is made from now on."""
        self._call = Call(request.place, services, self.journal)
        self._rules = rules
        self._inputs: Inputs | None = None

    def __str__(self) -> str:
        return f"{self.request.tool.name} (run {self.journal.id})"

    def cancel(self) -> None:
        self.void = True
        self.scope.cancel()

    async def is_current(self) -> bool:
        """Whether a finished run's verdict still holds."""
        if self.void or self._inputs is None:
            return not self.void
        return not await self._call.in_thread(self._inputs.changed_since_finish)

    async def note_edits(self) -> None:
        """For a call that joins this run: its progress then says if it is waiting for tests of older code."""
        with suppress(Refusal, OSError):  # The run's own look will report it.
            self.journal.outdated_by = await self._edited_sources()

    async def perform(self, queue: Queue) -> None:
        request = self.request
        with logs.bound(run=self.journal.id, tool=request.tool.name), files.noting_writes(self._call.wrote):
            logs.event("run.started", root=str(request.place.root))
            started, cancelled = time.monotonic(), True
            try:
                with self.scope:
                    async with self._monitored():
                        self.result = await self._until_current(queue)
                    cancelled = False
            except Exception as error:
                self.result, cancelled = refused(error, private=request.tool.private), False
            finally:
                self.void |= cancelled
                if self.recorder:
                    with trio.CancelScope(shield=True):
                        await self._call.in_thread(self.recorder.finish, self.result, cancelled)
                status = "cancelled" if cancelled else self.result.status
                logs.event("run.ended", status=status, seconds=round(time.monotonic() - started, 3))
                self.done.set()

    @asynccontextmanager
    async def _monitored(self) -> AsyncIterator[None]:
        request = self.request
        if not request.is_quick and not request.tool.private:
            with suppress(OSError):  # A cache that cannot be written costs the stored log, not the verdict.
                self.recorder = Recorder(self.journal, request.place.root, request.args)
        async with trio.open_nursery() as nursery:
            if not request.is_quick:
                nursery.start_soon(monitoring.log_heartbeats, self._call)
            if self.recorder:
                nursery.start_soon(monitoring.keep_record, self.recorder, self.cancel)
                nursery.start_soon(monitoring.take_readings, self._call, self.recorder)
            yield
            nursery.cancel_scope.cancel()

    async def _until_current(self, queue: Queue) -> Result:
        if self._rules.snapshot and not self.request.is_quick:
            self._inputs = await self._call.in_thread(self._rules.snapshot, self._call)
        for number in range(1, MOST_PASSES + 1):
            async with AsyncExitStack() as held:
                self.journal.held = held
                if self.request.scheduling == "heavy":
                    await self._take_turn(queue, held)
                result, changed = await self._one_pass(is_last=number == MOST_PASSES)
            if result or number == MOST_PASSES:
                break
            self.is_concluding = False
            self.journal.start_again()
            logs.event("run.repeated", changed=some_of(changed))
            self.journal.main.activity = f"starting again, as {some_of(changed)} changed"
            await trio.sleep(_SETTLE_SECS)
        if self._inputs:
            self.journal.remarks += self._inputs.remarks()
        return result or self._never_current(changed)

    async def _take_turn(self, queue: Queue, held: AsyncExitStack) -> None:
        self.journal.main.waiting_for = str(queue.holder) if queue.lock.locked() else None
        await held.enter_async_context(queue.lock)
        queue.holder, self.journal.main.waiting_for = self, None

    async def _one_pass(self, *, is_last: bool) -> tuple[Result | None, list[str]]:
        """The result, if it is current; and otherwise the files that changed."""
        self.journal.main.started, self.journal.main.activity = time.time(), None
        if (inputs := self._inputs) is None:
            return await self._first_ending(), []
        self.journal.watch_again = partial(self._call.in_thread, inputs.begin)
        await self.journal.watch_again()
        result = await self._first_ending()
        self.is_concluding = True
        changed = await self._call.in_thread(inputs.finish, result.status if result else None, is_last)
        # A tool that writes reports what it did. Doing that again would take in an edit that nobody asked it to.
        if self.request.tool.effects.writes or not changed:
            return result, []
        return None, changed

    async def _first_ending(self) -> Result | None:
        """Run the tool until it returns or its deadline comes. `None` if a source was edited before its tests began."""
        request = self.request
        endings: list[Result | None] = []
        async with trio.open_nursery() as nursery:

            def end(ending: Result | None) -> None:
                endings.append(ending)
                nursery.cancel_scope.cancel()

            async def at_the_deadline() -> None:
                end(await monitoring.wait_for_deadline(self._call, self._rules.deadline_secs))

            async def stop_if_outdated() -> None:
                if await self._edited_sources():
                    end(None)
                    await trio.lowlevel.checkpoint()

            self.journal.leftovers, self.journal.stop_if_outdated = nursery, stop_if_outdated
            nursery.start_soon(at_the_deadline)
            end(await execute(request.tool, self._call, request.args))
        return endings[0]

    async def _edited_sources(self) -> list[str]:
        if self._inputs is None or self.request.tool.effects.writes:
            return []
        return await self._call.in_thread(self._inputs.edited_sources)

    def _never_current(self, changed: list[str]) -> Refused:
        self.void = True
        return Refused(
            verdict=f"no current verdict: files changed during each of {MOST_PASSES} passes of "
            f"{self.request.tool.name}, lastly {some_of(changed)}. Stop what writes them. If the build or the tests "
            f"do, list them as `generated` under [build] in {NAME}.toml"
        )
