"""Reading nextest's JUnit report, in flat memory though it holds all that each failed test printed. No I/O.

nextest writes the report from the exit status of each test's process, so nothing that a test prints becomes a result.
A `testcase` has failed if it has a `failure` or `error` child. One that passed on a retry has only `flakyFailure` or
`flakyError` children.
"""

import re
from collections.abc import Iterable
from xml.parsers import expat

from msgspec import Struct

from rust_ai_native.adapters.cargo.testing.outcomes import KEPT_OUTPUTS
from rust_ai_native.supervisor.children.capture import Capture

_FAILURES = ("failure", "error")
_EARLIER_FAILURES = ("flakyFailure", "flakyError")
_STREAMS = ("system-out", "system-err")
_HARNESS_LINES = re.compile(
    r"^running 1 test\n|^test .* \.\.\. FAILED\n|^failures:\n\nfailures:\n.*\n\ntest result: FAILED.*\n", re.MULTILINE
)
"""What libtest prints around the one test that nextest has it run."""


class JunitCase(Struct):
    seconds: float
    failed: bool = False
    skipped: bool = False
    was_retried: bool = False
    """It passed, after failing at least once."""
    ending: str = ""
    """How it failed, if not by an ordinary panic."""
    summary: Capture | None = None
    """nextest's own choice of what matters in the output."""
    printed: Capture | None = None

    @property
    def output(self) -> str:
        """A project may keep the streams out of the report, and then the summary must do."""
        printed = _HARNESS_LINES.sub("", self.printed.text()).strip() if self.printed else ""
        summary = self.summary.text().strip() if self.summary else ""
        is_repeated = summary.partition("\n")[0] in printed
        return "\n".join(part for part in (self.ending, "" if is_repeated else summary, printed) if part)


def read_junit(chunks: Iterable[bytes]) -> dict[str, JunitCase]:
    """By test id. Raises `ExpatError` if the report is not whole."""
    reader = _JunitReader()
    parser = expat.ParserCreate()
    parser.buffer_text, parser.buffer_size = True, 64 * 1024
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    for chunk in chunks:
        parser.Parse(chunk)
    parser.Parse(b"", True)
    return reader.cases


class _JunitReader:
    def __init__(self) -> None:
        self.cases: dict[str, JunitCase] = {}
        self._open_tags: list[str] = []
        self._case = JunitCase(0)
        self._kept_outputs = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        case, is_in_case = self._case, self._open_tags[-1:] == ["testcase"]
        self._open_tags.append(tag)
        if tag == "testcase":
            self._case = JunitCase(float(attributes.get("time", 0)))
            self.cases[f"{attributes['classname']} {attributes['name']}"] = self._case
        elif is_in_case and tag == "skipped":
            case.skipped = True
        elif is_in_case and tag in _FAILURES:
            case.failed = True
            kind = attributes.get("type", "")
            case.ending = "" if kind.endswith(("exit code 101", "abort")) else kind
            self._keep_output(case)
        elif is_in_case and tag in _EARLIER_FAILURES:
            case.was_retried = True
            self._keep_output(case)

    def end(self, tag: str) -> None:
        self._open_tags.pop()

    def text(self, data: str) -> None:
        if self._open_tags[-2:-1] != ["testcase"]:
            return
        case, tag = self._case, self._open_tags[-1]
        if case.summary and tag in (*_FAILURES, *_EARLIER_FAILURES):
            case.summary.write(data.encode())
        elif case.printed and tag in _STREAMS:
            case.printed.write(data.encode())

    def _keep_output(self, case: JunitCase) -> None:
        if self._kept_outputs < KEPT_OUTPUTS:
            self._kept_outputs += 1
            case.summary, case.printed = Capture(), Capture()
