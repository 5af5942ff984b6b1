"""Running a selection's tests under the project's own runner: try the last failures, build the rest, run them all.

Doctests are compiled while the test binaries run, and run after them, as under cargo.
"""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.invocation import documented_packages
from rust_ai_native.adapters.cargo.doctests.run import run_doctests
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Runner, load_settings
from rust_ai_native.adapters.cargo.testing import nextest
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, binary_of, name_of
from rust_ai_native.adapters.gates.testing.building import BuiltTests, build_tests
from rust_ai_native.adapters.gates.testing.failed_first import LastFailures
from rust_ai_native.adapters.gates.testing.history import load_history, save_history
from rust_ai_native.adapters.gates.testing.known import Known, is_tolerated, names_tests_in, new_failures
from rust_ai_native.adapters.gates.testing.schedule import BinaryScheduler
from rust_ai_native.adapters.project.configuration import NEXTEST
from rust_ai_native.adapters.project.toolchain import Missing
from rust_ai_native.supervisor.tools.call import Call

RUNNER_NAMES: dict[Runner, str] = {"cargo": "cargo test", "nextest": "nextest"}
_THE_DOCTESTS = "the doctests"


def project_runner(call: Call, selection: Selection) -> Runner:
    if chosen := load_settings(call.root).test.runner:
        return chosen
    return "nextest" if Path(selection.workspace.workspace_root, NEXTEST).exists() else "cargo"


async def run_suite(
    call: Call,
    selection: Selection,
    known: Known,
    *,
    doctests: bool,
    keep_going: bool = True,
    runner: Runner | None = None,
    plan: nextest.Plan | None = None,
    on_built: Callable[[], None] = lambda: None,
    before_running: Callable[[], Awaitable[None]] = trio.lowlevel.checkpoint,
) -> tuple[TestRun, TestRun]:
    """The tests, and the doctests.

    `on_built` is called once other builds no longer hold up a red verdict. `before_running` is awaited between each
    build and its tests, so it may be awaited more than once.
    """

    async def prepare(targets: Sequence[str] = ()) -> "Suite | TestRun":
        built = await build_tests(call, selection, targets)
        if isinstance(built, TestRun):
            return built
        suite = Suite(call, selection, built, known, keep_going=keep_going)
        await suite.choose_runner(runner, plan or nextest.Plan())
        await before_running()
        return suite

    if not keep_going:
        last = LastFailures(call, selection, known)
        if targets := last.target_flags():
            part = await prepare(targets)
            if isinstance(part, Suite) and (run := await part.try_again(last)):
                return run, TestRun()
            # If cargo refused these targets before it compiled anything, the whole build may still pass.
            if isinstance(part, TestRun) and part.messages:
                return part, TestRun()
        if doctests and (names := last.doctest_names()):
            await before_running()
            if run := await last.try_doctests(names):
                return TestRun(runner=RUNNER_NAMES["cargo"]), run
    whole = await prepare()
    if isinstance(whole, TestRun):
        return whole, TestRun()
    return await whole.run(doctests=doctests, on_built=on_built)


