"""The fast loop: each package's tests by themselves, timed against a budget."""

import time

from rust_ai_native.adapters.cargo.doctests.invocation import documented_packages
from rust_ai_native.adapters.cargo.doctests.run import run_doctests
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.testing.building import build_tests
from rust_ai_native.adapters.gates.testing.known import Known, new_failures
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.results import FastLoopReport, TimedPackage
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

REPORT = "target/fast-loop/report.json"


async def fast_loop(call: Call, selection: Selection, known: Known, budget: int, *, enforce: bool) -> FastLoopReport:
    cells, failed, errors, notes = [], [], [], []
    for package in selection.packages:
        call.say(f"-- {package.name} --")
        alone, started = selection.only([package]), time.monotonic()
        run, _ = await run_suite(call, alone, known, doctests=False)
        seconds, tests = time.monotonic() - started, len(run.outcomes)
        if not run.broken and documented_packages(alone):
            built = await build_tests(call, alone, ["--doc"], doctests=True)
            run.include(built if isinstance(built, TestRun) else await run_doctests(call, built.doctests))
        new = new_failures(run, known)
        if run.trouble:
            failed.append(f"FAILED {package.name}: {run.trouble}")
        failed += [f"FAILED {test_id}" for test_id in new]
        errors += [*run.errors, *run.failures(new)]
        notes += remarks(run)
        passed = not new and not run.trouble
        cells.append(TimedPackage(package.name, round(seconds, 1), tests, passed, within_budget=seconds <= budget))
    try:
        write_atomic(call.path(REPORT), pretty_json(cells), durable=False)
    except Refusal as refusal:  # A `target` that is a link to another disk.
        notes.append(f"the report was not saved: {refusal}")
    red, late = sum(not each.passed for each in cells), sum(not each.within_budget for each in cells)
    is_red = red or (enforce and late)
    summary = f"{len(cells)} cell(s), {red} red, {late} over the budget of {budget} s"
    if not enforce:
        summary += " (not enforced)"
    return FastLoopReport(
        status="red" if is_red else "green",
        verdict=f"fast-loop: {'red' if is_red else 'green'}: {summary}",
        summary=summary,
        cells=cells,
        failed=failed,
        errors=list(dict.fromkeys(errors)),
        notes=notes,
    )
