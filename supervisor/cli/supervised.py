"""A command that needs the event loop: the same run as over MCP, with its progress on stderr."""

import sys
from pathlib import Path

import trio

from rust_ai_native.supervisor.eviction import trim
from rust_ai_native.supervisor.runs.lifetime import supervise_to_end
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.run import Queue, Request, Run
from rust_ai_native.supervisor.tools.call import Services
from rust_ai_native.supervisor.tools.declare import Tool
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import Result

_LINE_SECS = 2


def run_supervised(tool: Tool, args: Arguments, place: Place, rules: Rules) -> tuple[Result, Journal, Path | None]:
    """The result, the run's journal and its stored log."""

    async def main(services: Services) -> Run:
        run = Run(Request(tool, args, place), services, rules)
        async with trio.open_nursery() as nursery:
            if run.request.scheduling != "quick":
                nursery.start_soon(_show_progress, run)
            await run.perform(Queue())
            nursery.cancel_scope.cancel()
        return run

    run = supervise_to_end(main)
    if tool.rooted:
        trim()
    return run.result, run.journal, run.recorder.log if run.recorder else None


async def _show_progress(run: Run) -> None:
    await trio.sleep(0.5)
    if run.journal.quiet:
        return
    if sys.stderr.isatty():
        from rust_ai_native.supervisor.views.progress import show

        await show(run.journal)
    printed = ""
    while True:
        await trio.sleep(_LINE_SECS)
        progress = run.journal.progress()
        if progress != printed:
            print(f"... {progress}", file=sys.stderr, flush=True)
            printed = progress
