"""The fast loop: each package's tests by themselves, timed against a budget."""

import time

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.libtest import cargo_test
from rust_ai_native.adapters.gates.testing.known import Known, judge
from rust_ai_native.adapters.gates.testing.results import Cell, FastLoopReport
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

REPORT = "target/fast-loop/report.json"


async def fast_loop(call: Call, selection: Selection, known: Known, budget: int, *, enforce: bool) -> FastLoopReport:
    cells, failed, errors = [], [], []
    for package in selection.packages:
        call.say(f"-- {package.name} --")
        alone, started = selection.only([package]), time.monotonic()
        run, _ = await run_suite(call, alone, known, doctests=False)
        seconds, tests = time.monotonic() - started, len(run.outcomes)
        if not run.broken and (flags := await alone.doctest_flags(call)):
            run += await cargo_test(call, alone, ["--doc", "--no-fail-fast", *flags])
        new = judge(run, known).newly_failing
        failed += [*([f"FAILED {package.name}: {run.trouble}"] if run.trouble else []), *(f"FAILED {n}" for n in new)]
        errors += [*run.errors, *map(run.failure, new)]
        cells.append(Cell(package.name, round(seconds, 1), tests, not (new or run.trouble), seconds <= budget))
    notes = []
    try:
        write_atomic(call.path(REPORT), pretty_json(cells), durable=False)
    except Refusal as refusal:  # A `target` that is a link to another disk.
        notes.append(f"the report was not saved: {refusal}")
    red, late = sum(not each.passed for each in cells), sum(not each.within_budget for each in cells)
    green = not red and not (enforce and late)
    totals = f"{len(cells)} cell(s), {red} red, {late} over the budget of {budget} s"
    return FastLoopReport(
        status="green" if green else "red",
        verdict=f"fast-loop: {'green' if green else 'red'}: {totals}{'' if enforce else ' (not enforced)'}",
        cells=cells,
        failed=failed,
        errors=list(dict.fromkeys(errors))[:KEPT_ERRORS],
        notes=notes,
    )
