"""The order in which a plan's steps run. No I/O.

A plan lists its steps in the order of the report. Whoever runs it wants the likeliest failure first.
"""

from collections.abc import Collection

from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep


def last_red_first(plan: list[PlannedStep], last_red: Collection[str]) -> list[PlannedStep]:
    """For a floor. The first step that was red last time goes ahead of all but formatting, which takes no time."""
    due = (step for step in plan if step.is_gate and step.skip_reason is None)
    red = next((step for step in due if step.name in last_red), None)
    if red is None or red.depends_on_earlier:
        return plan
    return sorted(plan, key=lambda step: (step.name != "fmt", step is not red))


def with_tests_last(plan: list[PlannedStep]) -> list[PlannedStep]:
    """For a stop, where no test should run behind a lint that is red."""
    return sorted(plan, key=lambda step: step.activity is Activity.RUNS_TESTS)


def compiling_steps(plan: list[PlannedStep]) -> list[PlannedStep]:
    """For the work ahead, which only compiles. Clippy is first, because it tells of errors soonest."""
    steps = [step for step in plan if step.selection and not step.skip_reason and not step.judges_run_of]
    return sorted(steps, key=lambda step: step.name != "clippy")
