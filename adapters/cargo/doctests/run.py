"""Running the doctests of a selection. `library.py` says how that is made quick."""

from collections.abc import Callable, Sequence

import trio

from rust_ai_native.adapters.cargo.doctests.filters import word_of
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation, documented_packages, record_invocations
from rust_ai_native.adapters.cargo.doctests.library import Turn, run_library
from rust_ai_native.adapters.cargo.doctests.plain import run_rustdoc
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.supervisor.system import usable_cores
from rust_ai_native.supervisor.tools.call import Call


async def run_doctests(
    call: Call,
    selection: Selection,
    *,
    filters: Sequence[str] = (),
    harness_flags: Sequence[str] = (),
    on_built: Callable[[], None] = lambda: None,
    turn: Turn | None = None,
    invocations: Sequence[Invocation] | None = None,
) -> TestRun:
    """The doctests that `cargo test` would run. `on_built` is called once cargo's lock is no longer needed.

    A filter is any part of a name, spaces included. `harness_flags` are libtest's. If the caller's own cargo has
    recorded the `invocations`, no cargo is started.

    Libraries are compiled side by side, but their doctests run one library at a time, as under cargo, each holding the
    lock `turn`. A caller that holds it while other tests run has the doctests compiled beside them, and run after.
    """
    if invocations is None and documented_packages(selection):
        built, invocations = await record_invocations(call, selection)
        if not built.passed:
            on_built()
            failures = built.messages.errors[:KEPT_ERRORS]
            errors = [each.rendered.rstrip() or "\n".join([each.message, *each.notes]) for each in failures]
            return TestRun(errors=errors, trouble="the tests do not build", broken=True)
    on_built()

    runs = [(invocation, TestRun()) for invocation in invocations or ()]
    compilers, lock = trio.CapacityLimiter(usable_cores()), turn or trio.Lock()

    async def run_one(invocation: Invocation, into: TestRun) -> None:
        if filters or harness_flags:
            async with lock:
                into.include(await _run_chosen(call, invocation, filters, harness_flags))
        else:
            into.include(await run_library(call, invocation, compilers, lock))
        state = call.state
        state.done, state.total = (state.done or 0) + len(into.outcomes), (state.total or 0) + len(into.outcomes)
        state.failures += into.named("failed")

    async with trio.open_nursery() as nursery:
        for invocation, run in runs:
            nursery.start_soon(run_one, invocation, run)
    total = TestRun()
    for _, run in runs:
        total.include(run)
    return total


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
