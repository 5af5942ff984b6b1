"""The executables: the only place that wires things together."""

import atexit
import gc
import sys
import time
from pathlib import Path
from typing import Annotated, Any

from rust_ai_native.adapters import toolsets
from rust_ai_native.adapters.project.environment import restore_users_environment
from rust_ai_native.adapters.project.roots import find_root
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.cli.options import GeneralOptions
from rust_ai_native.supervisor.cli.parsing import Parser
from rust_ai_native.supervisor.cli.performing import tell_failure
from rust_ai_native.supervisor.cli.program import Program
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.runs.rules import Inputs, Rules
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Field, parameters_of


def cli() -> int:
    summary = "Verify a Rust project: the floor, ratchet gates, spec-to-code tracing and a type oracle."
    return _run(name=NAME, summary=summary, example="floor --keep-going")


def conform() -> int:
    summary = "The conform gate: structural rules, held by a baseline that only shrinks."
    leading = ("--path", "--baseline")
    return _run(name=f"{NAME}-conform", prefix="conform", summary=summary, example="check", leading=leading)


def specmap() -> int:
    summary = "Write or check the index that traces code to its specification."
    return _run(name=f"{NAME}-specmap", prefix="specmap", summary=summary, example="--check")


def tcg() -> int:
    summary = "The type oracle: verdicts on unsaved drafts, types, completions and scope."
    example = "validate src/lib.rs --content-from draft.rs"
    return _run(name=f"{NAME}-tcg", prefix="tcg", summary=summary, example=example, root_flag="--root", leading=())


def _prepare_process() -> None:
    """Most of our objects are code and live to the end. Searching them for cycles took a quarter of a hook's time."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    restore_users_environment()


def _run(**identity: Any) -> int:
    _prepare_process()
    return Program(commands=toolsets.commands, snapshot=_snapshot, find_root=find_root, **identity).main(sys.argv[1:])


def _snapshot(call: Call) -> Inputs:
    from rust_ai_native.adapters.staleness.watching import WatchedInputs

    return WatchedInputs(call)


class ServerOptions(GeneralOptions, frozen=True, kw_only=True):
    path: Annotated[str, Field("The project.")] = "."
    allow_root: Annotated[list[str], Field("A further folder, at or below which calls may name a `root`.")] = []
    tools: Annotated[
        str,
        Field(
            "Sets (everyday, core, dev, snippets) and single tools, joined by commas.", rules=(toolsets.check_names,)
        ),
    ] = "core"
    ahead: Annotated[bool, Field("Compile after each saved edit, at low priority. Build scripts then run too.")] = False
    wait_secs: Annotated[int | None, Field("How long a call waits for a long run. Default: by the host.")] = None


def mcp() -> int:
    _prepare_process()
    parser = Parser(f"{NAME}-mcp", "Serve the tools to an agent host, over MCP on stdio.", "--path . --tools everyday")
    parser.declare(parameters_of(ServerOptions))
    options = parser.options(ServerOptions, parser.parse_args(["--help"] if sys.argv[1:] == ["help"] else None))
    try:
        with options.logging(by_default=True):
            return _serve(options)
    except (Refusal, OSError) as error:
        return tell_failure(refused(error))


def _serve(options: ServerOptions) -> int:
    from rust_ai_native.adapters.guidance import instructions
    from rust_ai_native.adapters.hosts.checkouts import HostRoots
    from rust_ai_native.supervisor.mcp.server import Settings, serve
    from rust_ai_native.supervisor.runs.browsing import run_resources

    roots = HostRoots(Path(options.path), [Path(folder) for folder in options.allow_root])

    async def work_ahead(services: Services) -> None:
        from rust_ai_native.adapters.hosts.working_ahead import work_ahead

        await work_ahead(services, roots, started, options.deadline_secs)

    started = time.time_ns()
    names = options.tools.split(",")
    registry = toolsets.compose(names)
    settings = Settings(
        instructions=instructions(registry.tools),
        unlisted=None if "core" in names else toolsets.SELDOM_NEEDED,
        roots=roots,
        rules=Rules(deadline_secs=options.deadline_secs, snapshot=_snapshot),
        wait_secs=options.wait_secs,
        report_bytes=options.report_bytes,
        background=work_ahead if options.ahead else None,
    )
    return serve(registry | run_resources(roots), settings)
