"""Running each further step once, as the floor will, and keeping those that pass."""

import os
import re
from collections.abc import Collection
from itertools import chain, count

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.features import features_or_none
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import RESERVED_NAMES, Configuration, ProjectCommand, ProjectSettings
from rust_ai_native.adapters.gates.adoption.accepting import AcceptingChecks
from rust_ai_native.adapters.gates.adoption.leftovers import Leftovers
from rust_ai_native.adapters.gates.adoption.pace import Pace
from rust_ai_native.adapters.gates.floor.commands import run_command
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.adapters.workflows.coverage import Coverage
from rust_ai_native.adapters.workflows.covering import depth_that_covers
from rust_ai_native.adapters.workflows.options import values_of
from rust_ai_native.adapters.workflows.programs import COMPILING_NOTHING, verb_of
from rust_ai_native.adapters.workflows.steps import Wanted
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import duration
from rust_ai_native.supervisor.runs.fitting import cut_middle
from rust_ai_native.supervisor.tools.call import Call

FurtherStep = Configuration | ProjectCommand
_ORDER = (*COMPILING_NOTHING, "deny", "clippy", "test", "build", "check")
"""A step comes before those that it may cover."""
_ERROR_BYTES = 400


class Trials:
    """`kept` is good at any moment, so a trial may be cancelled."""

    def __init__(
        self, main: Selection, settings: ProjectSettings, checks: AcceptingChecks, skipped: Collection[str]
    ) -> None:
        self.kept: list[FurtherStep] = []
        self.notes: list[str] = []
        self.settings = settings
        """With the steps that were kept."""
        self._main = main
        self._checks = checks
        self._skipped = skipped

    async def of_workflows(self, call: Call, jobs: list[Coverage]) -> None:
        pending = [(each.job, wanted) for each in jobs for wanted in each.unrecorded]
        tried: list[FurtherStep] = []
        for job, wanted in sorted(pending, key=lambda each: _rank(each[1])):
            step = wanted.step
            if step in tried or depth_that_covers(wanted, self._main, self.settings, self._skipped):
                continue
            tried.append(step)
            if not (isinstance(step, Configuration) and step.run in self._skipped):
                name = self._free_name(job, verb_of(wanted.command.run), _what_sets_it_apart(step))
                step = replace(step, name=name, job=job, when="always" if self._is_cheap(step) else "ci")
                await self._try(call, step)

    async def of_feature_sets(self, call: Call) -> None:
        """For a project whose CI does not say: no default features, and all features."""
        bare = Configuration("no-default-features", no_default_features=True)
        lints = Configuration("all-features-clippy", "clippy", all_features=True)
        tests = Configuration("all-features", "test", all_features=True)
        if await self._is_new(call, bare):
            await self._try(call, bare)
        if await self._is_new(call, lints):
            # A feature may turn on a bench that needs a nightly compiler.
            has_benches = any(each.kind == ["bench"] for package in self._main.packages for each in package.targets)
            without_benches = replace(lints, targets=as_tested(self._main).build.targets)
            if not await self._try(call, lints) and not (has_benches and await self._try(call, without_benches)):
                return
        before = len(self._checks.tests_run)
        if await self._is_new(call, tests) and await self._try(call, tests) and len(self._checks.tests_run) == before:
            self.kept[-1] = replace(self.kept[-1], when="ci")  # It only runs the same tests again.

    async def _is_new(self, call: Call, wanted: Configuration) -> bool:
        """Whether it has other features than the main build, and than each configuration that could stand for it."""
        present = [each for each in self.settings.configurations if wanted.run in (each.run, "check")]
        usual = replace(self._main, build=replace(self._main.build, targets=wanted.build(self._main.build).targets))
        selections = [self._main.under(wanted), usual, *map(self._main.under, present)]
        if wanted.run in self._skipped or not any(package.features for package in self._main.packages):
            return False
        features, *others = [await call.in_thread(features_or_none, call, each) for each in selections]
        return features not in others

    async def _try(self, call: Call, step: FurtherStep) -> bool:
        step = replace(step, name=self._free_name(step.name))
        targets = [self._main.workspace.built, call.root / _package_folder(step) / "target"]
        leftovers = await call.in_thread(Leftovers, targets)
        outcome = StepOutcome("refused", "`search_secs` ran out")
        try:
            with call.step(f"try {step.name}") as trial:
                outcome = await self._run(trial, step)
                trial.state.status = "green"
        finally:
            if outcome.status != "green":
                self._leave_out(step, outcome)
                with trio.CancelScope(shield=True):
                    await call.in_thread(leftovers.remove)
        if outcome.status != "green":
            return False
        self.kept.append(step)
        if isinstance(step, Configuration):
            self.settings = replace(self.settings, configurations=(*self.settings.configurations, step))
        else:
            self.settings = replace(self.settings, commands=(*self.settings.commands, step))
        return True

    def _leave_out(self, step: FurtherStep, outcome: StepOutcome) -> None:
        self._checks.linted.pop(step.name, None)
        why = "fails today" if outcome.status == "red" else "gave no verdict"
        self.notes.append(f"left out, as it {why}: {_described(step)}\n{_first_error(outcome)}")

    async def _run(self, call: Call, step: FurtherStep) -> StepOutcome:
        self._checks.accepts_failures = False
        try:
            if isinstance(step, Configuration):
                return await self._checks.configuration(call, self._main.under(step), step)
            pace = Pace()
            with pace.scope:
                return await run_command(call, self._main.workspace, step, pace.watch)
            needed = duration(pace.seconds_needed)
            return StepOutcome("refused", f"it would take about {needed}, for which `search_secs` leaves no time")
        except Refusal as refusal:
            return StepOutcome("refused", str(refusal))

    def _is_cheap(self, step: FurtherStep) -> bool:
        """Every floor gets the commands that compile nothing, one more `clippy` and one more `check`."""
        if isinstance(step, ProjectCommand):
            return verb_of(step.run) in COMPILING_NOTHING
        taken = {each.run for each in self.settings.configurations if each.when == "always"}
        return step.run in {"clippy", "check"} - taken

    def _free_name(self, *parts: str) -> str:
        """With as few of the parts as it takes, and then a number."""
        taken = {*RESERVED_NAMES, *self.settings.step_names}
        words = list(dict.fromkeys(re.sub(r"[^\w.-]+", "-", each) for each in parts if each))
        names = ["-".join(words[: index + 1]) for index in range(len(words))]
        numbered = (f"{names[-1]}-{number}" for number in count(2))
        return next(each for each in chain(names, numbered) if each not in taken)


