"""The gates' declarations."""

from rust_ai_native.adapters.gates.arguments import FastLoopArgs, FloorArgs, TestGateArgs
from rust_ai_native.adapters.gates.results import FastLoopReport, FloorReport, TestGateReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, Registry, tool


@tool("floor", effects=BUILDS, pace="heavy", example="--keep-going")
async def floor(call: Call, args: FloorArgs) -> FloorReport:
    """Run the whole verification floor: fmt, tests, clippy, conform, specmap and the test gate.

    Use it before you call work done; expect minutes. Known failures stay green. It stops at the first red step,
    names each step that did not run, and lists any gate that was loosened.
    """
    from rust_ai_native.adapters.gates.floor import floor

    return await floor(call, args)


@tool("test-gate", effects=BUILDS, pace="heavy", example="--partition hash:1/2")
async def test_gate(call: Call, args: TestGateArgs) -> TestGateReport:
    """Run the tests under nextest, and compare them with the baseline of known failures.

    Red on a new failure, and on a known failure that now passes; expect minutes. Doctests are not run.
    """
    from rust_ai_native.adapters.cargo.nextest import Plan
    from rust_ai_native.adapters.gates.changed import select
    from rust_ai_native.adapters.gates.known import load_known
    from rust_ai_native.adapters.gates.test_gate import gate

    known = load_known(call.path(args.baseline))
    selection, notes = await select(call, args)
    report = await gate(call, selection, known, Plan(profile=args.profile, partition=args.partition))
    report.notes += notes
    return report


@tool("fast-loop", effects=BUILDS, pace="heavy", example="--cell my-crate --budget 30")
async def fast_loop(call: Call, args: FastLoopArgs) -> FastLoopReport:
    """Run each package's tests and doctests by themselves, and time them against a budget.

    Known failures stay green. For every package of a workspace, expect minutes.
    """
    from rust_ai_native.adapters.cargo.selection import select_workspace
    from rust_ai_native.adapters.gates.fast_loop import fast_loop
    from rust_ai_native.adapters.gates.known import load_known
    from rust_ai_native.adapters.project.paths import TESTS_BASELINE

    baseline = call.path(TESTS_BASELINE)
    known = load_known(baseline) if baseline.exists() else {}
    selection = await select_workspace(call, args.features)
    if args.cell:
        selection = selection.only([selection.workspace.member(args.cell)])
    return await fast_loop(call, selection, known, args.budget_secs, enforce=args.enforce_budget)


REGISTRY = Registry([floor, test_gate, fast_loop])
