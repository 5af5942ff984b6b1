"""Running test binaries with the verdict of `cargo test`, which runs them one after another, in less time.

Tests may rely on cargo's order: two binaries can use one port or one file. So a binary runs beside others only if the
history gives no reason to doubt it. It passed its last run, and quickly; its source is the same if it is an integration
test; the project's tests write nothing in the project; and the user has set neither a target runner nor one thread.
The first run in a project therefore overlaps nothing. Two checks catch what the history did not foresee:

- A failure beside others counts only once it has been repeated alone. A binary that then passes is named, and never
  overlaps again.
- If files were written after all, a pass may be owed to the order. Those binaries run again, in cargo's order.

A failure that comes of overlap may be the other binary's to clean up, so the others are let finish before it is
repeated. That is why slow binaries, which libtest spreads over the cores anyway, run alone.
"""

import itertools
import math
import time
from collections import deque
from collections.abc import Sequence

import trio

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.testing import own_harness
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter, passes_alone, run_libtest
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, binary_of, name_of
from rust_ai_native.adapters.gates.testing.footprint import wrote_since
from rust_ai_native.adapters.gates.testing.history import CleanPass, TestHistory
from rust_ai_native.adapters.gates.testing.known import Known, names_tests_in, new_failures
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.supervisor.system import usable_cores
from rust_ai_native.supervisor.tools.call import Call

_QUICK_SECS = 10
_AT_ONCE = max(2, min(usable_cores(), 8))
"""Each binary starts a thread for every core, so a few are enough to keep them all busy."""
_DIAGNOSIS_SECS = 2
"""After this long, no further failed test is tried in a process of its own."""


