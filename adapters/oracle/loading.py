"""The start of an analyzer: seeding its target folder, and a stored run that shows `runs` and `watch` its loading."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.cargo.settings import load_build
from rust_ai_native.adapters.oracle.subject import health_warning
from rust_ai_native.adapters.shadow.seeding import seed
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.store import Recorder
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal
from rust_ai_native.supervisor.tools.results import Refused, Result

_UPDATE_SECS = 0.25


async def run_analyzer(services: Services, analyzer: Analyzer) -> None:
    call = Call(Place(analyzer.launch.command.cwd, confined=False), services, Journal("rust-analyzer"))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_record_loading, call, analyzer)
        await analyzer.run(partial(_seed, call, Path(analyzer.launch.options["cargo"]["targetDir"])))
        nursery.cancel_scope.cancel()


async def _seed(call: Call, target: Path) -> None:
    """Most of a first load is the build of macros and build scripts, which the user has usually built already."""
    call.state.activity = "copying built dependencies"
    with suppress(Refusal, OSError):  # Seeding only saves time. The analyzer will meet the same fault, and name it.
        workspace, build = await load_workspace(call), load_build(call.root)
        ours = replace(workspace, target_directory=str(target), build_directory=None)
        # `--locked`, as this cargo runs on the user's own manifest and must not write the lock file.
        flags = [*build.workspace(), "--all-targets", *replace(build, locked=True).flags()]
        env = {"CARGO_TARGET_DIR": str(target), "CARGO_BUILD_BUILD_DIR": str(target)}

        async def start(on_line: Callable[[str], None]) -> None:
            await run_build(call, ours, CargoBuild("check", flags, on_line=on_line), env=env, quiet=True)

        fetched = PackageGraph(workspace).fetched
        logs.event("analyzer.seeded", units=await seed(call, target, workspace.built, fetched, start))
    call.state.activity = "starting"


async def _record_loading(call: Call, analyzer: Analyzer) -> None:
    call.state.started = time.time()
    try:
        recorder = Recorder(call.journal, call.root, Arguments())
    except OSError:
        return
    try:
        while not analyzer.status.quiescent:
            if recorder.cancel_requested():
                await analyzer.stop()
                return
            call.state.activity = "; ".join(analyzer.activities.values()) or call.state.activity
            recorder.update()
            await trio.sleep(_UPDATE_SECS)
    finally:
        if analyzer.status.quiescent:
            warning = health_warning(analyzer)
            recorder.finish(Result(status="red" if warning else "green", verdict=warning or "the workspace is loaded"))
        else:
            recorder.finish(Refused(verdict="rust-analyzer was stopped as it loaded the workspace"), cancelled=True)
