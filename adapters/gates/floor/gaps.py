"""What the floor's steps, taken together, did not check."""

from rust_ai_native.adapters.conform.unscanned import unscanned_members
from rust_ai_native.adapters.coverage.gaps import find_gaps
from rust_ai_native.adapters.gates.floor.steps import PlannedStep
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.tools.call import Call


class GapsOutcome(StepOutcome, frozen=True):
    lines: list[str] = []
    verdict_suffix: str = ""


async def survey_gaps(call: Call, gates: list[PlannedStep], base: str | None) -> GapsOutcome:
    running = [step for step in gates if step.skip_reason is None]
    unscanned = await call.in_thread(unscanned_members, call) if any(step.name == "conform" for step in running) else []
    selections = {step.selection.configuration: step.selection for step in running if step.selection}
    if not selections:
        return GapsOutcome("green", "nothing is compiled", lines=unscanned)
    messages = [step.outcome.messages for step in running if step.outcome and step.outcome.messages]
    gaps = await find_gaps(call, list(selections.values()), messages=messages, base=base)
    return GapsOutcome("green", "surveyed", lines=[*gaps.lines, *unscanned], verdict_suffix=gaps.verdict_suffix)