class BinaryScheduler:
    def __init__(self, call: Call, known: Known, history: TestHistory, chosen: TestFilter, *, keep_going: bool) -> None:
        self._call = call
        self._known = known
        self._history = history
        self._chosen = chosen
        self._keep_going = keep_going
        self._runs: dict[str, TestRun] = {}
        self._seconds: dict[str, float] = {}
        self._overlapped = False

    async def run(self, binaries: Sequence[TestBinary], workspace: Workspace, *, are_all: bool) -> TestRun:
        """`are_all` says that these are all of the project's binaries."""
        history, started = self._history, time.time_ns()
        await self._run_in_order(binaries)
        if len(binaries) > 1 and not (history.writes_files and self._has_new_failure()):
            wrote = await self._call.in_thread(wrote_since, workspace, started)
            if wrote or (are_all and not self._chosen.arguments() and len(self._runs) == len(binaries)):
                history.writes_files = wrote
            if wrote and self._overlapped and not self._has_new_failure():
                self._call.say("the tests wrote in the project, so they run again, one binary at a time")
                await self._run_again_in_order(binaries)
        total = TestRun(not_run=[each.id for each in binaries if each.id not in self._runs])
        for binary in binaries:
            if run := self._runs.get(binary.id):
                total.include(run)
                self._note_pass(binary, run)
        return total

    async def _run_in_order(self, binaries: Sequence[TestBinary]) -> None:
        for may_overlap, group in itertools.groupby(binaries, self._may_overlap):
            waiting = deque(group)
            while waiting and not self._must_stop():
                if may_overlap and len(waiting) > 1:
                    await self._run_together(waiting)
                else:
                    binary = waiting.popleft()
                    await self._run_one(binary)
                    await self._diagnose(binary)

    async def _run_again_in_order(self, binaries: Sequence[TestBinary]) -> None:
        second_try = [test_id for run in self._runs.values() for test_id in run.second_try]
        self._runs.clear()
        await self._run_in_order(binaries)
        for test_id in second_try:
            if (run := self._runs.get(binary_of(test_id))) and run.outcomes.get(test_id) == "passed":
                run.second_try.append(test_id)

    async def _run_together(self, waiting: deque[TestBinary]) -> None:
        """Take binaries from `waiting` until it is empty or one fails. Then settle each failure alone."""
        started: list[TestBinary] = []
        suspects: list[TestBinary] = []
        self._overlapped = True

        async def work(scope: trio.CancelScope) -> None:
            while waiting and not suspects:
                started.append(binary := waiting.popleft())
                if (await self._run_one(binary)).count("failed"):
                    suspects.append(binary)
                    # The fault that failed this binary may have made another hang.
                    scope.deadline = math.inf if self._keep_going else trio.current_time() + 2 * _QUICK_SECS

        async with trio.open_nursery() as nursery:
            for _ in range(_AT_ONCE):
                nursery.start_soon(work, nursery.cancel_scope)
        waiting.extendleft(reversed([each for each in started if each.id not in self._runs]))
        for binary in (each for each in started if each in suspects):
            await self._repeat_alone(binary)

    async def _repeat_alone(self, binary: TestBinary) -> None:
        failed = self._runs[binary.id].named("failed")
        names = [name_of(test_id) for test_id in failed]
        if binary.has_harness and WHOLE_BINARY not in names:
            by_name = await run_binary(self._call, binary, self._chosen.exactly(names), self._known)
            if by_name.named("failed") == failed:
                await self._diagnose(binary)
                return
        again = await self._run_one(binary)
        if not again.count("failed"):
            self._history.must_run_alone.add(binary.id)
        again.second_try = [test_id for test_id in failed if again.outcomes.get(test_id) != "failed"]
        await self._diagnose(binary)

    async def _run_one(self, binary: TestBinary) -> TestRun:
        started = time.monotonic()
        run = self._runs[binary.id] = await run_binary(self._call, binary, self._chosen, self._known)
        self._seconds[binary.id] = self._call.state.timings[binary.id] = time.monotonic() - started
        return run

    async def _diagnose(self, binary: TestBinary) -> None:
        """Find the failed tests that pass in a process of their own. They stay failed, as under cargo."""
        run, give_up = self._runs[binary.id], time.monotonic() + _DIAGNOSIS_SECS
        if not binary.has_harness or run.count("passed") + run.count("failed") < 2:
            return
        for test_id in new_failures(run, self._known):
            if name_of(test_id) == WHOLE_BINARY or time.monotonic() > give_up:
                continue
            # Alone, it may wait for good on what another test did.
            if await passes_alone(self._call, binary, name_of(test_id), timeout=2 * self._seconds[binary.id] + 5):
                run.pass_alone.append(test_id)
            elif not self._keep_going:
                return

    def _may_overlap(self, binary: TestBinary) -> bool:
        history = self._history
        last = history.passes.get(binary.id)
        if last is None or history.writes_files or binary.id in history.must_run_alone:
            return False
        wants_one_at_a_time = binary.runner or binary.env.get("RUST_TEST_THREADS") == "1"
        return last.seconds <= _QUICK_SECS and last.source == _source_of(binary) and not wants_one_at_a_time

    def _note_pass(self, binary: TestBinary, run: TestRun) -> None:
        if run.count("failed") or run.trouble:
            self._history.passes.pop(binary.id, None)
        elif not self._chosen.arguments():
            self._history.passes[binary.id] = CleanPass(round(self._seconds[binary.id], 2), _source_of(binary))

    def _has_new_failure(self) -> bool:
        return any(run.trouble or new_failures(run, self._known) for run in self._runs.values() if _is_bad(run))

    def _must_stop(self) -> bool:
        return not self._keep_going and self._has_new_failure()


async def run_binary(call: Call, binary: TestBinary, chosen: TestFilter, known: Known) -> TestRun:
    if binary.has_harness:
        return await run_libtest(call, binary, chosen)
    if names_tests_in(binary.id, known):
        return await own_harness.run_listed(call, binary, chosen)
    return await own_harness.run_whole(call, binary, chosen)


def _is_bad(run: TestRun) -> bool:
    return bool(run.trouble) or "failed" in run.binaries.values()


def _source_of(binary: TestBinary) -> Stamp | None:
    """A library's unit tests change with every edit, so only other targets are compared."""
    return bare_stamp(binary.target.src_path) if binary.target.kind == ["test"] else None
