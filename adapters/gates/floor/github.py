"""The floor under GitHub Actions: an annotation for each failure, and a summary of the job."""

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.results import FloorReport
from rust_ai_native.adapters.gates.results import ERRORS_SHOWN

_PLACE = re.compile(r"(?:^ *--> |panicked at |^Diff in )(.+?)(?::| at line )(\d+)(?::\d+)?:?$", re.MULTILINE)
"""As rustc, a panic and rustfmt give it."""


def show(report: FloorReport, args: FloorArgs) -> str | None:
    """The command line's stdout. Anywhere else it is `None`, and the report is written as usual."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return None
    with suppress(KeyError, OSError), open(os.environ["GITHUB_STEP_SUMMARY"], "a", errors="replace") as summary:
        summary.write("\n".join(_summary(report)))
    return "\n".join([report.verdict, *report.details(), *_annotations(report)])


def _annotations(report: FloorReport) -> Iterator[str]:
    checkout = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    for error in report.errors[:ERRORS_SHOWN]:
        place = ""
        if found := _PLACE.search(error):
            file = os.path.relpath(checkout / (report.checkout_folder or ".") / found[1], checkout)
            place = f" file={_escaped(file).replace(':', '%3A').replace(',', '%2C')},line={found[2]}"
        yield f"::error{place}::{_escaped(error)}"
    if report.status != "green" and not report.errors:
        yield f"::error::{_escaped(report.verdict)}"
    yield from (f"::warning::{_escaped(f'loosened: {each}')}" for each in report.loosened[:ERRORS_SHOWN])


def _summary(report: FloorReport) -> Iterator[str]:
    """As HTML, in which GitHub reads no Markdown, so that a project's own words stay text."""
    yield f"<h3>{_text(report.verdict)}</h3>"
    yield "<table>"
    for step in report.steps:
        seconds = "" if step.seconds is None else f"{step.seconds:.1f} s"
        yield f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in (step.name, step.status, seconds, step.note))}</tr>"
    yield "</table>"
    lines = [*report.failed[:ERRORS_SHOWN], *(f"loosened: {each}" for each in report.loosened)]
    lines += [f"and {more} more failure(s)"] if (more := len(report.failed) - ERRORS_SHOWN) > 0 else []
    yield f"<ul>{''.join(f'<li>{_text(each)}</li>' for each in (*lines, *report.closing_lines()))}</ul>\n"


def _text(text: str) -> str:
    return html.escape(" ".join(text.split()))


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
