"""Running the floor's steps: as many at once as cannot disturb each other.

Cargo holds its lock only while it compiles, so the floor keeps one compilation and one run of tests going side by side.
The tests are built first, since running them takes longest. The other compilations follow in order while the tests run.
Two runs of tests never overlap, since they could want the same port or file. The second is built meanwhile, unless that
would replace a binary that the first may be using. A project's own command may do anything, so it runs alone.

Each step waits only for steps that are earlier in the list, and for the test build, which waits for no compilation.
So no two steps can wait for each other.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from enum import Enum, auto

import trio

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Step

STOPPED = "stopped"
"""The skip reason of a step that gave way to one that is not green."""


class Activity(Enum):
    """What a step does, which decides what it waits for."""

    READS = auto()
    COMPILES = auto()
    RUNS_TESTS = auto()
    ANYTHING = auto()


@dataclass(eq=False)
class PlannedStep:
    """Once the plan has run, a step has either an outcome or a skip reason."""

    name: str
    activity: Activity
    work: Callable[[Call], Awaitable[StepOutcome]]
    selection: Selection | None = None
    """What it compiles."""
    is_needed: Callable[[Call], Awaitable[bool]] | None = None
    """Asked before it waits for its turn. A step that is not needed is taken out of the plan."""
    depends_on_earlier: bool = False
    """It may use what earlier steps left behind, and so never goes ahead of them."""
    may_run_tests: trio.Event | None = None
    """For a step that can compile while earlier tests still run: it starts early, and waits for this before its own."""
    is_stoppable: bool = True
    """It gives way to an earlier step that is not green."""
    is_gate: bool = True
    """Otherwise it only adds to the report, which does not list it as a step."""
    skip_reason: str | None = None
    outcome: StepOutcome | None = None
    seconds: float = 0
    done: trio.Event = field(default_factory=trio.Event)

    @property
    def has_failed(self) -> bool:
        """It is a gate that is red, or gave no verdict."""
        return self.is_gate and self.outcome is not None and self.outcome.status != "green"


async def run_steps(
    call: Call, plan: list[PlannedStep], tests_built: trio.Event, *, keep_going: bool, last_red: Collection[str]
) -> None:
    """Without `keep_going`, a step that is not green ends all later ones. Earlier ones go on: they may be red too."""
    steps = [step for step in plan if step.skip_reason is None]
    calls = {step: _call_for(call, step) for step in steps}
    test_builder = next((step for step in steps if step.name in ("test", "test-gate")), None)
    if test_builder is None:
        tests_built.set()
    first = None if keep_going else _to_run_first(steps, last_red)
    # Formatting is quick and needs no cargo, so nothing goes ahead of it.
    steps.sort(key=lambda step: (step.name != "fmt", step is not first))
    scopes = {step: trio.CancelScope() for step in steps}

    async def run(index: int, step: PlannedStep) -> None:
        awaited = _awaited_by(step, steps[:index], tests_built) if step is not first else []
        if step.may_run_tests is not None:
            nursery.start_soon(_set_after, step.may_run_tests, awaited)
            awaited = [tests_built] if step is not first else []
        if first and first in steps[:index]:
            awaited.append(first.done)
        with scopes[step]:
            if step.is_needed is None or await step.is_needed(calls[step]):
                await _run_step(step, calls[step], awaited)
            else:
                plan.remove(step)
                call.journal.steps.remove(calls[step].state)
        if step.has_failed and not keep_going:
            for later in steps[index + 1 :]:
                if later.is_stoppable:
                    scopes[later].cancel()
        step.done.set()
        if step is test_builder:
            tests_built.set()

    async with trio.open_nursery() as nursery:
        for index, step in enumerate(steps):
            nursery.start_soon(run, index, step)

    # A later step may have ended before it was stopped. Its outcome is dropped, so that no report depends on a race.
    for step in steps:
        if scopes[step].cancel_called:
            step.outcome, step.skip_reason = None, STOPPED
            calls[step].state.entries.clear()


def _call_for(call: Call, step: PlannedStep) -> Call:
    if step.is_gate:
        return call.step(step.name, on_stdout=step.name in ("fmt", "test"))
    # The journal does not hold it, so that an operator never sees it turn red.
    return Call(call.place, call.services, call.journal, Step(step.name))


def _to_run_first(steps: list[PlannedStep], last_red: Collection[str]) -> PlannedStep | None:
    """The step that failed last time, which has the cores to itself. The `test` step sees to that by itself."""
    step = next((step for step in steps if step.is_gate and step.name in last_red), None)
    if step is None or step.name == "test" or step.depends_on_earlier:
        return None
    return step


def _awaited_by(step: PlannedStep, earlier: list[PlannedStep], tests_built: trio.Event) -> list[trio.Event]:
    if step.activity is Activity.READS:
        return []
    if step.activity is Activity.ANYTHING:
        return [other.done for other in earlier]
    rivals = [other.done for other in earlier if other.activity in (step.activity, Activity.ANYTHING)]
    return [tests_built, *rivals] if step.activity is Activity.COMPILES else rivals


async def _set_after(event: trio.Event, awaited: list[trio.Event]) -> None:
    for other in awaited:
        await other.wait()
    event.set()


async def _run_step(step: PlannedStep, call: Call, awaited: list[trio.Event]) -> None:
    for event in awaited:
        await event.wait()
    with call:
        try:
            step.outcome = await step.work(call)
        except Exception as error:
            step.outcome = StepOutcome("refused", refused(error).verdict)
        call.state.status = step.outcome.status
    step.seconds = call.state.seconds
