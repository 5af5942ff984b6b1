"""The floor's `test` and `test-gate` steps, which share one run of the tests."""

from collections.abc import Awaitable, Callable

import trio

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Runner
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing import test_gate
from rust_ai_native.adapters.gates.testing.known import Known, judge
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.suite import project_runner, run_suite
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


class SharedTests:
    """`known` is the baseline, or `None` if there is no test gate."""

    def __init__(self, selection: Selection, known: Known | None, on_built: Callable[[], None]) -> None:
        self.run: TestRun | None = None
        """After `test`: all the tests and doctests that ran."""
        self._selection = selection
        self._known = known or {}
        self._on_built = on_built
        self._gated: TestRun | None = None
        """The tests under the project's own runner, without the doctests."""

    async def test(
        self,
        call: Call,
        *,
        keep_going: bool,
        both_runners: bool,
        before_running: Callable[[], Awaitable[None]] = trio.lowlevel.checkpoint,
    ) -> StepOutcome:
        selection, known = self._selection, self._known
        self._gated, documented = await run_suite(
            call,
            selection,
            known,
            doctests=True,
            keep_going=keep_going,
            on_built=self._on_built,
            before_running=before_running,
        )
        run = self._gated + documented
        if both_runners and not run.trouble and (keep_going or not judge(run, known).newly_failing):
            other: Runner = "cargo" if project_runner(call, selection) == "nextest" else "nextest"
            second, _ = await run_suite(call, selection, known, doctests=False, keep_going=keep_going, runner=other)
            run.include(second)
            run.runner += f", then {second.runner}"
        self.run = run
        return _outcome_of(run, known)

    async def gate(self, call: Call) -> StepOutcome:
        """Call this after `test`, if that step is enabled."""
        run = self._gated
        if run is None:
            run, _ = await run_suite(call, self._selection, self._known, doctests=False, on_built=self._on_built)
        report = test_gate.report(run, self._known, self._selection)
        notes = [*report.warnings(), *report.notes]
        return StepOutcome(report.status, report.summary, list(report.marked()), report.errors, notes, run.messages)


def _outcome_of(run: TestRun, known: Known) -> StepOutcome:
    judged = judge(run, known)
    new = judged.newly_failing
    counts = [f"{run.count('passed')} passed", f"{len(new)} failed"]
    if judged.tolerated:
        counts.append(f"{len(judged.tolerated)} known to fail")
    if skipped := run.count("skipped"):
        counts.append(f"{skipped} skipped")
    status: Status = "red" if new or run.broken else "refused" if run.trouble else "green"
    return StepOutcome(
        status,
        run.trouble or f"{', '.join(counts)}, under {run.runner}",
        [f"FAILED {test_id}" for test_id in new],
        [*run.errors, *run.failures(new[:KEPT_ERRORS])],
        remarks(run),
        run.messages,
    )