def _what_sets_it_apart(step: FurtherStep) -> str:
    if isinstance(step, ProjectCommand):
        return step.toolchain or os.path.basename(_package_folder(step)).strip(".")
    return next(iter(step.flags()), "").rpartition("=")[2].removeprefix("--").partition(",")[0]


def _described(step: FurtherStep) -> str:
    if isinstance(step, ProjectCommand):
        words = [*step.run[:1], *([f"+{step.toolchain}"] if step.toolchain else []), *step.run[1:]]
    else:
        words = ["cargo", step.run, *(f"--package={each}" for each in step.packages), *step.flags()]
    return f"`{' '.join(words)}`" + (f" of the job {step.job}" if step.job else "")


def _first_error(outcome: StepOutcome) -> str:
    """A command's output starts with cargo's progress."""
    text = next(iter(outcome.errors), outcome.note)
    start = re.search(r"^(error|warning|failures:)", text, re.MULTILINE)
    return cut_middle(text[start.start() if start else 0 :], _ERROR_BYTES)


def _package_folder(step: FurtherStep) -> str:
    if isinstance(step, Configuration):
        return "."
    manifest = next(iter(values_of("--manifest-path", step.run)), "")
    return os.path.normpath(os.path.join(step.folder, os.path.dirname(manifest)))


def _rank(wanted: Wanted) -> tuple[object, ...]:
    """Whole runs of the tests by a command come last, since time may run out."""
    verb, step = verb_of(wanted.command.run), wanted.step
    kind = _ORDER.index(verb) if verb in _ORDER else len(_ORDER)
    if isinstance(step, Configuration):
        return 1, kind, not step.deny_warnings, bool(step.target), bool(step.packages), not step.all_features
    if verb in COMPILING_NOTHING:
        return (0,)
    return 2, _package_folder(step) != ".", verb in ("test", "nextest")
