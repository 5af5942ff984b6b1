"""What the floor's builds, taken together, left out."""

from rust_ai_native.adapters.coverage.gaps import find_gaps
from rust_ai_native.adapters.gates.floor.steps import PlannedStep
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.tools.call import Call


class GapsOutcome(StepOutcome, frozen=True):
    verdict_suffix: str = ""


async def survey_gaps(call: Call, gates: list[PlannedStep], base: str | None) -> GapsOutcome:
    running = [step for step in gates if step.skip_reason is None]
    selections = {step.selection.configuration: step.selection for step in running if step.selection}
    if not selections:
        return GapsOutcome("green", "nothing is compiled")
    messages = [step.outcome.messages for step in running if step.outcome and step.outcome.messages]
    gaps = await find_gaps(call, list(selections.values()), messages=messages, base=base)
    return GapsOutcome("green", "surveyed", not_checked=gaps.lines, verdict_suffix=gaps.verdict_suffix)
