"""What a run of tests came to, whichever runner ran them."""

import re
from typing import Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "skipped"]
WHOLE_BINARY = "(whole binary)"
"""In place of a test's name, for a binary that names no tests or died before it could."""
FAILURE_BYTES = 4000

_BACKTRACE = re.compile(
    r"^stack backtrace:\n(?:(?: +|\[\.\.\.\]).*\n?)*|^note: (?:run with `RUST_BACK|Some details are).*\n?", re.M
)


class TestRun(Struct, kw_only=True):
    outcomes: dict[str, Outcome] = {}
    """By test id: nextest's binary id, a space, and the test's name."""
    outputs: dict[str, str] = {}
    """Why each failed test failed."""
    binaries: dict[str, Outcome] = {}
    """From plain `cargo test`: how each binary as a whole ended."""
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

    def count(self, outcome: Outcome) -> int:
        return sum(each == outcome for each in self.outcomes.values())

    def named(self, outcome: Outcome) -> list[str]:
        return sorted(name for name, each in self.outcomes.items() if each == outcome)

    def failure(self, name: str) -> str:
        return f"{name} failed:\n{_BACKTRACE.sub('', self.outputs.get(name, '')).strip()}".strip()

    def __add__(self, other: "TestRun") -> "TestRun":
        """A test that both ran has failed if it failed in either."""
        failed: dict[str, Outcome] = dict.fromkeys(self.named("failed"), "failed")
        return TestRun(
            outcomes=self.outcomes | other.outcomes | failed,
            outputs=other.outputs | self.outputs,
            errors=list(dict.fromkeys(self.errors + other.errors)),
            trouble=self.trouble or other.trouble,
            broken=self.broken or other.broken,
            elsewhere=self.elsewhere | other.elsewhere,
            filtered=self.filtered + other.filtered,
        )
