"""Reading nextest's JUnit report in flat memory: it holds all that each failed test printed."""

from pathlib import Path
from xml.parsers import expat

from msgspec import Struct

from rust_ai_native.adapters.cargo.testing.outcomes import FAILURE_BYTES

_PRINTED_BYTES = 800
_KEPT_OUTPUTS = 200


class Case(Struct):
    seconds: float
    failed: bool = False
    skipped: bool = False
    reason: str = ""
    printed: str = ""
    """The end of its stdout and stderr."""


def read_junit(path: Path) -> dict[str, Case]:
    """By test id. A test that passed on a retry has only `flakyFailure` children, and so has passed."""
    cases: dict[str, Case] = {}
    path_in_document: list[str] = []
    case = Case(0)
    failures = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal case, failures
        if tag == "testcase":
            case = cases[f"{attributes['classname']} {attributes['name']}"] = Case(float(attributes.get("time", 0)))
        elif tag in ("failure", "error") and path_in_document[-1:] == ["testcase"]:
            case.failed, failures = True, failures + 1
            kind = attributes.get("type", "")
            case.reason = "" if kind.endswith(("exit code 101", "abort")) else f"{kind}\n"
        elif tag == "skipped":
            case.skipped = True
        path_in_document.append(tag)

    def text(data: str) -> None:
        if not case.failed or failures > _KEPT_OUTPUTS or path_in_document[-2:-1] != ["testcase"]:
            return
        if path_in_document[-1] in ("failure", "error"):
            case.reason += data[: FAILURE_BYTES - len(case.reason)]
        elif path_in_document[-1] in ("system-out", "system-err"):
            case.printed = (case.printed + data)[-_PRINTED_BYTES:]

    parser = expat.ParserCreate()
    parser.buffer_text, parser.buffer_size = True, 64 * 1024
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: path_in_document.pop()
    parser.CharacterDataHandler = text
    with path.open("rb") as file:
        while chunk := file.read(1024 * 1024):
            parser.Parse(chunk)
    parser.Parse(b"", True)
    return cases
