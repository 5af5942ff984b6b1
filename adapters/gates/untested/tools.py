"""The declaration of `untested`."""

from rust_ai_native.adapters.gates.untested.arguments import UntestedArgs
from rust_ai_native.adapters.gates.untested.results import UntestedReport
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, Registry, tool


@tool("untested", effects=BUILDS, scheduling="heavy", example="--base main")
async def untested(call: Call, args: UntestedArgs) -> UntestedReport:
    """Run the affected tests, and list the changed lines that none of them ran."""
    from rust_ai_native.adapters.gates.untested.engine import untested

    return await untested(call, args)


REGISTRY = Registry([untested])
