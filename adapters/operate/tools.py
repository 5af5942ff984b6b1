"""The operator's commands. None of them is served over MCP."""

from pathlib import Path
from typing import Annotated

from rust_ai_native.adapters.operate.results import CacheReport, Checkup, RunAccount, RunList
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import READS, WRITES, Registry, tool
from rust_ai_native.supervisor.tools.fields import Arguments, Field, not_blank

_ID = "A run's id, or the end of one; `last` is the newest."


class ListArgs(Arguments, frozen=True, kw_only=True):
    limit: Annotated[int, Field("List this many, newest first.", minimum=1)] = 20


class RunIdArgs(Arguments, frozen=True, kw_only=True):
    id: Annotated[str, Field(_ID, rules=(not_blank,), positional=True)]


def _draw_list(result: RunList, args: ListArgs) -> str:
    from rust_ai_native.supervisor.views.history import listing

    return listing(result.runs, result.project) if result.runs else result.verdict


def _draw_account(result: RunAccount, args: RunIdArgs) -> str:
    from rust_ai_native.supervisor.views.history import account

    return f"{result.report.rstrip()}\n\n{account(result.record)}".lstrip()


@tool("runs", effects=READS, example="--limit 5", show=_draw_list)
def runs(call: Call, args: ListArgs) -> RunList:
    """List the live and past runs of every server and command on the project and its worktrees."""
    from rust_ai_native.adapters.operate.runs import list_runs

    return list_runs(call.root, args.limit)


@tool("runs show", effects=READS, example="last", show=_draw_account)
def runs_show(call: Call, args: RunIdArgs) -> RunAccount:
    """Show a run: its report, its steps on a time line, its peak memory and its slowest tests."""
    from rust_ai_native.adapters.operate.runs import show_run

    return show_run(call.root, args.id)


@tool("runs cancel", effects=WRITES, example="last")
def runs_cancel(call: Call, args: RunIdArgs) -> RunAccount:
    """Stop a live run, and wait until its processes are gone. The server that owns it goes on serving."""
    from rust_ai_native.adapters.operate.runs import cancel_run

    return cancel_run(call.root, args.id)


class WatchArgs(Arguments, frozen=True, kw_only=True):
    id: Annotated[
        str | None, Field(f"Follow one run, and exit as it does. {_ID}", rules=(not_blank,), positional=True)
    ] = None
    json: Annotated[bool, Field("Print a run's record, as one line, each time it changes.")] = False


def _watch(root: Path, args: WatchArgs) -> int:
    from rust_ai_native.adapters.operate.watch import watch

    return watch(root, args.id, as_json=args.json)


@tool("doctor", effects=READS)
async def doctor(call: Call, args: Arguments) -> Checkup:
    """Run each program that the tools need, and say how to fix each gap."""
    from rust_ai_native.adapters.operate.doctor import examine

    return await examine(call)


@tool("cache", effects=READS, rooted=False)
def cache(call: Call, args: Arguments) -> CacheReport:
    """Show the cache's size by project, and its cap. RUST_AI_NATIVE_CACHE_MB sets the cap."""
    from rust_ai_native.adapters.operate.cache import report

    return report()


@tool("cache trim", effects=WRITES, rooted=False)
def cache_trim(call: Call, args: Arguments) -> CacheReport:
    """Remove the caches of deleted projects, then the longest unused until the rest fit under the cap."""
    from rust_ai_native.adapters.operate.cache import shrink

    return shrink(everything=False)


@tool("cache clean", effects=WRITES, rooted=False)
def cache_clean(call: Call, args: Arguments) -> CacheReport:
    """Remove every project's cache and stored runs, unless a process is using them."""
    from rust_ai_native.adapters.operate.cache import shrink

    return shrink(everything=True)


COMMANDS = Registry([runs, runs_show, runs_cancel, doctor, cache, cache_trim, cache_clean])
STREAM_COMMANDS = [
    StreamCommand(
        words="watch",
        doc="Follow the project's live runs from another terminal. Ctrl-C ends the watching, not the runs.",
        arguments=WatchArgs,
        main=_watch,
    )
]
