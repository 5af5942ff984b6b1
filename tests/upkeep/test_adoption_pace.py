"""Giving up on a step of cargo-hack's that cannot end in time."""

import pytest
import trio

from rust_ai_native.adapters.gates.adoption.pace import Pace

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(("runs", "started"), [(40, 40), (400, 6)])
async def test_a_slow_first_run_is_not_held_against_it(autojump_clock, runs, started):
    with trio.move_on_after(600):
        pace = Pace()
        with pace.scope:
            for run in range(1, runs + 1):
                pace.watch(f"info: running `cargo test --features a` on app ({run}/{runs})")
                await trio.sleep(100 if run == 1 else 10)
    assert run == started and pace.seconds_needed == runs * 10
