"""Running the floor's steps.

The scans, which start no build, run side by side from the start. All other steps run one at a time, in order, so
nothing of ours holds cargo's lock while a test runs. Only the build of the tests overlaps with the scans. No test
starts before they have ended, so a step that turns red can stop a build, and never a test.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import trio

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Step
from rust_ai_native.supervisor.tools.results import Status

STOPPED = "stopped"
"""The skip reason of a step that gave way to one that is not green."""


class Activity(Enum):
    """What a step does."""

    SCANS = auto()
    COMPILES = auto()
    RUNS_TESTS = auto()


@dataclass(eq=False)
class PlannedStep:
    """Once the plan has run, a step has either an outcome or a skip reason."""

    name: str
    activity: Activity
    work: Callable[[Call], Awaitable[StepOutcome]]
    selection: Selection | None = None
    """What it compiles."""
    is_needed: Callable[[Call], Awaitable[bool]] | None = None
    """Asked beside the scans. A step that is not needed is taken out of the plan."""
    depends_on_earlier: bool = False
    """It may use what earlier steps left behind, and so never goes ahead of them."""
    builds_beside_scans: bool = False
    """It starts at once, and itself waits for the scans before it runs a test."""
    is_stoppable: bool = True
    """It gives way to an earlier step that is not green."""
    is_gate: bool = True
    """Otherwise it only adds to the report, which does not list it as a step."""
    judges_run_of: str | None = None
    """The step whose failures it would only repeat."""
    is_command: bool = False
    stops_others_if: tuple[Status, ...] = ("red", "refused")
    skip_reason: str | None = None
    is_disabled: bool = False
    outcome: StepOutcome | None = None
    seconds: float = 0

    @property
    def has_failed(self) -> bool:
        """It is a gate whose outcome stops the steps that follow."""
        return self.is_gate and self.outcome is not None and self.outcome.status in self.stops_others_if


async def run_steps(
    call: Call, plan: list[PlannedStep], scans_done: trio.Event, *, keep_going: bool, order: Sequence[PlannedStep] = ()
) -> None:
    """Without `keep_going`, a step that is not green ends all later ones. Earlier ones go on: they may be red too."""
    calls = {step: call_for(call, step) for step in plan if step.skip_reason is None}
    steps = [step for step in order or plan if step in calls]
    scopes = {step: trio.CancelScope() for step in steps}

    async def run(step: PlannedStep) -> None:
        with scopes[step]:
            await trio.lowlevel.checkpoint_if_cancelled()
            await run_step(step, calls[step])
        if step.has_failed and not keep_going:
            for later in steps[steps.index(step) + 1 :]:
                if later.is_stoppable:
                    scopes[later].cancel()

    async def drop_unless_needed(step: PlannedStep) -> None:
        if step.is_needed and not await step.is_needed(calls[step]):
            plan.remove(step)
            call.journal.steps.remove(calls[step].state)

    async def scan() -> None:
        async with trio.open_nursery() as scans:
            for step in steps:
                scans.start_soon(run if step.activity is Activity.SCANS else drop_unless_needed, step)
        scans_done.set()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(scan)
        for step in (step for step in steps if step.activity is not Activity.SCANS):
            if not step.builds_beside_scans:
                await scans_done.wait()
            if step in plan and step.skip_reason is None:
                await run(step)

    # A later step may have ended before it was stopped. Its outcome is dropped, so that no report depends on a race.
    for step in steps:
        if scopes[step].cancel_called:
            step.outcome, step.skip_reason = None, STOPPED
            calls[step].state.entries.clear()


def call_for(call: Call, step: PlannedStep) -> Call:
    if step.is_gate:
        return call.step(step.name, on_stdout=step.name in ("fmt", "test"))
    # The journal does not hold it, so that an operator never sees it turn red.
    return Call(call.place, call.services, call.journal, Step(step.name))


async def run_step(step: PlannedStep, call: Call) -> None:
    with call:
        try:
            step.outcome = await step.work(call)
        except Exception as error:
            step.outcome = StepOutcome("refused", refused(error).verdict)
        call.state.status = step.outcome.status
    step.seconds = call.state.seconds
