"""Checking what one agent's work can affect: the floor's plan on those packages, with the quick steps first.

A failure counts against the work unless the project has it without the work too. Only such a failure stops the steps
that follow. Formatting is no step here, since the agent's files have been formatted for it.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict, replace

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.gates.changed import select_affected
from rust_ai_native.adapters.gates.disabled import disabled_steps
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.floor.ci import GREEN_UNDER_CI, under_ci
from rust_ai_native.adapters.gates.floor.order import with_tests_last
from rust_ai_native.adapters.gates.floor.plan import UNTESTED, known_failures, plan_floor
from rust_ai_native.adapters.gates.floor.report import report_on
from rust_ai_native.adapters.gates.floor.steps import STOPPED, Activity, PlannedStep, run_steps
from rust_ai_native.adapters.gates.loosening.check import judge_edits
from rust_ai_native.adapters.gates.loosening.edits import Edits, edits_of_work
from rust_ai_native.adapters.gates.loosening.results import LooseningOutcome
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.stop.earlier import EarlierFailures, is_refused_anyway, step_symptoms
from rust_ai_native.adapters.gates.stop.limits import TimedChecks
from rust_ai_native.adapters.gates.stop.results import StopReport
from rust_ai_native.adapters.gates.stop.symptoms import split_off_old
from rust_ai_native.adapters.gates.untested.engine import check_untested
from rust_ai_native.adapters.project.toolchain import Missing
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.staleness.inputs import input_files
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_GREEN_STOP = "green stop"
"""The mark of a tree on which every step but formatting is known to pass."""
_LOOSENING = "loosening"


class OwnWork(Struct, frozen=True):
    files: set[str]
    """Absolute paths."""
    before: dict[str, bytes | None]
    """What they would hold without the work, where that is known. `None` for a file that would not exist."""


def is_known_green(call: Call, instead: dict[str, bytes | None] | None = None) -> bool:
    """Whether the floor's steps have passed on these very files, some of which may hold something else `instead`."""
    marks = [GREEN_UNDER_CI] if _arguments(call).ci else [states.GREEN_FLOOR, _GREEN_STOP]
    return any(states.changed_since(call, mark, instead) == [] for mark in marks)


def _arguments(call: Call) -> FloorArgs:
    with suppress(Refusal):  # The check itself names a fault in the settings.
        return FloorArgs(no_loosening=True, ci=load_settings(call.root).stop.ci)
    return FloorArgs(no_loosening=True)


async def _load(call: Call) -> Selection:
    """It refuses if there is a fault in a manifest, or in a file from which the plan is made."""
    everything = await select_workspace(call)
    known_failures(call)
    disabled_steps(call)
    return everything


def _inputs_among(call: Call, files: set[str]) -> set[str]:
    """The rest of a repository, such as its web pages, affects nothing. The workspace must have been loaded."""
    inputs = input_files(call)
    tops = tuple(f"{top}/" for top in inputs.tops)
    return {
        file for file in files if file.startswith(tops) or file in inputs.in_tree or file in inputs.known_to_be_read
    }


