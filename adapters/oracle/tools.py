"""The oracle's tools, and its relay."""

from pathlib import Path

import msgspec

from rust_ai_native.adapters.oracle.answers import (
    CompleteAnswer,
    CompleteArgs,
    ScopeAnswer,
    ScopeArgs,
    TypeAnswer,
    TypeArgs,
)
from rust_ai_native.adapters.oracle.benchmark.tools import tcg_bench
from rust_ai_native.adapters.oracle.validation.tools import tcg_validate
from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.supervisor.cli.program import StreamCommand
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import READS, Registry, tool
from rust_ai_native.supervisor.tools.fields import Arguments


def _own_fields(answer: TypeAnswer | ScopeAnswer) -> dict[str, object]:
    """The command line's JSON has no `status`, and the verdict only if the answer is degraded."""
    fields = msgspec.to_builtins(answer)
    ours = {name: fields.pop(name) for name in ("status", "degraded", "verdict") if name in fields}
    return {**fields, "degraded": True, "verdict": ours["verdict"]} if answer.degraded else {**fields}


@tool(
    "tcg type",
    effects=READS,
    may_answer_running=True,
    private=True,
    example="src/lib.rs --position 12:8",
    show=lambda answer, args: msgspec.json.encode(_own_fields(answer)).decode(),
)
async def tcg_type(call: Call, args: TypeArgs) -> TypeAnswer:
    """Give the type or signature, and the documentation, of what stands at a position in a file or an unsaved draft."""
    from rust_ai_native.adapters.oracle.hover import type_at

    return await type_at(call, args, {})


@tool(
    "tcg complete",
    effects=READS,
    may_answer_running=True,
    private=True,
    example="src/lib.rs --position 12:8 --prefix un",
    show=lambda answer, args: pretty_json(answer.entries).decode(),
)
async def tcg_complete(call: Call, args: CompleteArgs) -> CompleteAnswer:
    """List the methods, fields and names that fit at a position in a file or an unsaved draft, best first.

    Each has its type, and `unsafe` marks an `unwrap` or `expect` that the conform gate would flag there.
    """
    from rust_ai_native.adapters.oracle.completion import complete

    return await complete(call, args, {})


@tool(
    "tcg scope",
    effects=READS,
    may_answer_running=True,
    private=True,
    example="src/account.rs",
    show=lambda answer, args: pretty_json(_own_fields(answer)).decode(),
)
async def tcg_scope(call: Call, args: ScopeArgs) -> ScopeAnswer:
    """List the names in scope in a file, with their types. Ask this before writing code there.

    Also gives the file's module path, the file that declares it, and the newtypes of both that guard their field.
    """
    from rust_ai_native.adapters.oracle.scope import scope

    return await scope(call, args, {})


def _serve(root: Path, args: Arguments) -> int:
    from rust_ai_native.adapters.oracle.relay import serve

    return serve(root)


REGISTRY = Registry([tcg_bench, tcg_complete, tcg_scope, tcg_type, tcg_validate])
STREAM_COMMANDS = [
    StreamCommand(
        words="tcg serve",
        doc="Answer the oracle's operations over stdio, one JSON object per line. This is not MCP.",
        example="< requests.ndjson",
        main=_serve,
    )
]
