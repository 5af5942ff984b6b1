"""Running a target with `harness = false`. Its exit code is all that cargo knows of it, so it counts as one test.

A baseline may name single tests inside it, as nextest lists them for `libtest-mimic`. Then each runs by itself, as
under nextest, so that a known failure hides no new one.
"""

import os

from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter, list_tests
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.adapters.cargo.testing.printed import PROGRESS, PrintedReport
from rust_ai_native.adapters.cargo.testing.progress import drop_if_silent
from rust_ai_native.supervisor.children.command import NotStarted
from rust_ai_native.supervisor.tools.call import Call


async def run_whole(call: Call, binary: TestBinary, chosen: TestFilter) -> TestRun:
    printed = PrintedReport()
    run = await _run_as(call, binary, WHOLE_BINARY, chosen.arguments(), printed)
    if chosen.names and printed.due is not None and run.count("passed"):
        # It passed, and it reports as libtest does. Only that report can tell whether the filter matched a test.
        claimed = printed.claimed.items()
        run.outcomes = {f"{binary.id} {name.strip()}": outcome for name, outcome in claimed if outcome != "failed"}
    run.binaries[binary.id] = "failed" if run.count("failed") else "passed"
    return run


async def run_listed(call: Call, binary: TestBinary, chosen: TestFilter) -> TestRun:
    names = await list_tests(call, binary, chosen)
    if not names:
        return await run_whole(call, binary, chosen)
    ignored = set(await list_tests(call, binary, TestFilter(ignored="only")))
    run = TestRun()
    for name in names:
        if name in ignored:
            run.outcomes[f"{binary.id} {name}"] = "skipped"
        else:
            run.include(await _run_as(call, binary, name, ["--exact", name, "--nocapture"], PrintedReport()))
    run.binaries[binary.id] = "failed" if run.count("failed") else "passed"
    return run


async def _run_as(call: Call, binary: TestBinary, name: str, arguments: list[str], report: PrintedReport) -> TestRun:
    def watch(line: str) -> None:
        report.watch(line)

    shown = [os.path.relpath(binary.executable, call.root), *arguments]
    finished = await call.run(binary.command(arguments, shown=shown, omit=PROGRESS, watch=watch))
    drop_if_silent(call, finished)
    if isinstance(finished.ending, NotStarted):
        return TestRun(trouble=f"the test binary {binary.id} {finished.ending}")
    test_id, printed = f"{binary.id} {name}", finished.output.text()
    if not finished.ok:
        call.state.failures.append(test_id)
        return TestRun(outcomes={test_id: "failed"}, outputs={test_id: f"{printed}\nit {finished.ending}"})
    return TestRun(outcomes={test_id: "passed"}, outputs={test_id: printed} if "--show-output" in arguments else {})
