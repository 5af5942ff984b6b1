"""Seeding an analyzer's target folder before it starts."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.cargo.seeding import seed
from rust_ai_native.adapters.cargo.settings import load_build
from rust_ai_native.lsp.analyzer import Launch
from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal


async def seed_analyzer(services: Services, launch: Launch) -> None:
    """Most of a first load is the build of macros and build scripts, which the user has usually built already."""
    call = Call(Place(launch.command.cwd, confined=False), services, Journal("rust-analyzer"))
    target = Path(launch.options["cargo"]["targetDir"])
    with suppress(Refusal, OSError):  # Seeding only saves time. The analyzer will meet the same fault, and name it.
        workspace, build = await load_workspace(call), load_build(call.root)
        ours = replace(workspace, target_directory=str(target), build_directory=None)
        # `--locked`, as this cargo runs on the user's own manifest and must not write the lock file.
        flags = [*build.workspace(), "--all-targets", *replace(build, locked=True).flags()]
        env = {"CARGO_TARGET_DIR": str(target), "CARGO_BUILD_BUILD_DIR": str(target)}

        async def start(on_line: Callable[[str], None]) -> None:
            await run_build(call, ours, CargoBuild("check", flags, on_line=on_line), env=env, quiet=True)

        logs.event("analyzer.seeded", units=await seed(call, target, workspace, start))
