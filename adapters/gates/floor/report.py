"""The floor's result, from a plan that has run."""

import msgspec
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.gaps import GapsOutcome
from rust_ai_native.adapters.gates.floor.plan import DISABLED
from rust_ai_native.adapters.gates.floor.results import FloorReport, StepReport
from rust_ai_native.adapters.gates.floor.steps import STOPPED, PlannedStep
from rust_ai_native.adapters.gates.loosening.results import LooseningOutcome
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.fitting import size_of
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status

_GREEN_BYTES = 1500
_BYTES_BESIDE_A_FAILURE = 800
_SUPERVISOR_BYTES = 130
"""What the supervisor adds to a result, apart from the root, the log's folder and its remarks."""
_STEPS_NAMED = 3
_PACKAGES_NAMED = 8


def report_on(plan: list[PlannedStep], selection: Selection, args: FloorArgs) -> FloorReport:
    loosening = next(step for step in plan if step.name == "loosening")
    assert loosening.outcome
    # An unknown `base` must not pass for "nothing was loosened".
    if args.base and loosening.outcome.status == "refused":
        loosening.is_gate = True
    report = _report_on_gates([step for step in plan if step.is_gate], selection)
    _add_gaps(report, next(step for step in plan if step.name == "not checked").outcome)
    if isinstance(found := loosening.outcome, LooseningOutcome):
        report.loosened, report.allowed, report.to_review = found.failed, found.allowed or None, found.to_review or None
        report.not_checked += [found.unchecked] if found.unchecked else []
    elif not loosening.is_gate:
        report.not_checked.append(f"loosening: {found.note.splitlines()[0]}")
    return report


def _add_gaps(report: FloorReport, outcome: StepOutcome | None) -> None:
    if isinstance(outcome, GapsOutcome):
        report.not_checked[:0] = outcome.not_checked
        report.verdict += outcome.verdict_suffix
    elif outcome:
        report.not_checked.append(f"what the builds left out is unknown: {outcome.note}")


def _report_on_gates(plan: list[PlannedStep], selection: Selection) -> FloorReport:
    outcomes = [step.outcome for step in plan if step.outcome]
    statuses = {outcome.status for outcome in outcomes}
    status: Status = "red" if "red" in statuses else "refused" if "refused" in statuses else "green"
    extent = f"{len(selection.packages)} of {len(selection.workspace.members)} package(s)"
    title = "floor" if selection.whole else f"partial floor ({extent} changed; NOT a full floor)"
    summary = _green_summary(plan, selection) if status == "green" else _failure_summary(plan)
    notes = [each for outcome in outcomes for each in outcome.remarks]
    # The test step gives the same advice if it left tests out.
    if any(step.skip_reason == STOPPED for step in plan) and not any("`keep_going`" in each for each in notes):
        notes.append("`keep_going` runs every step")
    failures = (outcome.failed for outcome in outcomes if not isinstance(outcome, LooseningOutcome))
    return FloorReport(
        status=status,
        verdict=f"{title}: {summary}",
        full=selection.whole,
        steps=[_step_report(step) for step in plan],
        failed=list(dict.fromkeys(each for failed in failures for each in failed)),
        errors=_errors(plan)[: 2 * KEPT_ERRORS],
        not_checked=[each for outcome in outcomes for each in outcome.not_checked],
        notes=list(dict.fromkeys(notes)),
        left_out=selection.left_out,
    )


def keep_short(call: Call, report: FloorReport) -> None:
    """Hold both forms of the result to their limit, by leaving out what matters least. The stored log has it all."""
    failed_steps = sum(step.status in ("red", "refused") for step in report.steps)
    allowance = failed_steps * _BYTES_BESIDE_A_FAILURE or _GREEN_BYTES
    allowance += sum(map(size_of, [*report.errors, *report.failed]))
    allowance -= _SUPERVISOR_BYTES + size_of(f"{call.root}{call.journal.folder}{''.join(call.journal.remarks)}")

    def is_too_long() -> bool:
        return len(msgspec.json.encode(report)) > allowance

    if is_too_long():
        call.say("\n".join(report.details()))
    for step in report.steps:
        if step.seconds is not None and step.seconds < 1 and is_too_long():
            step.seconds = None
    for step in reversed(report.steps):
        if step.status == "green" and step.name != "test" and is_too_long():
            step.note, step.seconds = "", None
    if report.status != "green" and is_too_long():
        not_run = [step.name for step in report.steps if step.status == "not run"]
        report.steps = [replace(step, seconds=None) for step in report.steps if step.status != "not run"]
        report.notes += [f"steps not run: {some_of(not_run, _STEPS_NAMED)}"] if not_run else []
    if report.status != "green" and is_too_long():
        report.steps = [step for step in report.steps if step.status != "green" or step.name == "test"]
    if len(report.left_out) > _PACKAGES_NAMED and is_too_long():
        report.notes.append(f"{len(report.left_out) - _PACKAGES_NAMED} more packages are left out")
        del report.left_out[_PACKAGES_NAMED:]

    # On the command line a failure comes with all the children's output, since a CI job has no other log.
    if report.status == "green" or call.place.confined:
        text = "\n".join([report.verdict, *report.details()])
        call.journal.brief = size_of(text) + call.journal.size() > allowance


def _green_summary(plan: list[PlannedStep], selection: Selection) -> str:
    skipped = {step.name: step.skip_reason for step in plan if step.skip_reason}
    disabled = sum(reason.startswith(DISABLED) for reason in skipped.values())
    counts = f"{len(plan) - len(skipped)} step(s) run, {disabled} disabled"
    if skipped:
        counts += f"; not run: {', '.join(skipped)}"
    return f"{'all green' if selection.whole else 'green'} ({counts})"


def _failure_summary(plan: list[PlannedStep]) -> str:
    outcomes = {step.name: step.outcome for step in plan if step.outcome}
    red = [name for name, outcome in outcomes.items() if outcome.status == "red"]
    parts = [f"red at {', '.join(red)}"] if red else []
    parts += [f"no verdict from {name}: {each.note}" for name, each in outcomes.items() if each.status == "refused"]
    return "; ".join(parts)


def _step_report(step: PlannedStep) -> StepReport:
    if step.outcome is None:
        return StepReport(step.name, "not run", step.skip_reason or STOPPED)
    return StepReport(step.name, step.outcome.status, step.outcome.note, round(step.seconds, 1))


def _errors(plan: list[PlannedStep]) -> list[str]:
    """An error that several steps met is given once, as the first of them gave it."""
    errors: dict[str, str] = {}
    for step in plan:
        for error in step.outcome.errors if step.outcome else []:
            errors.setdefault(error.removeprefix(f"[{step.name}] "), error)
    return list(errors.values())
