"""Running a tool for the command line, and writing its result: reports to stderr, answers to stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import msgspec

from rust_ai_native.supervisor.runs.execution import execute_here
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import Tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal, chunks_of
from rust_ai_native.supervisor.tools.results import JsonResult, Refused, Result


def perform(tool: Tool, args: Arguments, place: Place, rules: Rules, budget: int | None, as_json: bool) -> int:
    """Gives the exit code."""
    result, journal, log = _run(tool, args, place, rules)
    if tool.show and isinstance(result, tool.result) and not as_json:
        answer: str | None = tool.show(result, args)
    else:
        answer = result.answer()
    if as_json or (answer is None and (budget or isinstance(result, JsonResult))):
        _write_as_over_mcp(result, journal, place.root, log, budget or 0, as_json)
    else:
        _write_in_full(result, journal, answer)
    if result.status == "green":
        return 0
    _write(sys.stderr, chunks_of(f"Error: {result.verdict}"))
    return 1


def _run(tool: Tool, args: Arguments, place: Place, rules: Rules) -> tuple[Result, Journal, Path | None]:
    """The result, its journal and its stored log. A quick, blocking tool is spared the import of the event loop."""
    if tool.is_async or tool.scheduling != "quick":
        from rust_ai_native.supervisor.cli.supervised import run_supervised

        return run_supervised(tool, args, place, rules)
    journal = Journal(tool.name)
    return execute_here(tool, Call(place, Services(), journal), args), journal, None


def _write_as_over_mcp(
    result: Result, journal: Journal, root: Path, log: Path | None, budget: int, as_json: bool
) -> None:
    """The report that a client would get: fitted to `budget`, as text or as its structure."""
    from rust_ai_native.supervisor.runs.report import render

    report = render(result, root, journal, budget=budget, log=lambda needed: log)
    text = msgspec.json.format(msgspec.json.encode(report.structure)).decode() if as_json else report.text
    _write(sys.stdout if as_json or isinstance(result, JsonResult) else sys.stderr, chunks_of(text))


def _write_in_full(result: Result, journal: Journal, answer: str | None) -> None:
    """The report unless there is an answer, then what the steps printed, then the answer."""
    from rust_ai_native.supervisor.runs.report import shows_output

    # A failure comes with all that the children printed, since a CI job has no other log.
    has_output = shows_output(result, journal) if result.status == "green" else not journal.brief
    if answer is None:
        heading = [] if isinstance(result, Refused) else [result.verdict]  # A refusal's comes last, as the error.
        excerpts = () if has_output else result.excerpts()
        lines = [*heading, *result.details(), *excerpts, *journal.remarks]
        _write(sys.stderr, (chunk for line in lines for chunk in chunks_of(line)))
    if has_output:
        for step, entry in journal.entries():
            is_child_output = not isinstance(entry, str)
            _write(sys.stdout if step.on_stdout and is_child_output else sys.stderr, chunks_of(entry))
    _write(sys.stdout, chunks_of(answer) if answer else ())


def tell_failure(result: Result) -> int:
    _write(sys.stderr, chunks_of("\n".join([f"Error: {result.verdict}", *result.details()])))
    return 1


def _write(stream: TextIO, chunks: Iterable[bytes]) -> None:
    stream.buffer.writelines(chunks)
    stream.buffer.flush()
