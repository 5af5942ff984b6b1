"""The floor's own plan, with steps that only compile: the lints first, then the tests, then each configuration.

A step is given up as soon as cargo turns to a fetched package, so a first build of the dependencies is left to
whoever asks for one. Cargo gets `--locked`, and so never writes `Cargo.lock`.
"""

from collections.abc import Awaitable, Callable

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.run import compile_doctests
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.selection import Selection, for_tests
from rust_ai_native.adapters.cargo.settings import Runner, load_settings
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.cargo.units import profiles, units_in
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.floor.order import compiling_steps
from rust_ai_native.adapters.gates.floor.passed import spare_passed_steps
from rust_ai_native.adapters.gates.floor.plan import plan_floor
from rust_ai_native.adapters.gates.floor.steps import PlannedStep, call_for, run_step
from rust_ai_native.adapters.gates.lints import is_lint
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.building import build_tests
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE
from rust_ai_native.adapters.workflows.programs import without_denied_warnings
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Result

LINTS, TESTS = "clippy", "test"
"""The names of the main build's steps."""


class FirstBuild(Struct, frozen=True):
    """That of the lints, which tells of errors soonest. The tests' build leaves out code, so it cannot stand in."""

    selection: Selection
    messages: Messages
    seconds: float


class Compiling:
    """One time through the plan. `on_first_build` is given `None` if that build gave no verdict.

    `at_odds` has the steps that would build a dependency over the user's own build of it. They are left out, and any
    other that turns out to do so is added.
    """

    def __init__(
        self, call: Call, at_odds: set[str], on_first_build: Callable[[FirstBuild | None], Awaitable[None]]
    ) -> None:
        self._at_odds = at_odds
        self._call = call
        self._on_first_build = on_first_build

    async def run(self, selection: Selection, *, only_lints: bool) -> Result:
        call, compiled, not_compiled = self._call, [], []
        selection = replace(selection, build=replace(selection.build, locked=True))
        plan = plan_floor(call, FloorArgs(), load_settings(call.root), selection, _OnlyCompiling())
        spare_passed_steps(plan)
        steps = compiling_steps(plan)
        lints = [step for step in steps if step.name == LINTS]
        if not lints:
            await self._on_first_build(None)
        for step in lints if only_lints else steps:
            if step.name in self._at_odds:
                outcome = StepOutcome("refused", "our environment would rebuild a dependency")
            elif step.is_needed and (not await step.is_needed(call) or step.skip_reason):
                continue
            else:
                outcome = await self._run_step(step, selection)
            if step in lints:
                await self._on_first_build(self._first_build(selection, outcome, step.seconds))
            if outcome.messages and not all(map(is_lint, outcome.messages.errors)):
                return Result(status="red", verdict=f"compiled ahead: {step.name} stopped at an error")
            if outcome.messages is None:
                not_compiled.append(f"; not {step.name}, since {outcome.note.splitlines()[0]}")
            else:
                compiled.append(step.name)
        verdict = f"compiled ahead, and ran no test: {', '.join(compiled) or 'nothing'}{''.join(not_compiled)}"
        return Result(status="green" if compiled else "refused", verdict=verdict)

    def _first_build(self, selection: Selection, outcome: StepOutcome, seconds: float) -> FirstBuild | None:
        if outcome.messages is None:
            return None
        # Under a baseline every lint is a warning, so a new one may be an error to a plain build.
        if outcome.status == "red" and outcome.messages.success and self._call.path(CLIPPY_BASELINE).exists():
            return None
        return FirstBuild(selection, outcome.messages, seconds)

    async def _run_step(self, step: PlannedStep, selection: Selection) -> StepOutcome:
        local, met = PackageGraph(selection.workspace).local, []

        def give_up_unless_local(package: str) -> None:
            if package not in local:
                met.append(package)
                building.cancel()

        with trio.CancelScope() as building:
            self._call.journal.on_package = give_up_unless_local
            await run_step(step, call_for(self._call, step))
        if step.outcome and not met:
            return step.outcome
        # That happens if a build script watches a variable which the user's shell sets differently.
        units = (unit for profile in profiles(selection.workspace.built) for unit in units_in(profile, met))
        if any(unit.was_discarded() for unit in units):
            self._at_odds.add(step.name)
        return StepOutcome("refused", "its dependencies are not built")


class _OnlyCompiling(Checks):
    def __init__(self) -> None:
        super().__init__({}, keep_going=False)

    async def lint(self, call: Call, selection: Selection) -> StepOutcome:
        """A denied warning would hide the errors of the crates that depend on its own. Later floors keep to this."""
        outcome = await super().lint(call, selection)
        errors = outcome.messages.errors if outcome.messages else []
        plain = tuple(without_denied_warnings(list(selection.build.clippy_args)))
        if any(map(is_lint, errors)) and plain != selection.build.clippy_args:
            whole = await super().lint(call, replace(selection, build=replace(selection.build, clippy_args=plain)))
            return replace(outcome, messages=whole.messages)
        return outcome

    async def run_tests(
        self, call: Call, selection: Selection, *, doctests: bool, runner: Runner | None = None
    ) -> tuple[TestRun, TestRun]:
        built = await build_tests(call, for_tests(selection), doctests=doctests)
        if isinstance(built, TestRun):
            return built, TestRun()
        await compile_doctests(call, built.doctests)
        return TestRun(messages=built.messages), TestRun()
