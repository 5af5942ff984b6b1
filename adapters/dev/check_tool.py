"""`cargo_check`: its arguments and its result."""

from collections.abc import Iterator
from typing import Annotated

from rust_ai_native.adapters.oracle.diagnostic import Diagnostic
from rust_ai_native.adapters.project.arguments import Features, RustArguments
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import Field, not_blank
from rust_ai_native.supervisor.tools.results import Result


class CheckArgs(RustArguments, frozen=True, kw_only=True):
    package: Annotated[str | None, Field("Check this package only.", rules=(not_blank,))] = None
    clippy: Annotated[bool, Field("Run clippy, with the floor's arguments.")] = False
    features: Features = None


class Checked(Result, kw_only=True):
    diagnostics: list[Diagnostic]

    def details(self) -> Iterator[str]:
        return (line for each in self.diagnostics for line in each.lines())


@tool("cargo check", effects=BUILDS, pace="slow", example="--package app --clippy")
async def cargo_check(call: Call, args: CheckArgs) -> Checked:
    """Compile the saved workspace, tests included, and list what rustc or clippy says.

    Errors come first, without repeats, each with its place (`line:character`, from 1 and 0), label and suggested fix.
    """
    from rust_ai_native.adapters.dev.check import check

    return await check(call, args)
