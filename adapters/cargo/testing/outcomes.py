"""What a run of tests came to, whichever runner ran them."""

import re
import sys
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.supervisor.runs.fitting import cut_middle
from rust_ai_native.supervisor.text import without_colours

Outcome = Literal["passed", "failed", "skipped"]
WHOLE_BINARY = "(whole binary)"
"""In place of a test's name, for a binary that names no tests, or that failed when none of its tests did."""
KEPT_OUTPUTS = 200
"""How many tests of one binary keep their output. Memory stays flat when thousands fail."""

_BACKTRACE = re.compile(
    r"^stack backtrace:\n(?:(?: +\d+: | +at ).*\n?)*|^note: (?:run with `RUST_BACK|Some details are).*\n?", re.M
)
_PANIC = re.compile(r"panicked at (.+):\d+:$", re.MULTILINE)


class TestRun(Struct, kw_only=True):
    outcomes: dict[str, Outcome] = {}
    """By test id: nextest's binary id, a space, and the test's name. Doctests have the id `PACKAGE::doc`."""
    outputs: dict[str, str] = {}
    """What each failed test printed. With `--show-output`, also what each passed one did."""
    binaries: dict[str, Outcome] = {}
    """How each binary as a whole ended. nextest does not say."""
    errors: list[str] = []
    """What went wrong apart from tests: compiler errors, a runner's own."""
    trouble: str | None = None
    """Why the outcomes are not all that were due. Then they prove nothing green."""
    broken: bool = False
    """The trouble is the project's own fault, such as code that does not compile."""
    elsewhere: set[str] = set()
    """Tests that exist, and belong to another shard."""
    filtered: int = 0
    """Skipped by the project's nextest `default-filter`."""
    not_run: list[str] = []
    """What was left out because a new failure ended the run: binaries by their ids, and the rest in words."""
    failed_again: bool = False
    """The run ended at once, since a test that failed last time still does."""
    second_try: list[str] = []
    """Tests that count as passed, though they failed at first."""
    runner: str = ""
    """`cargo test` or `nextest`."""
    messages: Messages | None = None
    """What cargo said of the build."""

    def count(self, outcome: Outcome) -> int:
        return sum(each == outcome for each in self.outcomes.values())

    def named(self, outcome: Outcome) -> list[str]:
        return sorted(name for name, each in self.outcomes.items() if each == outcome)

    def fail(self, test_id: str, output: str) -> None:
        self.outcomes[test_id] = "failed"
        self.outputs[test_id] = output

    def output(self, test_id: str, limit: int = sys.maxsize) -> str:
        """Without colours. Of a backtrace only the test's own line is kept, and only if the panic was elsewhere."""
        printed = without_colours(self.outputs.get(test_id, ""))
        panics = _PANIC.findall(printed)

        def own_line(backtrace: re.Match[str]) -> str:
            own_frame = rf"::{re.escape(name_of(test_id))}(?:::.*)?\n +at (?:\./)?(.+):\d+$"
            frame = re.search(own_frame, backtrace[0], re.MULTILINE)
            # A panic spells its file from the workspace. A frame spells it from the package, or in full.
            if not frame or any(panic.endswith(frame[1]) or frame[1].endswith(panic) for panic in panics):
                return ""
            return f"the test was at {frame[1]} in its package\n"

        return cut_middle(_BACKTRACE.sub(own_line, printed).strip(), limit)

    def failure(self, test_id: str) -> str:
        return f"{test_id} failed:\n{self.output(test_id)}".strip()

    def failures(self, test_ids: Sequence[str]) -> list[str]:
        return [self.failure(test_id) for test_id in test_ids]

    def __add__(self, other: "TestRun") -> "TestRun":
        total = TestRun()
        total.include(self)
        total.include(other)
        return total

    def include(self, other: "TestRun") -> None:
        """Add another run to this one. A test that both ran has failed if it failed in either."""
        for test_id, outcome in other.outcomes.items():
            if self.outcomes.get(test_id) != "failed":
                self.outcomes[test_id] = outcome
        for test_id, output in other.outputs.items():
            self.outputs.setdefault(test_id, output)
        self.binaries |= other.binaries
        self.errors += [error for error in other.errors if error not in self.errors]
        self.trouble = self.trouble or other.trouble
        self.broken |= other.broken
        self.elsewhere |= other.elsewhere
        self.filtered += other.filtered
        self.not_run += other.not_run
        self.failed_again |= other.failed_again
        self.second_try += other.second_try
        self.runner = self.runner or other.runner
        self.messages = self.messages or other.messages


def binary_of(test_id: str) -> str:
    return test_id.partition(" ")[0]


def name_of(test_id: str) -> str:
    return test_id.partition(" ")[2]
