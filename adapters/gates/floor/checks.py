"""The floor's steps that lint and test, in the main build and in each configuration."""

import time

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection, for_tests
from rust_ai_native.adapters.cargo.settings import Configuration, Runner
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.floor.configurations import (
    check_compiles,
    check_plain_build,
    needs_plain_build,
    with_warnings_denied,
)
from rust_ai_native.adapters.gates.floor.history import remember_test_seconds
from rust_ai_native.adapters.gates.lints import check_lints
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing import test_gate
from rust_ai_native.adapters.gates.testing.known import Known, judge
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.suite import project_runner, run_suite
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


class Checks:
    """For one run of the plan. Adoption overrides `lint` and `run_tests`, to accept what they find."""

    def __init__(self, known: Known, *, keep_going: bool) -> None:
        self.known = known
        self.keep_going = keep_going
        self.scans_done = trio.Event()
        self.tests_began = trio.Event()
        self._gated: TestRun | None = None
        """The main build's tests under the project's own runner, without the doctests."""

    async def lint(self, call: Call, selection: Selection) -> StepOutcome:
        return await check_lints(call, selection, keep_going=self.keep_going)

    async def run_tests(
        self, call: Call, selection: Selection, *, doctests: bool, runner: Runner | None = None
    ) -> tuple[TestRun, TestRun]:
        began_at = 0.0

        async def before_running() -> None:
            nonlocal began_at
            await self.scans_done.wait()
            began_at = time.monotonic()
            self.tests_began.set()

        tested, documented = await run_suite(
            call,
            for_tests(selection),
            self.known,
            doctests=doctests,
            keep_going=self.keep_going,
            runner=runner,
            before_running=before_running,
        )
        if began_at and doctests and not tested.not_run:
            remember_test_seconds(call.root, selection, time.monotonic() - began_at)
        return tested, documented

    async def test(self, call: Call, selection: Selection, *, both_runners: bool) -> StepOutcome:
        self._gated, documented = await self.run_tests(call, selection, doctests=True)
        run = self._gated + documented
        if both_runners and not run.trouble and (self.keep_going or not judge(run, self.known).newly_failing):
            other: Runner = "cargo" if project_runner(call, selection) == "nextest" else "nextest"
            second, _ = await self.run_tests(call, selection, doctests=False, runner=other)
            run.include(second)
            run.runner += f", then {second.runner}"
        return _outcome_of(run, self.known)

    async def gate(self, call: Call, selection: Selection) -> StepOutcome:
        """It judges the run of the `test` step, unless that is disabled."""
        run = self._gated
        if run is None:
            run, _ = await self.run_tests(call, selection, doctests=False)
        report = test_gate.report(run, self.known, selection)
        notes = [*report.warnings(), *report.notes]
        return StepOutcome(report.status, report.summary, list(report.marked()), report.errors, notes, run.messages)

    async def configuration(self, call: Call, selection: Selection, configuration: Configuration) -> StepOutcome:
        """Each failure names the configuration."""
        verb = configuration.run
        if verb == "check" or verb == "build":
            built = for_tests(selection) if verb == "build" else selection
            outcome = await check_compiles(call, built, keep_going=self.keep_going, verb=verb)
        elif verb == "clippy":
            outcome = await self.lint(call, selection)
        else:
            tested, documented = await self.run_tests(call, selection, doctests=True)
            outcome = _outcome_of(tested + documented, self.known)
        if outcome.status == "green" and await needs_plain_build(call, selection, verb):
            plain = await check_plain_build(call, selection, keep_going=self.keep_going)
            outcome = outcome if plain.status == "green" else plain
        outcome = with_warnings_denied(call, outcome) if configuration.deny_warnings else outcome
        label = f"[{selection.configuration}]"
        failed, errors = [f"{each} {label}" for each in outcome.failed], [f"{label} {each}" for each in outcome.errors]
        return replace(outcome, failed=failed, errors=errors)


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
        [*run.errors, *run.failures(new)],
        remarks(run),
        run.messages,
        stopped_early=bool(run.not_run),
    )
