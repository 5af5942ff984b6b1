"""Making each `check` that the search found as much more as passes: `clippy` for more code, `test` for more tests."""

from collections.abc import Collection

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Configuration
from rust_ai_native.adapters.gates import lints
from rust_ai_native.adapters.gates.adoption.accepting import AcceptingChecks, executed
from rust_ai_native.adapters.gates.adoption.search import ConfigurationSearch
from rust_ai_native.adapters.gates.floor.configurations import for_tests
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.adapters.gates.testing.known import new_failures
from rust_ai_native.adapters.gates.testing.suite import run_suite
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call


class Strengthening:
    """It changes the search's `found` in place."""

    def __init__(self, main: Selection, search: ConfigurationSearch, checks: AcceptingChecks) -> None:
        self._main = main
        self._search = search
        self._found = search.found
        self._checks = checks

    async def run(self, call: Call, skipped: Collection[str], until: float) -> None:
        """No trial starts after the time `until`. One that has started may be running tests, and is not stopped."""
        # Those with more features come first, since they bring the most tests.
        order = [index for index, each in enumerate(self._found) if each.name not in self._search.only_to_check]
        order.sort(key=lambda index: self._found[index].no_default_features)
        for verb, strengthen in (("clippy", self._to_clippy), ("test", self._to_test)):
            for index in order if verb not in skipped else []:
                if trio.current_time() > until:
                    return
                with call.step(f"try {verb} in {self._found[index].name}") as step:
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
        if linting.name not in self._search.names and await self._lints_more(call, self._main.under(linting)):
            self._found.append(linting)

    async def _lints_more(self, call: Call, selection: Selection) -> bool:
        """With fewer features there is little new code to lint, and tests seldom build."""
        if selection.build.no_default_features:
            return False
        linted = await lints.lint(call, selection, tolerant=True)
        if linted.passed:
            self._checks.linted[selection.configuration] = linted
        return linted.passed

    async def _brings_passing_tests(self, call: Call, selection: Selection) -> bool:
        checks = self._checks
        tests, doctests = await run_suite(call, for_tests(selection), checks.known, doctests=True)
        run = tests + doctests
        if run.trouble or executed(run) <= checks.tests_run:
            return False
        if failed := new_failures(run, checks.known):
            checks.notes.append(f"`{selection.configuration}` runs no tests, since these fail: {some_of(failed)}")
            return False
        checks.tests_run |= executed(run)
        checks.linted.pop(selection.configuration, None)
        return True
