"""The declaration of `tidy`."""

from rust_ai_native.adapters.dev.tidy.arguments import TidyArgs
from rust_ai_native.adapters.gates.tidying.results import Tidied
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import Effects, Registry, tool

_REWRITES_AND_BUILDS = Effects(read_only=False, destructive=True, open_world=True, writes=True)


@tool("tidy", effects=_REWRITES_AND_BUILDS, scheduling="heavy", example="--clippy")
async def tidy(call: Call, args: TidyArgs) -> Tidied:
    """Format the code, regenerate generated files, and drop baseline entries that are paid off.

    Lists the files that it changed. It never accepts anything new.
    """
    from rust_ai_native.adapters.cargo.selection import select_workspace
    from rust_ai_native.adapters.cargo.turns import take_turn
    from rust_ai_native.adapters.gates.tidying import engine

    call.journal.brief = True
    return await engine.tidy(call, await take_turn(call, await select_workspace(call)), clippy=args.clippy)


REGISTRY = Registry([tidy])
