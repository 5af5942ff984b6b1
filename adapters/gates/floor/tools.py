"""The floor's declaration."""

from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.results import FloorReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool


def _show(report: FloorReport, args: FloorArgs) -> str | None:
    from rust_ai_native.adapters.gates.floor.github import show

    return show(report, args)


@tool("floor", effects=BUILDS, scheduling="heavy", example="--keep-going", show=_show)
async def floor(call: Call, args: FloorArgs) -> FloorReport:
    """Run the whole verification floor: fmt, tests, clippy, conform, specmap and the project's own checks.

    Use it before you call work done; expect minutes. Known failures stay green. It stops at the first red step,
    names what was not checked, and lists any gate that was loosened.
    """
    from rust_ai_native.adapters.gates.floor.engine import floor

    return await floor(call, args)
