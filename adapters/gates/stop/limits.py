"""A stop's time limits. A person is waiting, so tests that hang must not hold the conversation for long."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Runner
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.floor.history import last_test_seconds, remember_test_seconds
from rust_ai_native.adapters.gates.testing.known import Known
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.monitoring import what_is_running
from rust_ai_native.supervisor.tools.call import Call

LEAST_TEST_SECS = 60
_TIMES_THE_LAST = 5


class OutOfTime(Refusal):
    pass


def seconds_for_tests(last: float | None) -> float:
    return max(LEAST_TEST_SECS, _TIMES_THE_LAST * (last or 0))


@asynccontextmanager
async def time_limit(call: Call, seconds: float, time_is_up: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """End the block once `time_is_up` returns, with a refusal that names the steps and tests that are running."""
    running = None

    async def watch() -> None:
        nonlocal running
        await time_is_up()
        running = await what_is_running(call)
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            yield
            nursery.cancel_scope.cancel()
            return
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    raise OutOfTime(f"the time limit of {seconds:.0f} s ran out in {running}; [stop] in {SETTINGS} can set another")


class TimedChecks(Checks):
    """Each step lists all its failures, since the first may not be the agent's. `root` has the tests' history."""

    def __init__(self, known: Known, root: Path) -> None:
        super().__init__(known, keep_going=True)
        self._root = root
        self._has_run_out = False

    async def run_tests(
        self, call: Call, selection: Selection, *, doctests: bool, runner: Runner | None = None
    ) -> tuple[TestRun, TestRun]:
        if self._has_run_out:
            raise Refusal("not run, since earlier tests did not end")
        last = last_test_seconds(self._root, selection)
        seconds = seconds_for_tests(last)
        self.tests_began = began = trio.Event()

        async def time_is_up() -> None:
            await began.wait()
            await trio.sleep(seconds)

        try:
            async with time_limit(call, seconds, time_is_up):
                runs = await super().run_tests(call, selection, doctests=doctests, runner=runner)
        except OutOfTime:
            self._has_run_out = True
            if last is None:  # They may just be slow, and get longer next time.
                remember_test_seconds(self._root, selection, seconds)
            raise
        return runs
