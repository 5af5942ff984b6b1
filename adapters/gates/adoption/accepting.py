"""The floor's checks as adoption runs them: whatever a baseline can hold is noted, and is not red."""

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Runner
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun
from rust_ai_native.adapters.gates import lints
from rust_ai_native.adapters.gates.floor.checks import Checks
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.known import Known, new_failures
from rust_ai_native.adapters.project.manifests import has_harness
from rust_ai_native.supervisor.tools.call import Call


class AcceptingChecks(Checks):
    def __init__(self, known: Known) -> None:
        super().__init__(known, keep_going=True)
        self.linted: dict[str | None, lints.Linted] = {}
        """By the configuration's name."""
        self.failing: list[str] = []
        self.tests_run: set[str] = set()
        self.accepts_failures = True
        """Otherwise a test that fails is red, as in any floor."""

    async def lint(self, call: Call, selection: Selection) -> StepOutcome:
        linted = self.linted[selection.configuration] = await lints.lint(call, selection, tolerant=True)
        return linted.failure or StepOutcome("green", "linted")

    async def run_tests(
        self, call: Call, selection: Selection, *, doctests: bool, runner: Runner | None = None
    ) -> tuple[TestRun, TestRun]:
        tested, documented = await super().run_tests(call, selection, doctests=doctests, runner=runner)
        whole_binaries = _whole_libtest_binaries(selection)
        for name in new_failures(tested, self.known) if self.accepts_failures else ():
            if name in self.tests_run:
                # The baseline has one entry for a test, whatever the configuration.
                _explain(tested, name, "It passes in another configuration.")
            elif name in whole_binaries:
                # Its entry would accept whatever fails in that binary from then on.
                _explain(tested, name, "It died outside any test.")
            elif not tested.trouble:
                self.failing.append(name)
                self.known[name] = "failing-known"
        for name in documented.named("failed"):
            _explain(documented, name, "Fix this doctest, or mark it `ignore`.")
        self.tests_run |= {name for name, outcome in (tested + documented).outcomes.items() if outcome != "skipped"}
        return tested, documented


def _explain(run: TestRun, name: str, why_not_accepted: str) -> None:
    run.outputs[name] = f"{run.outputs.get(name, '').rstrip()}\n{why_not_accepted}"


def _whole_libtest_binaries(selection: Selection) -> set[str]:
    """The ids under which a binary fails as a whole, though it has tests with names."""
    return {
        f"{package.binary_id(target)} {WHOLE_BINARY}"
        for package in selection.packages
        for target in package.targets
        if has_harness(package.folder, "lib" if target.is_library else target.kind[0], target.name)
    }
