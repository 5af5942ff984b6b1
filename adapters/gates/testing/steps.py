"""The floor's `test` and `test-gate` steps, which share one run of the tests."""

from collections.abc import Callable
from contextlib import suppress

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.libtest import cargo_test
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing import test_gate
from rust_ai_native.adapters.gates.testing.known import Known, judge
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


class SharedTests:
    """`known` is the baseline, or `None` if there is no test gate: then plain `cargo test` runs alone."""

    def __init__(self, selection: Selection, known: Known | None, on_built: Callable[[], None]) -> None:
        self._selection = selection
        self._known = known
        self._on_built = on_built
        self._gated: TestRun | None = None

    async def test(self, call: Call, *, keep_going: bool, both_runners: bool) -> StepOutcome:
        if self._known is not None:
            with suppress(toolchain.Missing):  # The test gate then says how to install nextest.
                self._gated, documented = await run_suite(
                    call, self._selection, self._known, doctests=not both_runners, on_built=self._on_built
                )
        if self._gated is None:
            return self._finding(await self._plain(call, keep_going or bool(self._known)), "cargo test")
        if both_runners and not self._gated.trouble:
            return self._finding(self._gated + await self._plain(call, True), "nextest, then cargo test")
        return self._finding(
            self._gated + documented, "nextest" + (" and cargo test --doc" if documented.binaries else "")
        )

    async def gate(self, call: Call) -> StepOutcome:
        """Call this after `test`, if that step is enabled."""
        assert self._known is not None
        shared = self._gated
        run = (
            shared or (await run_suite(call, self._selection, self._known, doctests=False, on_built=self._on_built))[0]
        )
        report = test_gate.report(run, self._known, self._selection)
        note = report.verdict.partition(": ")[2].removeprefix(f"{report.status}: ")
        return StepOutcome(
            report.status, note, list(report.marked()), report.errors, [*report.warnings(), *report.notes]
        )

    async def _plain(self, call: Call, keep_going: bool) -> TestRun:
        flags = [*self._selection.flags(), *(["--no-fail-fast"] if keep_going else [])]
        return await cargo_test(call, self._selection, flags, self._on_built)

    def _finding(self, run: TestRun, runner: str) -> StepOutcome:
        judged = judge(run, self._known or {})
        new = judged.newly_failing
        counts = [(run.count("passed"), "passed"), (len(new), "failed")]
        counts += [
            each for each in [(len(judged.tolerated), "known to fail"), (run.count("skipped"), "skipped")] if each[0]
        ]
        note = f"{', '.join(f'{count} {what}' for count, what in counts)}, under {runner}"
        errors = [*run.errors, *map(run.failure, new[:KEPT_ERRORS])]
        status: Status = "red" if new or run.broken else "refused" if run.trouble else "green"
        return StepOutcome(
            status, run.trouble or note, [f"FAILED {name}" for name in new], errors, test_gate.filter_note(run)
        )
