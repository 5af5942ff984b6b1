"""The floor's plan: its steps in the order of the report, and why some of them will not run."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import FLOOR_STEPS, Configuration, ProjectCommand, ProjectSettings, Verb
from rust_ai_native.adapters.gates.disabled import disabled_steps
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.floor.ci import name_other_jobs
from rust_ai_native.adapters.gates.floor.commands import run_command
from rust_ai_native.adapters.gates.floor.configurations import check_plain_build, needs_plain_build
from rust_ai_native.adapters.gates.floor.gaps import survey_gaps
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.formatting import check_formatting
from rust_ai_native.adapters.gates.loosening.check import check_loosening
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.fast_loop import fast_loop
from rust_ai_native.adapters.gates.testing.known import Known, follow_tests, load_known
from rust_ai_native.adapters.gates.untested.engine import check_untested
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.workflows.machine import Machine
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Result

_SET_UP_BY = {
    "conform": (paths.CONFORM_POLICY, paths.CONFORM_BASELINE),
    "specmap": (paths.SPECMAP_CONFIG, paths.SPECMAP_INDEX),
    "test-gate": (paths.TESTS_BASELINE,),
}
_NOT_SET_UP = "not set up; run `init`"
_FAST_LOOP_BUDGET_SECS = 60
UNTESTED = "untested"


def plan_floor(
    call: Call, args: FloorArgs, settings: ProjectSettings, selection: Selection, checks: Checks
) -> list[PlannedStep]:
    """To add a step, list it here and in `FLOOR_STEPS`."""
    skip_reasons, disabled = standing_skip_reasons(call), disabled_steps(call)
    test = partial(checks.test, selection=selection, both_runners=args.both_runners)
    gate = partial(checks.gate, selection=selection)
    build = partial(check_plain_build, selection=selection, keep_going=args.keep_going)
    # Clippy builds each library without `cfg(test)`, so with clippy only other features can call for a plain build.
    strictest: Verb = "test" if "clippy" in skip_reasons else "clippy"
    build_is_needed = partial(needs_plain_build, selection=selection, verb=strictest)
    plan = [
        PlannedStep("fmt", Activity.SCANS, partial(check_formatting, selection=selection)),
        PlannedStep("test", Activity.RUNS_TESTS, test, selection, builds_beside_scans=True),
        PlannedStep("clippy", Activity.COMPILES, partial(checks.lint, selection=selection), selection),
        PlannedStep("build", Activity.COMPILES, build, selection, is_needed=build_is_needed),
        PlannedStep("conform", Activity.SCANS, _conform),
        PlannedStep("specmap", Activity.SCANS, partial(_specmap, base=args.base)),
        PlannedStep("test-gate", Activity.RUNS_TESTS, gate, selection, depends_on_earlier=True, judges_run_of="test"),
    ]
    further = settings.at_depth(ci=args.ci)
    for configuration in further.configurations:
        configured = selection.under(configuration)
        activity = Activity.RUNS_TESTS if configuration.run == "test" else Activity.COMPILES
        work = partial(checks.configuration, selection=configured, configuration=configuration)
        plan.append(PlannedStep(configuration.name, activity, work, configured))
    for command in further.commands:
        work = partial(run_command, workspace=selection.workspace, command=command)
        plan.append(PlannedStep(command.name, Activity.RUNS_TESTS, work, depends_on_earlier=True, is_command=True))
    if settings.test.untested != "off":
        work = partial(check_untested, selection=selection, base=args.base)
        plan.append(PlannedStep(UNTESTED, Activity.RUNS_TESTS, work, depends_on_earlier=True, judges_run_of="test"))
    if args.fast_loop:
        work = partial(_fast_loop, selection=selection, known=checks.known)
        plan.append(PlannedStep("fast-loop", Activity.RUNS_TESTS, work, selection, depends_on_earlier=True))
    if call.path(paths.SETTINGS).exists():  # The project has been adopted, with the gates that it wants.
        plan = [step for step in plan if skip_reasons.get(step.name) != _NOT_SET_UP]
    # Whoever turns both off wants nothing compiled.
    if {"test", "clippy"} <= skip_reasons.keys() or not selection.packages:
        plan = [step for step in plan if step.name != "build"]

    machine = Machine(call, selection.workspace)
    from_jobs = {each.name: each for each in further.steps if each.job}
    for step in plan:
        if step.name in from_jobs:
            step.is_needed = partial(_skip_unless_installed, step, from_jobs[step.name], machine)
        step.skip_reason = skip_reasons.get(step.name)
        step.is_disabled = step.name in disabled
        if checks.known and step.activity is Activity.RUNS_TESTS and not step.is_command:
            step.work = partial(_with_moved_tests, step.work, checks.known)
        covered = selection if step.name == "fmt" else step.selection
        if covered and not covered.packages:
            step.skip_reason = step.skip_reason or "no package is affected"
    jobs = partial(name_other_jobs, selection=selection, settings=settings, skipped=skip_reasons, is_ci=args.ci)
    return _with_surveys(plan, args, jobs)


def standing_skip_reasons(call: Call) -> dict[str, str]:
    """By name, the steps that this project never runs."""
    reasons = {}
    for name, files in _SET_UP_BY.items():
        if not any(call.path(file).exists() for file in files):
            reasons[name] = _NOT_SET_UP
    return reasons | {name: f"disabled: {reason}" for name, reason in disabled_steps(call).items()}


def known_failures(call: Call) -> Known:
    return {} if "test-gate" in standing_skip_reasons(call) else load_known(call.path(paths.TESTS_BASELINE))


def require_a_step(skip_reasons: dict[str, str], settings: ProjectSettings, args: FloorArgs) -> None:
    wanted = [name for name in FLOOR_STEPS if name != "fast-loop" or args.fast_loop]
    if all(name in skip_reasons for name in wanted) and not settings.at_depth(ci=args.ci).steps:
        raise Refusal("floor: nothing ran, since every step is disabled or not set up; enable one")


def _with_surveys(
    gates: list[PlannedStep], args: FloorArgs, jobs: Callable[[Call], Awaitable[StepOutcome]]
) -> list[PlannedStep]:
    """Add the steps that say what the gates left out, and whether they were loosened."""
    gaps = partial(survey_gaps, gates=gates, base=args.base)
    loosening = partial(check_loosening, base=args.base, may_build=args.no_loosening)
    activity = Activity.COMPILES if args.no_loosening else Activity.SCANS
    return [
        *gates,
        PlannedStep("other jobs", Activity.SCANS, jobs, is_stoppable=False, is_gate=False),
        PlannedStep("not checked", Activity.COMPILES, gaps, is_gate=False),
        PlannedStep("loosening", activity, loosening, is_stoppable=False, is_gate=args.no_loosening),
    ]


async def _skip_unless_installed(
    step: PlannedStep, recorded: Configuration | ProjectCommand, machine: Machine, call: Call
) -> bool:
    """Nobody has to install all that the CI has. The step stays in the plan, so that the report names it."""
    if need := await call.in_thread(machine.lacks, recorded):
        step.skip_reason = f"no {need.name}"
    return True


async def _with_moved_tests(work: Callable[[Call], Awaitable[StepOutcome]], known: Known, call: Call) -> StepOutcome:
    await call.in_thread(follow_tests, call, known)
    return await work(call)


async def _fast_loop(call: Call, selection: Selection, known: Known) -> StepOutcome:
    report = await fast_loop(call, selection, known, _FAST_LOOP_BUDGET_SECS, enforce=False)
    return StepOutcome(report.status, report.summary, report.failed, report.errors, report.notes)


async def _conform(call: Call) -> StepOutcome:
    from rust_ai_native.adapters.conform.gate import check
    from rust_ai_native.adapters.conform.unscanned import unscanned_members

    report = await call.in_thread(check, call)
    unscanned = await call.in_thread(unscanned_members, call)
    return replace(_scan_outcome(call, report, report.summary), not_checked=unscanned)


async def _specmap(call: Call, base: str | None) -> StepOutcome:
    from rust_ai_native.adapters.specmap.gate import check

    report = await call.in_thread(check, call, base)
    return replace(_scan_outcome(call, report, report.summary), not_checked=report.not_checked)


def _scan_outcome(call: Call, result: Result, summary: str) -> StepOutcome:
    details = "\n".join(result.details())
    call.say(details)
    return StepOutcome(result.status, summary, errors=[] if result.status == "green" else [details])
