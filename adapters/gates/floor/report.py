"""The floor's result, from a plan that has run."""

import os

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.gaps import GapsOutcome
from rust_ai_native.adapters.gates.floor.results import FloorReport, StepReport
from rust_ai_native.adapters.gates.floor.steps import STOPPED, PlannedStep
from rust_ai_native.adapters.gates.loosening.results import LooseningOutcome
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.tools.results import Status

_FIRST_ERRORS = 5


def report_on(plan: list[PlannedStep], selection: Selection, args: FloorArgs) -> FloorReport:
    loosening = next(step for step in plan if step.name == "loosening")
    assert loosening.outcome
    # An unknown `base` must not pass for "nothing was loosened".
    if args.base and loosening.outcome.status == "refused":
        loosening.is_gate = True
    report = _report_on_gates([step for step in plan if step.is_gate], selection)
    if checkout := os.environ.get("GITHUB_WORKSPACE"):
        report.checkout_folder = os.path.relpath(selection.workspace.workspace_root, os.path.realpath(checkout))
    _add_gaps(report, next(step for step in plan if step.name == "not checked").outcome)
    if jobs := next(step for step in plan if step.name == "other jobs").outcome:
        report.not_checked += (
            jobs.not_checked if jobs.status == "green" else [f"the CI's jobs are unknown: {jobs.note}"]
        )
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
    if any(step.skip_reason == STOPPED for step in plan) or any(outcome.stopped_early for outcome in outcomes):
        notes.append("`keep_going` runs every step and every test")
    failures = (outcome.failed for outcome in outcomes if not isinstance(outcome, LooseningOutcome))
    return FloorReport(
        status=status,
        verdict=f"{title}: {summary}",
        full=selection.whole,
        steps=[_step_report(step) for step in plan],
        failed=list(dict.fromkeys(each for failed in failures for each in failed)),
        errors=_errors(plan),
        not_checked=[each for outcome in outcomes for each in outcome.not_checked],
        notes=list(dict.fromkeys(notes)),
        left_out=selection.left_out,
    )


def _green_summary(plan: list[PlannedStep], selection: Selection) -> str:
    skipped = {step.name: step.skip_reason for step in plan if step.skip_reason}
    disabled = sum(step.is_disabled for step in plan)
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
    """Each step's first errors come before the rest of any, so that a hundred diffs hide no failed test.

    An error that several steps met is given once.
    """
    by_step = [(step.name, step.outcome.errors) for step in plan if step.outcome]
    errors: dict[str, str] = {}
    for part in (slice(_FIRST_ERRORS), slice(_FIRST_ERRORS, None)):
        for name, found in by_step:
            for error in found[part]:
                errors.setdefault(error.removeprefix(f"[{name}] "), error)
    return list(errors.values())
