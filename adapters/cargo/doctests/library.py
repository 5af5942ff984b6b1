"""Running all the doctests of one library, as many as possible without rustdoc.

Before edition 2024 rustdoc compiles and links each doctest by itself, which is most of the time that `cargo test`
takes. One program for all of them is ten times quicker, but is not the same check: there a doctest can lean on its
neighbours, or see that it is inside a module. So:

1. A doctest is *trusted* if its present text passed the last time that rustdoc ran it, with this toolchain and flags.
2. Only trusted doctests are compiled together. They still run every time, against the library as it is.
3. A pass counts. Whatever else happens, to one doctest or to all, rustdoc runs them and has the last word.

So a doctest that could pass only in a bundle, say with `use super::*`, is never trusted. One that could fail only
there, say by naming `crate::` or asserting on `type_name`, stays with rustdoc after its first failure. rustdoc runs
them all if it cannot list them, if it gets a flag that we do not know, or if more than half of them need it anyway.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.doctests.compiler import compiler_of
from rust_ai_native.adapters.cargo.doctests.extraction import Doctest, extract
from rust_ai_native.adapters.cargo.doctests.filters import is_chosen, words_choosing
from rust_ai_native.adapters.cargo.doctests.history import DoctestHistory, Standing
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.doctests.plain import run_rustdoc
from rust_ai_native.adapters.cargo.doctests.registration import may_register
from rust_ai_native.adapters.cargo.doctests.trusted import TrustedDoctests
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.tools.call import Call


async def run_library(
    call: Call, invocation: Invocation, compilers: trio.CapacityLimiter, wait_for_turn: Callable[[], Awaitable[None]]
) -> TestRun:
    """`wait_for_turn` is awaited between compiling the doctests and running them."""
    compiler = compiler_of(invocation)
    async with compilers:
        doctests = await extract(call, invocation) if compiler else None
    if doctests == []:
        await wait_for_turn()
        return TestRun(binaries={invocation.binary_id: "passed"})
    history = None
    with suppress(OSError):  # A cache that cannot be written costs only speed.
        history = DoctestHistory(call.root, invocation) if doctests else None
    if not (compiler and doctests and history) or await call.in_thread(may_register, call, invocation):
        await wait_for_turn()
        return await run_rustdoc(call, invocation)

    # From edition 2024 rustdoc compiles every doctest even to run one. With one thread, their order may matter.
    all_or_none = compiler.edition >= "2024" or invocation.env.get("RUST_TEST_THREADS") == "1"
    library = _Library(call, invocation, doctests, history, all_or_none)
    with _folder_of_our_own(history.folder) as folder:
        trusted = TrustedDoctests(call, invocation, compiler, folder)
        try:
            await trusted.compile(library.to_compile(), compilers)
        except* OSError:
            pass  # The cache's disk is full, say. What is not ready is left to rustdoc.
        await wait_for_turn()
        run = await library.run(trusted)
    await library.learn(run, trusted)
    return run


class _Library:
    def __init__(
        self, call: Call, invocation: Invocation, doctests: list[Doctest], history: DoctestHistory, all_or_none: bool
    ) -> None:
        self._call = call
        self._invocation = invocation
        self._doctests = doctests
        self._history = history
        self._all_or_none = all_or_none
        self._due = [each for each in doctests if history.standing(each) != "ignored"]

    def to_compile(self) -> list[Doctest]:
        trusted = [each for each in self._due if self._history.standing(each) == "trusted"]
        return [] if self._filters_for(self._all_but(trusted)) is None else trusted

    async def run(self, trusted: TrustedDoctests) -> TestRun:
        run = await self._run_in_parts(trusted) or await run_rustdoc(self._call, self._invocation)
        failed_with_us = {self._id(each) for each in self._due if each.digest in trusted.failed}
        run.second_try = sorted(failed_with_us.intersection(run.named("passed")))
        return run

    async def _run_in_parts(self, trusted: TrustedDoctests) -> TestRun | None:
        """We run those that we can, and rustdoc the rest. `None` if rustdoc had better run them all."""
        words = self._filters_for(self._all_but(trusted.ready))
        if words is None:
            return None
        # A filter may match more than it is meant to. Those doctests are left to rustdoc too, not to be run twice.
        await trusted.run([each for each in self._due if not is_chosen(each.name, words)])
        more = self._filters_for([each for each in self._all_but(trusted.passed) if not is_chosen(each.name, words)])
        if more is None:
            return None
        words += more
        run = await run_rustdoc(self._call, self._invocation, words) if words else TestRun()
        run.binaries.setdefault(self._invocation.binary_id, "passed")
        if any(self._id(each) not in run.outcomes for each in self._due if is_chosen(each.name, words)):
            return run if run.trouble else None
        for doctest in trusted.passed:
            run.outcomes.setdefault(self._id(doctest), "passed")
        for doctest in self._doctests:
            run.outcomes.setdefault(self._id(doctest), "skipped")
        return run

    async def learn(self, run: TestRun, trusted: TrustedDoctests) -> None:
        """Note what rustdoc said of the doctests that were new, and of those that failed with it or with us."""
        name_counts = Counter(each.name for each in self._doctests)
        all_passed = run.binaries[self._invocation.binary_id] == "passed"
        learned: dict[str, Standing] = {}
        if failed := {each.digest for each in self._due if run.outcomes.get(self._id(each)) == "failed"}:
            self._history.distrust(failed)
        for doctest in self._due:
            outcome = None if doctest.digest in failed else run.outcomes.get(self._id(doctest))
            # Macros can make doctests with one name. An outcome is then that of any of them.
            if name_counts[doctest.name] > 1 and not (all_passed and doctest.fence.ignore == "None"):
                continue
            if outcome == "passed" and (doctest.digest in trusted.rejected or doctest.digest in trusted.failed):
                learned[doctest.digest] = "rustdoc only"
            elif self._history.standing(doctest) is None:
                if outcome == "passed" and doctest.code and not doctest.fence.test_harness:
                    learned[doctest.digest] = "trusted"
                elif outcome == "skipped" and all_passed and doctest.fence.ignore != "None":
                    learned[doctest.digest] = "ignored"
        # If a doctest was edited meanwhile, we cannot tell which text rustdoc ran.
        if learned and await extract(self._call, self._invocation) == self._doctests:
            self._history.add(learned, self._doctests)

    def _all_but(self, done: list[Doctest]) -> list[Doctest]:
        settled = {(each.name, each.digest) for each in done}
        return [each for each in self._due if (each.name, each.digest) not in settled]

    def _filters_for(self, doctests: list[Doctest]) -> list[str] | None:
        """The filters that make rustdoc run these. `None` if it may as well run all."""
        if doctests and (self._all_or_none or 2 * len(doctests) > len(self._due)):
            return None
        return words_choosing([each.name for each in doctests], [each.name for each in self._due])

    def _id(self, doctest: Doctest) -> str:
        return f"{self._invocation.binary_id} {doctest.name}"


@contextmanager
def _folder_of_our_own(kept: Path) -> Iterator[Path]:
    """`kept`, unless another run is using it."""
    with locks.attempt(locks.open_folder(kept)) as is_ours:
        if is_ours:
            yield kept
        else:
            with scratch() as folder:
                yield folder
