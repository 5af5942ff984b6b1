"""Which run answers a call, and when it may start.

A call sees the effect of every file-writing call that arrived before it. Heavy runs queue per root. A call that
repeats a run joins it or collects its verdict, once, and only while the run's inputs are unchanged.
"""

from collections import defaultdict
from pathlib import Path

import trio

from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.run import Queue, Request, Run
from rust_ai_native.supervisor.tools.call import Services

_UNCOLLECTED = 64
"""How many finished runs may wait for the call that collects their verdict."""


class Turn:
    """One call's place in the order of arrival."""

    def __init__(self, request: Request, earlier: list["Turn"]) -> None:
        self.request = request
        self.earlier = earlier
        self.run: Run | None = None
        self.decided = trio.Event()
        """Set once the call has a run, or has left without one."""

    @property
    def over(self) -> bool:
        return self.decided.is_set() and (self.run is None or self.run.done.is_set())

    @property
    def waiting_for(self) -> str | None:
        if self.run:
            return next((step.waiting_for for step in self.run.journal.active() if step.waiting_for), None)
        return next((str(turn.run or turn.request.tool.name) for turn in self.earlier if not turn.over), None)

    def progress(self) -> str:
        return self.run.journal.progress() if self.run else f"waiting for {self.waiting_for or 'its turn'}"


class Scheduler:
    def __init__(self, services: Services, rules: Rules) -> None:
        self._services = services
        self._rules = rules
        self._writers: list[Turn] = []
        self._queues: defaultdict[Path, Queue] = defaultdict(Queue)
        self._joinable: list[Run] = []

    def admit(self, request: Request) -> Turn:
        """Call this in the order of arrival, and then `attend` without fail."""
        self._writers = [turn for turn in self._writers if not turn.over]
        root = request.place.root
        related = [
            turn
            for turn in self._writers
            if (root.is_relative_to(turn.request.place.root) or turn.request.place.root.is_relative_to(root))
            and not request.repeats(turn.request)
        ]
        turn = Turn(request, related if request.tool.rooted else [])
        if request.tool.effects.writes:
            self._writers.append(turn)
        return turn

    async def attend(self, turn: Turn, wait_limit: trio.CancelScope) -> Run | None:
        """The finished run, or `None` if `wait_limit` ends first. Any other cancellation stops an unshared run."""
        try:
            run = await self._reach(turn, wait_limit)
        finally:
            turn.earlier = [] if turn.run else turn.earlier
            turn.decided.set()
        if run is None:
            return None
        quick = turn.request.scheduling == "quick"
        run.waiters += 1
        try:
            # A quick run cannot be joined later, so its call stays with it to the end, or else drops it.
            with trio.CancelScope() if quick and not turn.request.tool.may_answer_running else wait_limit:
                await run.done.wait()
        except trio.Cancelled:
            if run.waiters == 1:
                run.cancel()
            raise
        finally:
            run.waiters -= 1
        if not run.done.is_set():
            if quick:
                run.cancel()
            return None
        self._forget(run)
        return run

    async def _reach(self, turn: Turn, wait_limit: trio.CancelScope) -> Run | None:
        for writer in turn.earlier:
            while not writer.over:
                if trio.current_time() >= wait_limit.deadline:
                    return None
                with trio.move_on_at(wait_limit.deadline):
                    await (writer.run.done if writer.run else writer.decided).wait()
        while run := next((run for run in self._joinable if run.request.repeats(turn.request)), None):
            if not run.void and not await run.changed_inputs() and not run.void:
                turn.run = run
                return run
            self._forget(run)
            if not run.waiters:
                run.cancel()
        turn.run = self._start(turn.request)
        return turn.run

    def _start(self, request: Request) -> Run:
        run = Run(request, self._services, self._rules)
        if request.scheduling != "quick":
            for old in [old for old in self._joinable if old.done.is_set()][:-_UNCOLLECTED]:
                self._forget(old)
            self._joinable.append(run)
        assert self._services.nursery
        self._services.nursery.start_soon(run.perform, self._queues[request.place.root])
        return run

    def _forget(self, run: Run) -> None:
        if run in self._joinable:
            self._joinable.remove(run)
