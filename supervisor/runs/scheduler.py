"""Which run answers a call, and when it may start.

Three rules make it right. A call sees the effect of every file-writing call that arrived before it: `admit` fixes the
order of arrival with no checkpoint in between, and a call waits only for earlier ones, so no two wait for each other.
Heavy runs queue per root. And a call that repeats a run never gets an old verdict: it joins the run only before that
run's last look at its inputs, which will then see any edit made before the call; later it takes the verdict, once,
only after a look of its own.
"""

from collections import defaultdict
from pathlib import Path

import trio

from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.run import Queue, Request, Run
from rust_ai_native.supervisor.tools.call import Services

_UNCOLLECTED = 64
"""How many finished runs may wait for the call that collects their verdict."""
_POLL_SECS = 0.02


class Turn:
    """One call's place in the order of arrival."""

    def __init__(self, request: Request, earlier: list["Turn"]) -> None:
        self.request = request
        self.earlier = earlier
        """The file-writing calls that it must come after."""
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

    def holds_up(self, later: Request) -> bool:
        """While a writer only builds, quick reads may go ahead."""
        if self.over:
            return False
        is_quick_read = later.is_quick and not later.tool.effects.writes
        return not (is_quick_read and self.run and self.run.journal.is_only_reading)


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
        earlier = [turn for turn in self._writers if _overlap(request, turn.request)]
        turn = Turn(request, [each for each in earlier if not request.repeats(each.request)])
        if request.tool.effects.writes:
            self._writers.append(turn)
        return turn

    def find(self, run_id: str) -> Run | None:
        """A run that is still going, or whose verdict nobody has collected."""
        return next((run for run in self._joinable if run.journal.id == run_id), None)

    async def attend(self, turn: Turn, wait_limit: trio.CancelScope) -> Run | None:
        """The finished run, or `None` if `wait_limit` ends first. Any other cancellation stops an unshared run."""
        try:
            if await self._wait_for_writers(turn, wait_limit):
                turn.run = await self._joinable_run(turn.request) or self._start(turn.request)
                turn.earlier = []
        finally:
            turn.decided.set()
        if (run := turn.run) is None:
            return None
        # A quick run cannot be joined later, so its call stays with it to the end, or else drops it.
        stays = turn.request.is_quick and not turn.request.tool.may_answer_running
        run.waiters += 1
        try:
            with trio.CancelScope() if stays else wait_limit:
                await run.done.wait()
        except trio.Cancelled:
            if run.waiters == 1:
                run.cancel()
            raise
        finally:
            run.waiters -= 1
        if not run.done.is_set():
            if turn.request.is_quick:
                run.cancel()
            return None
        self._forget(run)
        return run

    async def _wait_for_writers(self, turn: Turn, wait_limit: trio.CancelScope) -> bool:
        for writer in turn.earlier:
            while writer.holds_up(turn.request):
                if trio.current_time() >= wait_limit.deadline:
                    return False
                with trio.move_on_after(_POLL_SECS):
                    await (writer.run.done if writer.run else writer.decided).wait()
        return True

    async def _joinable_run(self, request: Request) -> Run | None:
        while run := next((run for run in self._joinable if run.request.repeats(request)), None):
            if run.void:
                self._forget(run)
            elif run.done.is_set():
                if await run.is_current():
                    return run
                self._forget(run)
            elif run.is_concluding:
                with trio.move_on_after(_POLL_SECS):
                    await run.done.wait()
            else:
                await run.note_edits()
                return run
        return None

    def _start(self, request: Request) -> Run:
        run = Run(request, self._services, self._rules)
        if not request.is_quick:
            finished = [old for old in self._joinable if old.done.is_set()]
            for old in finished[:-_UNCOLLECTED]:
                self._forget(old)
            self._joinable.append(run)
        assert self._services.nursery
        self._services.nursery.start_soon(run.perform, self._queues[request.place.root])
        return run

    def _forget(self, run: Run) -> None:
        if run in self._joinable:
            self._joinable.remove(run)


def _overlap(first: Request, second: Request) -> bool:
    one, other = first.place.root, second.place.root
    return first.tool.rooted and (one.is_relative_to(other) or other.is_relative_to(one))