class StopCheck:
    """If the tree `has_passed` already, only loosenings are looked for."""

    def __init__(self, call: Call, work: OwnWork, *, has_passed: bool, limits_tests: bool) -> None:
        self._call = call
        self._args = _arguments(call)
        self._work = work
        self._has_passed = has_passed
        self._limits_tests = limits_tests
        self._red_anyway: list[str] = []
        self._no_verdict: list[str] = []
        """The steps whose tests an older fault keeps from running."""
        self._steps: list[PlannedStep] = []

    async def run(self) -> StopReport:
        call, work = self._call, self._work
        try:
            everything = await _load(call)
        except Refusal as refusal:
            if isinstance(refusal, Missing) or await is_refused_anyway(call, work.before, _load, refusal):
                raise
            verdict, errors = "stop: the project cannot be loaded", [str(refusal)]
            return StopReport(status="red", verdict=verdict, full=False, steps=[], errors=errors, red=["loading"])
        selection = await select_affected(call, everything, await call.in_thread(_inputs_among, call, work.files))
        if selection.packages and not self._has_passed:
            selection = await under_ci(call, selection) if self._args.ci else selection
            selection = await take_turn(call, selection, needs="all")
        checks = self._checks(call)
        plan = self._steps = self._plan(call, selection, checks)
        was_green = await call.in_thread(is_known_green, call, work.before)
        edits = await edits_of_work(call, selection.workspace, work.before)
        for step in plan:
            step.stops_others_if = ("red",)
            if step.name == _LOOSENING:
                step.work = partial(judge_edits, workspace=selection.workspace, edits=edits)
            elif self._has_passed:
                step.skip_reason = step.skip_reason or "it has passed on these files"
            elif step.name == UNTESTED and step.judges_run_of:
                step.work = partial(check_untested, selection=selection, before=edits.texts)
            elif step.is_gate and not was_green:
                step.work = partial(self._without_old_failures, step, step.work, selection, edits)
        await run_steps(call, plan, checks.scans_done, keep_going=False)
        if selection.whole or was_green:
            states.remember_when_green(call, GREEN_UNDER_CI if self._args.ci else _GREEN_STOP)
        return self._report(plan, selection)

    def _checks(self, call: Call) -> Checks:
        known = known_failures(call)
        return TimedChecks(known, self._call.root) if self._limits_tests else Checks(known, keep_going=True)

    def _plan(self, call: Call, selection: Selection, checks: Checks) -> list[PlannedStep]:
        plan = plan_floor(call, self._args, load_settings(call.root), selection, checks)
        for step in plan:
            if step.is_command and not selection.packages:
                step.skip_reason = "no package is affected"
        *gates, gaps, loosening = (step for step in plan if step.name != "fmt")
        return [*with_tests_last(gates), gaps, loosening]

    def _plan_for_the_copy(self, copy: Call, selection: Selection) -> list[PlannedStep]:
        checks = self._checks(copy)
        checks.scans_done.set()
        return self._plan(copy, selection, checks)

    async def _without_old_failures(
        self,
        step: PlannedStep,
        work: Callable[[Call], Awaitable[StepOutcome]],
        selection: Selection,
        edits: Edits,
        call: Call,
    ) -> StepOutcome:
        outcome = await work(call)
        if outcome.status != "red":
            return outcome
        now = step_symptoms(step, outcome, selection.workspace)
        earlier = EarlierFailures(call, step, selection, self._work.before)
        has_all_the_work = len(edits.before) == len(self._work.files)
        before = await earlier.symptoms(edits if has_all_the_work else None, self._plan_for_the_copy)
        new, old = split_off_old(outcome, now, before, is_command=step.is_command)
        self._red_anyway += old
        if new is None:
            if step.activity is Activity.RUNS_TESTS and not old:
                self._no_verdict.append(f"{step.name}: {outcome.note}, also without the agent's work")
            elif not old:
                self._red_anyway.append(f"{step.name} ({outcome.note})")
            step.stops_others_if = ()
            await call.in_thread(earlier.remember, now)
            for later in self._steps:
                if later.judges_run_of == step.name:
                    later.skip_reason = f"`{step.name}` is red"
        return new or replace(outcome, failed=[], errors=[])

    def _report(self, plan: list[PlannedStep], selection: Selection) -> StopReport:
        report = StopReport(**asdict(report_on(plan, selection, self._args)), no_verdict=self._no_verdict)
        for step in (step for step in plan if step.is_gate):
            outcome = step.outcome
            if isinstance(outcome, LooseningOutcome):
                report.explained = outcome.explained
            elif outcome is None:
                report.not_reached += [step.name] if step.skip_reason == STOPPED else []
            elif outcome.status == "green":
                report.passed.append(f"{step.name} ({outcome.note})" if step.name == "test" else step.name)
            elif outcome.status == "refused":
                report.no_verdict.append(f"{step.name}: {outcome.note}")
            elif step.has_failed:
                report.red.append(step.name)
        report.red_anyway = list(dict.fromkeys(self._red_anyway))
        if self._has_passed:
            report.passed = ["the floor, earlier on these files"]
        elif not selection.packages:
            report.left_out, report.not_checked = [], []
        report.verdict = _verdict(report)
        return report


def _verdict(report: StopReport) -> str:
    parts = [f"red at {', '.join(report.red)}"] if report.red else []
    parts += [f"{len(report.red_anyway)} failure(s) that the work did not cause"] if report.red_anyway else []
    parts += [f"no verdict from {each}" for each in report.no_verdict]
    parts += [f"{len(report.loosened)} loosening(s)"] if report.loosened else []
    return f"stop: {'; '.join(parts) or 'green'}"