class Suite:
    """One run of tests that are built. They run as under `cargo test`, unless `choose_runner` finds otherwise."""

    def __init__(
        self,
        call: Call,
        selection: Selection,
        built: BuiltTests,
        known: Known,
        *,
        keep_going: bool = True,
        chosen: TestFilter | None = None,
    ) -> None:
        self._call = call
        self._selection = selection
        self._built = built
        self._known = known
        self._keep_going = keep_going
        self._chosen = chosen or TestFilter()
        self._history = load_history(selection)
        self._direct = built.binaries
        """The binaries that we start ourselves."""
        self._nextest: tuple[bytes, nextest.Plan] | None = None
        self._runner_name = RUNNER_NAMES["cargo"]

    async def choose_runner(self, demanded: Runner | None, plan: nextest.Plan) -> None:
        if (demanded or project_runner(self._call, self._selection)) == "cargo":
            return
        try:
            await self._use_nextest(plan)
            self._runner_name = RUNNER_NAMES["nextest"]
        except Missing:
            # A nextest configuration alone does not oblige everyone who works on a project to install it.
            if demanded or load_settings(self._call.root).test.runner:
                raise
            self._runner_name += ", since nextest is not installed"

    async def try_again(self, last: LastFailures) -> TestRun | None:
        run = await last.try_binaries(self._direct)
        if not run and self._nextest:
            run = await last.try_nextest(self._nextest[0], self._nextest_ids())
        return run and replace(run, runner=self._runner_name)

    async def _use_nextest(self, plan: nextest.Plan) -> None:
        """A target with its own harness stays ours: one that ignores `--list` would stop nextest, or never be run.

        The exception is one in which the baseline names a test, since nextest must have listed it before.
        """
        binaries = self._built.binaries
        ids = [each.id for each in binaries if each.has_harness or names_tests_in(each.id, self._known)]
        self._nextest = await nextest.describe_binaries(self._call, self._selection, self._built.targets, ids), plan
        self._direct = [each for each in binaries if each.id not in ids]

    async def run(self, *, doctests: bool, on_built: Callable[[], None] = lambda: None) -> tuple[TestRun, TestRun]:
        if doctests and documented_packages(self._selection):
            tested, documented = await self._run_with_doctests(on_built)
        else:
            on_built()
            tested, documented = await self._run_binaries(), TestRun()
        tested.runner = self._runner_name
        tested.messages = self._built.messages
        self._remember(tested, documented)
        return tested, documented

    def _remember(self, *runs: TestRun) -> None:
        """The supervisor starts a run again if a file changed under it, which must not hide a test that had failed."""
        history = self._history
        failed_in_this_run = list(history.failures) if history.run == self._call.journal.id else []
        for run in runs:
            run.second_try += [each for each in failed_in_this_run if run.outcomes.get(each) == "passed"]
            history.note_outcomes(run, is_filtered=bool(self._chosen.arguments()))
        history.run, history.early_ends = self._call.journal.id, 0
        save_history(self._selection, history)

    async def _run_with_doctests(self, on_built: Callable[[], None]) -> tuple[TestRun, TestRun]:
        turn, documented = trio.Lock(), TestRun()

        async def doctests() -> None:
            names, flags = self._chosen.names, self._chosen.flags()
            run = await run_doctests(
                self._call,
                self._selection,
                filters=names,
                harness_flags=flags,
                on_built=on_built,
                turn=turn,
                invocations=self._built.doctests,
            )
            documented.include(run)

        async with trio.open_nursery() as nursery, turn:
            nursery.start_soon(doctests)
            tested = await self._run_binaries()
            if self._must_stop(tested):
                nursery.cancel_scope.cancel()
                tested.not_run.append(_THE_DOCTESTS)
        return tested, documented

    async def _run_binaries(self) -> TestRun:
        run = await self._run_nextest(*self._nextest) if self._nextest else TestRun()
        if self._nextest and not self._nextest[1].is_first_shard:
            run.elsewhere |= {f"{each.id} {WHOLE_BINARY}" for each in self._direct}
        elif self._must_stop(run):
            run.not_run += [each.id for each in self._direct]
        else:
            scheduler = BinaryScheduler(
                self._call, self._known, self._history, self._chosen, keep_going=self._keep_going
            )
            are_all = self._selection.whole and not self._built.targets and not self._nextest
            run.include(await scheduler.run(self._in_order(self._direct), self._selection.workspace, are_all=are_all))
        return run

    async def _run_nextest(self, binaries: bytes, plan: nextest.Plan) -> TestRun:
        """nextest can only count failures, so the known ones go first, and the one after them ends the run."""
        if not self._keep_going:
            ids = set(self._nextest_ids())
            tolerated = [each for each in self._known if is_tolerated(each, self._known) and binary_of(each) in ids]
            plan = replace(plan, first=[name_of(each) for each in tolerated], max_failures=len(tolerated) + 1)
        return await nextest.run(self._call, self._selection, binaries, plan)

    def _in_order(self, binaries: Sequence[TestBinary]) -> Sequence[TestBinary]:
        """A binary that failed last time goes first, unless tests may hand each other files in cargo's order."""
        if self._keep_going or self._history.writes_files:
            return binaries
        failed = {binary_of(test_id) for test_id in self._history.new_failures(self._known)}
        return sorted(binaries, key=lambda binary: binary.id not in failed)

    def _nextest_ids(self) -> list[str]:
        direct = {each.id for each in self._direct}
        return [each.id for each in self._built.binaries if each.id not in direct]

    def _must_stop(self, run: TestRun) -> bool:
        return not self._keep_going and bool(run.trouble or new_failures(run, self._known))
