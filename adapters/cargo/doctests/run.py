"""Running the doctests of a selection."""

from collections.abc import Callable, Sequence

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.libtest import cargo_test
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.supervisor.tools.call import Call


async def run_doctests(
    call: Call,
    selection: Selection,
    *,
    filters: Sequence[str] = (),
    harness_flags: Sequence[str] = (),
    on_built: Callable[[], None] = lambda: None,
) -> TestRun:
    """The doctests that `cargo test` would run. `on_built` is called once cargo's lock is no longer needed."""
    flags = await selection.doctest_flags(call)
    if not flags:
        on_built()
        return TestRun()
    return await cargo_test(
        call, selection, ["--doc", "--no-fail-fast", *flags, "--", *filters, *harness_flags], on_built
    )
