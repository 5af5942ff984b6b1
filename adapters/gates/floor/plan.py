"""The floor's plan: its steps in the order of the report, and why some of them will not run."""

from collections.abc import Iterator
from functools import partial

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import FLOOR_STEPS, ProjectSettings, Verb
from rust_ai_native.adapters.gates.floor import commands, configurations
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.gaps import survey_gaps
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.formatting import check_formatting
from rust_ai_native.adapters.gates.lints import check_lints
from rust_ai_native.adapters.gates.loosening.check import check_loosening
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.fast_loop import fast_loop
from rust_ai_native.adapters.gates.testing.known import Known, load_known
from rust_ai_native.adapters.gates.testing.steps import SharedTests
from rust_ai_native.adapters.project import paths
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Result

DISABLED = "disabled: "
"""Starts the skip reason of a step that `conform.toml` disables."""
_SET_UP_BY = {
    "conform": (paths.CONFORM_POLICY, paths.CONFORM_BASELINE),
    "specmap": (paths.SPECMAP_CONFIG, paths.SPECMAP_INDEX),
    "test-gate": (paths.TESTS_BASELINE,),
}
_FAST_LOOP_BUDGET_SECS = 60


def plan_floor(
    call: Call, args: FloorArgs, settings: ProjectSettings, selection: Selection, tests_built: trio.Event
) -> list[PlannedStep]:
    """To add a step, list it here and in `FLOOR_STEPS`."""
    skip_reasons = standing_skip_reasons(call)
    known = None if "test-gate" in skip_reasons else load_known(call.path(paths.TESTS_BASELINE))
    tests = SharedTests(selection, known, tests_built.set)
    keep_going = args.keep_going

    test = partial(tests.test, keep_going=keep_going, both_runners=args.both_runners)
    clippy = partial(check_lints, selection=selection, keep_going=keep_going)
    build = partial(configurations.check_plain_build, selection=selection, keep_going=keep_going)
    # Clippy builds each library without `cfg(test)`, so with clippy only other features can call for a plain build.
    strictest: Verb = "test" if "clippy" in skip_reasons else "clippy"
    build_is_needed = partial(configurations.needs_plain_build, selection=selection, verb=strictest)
    plan = [
        PlannedStep("fmt", Activity.READS, partial(check_formatting, selection=selection)),
        PlannedStep("test", Activity.RUNS_TESTS, test, selection),
        PlannedStep("clippy", Activity.COMPILES, clippy, selection),
        PlannedStep("build", Activity.COMPILES, build, selection, is_needed=build_is_needed),
        PlannedStep("conform", Activity.READS, _conform),
        PlannedStep("specmap", Activity.READS, partial(_specmap, base=args.base)),
        PlannedStep("test-gate", Activity.RUNS_TESTS, tests.gate, selection, depends_on_earlier=True),
        *_configuration_steps(settings, selection, known, keep_going),
        *_command_steps(settings, selection),
    ]
    if args.fast_loop:
        loop = partial(_fast_loop, selection=selection, known=known or {})
        plan.append(PlannedStep("fast-loop", Activity.ANYTHING, loop, selection, depends_on_earlier=True))
    # Whoever turns both off wants nothing compiled.
    if {"test", "clippy"} <= skip_reasons.keys() or not selection.packages:
        plan = [step for step in plan if step.name != "build"]

    for step in plan:
        step.skip_reason = skip_reasons.get(step.name)
        covered = selection if step.name == "fmt" else step.selection
        if covered and not covered.packages:
            step.skip_reason = step.skip_reason or "no package is affected"
    return _with_surveys(plan, args)


def standing_skip_reasons(call: Call) -> dict[str, str]:
    """By name, the steps that this project never runs."""
    from rust_ai_native.adapters.conform.policy import policy_of

    reasons = {}
    for name, files in _SET_UP_BY.items():
        if not any(call.path(file).exists() for file in files):
            reasons[name] = "not set up; run `init`"
    for entry in policy_of(call).rust.floor_disable:
        if entry.step not in FLOOR_STEPS:
            steps = ", ".join(FLOOR_STEPS)
            raise Refusal(f"conform.toml disables an unknown step `{entry.step}`; the steps are {steps}")
        if not entry.reason.strip():
            raise Refusal(f"conform.toml disables the step `{entry.step}` with a blank reason; say why")
        reasons[entry.step] = DISABLED + entry.reason
    return reasons


def require_a_step(skip_reasons: dict[str, str], settings: ProjectSettings, args: FloorArgs) -> None:
    wanted = [name for name in FLOOR_STEPS if name != "fast-loop" or args.fast_loop]
    if all(name in skip_reasons for name in wanted) and not settings.step_names:
        raise Refusal("floor: nothing ran, since every step is disabled in conform.toml or not set up; enable one")


def _with_surveys(gates: list[PlannedStep], args: FloorArgs) -> list[PlannedStep]:
    """Add the steps that say what the gates left out, and whether they were loosened."""
    gaps = PlannedStep(
        "not checked", Activity.COMPILES, partial(survey_gaps, gates=gates, base=args.base), is_gate=False
    )
    # It wants the compilers' messages, and runs while the tests still do.
    place = next((index for index, step in enumerate(gates) if step.activity is Activity.ANYTHING), len(gates))
    check = partial(check_loosening, base=args.base, may_build=args.no_loosening)
    loosening = PlannedStep("loosening", Activity.READS, check, is_stoppable=False, is_gate=args.no_loosening)
    return [*gates[:place], gaps, *gates[place:], loosening]


def _configuration_steps(
    settings: ProjectSettings, selection: Selection, known: Known | None, keep_going: bool
) -> Iterator[PlannedStep]:
    for configuration in settings.configurations:
        configured, verb = selection.under(configuration), configuration.run
        builds_early = verb == "test" and not configurations.replaces_binaries(configured)
        may_run_tests = trio.Event() if builds_early else None
        work = partial(
            configurations.run_configuration,
            selection=configured,
            verb=verb,
            known=known,
            keep_going=keep_going,
            may_run_tests=may_run_tests,
        )
        activity = Activity.RUNS_TESTS if verb == "test" else Activity.COMPILES
        yield PlannedStep(configuration.name, activity, work, configured, may_run_tests=may_run_tests)


def _command_steps(settings: ProjectSettings, selection: Selection) -> Iterator[PlannedStep]:
    """Cargo builds whatever it needs. Any other program may use a binary that an earlier step built."""
    earlier_only_compile = True
    for command in settings.commands:
        activity = Activity.COMPILES if commands.only_compiles(command) else Activity.ANYTHING
        self_contained = earlier_only_compile and command.run[0] == "cargo"
        work = partial(commands.run_command, workspace=selection.workspace, command=command)
        yield PlannedStep(command.name, activity, work, depends_on_earlier=not self_contained)
        earlier_only_compile &= activity is Activity.COMPILES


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
