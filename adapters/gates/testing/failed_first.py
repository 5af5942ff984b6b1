"""Trying the tests that failed last time before all others, so that a failure which is still there shows at once.

This can only end a run early with a red. If the tests pass, their results are dropped, and they run again in their
usual place: a test may fail only beside the others. A test may also fail only without them, say for want of a logger
that another test sets up. So a failure counts only if it has the same symptom as last time.
Even that is no proof if the test reads a file which an earlier binary writes anew, so where tests write in the project
every fourth run keeps to cargo's order.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.run import run_doctests
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing import nextest
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, binary_of, name_of
from rust_ai_native.adapters.gates.testing.building import flag_for
from rust_ai_native.adapters.gates.testing.history import load_history, save_history, symptom
from rust_ai_native.adapters.gates.testing.known import Known, new_failures
from rust_ai_native.adapters.gates.testing.schedule import run_binary
from rust_ai_native.supervisor.tools.call import Call

_LINE = re.compile(r"\d+\)$")
"""The end of a doctest's name, which moves with each edit above it."""
_MOST_EARLY_ENDS = 3


class LastFailures:
    """Each `try_` method gives the run in which a test failed again, or `None`."""

    def __init__(self, call: Call, selection: Selection, known: Known) -> None:
        self._call = call
        self._known = known
        self._selection = selection
        self._history = history = load_history(selection)
        self._symptoms = {test_id: history.failures[test_id] for test_id in history.new_failures(known)}
        binaries = sum(target.test for package in selection.packages for target in package.targets)
        if history.writes_files and binaries > 1 and history.early_ends >= _MOST_EARLY_ENDS:
            self._symptoms = {}

    def names_in(self, binary_id: str) -> list[str]:
        return [name_of(test_id) for test_id in self._symptoms if binary_of(test_id) == binary_id]

    def target_flags(self) -> list[str]:
        """For a build of just their binaries. It is part of the whole build, which then has that much less to do."""
        flags = set()
        for package in self._selection.packages:
            tested = (target for target in package.targets if target.test)
            flags |= {flag_for(target) for target in tested if self.names_in(package.binary_id(target))}
        return sorted(flags)

    def doctest_names(self) -> list[str]:
        failed = (name for package in self._selection.packages for name in self.names_in(f"{package.name}::doc"))
        return [_LINE.sub("", name) for name in failed if _LINE.search(name)]

    async def try_binaries(self, binaries: Sequence[TestBinary]) -> TestRun | None:
        for binary in binaries:
            if names := self.names_in(binary.id):
                chosen = TestFilter() if WHOLE_BINARY in names else TestFilter(names=names, exact=True)
                if run := self._if_same(await run_binary(self._call, binary, chosen, self._known)):
                    return run
        return None

    async def try_nextest(self, binaries: bytes, ids: Sequence[str]) -> TestRun | None:
        names = [name for binary_id in ids for name in self.names_in(binary_id) if name != WHOLE_BINARY]
        if not names:
            return None
        return self._if_same(await nextest.run(self._call, self._selection, binaries, nextest.Plan(only=names)))

    async def try_doctests(self, names: Sequence[str]) -> TestRun | None:
        """rustdoc gives each doctest a process, so any failure counts."""
        run = await run_doctests(self._call, self._selection, filters=names)
        return self._failed_again(run) if new_failures(run, self._known) else None

    def _if_same(self, run: TestRun) -> TestRun | None:
        is_same = any(self._symptoms.get(test_id) == symptom(run, test_id) for test_id in run.named("failed"))
        return self._failed_again(run) if is_same and not run.trouble else None

    def _failed_again(self, run: TestRun) -> TestRun:
        self._history.early_ends += 1
        save_history(self._selection, self._history)
        return replace(run, failed_again=True, not_run=["every other test"])
