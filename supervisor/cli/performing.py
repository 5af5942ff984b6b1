"""Running a tool for the command line, and writing its result: reports to stderr, answers to stdout."""

import sys
from collections.abc import Iterable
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
    if tool.is_async or tool.scheduling != "quick":
        from rust_ai_native.supervisor.cli.supervised import run_supervised

        result, journal, log = run_supervised(tool, args, place, rules)
    else:
        journal, log = Journal(tool.name), None
        result = execute_here(tool, Call(place, Services(), journal), args)
    own = isinstance(result, tool.result)
    answer = tool.show(result, args) if tool.show and own and not as_json else result.answer()
    if as_json or (answer is None and (budget or isinstance(result, JsonResult))):
        from rust_ai_native.supervisor.runs.report import render

        report = render(result, place.root, journal, budget=budget or 0, log=lambda needed: log)
        text = msgspec.json.format(msgspec.json.encode(report.structure)).decode() if as_json else report.text
        _write(sys.stdout if as_json or isinstance(result, JsonResult) else sys.stderr, chunks_of(text))
    else:
        if answer is None:
            excerpts = result.excerpts() if journal.brief else ()
            heading = [] if isinstance(result, Refused) else [result.verdict]
            _write(
                sys.stderr,
                (
                    chunk
                    for line in [*heading, *result.details(), *excerpts, *journal.remarks]
                    for chunk in chunks_of(line)
                ),
            )
        for step, entry in () if journal.brief else journal.entries():
            _write(sys.stdout if step.on_stdout and not isinstance(entry, str) else sys.stderr, chunks_of(entry))
        _write(sys.stdout, chunks_of(answer) if answer else ())
    if result.status != "green":
        _write(sys.stderr, chunks_of(f"Error: {result.verdict}"))
    return int(result.status != "green")


def tell_failure(result: Result) -> int:
    _write(sys.stderr, chunks_of("\n".join([f"Error: {result.verdict}", *result.details()])))
    return 1


def _write(stream: TextIO, chunks: Iterable[bytes]) -> None:
    stream.buffer.writelines(chunks)
    stream.buffer.flush()
