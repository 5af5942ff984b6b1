"""The test gate: red on a new failure, and on a known failure that now passes."""

from rust_ai_native.adapters.cargo.doctests.invocation import documented_packages
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.nextest import Plan
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.testing.known import Judgement, Known, judge
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.results import TestGateReport
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.unchecked.gaps import find_gaps
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


async def gate(call: Call, selection: Selection, known: Known, plan: Plan, base: str | None = None) -> TestGateReport:
    run = TestRun()
    if selection.packages:
        run, _ = await run_suite(call, selection, known, doctests=False, runner="nextest", plan=plan)
    result = report(run, known, selection, plan.partition)
    if documented_packages(selection):
        result.not_checked.append("doctests; `floor` and `cargo_test` run them")
    if run.messages and not run.broken:
        gaps = await find_gaps(call, [selection], messages=[run.messages], base=base)
        result.not_checked += gaps.lines
        result.verdict += gaps.verdict_suffix
    return result


def report(run: TestRun, known: Known, selection: Selection, partition: str | None = None) -> TestGateReport:
    judged = judge(run, known, selection.left_out)
    status, summary = _conclusion(run, known, judged, selection)
    parts = [f"shard {partition}"] if partition else []
    if not selection.whole:
        parts.append(f"{len(selection.packages)} changed package(s)")
    extent = f" (only {' of '.join(parts)}; not the whole suite)" if parts else ""
    return TestGateReport(
        status=status,
        verdict=f"test-gate{extent}: {'no verdict' if status == 'refused' else status}: {summary}",
        summary=summary,
        results=len(run.outcomes),
        failed=run.count("failed"),
        skipped=run.count("skipped"),
        baseline_entries=len(known),
        partition=partition,
        newly_failing=judged.newly_failing,
        unexpectedly_passing=judged.unexpectedly_passing,
        flaky=judged.flaky,
        absent=[] if run.trouble or run.not_run else judged.absent,
        errors=[*run.errors, *run.failures(judged.newly_failing)],
        notes=remarks(run),
        left_out=selection.left_out,
    )


def _conclusion(run: TestRun, known: Known, judged: Judgement, selection: Selection) -> tuple[Status, str]:
    totals = f"{len(run.outcomes)} result(s), {run.count('failed')} failed, {run.count('skipped')} skipped"
    totals += f", {len(known)} baseline entr(ies)"
    if run.trouble:
        return "refused", run.trouble
    if judged.newly_failing or judged.unexpectedly_passing:
        counts = f"{len(judged.newly_failing)} newly failing, {len(judged.unexpectedly_passing)} unexpectedly passing"
        return "red", f"{counts}; {totals}"
    if run.outcomes:
        return "green", totals
    if judged.absent and selection.whole and not run.elsewhere:
        return "refused", "there are no tests, but the baseline lists some; fix or empty it"
    return "green", "there was no test to run"
