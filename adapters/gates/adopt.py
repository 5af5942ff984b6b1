"""Accepting a project's failing tests and clippy warnings as they are today, for `init --adopt`."""

from collections import Counter
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.gates import lints
from rust_ai_native.adapters.gates.formatting import check_formatting
from rust_ai_native.adapters.gates.testing.known import judge, load_known
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE, TESTS_BASELINE
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call


class Accepted(Struct):
    failing_tests: int = 0
    """Newly recorded as `failing-known`."""
    clippy_warnings: int = 0
    not_accepted: list[str] = []
    """What keeps the floor red all the same, each with its fix."""


async def accept_today(call: Call) -> Accepted:
    """The tests baseline must exist. Its entries are all kept."""
    selection = await select_workspace(call)
    accepted = Accepted()
    for name, accept in (("fmt", _formatting), ("test", _tests), ("clippy", _warnings)):
        try:
            with call.step(name) as step:
                before = len(accepted.not_accepted)
                await accept(step, selection, accepted)
                step.state.status = "red" if accepted.not_accepted[before:] else "green"
        except Refusal as refusal:
            accepted.not_accepted.append(str(refusal))
    return accepted


async def _formatting(call: Call, selection: Selection, accepted: Accepted) -> None:
    if (finding := await check_formatting(call, selection)).status != "green":
        accepted.not_accepted.append(f"formatting: {finding.note}")


async def _tests(call: Call, selection: Selection, accepted: Accepted) -> None:
    path = call.path(TESTS_BASELINE)
    known = load_known(path)
    run, documented = await run_suite(call, selection, known, doctests=True)
    if trouble := run.trouble or documented.trouble:
        accepted.not_accepted.append("\n".join([f"tests: {trouble}", *(run + documented).errors[:1]]))
    doctests, judged = documented.named("failed"), judge(run, known)
    accepted.not_accepted += [f"failing doctest {name}: fix it, or mark it `ignore`" for name in doctests]
    accepted.not_accepted += [
        f"{name} is listed as failing but passes: remove its entry" for name in judged.unexpectedly_passing
    ]
    if judged.newly_failing and not run.trouble:
        accepted.failing_tests = len(judged.newly_failing)
        registry = read_json(path, dict[str, Any])
        # Of two entries for one test the last wins, so a `passing` one can stay.
        registry["entries"] += [{"test": name, "status": "failing-known"} for name in judged.newly_failing]
        write_atomic(path, pretty_json(registry) + b"\n")


async def _warnings(call: Call, selection: Selection, accepted: Accepted) -> None:
    linted = await lints.lint(call, selection, tolerant=True)
    if linted.failure:
        accepted.not_accepted.append(f"clippy: {linted.failure.note} that no baseline can hold")
    elif linted.diagnostics or call.path(CLIPPY_BASELINE).exists():
        accepted.clippy_warnings = len(linted.diagnostics)
        lints.write_baseline(call.path(CLIPPY_BASELINE), Counter(map(lints.key_of, linted.diagnostics)))
