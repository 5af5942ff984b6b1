"""The declaration of `cargo_check`."""

from rust_ai_native.adapters.dev.checking.arguments import CargoCheckArgs
from rust_ai_native.adapters.dev.checking.results import CheckReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, Registry, tool


@tool("cargo check", effects=BUILDS, scheduling="slow", example="--package app --clippy")
async def cargo_check(call: Call, args: CargoCheckArgs) -> CheckReport:
    """Compile the saved workspace, tests included, and list what rustc or clippy says.

    Errors come first, each with its place (`line:character`, from 1 and 0), label and suggested fix.
    """
    from rust_ai_native.adapters.dev.checking.engine import check

    return await check(call, args)


REGISTRY = Registry([cargo_check])
