"""The declarations of `test_gate` and `fast_loop`."""

from rust_ai_native.adapters.gates.testing.arguments import FastLoopArgs, TestGateArgs
from rust_ai_native.adapters.gates.testing.results import FastLoopReport, TestGateReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool


@tool("test-gate", effects=BUILDS, scheduling="heavy", example="--partition hash:1/2")
async def test_gate(call: Call, args: TestGateArgs) -> TestGateReport:
    """Run the tests under nextest, and compare them with the baseline of known failures.

    Red on a new failure, and on a known failure that now passes; expect minutes. Doctests are not run.
    """
    from rust_ai_native.adapters.cargo.testing.nextest import Plan
    from rust_ai_native.adapters.cargo.turns import take_turn
    from rust_ai_native.adapters.gates.changed import select
    from rust_ai_native.adapters.gates.testing.known import follow_tests, load_known
    from rust_ai_native.adapters.gates.testing.test_gate import gate
    from rust_ai_native.adapters.project.paths import SETTINGS, TESTS_BASELINE

    baseline = call.path(args.baseline)
    # Adoption writes no baseline if no test fails.
    needs_none = args.baseline == TESTS_BASELINE and call.path(SETTINGS).exists() and not baseline.exists()
    known = {} if needs_none else load_known(baseline)
    await call.in_thread(follow_tests, call, known, args.baseline)
    # A green floor says nothing about the tests of another nextest profile.
    selection, notes = await select(call, args, [f"tests of the profile {args.profile}" if args.profile else "tests"])
    selection = await take_turn(call, selection, needs="tests")
    report = await gate(call, selection, known, Plan(profile=args.profile, partition=args.partition), args.base)
    report.notes += notes
    return report


@tool("fast-loop", effects=BUILDS, scheduling="heavy", example="--cell my-crate --budget 30")
async def fast_loop(call: Call, args: FastLoopArgs) -> FastLoopReport:
    """Run each package's tests and doctests by themselves, and time them against a budget.

    Known failures stay green. For every package of a workspace, expect minutes.
    """
    from rust_ai_native.adapters.cargo.selection import select_workspace
    from rust_ai_native.adapters.cargo.turns import take_turn
    from rust_ai_native.adapters.gates.testing.fast_loop import fast_loop
    from rust_ai_native.adapters.gates.testing.known import follow_tests, load_known
    from rust_ai_native.adapters.project.paths import TESTS_BASELINE

    baseline = call.path(TESTS_BASELINE)
    known = load_known(baseline) if baseline.exists() else {}
    await call.in_thread(follow_tests, call, known)
    selection = await take_turn(call, await select_workspace(call, args))
    if args.cell:
        selection = selection.only([selection.workspace.member(args.cell)])
    return await fast_loop(call, selection, known, args.budget_secs, enforce=args.enforce_budget)
