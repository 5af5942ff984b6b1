"""The test gate: red on a new failure, and on a known failure that now passes."""

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.nextest import Plan
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.testing.known import Known, judge
from rust_ai_native.adapters.gates.testing.results import TestGateReport
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


async def gate(call: Call, selection: Selection, known: Known, plan: Plan) -> TestGateReport:
    run = TestRun()
    if selection.packages:
        run, _ = await run_suite(call, selection, known, plan, doctests=False)
    return report(run, known, selection, plan.partition)


def report(run: TestRun, known: Known, selection: Selection, partition: str | None = None) -> TestGateReport:
    judged = judge(run, known, selection.left_out)
    results, failed, skipped = len(run.outcomes), run.count("failed"), run.count("skipped")
    totals = f"{results} result(s), {failed} failed, {skipped} skipped, {len(known)} baseline entr(ies)"
    status: Status = "red" if judged.newly_failing or judged.unexpectedly_passing else "green"
    outcome = f"green: {totals}"
    if run.trouble:
        status, outcome = "refused", f"no verdict: {run.trouble}"
    elif status == "red":
        counts = f"{len(judged.newly_failing)} newly failing, {len(judged.unexpectedly_passing)} unexpectedly passing"
        outcome = f"red: {counts}; {totals}"
    elif not results and not run.elsewhere and judged.absent and selection.whole:
        status, outcome = "refused", "no verdict: there are no tests, but the baseline lists some; fix or empty it"
    elif not results:
        outcome = "green, but there was no test to run"
    parts = [f"shard {partition}"] if partition else []
    parts += [] if selection.whole else [f"{len(selection.packages)} changed package(s)"]
    extent = f" (only {' of '.join(parts)}; not the whole suite)" if parts else ""
    return TestGateReport(
        status=status,
        verdict=f"test-gate{extent}: {outcome}",
        results=results,
        failed=failed,
        skipped=skipped,
        baseline_entries=len(known),
        partition=partition,
        newly_failing=judged.newly_failing,
        unexpectedly_passing=judged.unexpectedly_passing,
        flaky=judged.flaky,
        absent=[] if run.trouble else judged.absent,
        errors=[*run.errors, *map(run.failure, judged.newly_failing[:KEPT_ERRORS])],
        notes=filter_note(run),
        left_out=selection.left_out,
    )


def filter_note(run: TestRun) -> list[str]:
    return [f"nextest's default-filter left out {run.filtered} test(s) or binaries"] if run.filtered else []
