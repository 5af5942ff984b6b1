"""Running one test binary as `cargo test` would, and finding out what became of each test.

Three sources must agree. The record (see `record.py`) gives each test's outcome, the harness's first line gives the
number that are due, and the exit code says whether any failed. Where they do not agree, the binary is never green:

- Fewer outcomes than are due: the process died, or a test ended it. The rest then run on one thread, in the order of
  the harness's own list, so the first test with no outcome is the one that did it. It fails, and the rest run on.
- A failing exit code, and no failed test: the binary fails as a whole.

libtest calls `--logfile` deprecated, and under a target runner the file may be out of its reach. A harness that keeps
no record is judged by its exit code, with names from what it prints.
"""

import os
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, Outcome, TestRun
from rust_ai_native.adapters.cargo.testing.printed import PROGRESS, PrintedReport, read_listing
from rust_ai_native.adapters.cargo.testing.progress import ProgressFollower, drop_if_silent
from rust_ai_native.adapters.cargo.testing.record import is_garbled
from rust_ai_native.supervisor.children.command import Finished, NotStarted, TimedOut
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.tools.call import Call

TESTS_FAILED = 101
"""libtest's exit code."""
_COMPLAINT = re.compile(r"--logfile|'logfile'")


class TestFilter(Struct, frozen=True, kw_only=True):
    """Which of a binary's tests to run."""

    names: Sequence[str] = ()
    exact: bool = False
    ignored: Literal["skip", "only", "include"] = "skip"
    show_output: bool = False

    def flags(self) -> list[str]:
        flags = {"skip": [], "only": ["--ignored"], "include": ["--include-ignored"]}[self.ignored]
        if self.exact:
            flags.append("--exact")
        if self.show_output:
            flags.append("--show-output")
        return flags

    def arguments(self) -> list[str]:
        return [*self.names, *self.flags()]

    def exactly(self, names: Sequence[str]) -> "TestFilter":
        return replace(self, names=names, exact=True)


class _Attempt(Struct, frozen=True):
    """One process of a test binary."""

    finished: Finished
    printed: PrintedReport
    record: dict[str, Outcome] | None
    """`None` if the harness kept none."""
    is_overwritten: bool
    """A test started its own binary again with the same arguments, so that a second harness wrote to the record."""

    @property
    def outcomes(self) -> dict[str, Outcome]:
        if self.record is not None:
            return self.record
        # With no record, a line that says FAILED under a passing exit code came from a test's child.
        claimed = self.printed.claimed.items()
        return {name: outcome for name, outcome in claimed if not (self.finished.ok and outcome == "failed")}

    @property
    def was_cut_short(self) -> bool:
        if self.printed.due is None:
            return False
        return not self.printed.summarised if self.record is None else len(self.record) < self.printed.due

    @property
    def ending(self) -> str:
        early = " before its tests had ended; does one call `process::exit`?" if self.finished.ok else ""
        return f"the test binary {self.finished.ending}{early}"

    @property
    def death(self) -> str:
        return f"{self.ending}\n{self.finished.output.text()}"


async def run_libtest(call: Call, binary: TestBinary, chosen: TestFilter) -> TestRun:
    """Every chosen test has an outcome, whatever the others did to the process."""
    attempt = await _attempt(call, binary, chosen.arguments(), recorded=True, counted=True)
    first_try = TestRun() if attempt.finished.ok or not attempt.record else _results(binary, attempt)
    if _minds_the_record(binary, attempt):
        attempt = await _attempt(call, binary, chosen.arguments(), recorded=False, counted=False)
    run = _results(binary, attempt)
    run.second_try = [each for each in first_try.named("failed") if run.outcomes.get(each) == "passed"]
    if attempt.was_cut_short:
        await _run_the_rest(call, binary, chosen, attempt, run)
    run.binaries[binary.id] = "failed" if run.count("failed") else "passed"
    return run


