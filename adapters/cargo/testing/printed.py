"""Reading what one libtest harness prints. No I/O.

Outcomes come from the record (see `record.py`). The text supplies the rest: how many tests are due, progress, and each
failure's output. Two things in it can be trusted though tests share the stream. The first `running N tests` comes
before any test starts. And the harness prints the failures' outputs after every test has ended, so of two sections for
one test the last is the harness's own.
"""

import re
from collections.abc import Callable

from rust_ai_native.adapters.cargo.testing.outcomes import KEPT_OUTPUTS, Outcome
from rust_ai_native.supervisor.children.capture import Capture

PROGRESS = re.compile(
    rb"^(?:test .* \.\.\. (?:ok|ignored.*)|running \d+ tests?|test result: ok\. .*"
    rb"|warning: `--logfile` is deprecated)\n",
    re.MULTILINE,
)
"""Lines that a report counts and does not show."""

_STARTED = re.compile(r"running (\d+) tests?")
_STATUS = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)")
_SLOW = re.compile(r"test (.+) has been running for over")
_SECTION = re.compile(r"---- (.+) stdout ----")
_LIST_TITLES = ("failures:", "successes:")
_SUMMARY = "test result: "
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_WATCHED_LINE_BYTES = 64 * 1024


class PrintedReport:
    """Give it each line. `has_section` says whether the harness can have printed a section for a test of that name."""

    def __init__(self, has_section: Callable[[str], bool] = lambda name: True) -> None:
        self.due: int | None = None
        """How many tests the harness announced."""
        self.claimed: dict[str, Outcome] = {}
        """What the status lines say. Only for progress, and for a harness that keeps no record."""
        self.slow: set[str] = set()
        """Tests that the harness says are still running."""
        self.summarised = False
        """A `test result:` line has come, and no status line since."""
        self._has_section = has_section
        self._sections: dict[str, Capture] = {}
        self._section: Capture | None = None
        self._closing: list[str] = []
        """Lines that end the report if nothing follows them, and otherwise belong to the open section."""

    @property
    def outputs(self) -> dict[str, str]:
        return {name: section.text() for name, section in self._sections.items()}

    def watch(self, line: str) -> str | None:
        """Take one line. Gives a test's name if the line says that it has ended."""
        line = line.removesuffix("\r")
        if (header := _SECTION.fullmatch(line)) and self._has_section(header[1]):
            self._open_section(header[1])
            return None
        if self._section:
            self._add_to_section(self._section, line)
        if self.due is None and (started := _STARTED.fullmatch(line)):
            self.due = int(started[1])
        elif line.startswith(_SUMMARY):
            self.summarised = True
        elif slow := _SLOW.match(line):
            self.slow.add(slow[1])
        elif (status := _STATUS.match(line)) and (not self._section or self.summarised):
            self.claimed[status[1]], self.summarised = _OUTCOMES[status[2]], False
            self.slow.discard(status[1])
            return status[1]
        return None

    def _open_section(self, name: str) -> None:
        self._section, self._closing, self.summarised = Capture(), [], False
        if name in self._sections or len(self._sections) < KEPT_OUTPUTS:
            self._sections[name] = self._section

    def _add_to_section(self, section: Capture, line: str) -> None:
        if len(line) >= _WATCHED_LINE_BYTES:
            line += " [rest of the line left out]"
        after_summary = any(each.startswith(_SUMMARY) for each in self._closing[-4:])
        lists_tests = not line or line.startswith(("    ", _SUMMARY)) or (line in _LIST_TITLES and not after_summary)
        # The closing lists have a line for each test at most, which bounds what is held back.
        if self._closing and lists_tests and len(self._closing) < (self.due or 0) + 20:
            self._closing.append(line)
            return
        for held in self._closing:
            section.write(f"{held}\n".encode())
        self._closing = []
        if line in _LIST_TITLES:
            self._closing.append(line)
        else:
            section.write(f"{line}\n".encode())


def read_listing(content: bytes) -> list[str]:
    """The names that `--list --format terse` prints, in the order in which one thread would run them."""
    lines = content.decode(errors="replace").splitlines()
    return [line.rpartition(": ")[0] for line in lines if line.endswith((": test", ": benchmark"))]
