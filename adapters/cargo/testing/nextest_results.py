"""What a run of nextest came to, from its JUnit report, its list of tests and its exit code. No I/O.

The report says how each test ended, and omits those that were skipped. The list says which tests were due, so one that
is due and not in the report shows a run that was cut short. The exit code says only whether any test failed, which a
known failure can account for. So the number of failures in nextest's closing summary must match the report's too: a
project can have nextest fail a flaky test and still report it as a success.
"""

import re

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.testing.junit import JunitCase
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun

TESTS_FAILED = 100
"""nextest's exit code, which it also gives when it is interrupted."""
SETUP_SCRIPT = "@setup-script:"

_STARTING = re.compile(r" +Starting (\d+) tests? across")
_ENDED = re.compile(r" *((?:TRY \d+ )?[A-Z][A-Z0-9 +/-]*?) \[[ \d.]+s\] \( *(\d+)/\d+\) (.+)")
_SUMMARY = re.compile(r" +Summary \[[ \d.]+s\] [\d/]+ tests? run: (.*)")
_FAILURE_COUNTS = re.compile(r"(\d+) (?:failed|exec failed|timed out)")


class NextestOutput:
    """Give it each line that `cargo nextest run` prints."""

    def __init__(self) -> None:
        self.due: int | None = None
        self.done = 0
        self.failures: list[str] = []
        """So far. For progress only."""
        self.summarised_failures: int | None = None
        """From the last summary, after which no test's output is printed."""
        self.failed_as_flaky: set[str] = set()

    def watch(self, line: str) -> None:
        if summary := _SUMMARY.match(line):
            counts = re.sub(r"\(.*?\)", "", summary[1])  # As in `3 passed (1 timed out)`.
            self.summarised_failures = sum(map(int, _FAILURE_COUNTS.findall(counts)))
            self.failed_as_flaky = set()
        elif ended := _ENDED.match(line):
            status, number, test_id = ended.groups()
            if status.startswith("FLKY-FL"):
                self.failed_as_flaky.add(test_id)
            # A failed test's output may look like a status line, but hardly with the next number.
            if int(number) == self.done + 1:
                self.done += 1
                if "FAIL" in status or not status.endswith(("PASS", "LEAK")):
                    self.failures.append(test_id)
        elif self.due is None and (starting := _STARTING.match(line)):
            self.due = int(starting[1])


class _FilterMatch(Struct):
    status: str
    reason: str | None = None


class _ListedTest(Struct, rename="kebab"):
    filter_match: _FilterMatch


class _ListedBinary(Struct):
    status: str = "listed"
    testcases: dict[str, _ListedTest] = {}


class _Listing(Struct, rename="kebab"):
    rust_suites: dict[str, _ListedBinary]


def results_of(cases: dict[str, JunitCase], output: NextestOutput) -> TestRun:
    """The tests that ran."""
    run = TestRun()
    for test_id, case in cases.items():
        if case.skipped or test_id.startswith(SETUP_SCRIPT):
            continue
        if case.failed:
            run.fail(test_id, case.output)
        elif case.was_retried and test_id in output.failed_as_flaky:
            run.fail(test_id, f"it passed on a retry, and nextest is set to fail flaky tests\n{case.output}")
        else:
            run.outcomes[test_id] = "passed"
            if case.was_retried:
                run.second_try.append(test_id)
    return run


def add_skipped(run: TestRun, listing: bytes) -> list[str]:
    """Add what `cargo nextest list` says was not due. Gives the tests that were due and have no result."""
    missing = []
    for binary_id, binary in msgspec.json.decode(listing, type=_Listing).rust_suites.items():
        if binary.status != "listed":
            run.filtered += 1
        for name, test in binary.testcases.items():
            test_id, match = f"{binary_id} {name}", test.filter_match
            if match.status == "matches":
                if test_id not in run.outcomes:
                    missing.append(test_id)
            elif match.reason == "partition":
                run.elsewhere.add(test_id)
            else:
                run.outcomes[test_id] = "skipped"
                if match.reason != "ignored":
                    run.filtered += 1
    return missing


def has_unnamed_failure(run: TestRun, output: NextestOutput, exit_code: int | None) -> bool:
    if exit_code != TESTS_FAILED:
        return False
    return not run.count("failed") or output.summarised_failures != run.count("failed")
