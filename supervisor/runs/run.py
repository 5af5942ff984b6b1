"""One execution of a tool, from its place in the queue to its stored verdict."""

import time
from contextlib import AsyncExitStack, suppress

import trio
from msgspec import Struct

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.runs import vitals
from rust_ai_native.supervisor.runs.execution import execute, refused
from rust_ai_native.supervisor.runs.rules import Inputs, Rules
from rust_ai_native.supervisor.runs.store import Recorder
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import Scheduling, Tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import Refused, Result

_TICK_SECS = 0.25
_HEARTBEAT_SECS = 10


class Request(Struct, frozen=True, eq=False):
    tool: Tool
    args: Arguments
    place: Place

    @property
    def scheduling(self) -> Scheduling:
        return self.tool.scheduling_of(self.args) if self.tool.scheduling_of else self.tool.scheduling

    def repeats(self, other: "Request") -> bool:
        return self.scheduling != "quick" and (self.tool, self.args, self.place) == (
            other.tool,
            other.args,
            other.place,
        )


class Queue:
    """The heavy runs of one root."""

    def __init__(self) -> None:
        self.lock = trio.StrictFIFOLock()
        self.holder: Run | None = None


class Run:
    def __init__(self, request: Request, services: Services, rules: Rules) -> None:
        self.request = request
        self.journal = Journal(request.tool.name)
        self.result: Result = Refused(verdict="the run was cancelled, so there is no verdict")
        self.done = trio.Event()
        self.waiters = 0
        self.scope = trio.CancelScope()
        self.recorder: Recorder | None = None
        self.void = False
        """It was cancelled or went stale, so no later call may take its result."""
        self._call = Call(request.place, services, self.journal)
        self._rules = rules
        self._inputs: Inputs | None = None

    def __str__(self) -> str:
        return f"{self.request.tool.name} (run {self.journal.id})"

    def cancel(self) -> None:
        self.void = True
        self.scope.cancel()

    async def changed_inputs(self) -> list[str]:
        return await self._call.in_thread(self._inputs.changed) if self._inputs else []

    async def perform(self, queue: Queue) -> None:
        request = self.request
        with logs.bound(run=self.journal.id, tool=request.tool.name):
            logs.event("run.started", root=str(request.place.root))
            started, cancelled = time.monotonic(), True
            try:
                with self.scope:
                    self.result = await self._attended(queue)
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

    async def _attended(self, queue: Queue) -> Result:
        request = self.request
        if request.scheduling != "quick" and not request.tool.private:
            with suppress(OSError):  # A cache that cannot be written costs the stored log, not the verdict.
                self.recorder = Recorder(self.journal, request.place.root, request.args)
        async with trio.open_nursery() as nursery, AsyncExitStack() as turn:
            if request.scheduling != "quick":
                nursery.start_soon(self._monitor)
            turn.callback(nursery.cancel_scope.cancel)
            if request.scheduling == "heavy":
                self.journal.main.waiting_for = str(queue.holder) if queue.lock.locked() else None
                await turn.enter_async_context(queue.lock)
                queue.holder, self.journal.main.waiting_for = self, None
            nursery.start_soon(self._enforce_deadline, limit := trio.CancelScope())
            with limit:
                return await self._judged()
            return self.result

    async def _judged(self) -> Result:
        request = self.request
        self.journal.main.started = time.time()
        if self._rules.snapshot and request.scheduling != "quick" and not request.tool.effects.writes:
            self._inputs = await self._call.in_thread(self._rules.snapshot, self._call)
        result = await execute(request.tool, self._call, request.args)
        if self._inputs and (changed := await self._call.in_thread(self._inputs.settle)):
            self.void = True
            names = ", ".join(changed[:5]) + (f" and {len(changed) - 5} more" if changed[5:] else "")
            return Refused(verdict=f"no current verdict: {names} changed while {request.tool.name} ran; run it again")
        return result

    async def _enforce_deadline(self, limit: trio.CancelScope) -> None:
        await trio.sleep(self._rules.deadline_secs)
        steps = []
        for step in self.journal.active():
            tests = (await self._call.in_thread(vitals.Meter().read, step)).tests
            steps.append(f"{step}, running {', '.join(tests)}" if tests else str(step))
        self.result = Refused(
            verdict=f"no verdict: the deadline of {self._rules.deadline_secs:g} s interrupted {'; '.join(steps)}. "
            "Fix what hangs, or raise --deadline-secs"
        )
        limit.cancel()

    async def _monitor(self) -> None:
        """Keep the stored record current, obey a request to cancel from another process, and log heartbeats."""
        meter = vitals.Meter()
        for tick in range(1, 2**31):
            await trio.sleep(_TICK_SECS)
            if self.recorder and self.recorder.cancel_requested():
                self.cancel()
            if tick % 4 == 2:
                steps = [step for step in self.journal.active() if step.pids]
                readings = {step.name: await self._call.in_thread(meter.read, step) for step in steps}
                if tick > 2 and tick % int(_HEARTBEAT_SECS / _TICK_SECS) == 2:
                    _log_heartbeats(self.journal, readings)
                if self.recorder:
                    self.recorder.note(readings)
            if self.recorder:
                self.recorder.update()


def _log_heartbeats(journal: Journal, readings: dict[str, vitals.Reading]) -> None:
    for step in journal.active():
        reading = readings.get(step.name, vitals.Reading())
        logs.event(
            "step.heartbeat",
            step=step.name,
            seconds=step.seconds,
            done=step.done,
            total=step.total,
            failed=len(step.failures),
            waiting_for=step.waiting_for,
            tests=reading.tests,
            processes=reading.processes,
            cpu_percent=reading.cpu_percent,
            memory_bytes=reading.memory_bytes,
        )
