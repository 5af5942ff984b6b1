"""Running a selection's tests as its own runner does.

All is built first. The binaries then run one at a time, in cargo's order, and the doctests after them. Only compiling
the doctests overlaps with that, and it takes no lock of cargo's.
"""

import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.run import run_doctests
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Runner, load_settings
from rust_ai_native.adapters.cargo.testing import nextest, own_harness
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter, run_libtest
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, binary_of, name_of
from rust_ai_native.adapters.gates.testing.building import BuiltTests, build_tests
from rust_ai_native.adapters.gates.testing.failed_first import LastFailures
from rust_ai_native.adapters.gates.testing.known import Known, is_tolerated, names_tests_in, new_failures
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
    before_running: Callable[[], Awaitable[None]] = trio.lowlevel.checkpoint,
) -> tuple[TestRun, TestRun]:
    """The tests, and the doctests. `before_running` is awaited between the build and the first test."""
    built = await build_tests(call, selection, doctests=doctests)
    if isinstance(built, TestRun):
        return built, TestRun()
    suite = Suite(call, selection, built, known, keep_going=keep_going)
    await suite.choose_runner(runner, plan or nextest.Plan())
    await before_running()
    return await suite.run()


async def run_binary(call: Call, binary: TestBinary, chosen: TestFilter, known: Known) -> TestRun:
    if binary.has_harness:
        return await run_libtest(call, binary, chosen)
    if names_tests_in(binary.id, known):
        return await own_harness.run_listed(call, binary, chosen)
    return await own_harness.run_whole(call, binary, chosen)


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

    async def _use_nextest(self, plan: nextest.Plan) -> None:
        """A target with its own harness stays ours: one that ignores `--list` would stop nextest, or never be run.

        The exception is one in which the baseline names a test, since nextest must have listed it before.
        """
        binaries = self._built.binaries
        ids = [each.id for each in binaries if each.has_harness or names_tests_in(each.id, self._known)]
        self._nextest = await nextest.describe_binaries(self._call, self._selection, self._built.targets, ids), plan
        self._direct = [each for each in binaries if each.id not in ids]

    async def run(self) -> tuple[TestRun, TestRun]:
        await self._call.before_tests()
        last = LastFailures(self._call, self._selection)
        if not self._keep_going and (alone := await self._fail_again(await last.to_try(self._known))):
            await last.note_failed_alone()
            tested, documented = replace(alone, failed_again=True, not_run=["every other test"]), TestRun()
        else:
            tested, documented = await self._run_in_order()
            last.note(tested + documented, is_filtered=bool(self._chosen.arguments()))
        return replace(tested, runner=self._runner_name, messages=self._built.messages), documented

    async def _fail_again(self, names: dict[str, list[str]]) -> TestRun | None:
        """The first run of these tests in which one fails. `names` are by binary id."""
        call, run = self._call, TestRun()
        only = [name for binary_id in self._nextest_ids() for name in names.get(binary_id, ()) if name != WHOLE_BINARY]
        if self._nextest and only:
            run = await nextest.run(call, self._selection, self._nextest[0], nextest.Plan(only=only))
        for binary in self._direct:
            if binary.id in names and not new_failures(run, self._known):
                is_whole = WHOLE_BINARY in names[binary.id]
                chosen = TestFilter() if is_whole else TestFilter(names=names[binary.id], exact=True)
                run = await run_binary(call, binary, chosen, self._known)
        for invocation in self._built.doctests:
            if invocation.binary_id in names and not new_failures(run, self._known):
                run = await run_doctests(call, [invocation], filters=names[invocation.binary_id])
        return run if new_failures(run, self._known) else None

    async def _run_in_order(self) -> tuple[TestRun, TestRun]:
        binaries_done, documented = trio.Event(), TestRun()

        async def doctests() -> None:
            names, flags = self._chosen.names, self._chosen.flags()
            invocations = self._built.doctests
            documented.include(await run_doctests(self._call, invocations, names, flags, after=binaries_done))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(doctests)
            tested = await self._run_binaries()
            if self._built.doctests and self._must_stop(tested):
                nursery.cancel_scope.cancel()
                tested.not_run.append(_THE_DOCTESTS)
            else:
                binaries_done.set()
        return tested, documented

    async def _run_binaries(self) -> TestRun:
        run = await self._run_nextest(*self._nextest) if self._nextest else TestRun()
        for binary in self._direct:
            if self._nextest and not self._nextest[1].is_first_shard:
                run.elsewhere.add(f"{binary.id} {WHOLE_BINARY}")
            elif self._must_stop(run):
                run.not_run.append(binary.id)
            else:
                started = time.monotonic()
                run.include(await run_binary(self._call, binary, self._chosen, self._known))
                self._call.state.timings[binary.id] = time.monotonic() - started
        return run

    async def _run_nextest(self, binaries: bytes, plan: nextest.Plan) -> TestRun:
        """nextest can only count failures, so the known ones go first, and the one after them ends the run."""
        if not self._keep_going:
            ids = set(self._nextest_ids())
            tolerated = [each for each in self._known if is_tolerated(each, self._known) and binary_of(each) in ids]
            plan = replace(plan, first=[name_of(each) for each in tolerated], max_failures=len(tolerated) + 1)
        return await nextest.run(self._call, self._selection, binaries, plan)

    def _nextest_ids(self) -> list[str]:
        direct = {each.id for each in self._direct}
        return [each.id for each in self._built.binaries if each.id not in direct]

    def _must_stop(self, run: TestRun) -> bool:
        return not self._keep_going and bool(run.trouble or new_failures(run, self._known))
