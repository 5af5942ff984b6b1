"""The order of a plan's steps, as tables."""

import pytest

from rust_ai_native.adapters.gates.floor.order import compiling_steps, last_red_first, with_tests_last
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep

pytestmark = pytest.mark.quick

BUILDS = {"selection": "the workspace"}
STEPS = {
    "fmt": (Activity.SCANS, {}),
    "test": (Activity.RUNS_TESTS, BUILDS),
    "clippy": (Activity.COMPILES, BUILDS),
    "test-gate": (Activity.RUNS_TESTS, BUILDS | {"judges_run_of": "test"}),
    "no-std": (Activity.COMPILES, BUILDS),
    "all-features": (Activity.RUNS_TESTS, BUILDS),
    "slow": (Activity.COMPILES, BUILDS | {"skip_reason": "only with --ci"}),
    "docs": (Activity.RUNS_TESTS, {"depends_on_earlier": True}),
    "gaps": (Activity.SCANS, {"is_gate": False}),
}


def plan(names):
    return [PlannedStep(name, STEPS[name][0], None, **STEPS[name][1]) for name in names.split()]


def names(steps):
    return " ".join(step.name for step in steps)


@pytest.mark.parametrize(
    ("planned", "last_red", "order"),
    [
        ("fmt test clippy", "", "fmt test clippy"),
        ("fmt test clippy", "clippy", "fmt clippy test"),
        ("fmt test clippy no-std", "no-std", "fmt no-std test clippy"),
        ("fmt test clippy no-std", "no-std clippy", "fmt clippy test no-std"),
        ("fmt test clippy", "fmt clippy", "fmt test clippy"),
        ("test clippy", "clippy", "clippy test"),
        ("fmt test clippy", "a-step-that-is-gone", "fmt test clippy"),
        ("fmt test docs", "docs", "fmt test docs"),
        ("fmt test slow no-std", "slow no-std", "fmt no-std test slow"),
        ("fmt test gaps", "gaps", "fmt test gaps"),
    ],
)
def test_a_floor_starts_with_what_was_red(planned, last_red, order):
    assert names(last_red_first(plan(planned), last_red.split())) == order


@pytest.mark.parametrize(
    ("planned", "order"),
    [
        ("test clippy", "clippy test"),
        ("test clippy test-gate no-std all-features docs", "clippy no-std test test-gate all-features docs"),
    ],
)
def test_a_stop_runs_the_tests_last(planned, order):
    assert names(with_tests_last(plan(planned))) == order


@pytest.mark.parametrize(
    ("planned", "order"),
    [
        ("fmt test clippy no-std all-features", "clippy test no-std all-features"),
        ("fmt test test-gate slow docs gaps", "test"),
    ],
)
def test_the_work_ahead_only_compiles_and_lints_first(planned, order):
    assert names(compiling_steps(plan(planned))) == order