async def list_tests(call: Call, binary: TestBinary, chosen: TestFilter) -> list[str]:
    arguments = ["--list", "--format", "terse", *replace(chosen, show_output=False).arguments()]
    return read_listing((await call.run(binary.command(arguments, stdout="keep", quiet=True))).stdout)


def _results(binary: TestBinary, attempt: _Attempt) -> TestRun:
    outcomes, outputs, finished = attempt.outcomes, attempt.printed.outputs, attempt.finished
    run = TestRun(
        outcomes={f"{binary.id} {name}": outcome for name, outcome in outcomes.items()},
        outputs={f"{binary.id} {name}": output for name, output in outputs.items() if name in outcomes},
    )
    if isinstance(finished.ending, NotStarted | TimedOut):
        run.trouble = f"the test binary {binary.id} {finished.ending}"
    elif not attempt.was_cut_short and not finished.ok:
        # A target runner may have exit codes of its own.
        tests_failed = finished.code == TESTS_FAILED or (binary.runner and finished.code is not None)
        if not (tests_failed and run.count("failed")):
            run.fail(f"{binary.id} {WHOLE_BINARY}", attempt.death)
    return run


def _minds_the_record(binary: TestBinary, attempt: _Attempt) -> bool:
    """Whether asking for a record got in the way: of the harness, or of a test that reads its own arguments."""
    if attempt.is_overwritten:
        return True
    if attempt.finished.ok:
        return False
    if binary.runner and attempt.record is None and attempt.printed.due is None:
        return True  # The file may be out of the harness's reach.
    return bool(_COMPLAINT.search(attempt.finished.output.text()))


async def _run_the_rest(call: Call, binary: TestBinary, chosen: TestFilter, first: _Attempt, run: TestRun) -> None:
    """Add an outcome for each test that `first` left without one."""
    call.say(f"{binary.id}: {first.ending}")
    listed = await list_tests(call, binary, chosen)
    attempt, culprits = first, []
    while attempt.was_cut_short and (rest := [name for name in listed if f"{binary.id} {name}" not in run.outcomes]):
        arguments = [*_choosing(rest, listed, chosen), "--test-threads=1"]
        attempt = await _attempt(call, binary, arguments, recorded=first.record is not None, counted=False)
        run.include(_results(binary, attempt))
        if attempt.was_cut_short and (culprit := next((each for each in rest if each not in attempt.outcomes), None)):
            run.fail(f"{binary.id} {culprit}", attempt.death)
            culprits.append(culprit)
    if not culprits:
        run.fail(f"{binary.id} {WHOLE_BINARY}", f"{first.death}\nNo test did that when the rest ran one at a time.")


def _choosing(rest: list[str], listed: list[str], chosen: TestFilter) -> list[str]:
    """Arguments that run exactly `rest`. A command line is bounded, so name whichever are fewer."""
    if chosen.names or len(rest) * 2 <= len(listed):
        return chosen.exactly(rest).arguments()
    done = set(listed) - set(rest)
    return [*chosen.exactly(()).arguments(), *(f"--skip={name}" for name in sorted(done))]


async def _attempt(call: Call, binary: TestBinary, arguments: list[str], *, recorded: bool, counted: bool) -> _Attempt:
    with scratch() as folder:
        follower = ProgressFollower(call, binary, folder / "record", counted=counted)
        logfile = [f"--logfile={follower.record_file}"] if recorded else []
        shown = [os.path.relpath(binary.executable, call.root), *arguments[:8]]
        command = binary.command(
            [*arguments, *logfile], watch=follower.watch, omit=PROGRESS, shown=shown, scrap=[folder]
        )
        with follower:
            finished = await call.run(command)
        drop_if_silent(call, finished)
        record = follower.read_record()
        is_overwritten = record is not None and is_garbled(follower.record_file.read_bytes())
        return _Attempt(finished, follower.printed, record, is_overwritten)
