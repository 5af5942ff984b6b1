"""Running the doctests of a selection. `library.py` says how that is made quick."""

from collections.abc import Sequence

import trio

from rust_ai_native.adapters.cargo.doctests.filters import word_of
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.doctests.library import run_library
from rust_ai_native.adapters.cargo.doctests.plain import run_rustdoc
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.supervisor.system import usable_cores
from rust_ai_native.supervisor.tools.call import Call


async def run_doctests(
    call: Call,
    invocations: Sequence[Invocation],
    filters: Sequence[str] = (),
    harness_flags: Sequence[str] = (),
    after: trio.Event | None = None,
) -> TestRun:
    """A filter is any part of a name, spaces included. `harness_flags` are libtest's.

    Libraries are compiled side by side from the start. Their doctests run one library at a time, in cargo's order, and
    not before `after` is set.
    """
    total, compilers = TestRun(), trio.CapacityLimiter(usable_cores())

    async def run_one(invocation: Invocation, earlier: trio.Event | None, done: trio.Event) -> None:
        wait_for_turn = earlier.wait if earlier is not None else trio.lowlevel.checkpoint
        if filters or harness_flags:
            await wait_for_turn()
            run = await _run_chosen(call, invocation, filters, harness_flags)
        else:
            run = await run_library(call, invocation, compilers, wait_for_turn)
        state = call.state
        state.done, state.total = (state.done or 0) + len(run.outcomes), (state.total or 0) + len(run.outcomes)
        state.failures += run.named("failed")
        total.include(run)
        done.set()

    async with trio.open_nursery() as nursery:
        for invocation in invocations:
            done = trio.Event()
            nursery.start_soon(run_one, invocation, after, done)
            after = done
    return total


async def compile_doctests(call: Call, invocations: Sequence[Invocation]) -> None:
    """All that `run_doctests` does before it runs one."""
    compilers = trio.CapacityLimiter(usable_cores())

    async def compile_one(invocation: Invocation) -> None:
        async def stop_here() -> None:
            compiling.cancel()
            await trio.lowlevel.checkpoint()

        with trio.CancelScope() as compiling:
            await run_library(call, invocation, compilers, stop_here)

    async with trio.open_nursery() as nursery:
        for invocation in invocations:
            nursery.start_soon(compile_one, invocation)


async def _run_chosen(call: Call, invocation: Invocation, filters: Sequence[str], flags: Sequence[str]) -> TestRun:
    """rustdoc runs all that one word of each filter matches. We keep what the whole filter matches."""
    is_exact = "--exact" in flags
    run = await run_rustdoc(call, invocation, [*(each for each in flags if each != "--exact"), *map(word_of, filters)])

    def is_wanted(test_id: str) -> bool:
        name = test_id.removeprefix(f"{invocation.binary_id} ")
        if not filters or name == WHOLE_BINARY:
            return True
        return name in filters if is_exact else any(each in name for each in filters)

    run.outcomes = {test_id: outcome for test_id, outcome in run.outcomes.items() if is_wanted(test_id)}
    run.outputs = {test_id: output for test_id, output in run.outputs.items() if is_wanted(test_id)}
    if not run.trouble and not run.count("failed"):
        run.binaries[invocation.binary_id] = "passed"
    return run
