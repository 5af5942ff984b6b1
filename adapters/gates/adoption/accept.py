"""Accepting a project's failing tests and clippy warnings as they are today, and finding how else it builds.

Everything is built as the floor will build it, so the first floor compiles nothing. Nothing is written until the builds
are over.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import TARGET_KINDS, Configuration, Verb, load_settings
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.gates import lints
from rust_ai_native.adapters.gates.adoption.recording import record_settings
from rust_ai_native.adapters.gates.adoption.search import ConfigurationSearch
from rust_ai_native.adapters.gates.adoption.targets import buildable_targets
from rust_ai_native.adapters.gates.floor.commands import run_command
from rust_ai_native.adapters.gates.floor.configurations import (
    check_compiles,
    check_plain_build,
    for_tests,
    needs_plain_build,
)
from rust_ai_native.adapters.gates.floor.plan import standing_skip_reasons
from rust_ai_native.adapters.gates.formatting import check_formatting
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.adapters.gates.testing.known import Standing, judge, load_known
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.project.manifests import has_harness
from rust_ai_native.adapters.project.paths import SETTINGS, TESTS_BASELINE
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_ERRORS_SHOWN = 3


class Accepted(Struct):
    failing_tests: int = 0
    """Newly recorded in the tests baseline."""
    clippy_warnings: int = 0
    configurations: list[str] = []
    not_accepted: list[str] = []
    """What keeps the floor red all the same, each with its errors."""
    notes: list[str] = []


async def accept_today(call: Call, search_secs: float) -> Accepted:
    """The tests baseline must exist. Its entries are all kept."""
    with call.only_reading():
        adoption = _Adoption(call, await take_turn(call, await select_workspace(call)))
        if await adoption.run_the_floor() and search_secs:
            await adoption.find_configurations(search_secs)
    return adoption.record()


class _Adoption:
    def __init__(self, call: Call, selection: Selection) -> None:
        self._call = call
        self._main = selection
        self._settings = load_settings(call.root)
        self._skipped = set(standing_skip_reasons(call))
        if "test-gate" not in self._skipped:
            self._skipped.discard("test")  # The gate runs the tests even so.
        if {"test", "clippy"} <= self._skipped:
            self._skipped.add("build")
        self._known = load_known(call.path(TESTS_BASELINE))
        self._accepted = Accepted()
        self._linted: dict[str | None, lints.Linted] = {}
        """By the configuration's name."""
        self._tests_run: set[str] = set()
        self._failing: dict[str, Standing] = {}
        self._found: list[Configuration] = []

    async def run_the_floor(self) -> bool:
        """All that the settings ask for today. Says whether the main build is sound enough to try others."""
        await self._step("fmt", partial(check_formatting, selection=self._main))
        # Clippy goes first, since it finds the targets that the tests must do without.
        lints_pass = await self._step("clippy", self._lint_what_builds)
        tests_pass = await self._step("test", partial(self._test, selection=self._main))
        if not (lints_pass and tests_pass):
            return False
        verb: Verb = "test" if "clippy" in self._skipped else "clippy"
        builds = await self._step("build", partial(self._plain_build, selection=self._main, verb=verb))
        for configuration in self._settings.configurations:
            await self._step(configuration.name, partial(self._configuration, configuration=configuration))
        for command in self._settings.commands:
            await self._step(command.name, partial(run_command, workspace=self._main.workspace, command=command))
        return builds

    async def find_configurations(self, seconds: float) -> None:
        search = ConfigurationSearch(self._main, self._settings)
        self._found = search.found
        try:
            with trio.move_on_after(seconds) as limit:
                await search.run(self._call)
                await self._strengthen_found(search.only_to_check)
        except Refusal as refusal:
            self._accepted.notes.append(f"the search for configurations ended early: {refusal}")
        if limit.cancelled_caught:
            advice = "adopt again with a larger `search_secs` to go on"
            self._accepted.notes.append(f"the search for configurations stopped after {seconds:g} s; {advice}")
        elif search.never_on:
            names = [self._main.spell(self._main.workspace.member(name), feature) for name, feature in search.never_on]
            self._accepted.notes.append(f"no recorded configuration builds the features {some_of(names)}")

    def record(self) -> Accepted:
        accepted, call = self._accepted, self._call
        targets = self._main.build.targets
        record_settings(call.path(SETTINGS), targets if targets != self._settings.build.targets else None, self._found)
        accepted.configurations = [f"{each.name} ({each.run})" for each in self._found]
        if self._failing:
            accepted.failing_tests = len(self._failing)
            registry = read_json(call.path(TESTS_BASELINE), dict[str, Any])
            # Of two entries for one test the last wins, so a `passing` one can stay.
            registry["entries"] += [{"test": name, "status": status} for name, status in self._failing.items()]
            write_atomic(call.path(TESTS_BASELINE), pretty_json(registry) + b"\n")
        if self._linted and all(each.passed for each in self._linted.values()):
            accepted.clippy_warnings = lints.accept_warnings(call, self._linted.values())
        return accepted

    async def _step(self, name: str, work: Callable[[Call], Awaitable[StepOutcome]]) -> bool:
        """Says whether it is green, or one that the floor skips."""
        if name in self._skipped:
            return True
        try:
            with self._call.step(name) as step:
                outcome = await work(step)
                step.state.status = outcome.status
        except Refusal as refusal:
            outcome = StepOutcome("refused", str(refusal))
        if outcome.status != "green":
            said = "\n".join(self._accepted.not_accepted)
            shown = [error for error in outcome.errors if error not in said]
            if len(shown) > _ERRORS_SHOWN:
                shown[_ERRORS_SHOWN:] = ["[the log has the others]"]
            self._accepted.not_accepted.append("\n".join([f"{name}: {outcome.note}", *shown]))
        return outcome.status == "green"

    async def _lint_what_builds(self, call: Call) -> StepOutcome:
        outcome = await self._lint(call, self._main)
        # A user who has listed the targets has made that choice.
        may_narrow = outcome.status == "red" and self._main.build.targets == TARGET_KINDS
        if may_narrow and (buildable := await buildable_targets(call, self._main)):
            narrowed = replace(self._main, build=replace(self._main.build, targets=buildable.targets))
            if (outcome := await self._lint(call, narrowed)).status == "green":
                self._main = narrowed
                self._accepted.notes.append(buildable.explanation)
        return outcome

    async def _lint(self, call: Call, selection: Selection) -> StepOutcome:
        linted = self._linted[selection.configuration] = await lints.lint(call, selection, tolerant=True)
        return linted.failure or StepOutcome("green", "linted")

    async def _test(self, call: Call, selection: Selection) -> StepOutcome:
        tests, doctests = await run_suite(call, for_tests(selection), self._known, doctests=True)
        run, judged = tests + doctests, judge(tests, self._known | self._failing)
        if run.trouble:
            return StepOutcome("red", run.trouble, errors=run.errors)
        # The baseline has one entry for a test, so it cannot accept one that passes in another configuration.
        inconsistent = [name for name in judged.newly_failing if name in self._tests_run]
        # Its entry would accept whatever fails in that binary from then on.
        died = sorted(_whole_libtest_binaries(selection).intersection(judged.newly_failing))
        for name in judged.newly_failing:
            if name not in inconsistent and name not in died:
                self._failing[name] = "flaky" if name in run.pass_alone else "failing-known"
        self._accepted.notes += remarks(run)
        self._tests_run |= _executed(run)
        faults = [f"{run.failure(name)}\nFix this doctest, or mark it `ignore`." for name in doctests.named("failed")]
        faults += [f"{run.failure(name)}\nIt passes in another configuration." for name in inconsistent]
        faults += [f"{run.failure(name)}\nIt died outside any test." for name in died]
        if selection.configuration is None:
            faults += [
                f"{name} is listed as failing but passes: remove its entry" for name in judged.unexpectedly_passing
            ]
        return StepOutcome("red" if faults else "green", f"{len(faults)} that no baseline can hold", errors=faults)

    async def _plain_build(self, call: Call, selection: Selection, verb: Verb) -> StepOutcome:
        if await needs_plain_build(call, selection, verb):
            return await check_plain_build(call, selection, keep_going=True)
        return StepOutcome("green", "not needed")

    async def _configuration(self, call: Call, configuration: Configuration) -> StepOutcome:
        selection = self._main.under(configuration)
        if configuration.run == "check":
            outcome = await check_compiles(call, selection, keep_going=True)
        elif configuration.run == "clippy":
            outcome = await self._lint(call, selection)
        else:
            outcome = await self._test(call, selection)
        return await self._plain_build(call, selection, configuration.run) if outcome.status == "green" else outcome

    async def _strengthen_found(self, only_to_check: set[str]) -> None:
        """Make each `check` as much more as passes and is of use: `clippy` for more code, `test` for more tests."""
        # Those with more features come first, since they bring the most tests.
        order = [index for index, each in enumerate(self._found) if each.name not in only_to_check]
        order.sort(key=lambda index: self._found[index].no_default_features)
        for verb, strengthen in (("clippy", self._to_clippy), ("test", self._to_test)):
            for index in order if verb not in self._skipped else []:
                with self._call.step(f"try {verb} in {self._found[index].name}") as step:
                    await strengthen(step, index)
                    step.state.status = "green"

    async def _to_clippy(self, call: Call, index: int) -> None:
        """A feature may turn on a bench that needs a nightly compiler, so the second try is without the benches."""
        for targets in (None, as_tested(self._main).build.targets):
            linting = replace(self._found[index], run="clippy", targets=targets)
            if await self._lints_more(call, self._main.under(linting)):
                self._found[index] = linting
                return

    async def _to_test(self, call: Call, index: int) -> None:
        weaker = self._found[index]
        testing = replace(weaker, run="test", targets=None)
        if await self._brings_passing_tests(call, self._main.under(testing)):
            self._found[index] = testing
            if weaker.run == "clippy":
                await self._keep_linting(call, weaker)

    async def _keep_linting(self, call: Call, configuration: Configuration) -> None:
        """`test` lints nothing, so a second configuration lints its libraries and binaries, which is quick."""
        targets = self._main.build.without_dev_targets().targets
        linting = replace(configuration, name=f"{configuration.name}-clippy", targets=targets)
        if linting.name not in self._settings.step_names and await self._lints_more(call, self._main.under(linting)):
            self._found.append(linting)

    async def _lints_more(self, call: Call, selection: Selection) -> bool:
        """With fewer features there is little new code to lint, and tests seldom build."""
        if selection.build.no_default_features:
            return False
        linted = await lints.lint(call, selection, tolerant=True)
        if linted.passed:
            self._linted[selection.configuration] = linted
        return linted.passed

    async def _brings_passing_tests(self, call: Call, selection: Selection) -> bool:
        tests, doctests = await run_suite(call, for_tests(selection), self._known, doctests=True)
        run = tests + doctests
        if run.trouble or _executed(run) <= self._tests_run:
            return False
        if failed := judge(run, self._known | self._failing).newly_failing:
            self._accepted.notes.append(
                f"`{selection.configuration}` runs no tests, since these fail: {some_of(failed)}"
            )
            return False
        self._tests_run |= _executed(run)
        self._linted.pop(selection.configuration, None)
        return True


def _whole_libtest_binaries(selection: Selection) -> set[str]:
    """The ids under which a binary fails as a whole, though it has tests with names."""
    return {
        f"{package.binary_id(target)} {WHOLE_BINARY}"
        for package in selection.packages
        for target in package.targets
        if has_harness(package.folder, "lib" if target.is_library else target.kind[0], target.name)
    }


def _executed(run: TestRun) -> set[str]:
    return {name for name, outcome in run.outcomes.items() if outcome != "skipped"}
