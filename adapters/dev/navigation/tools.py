"""The declarations of the navigation tools."""

from rust_ai_native.adapters.dev.navigation.arguments import ExpandArgs, ItemArgs, OutlineArgs, RenameArgs, SymbolArgs
from rust_ai_native.adapters.dev.navigation.results import (
    Expanded,
    Outline,
    References,
    Renamed,
    RenamePreview,
    Symbols,
)
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import OVERWRITES, READS, Registry, tool


@tool("find-symbol", effects=READS, may_answer_running=True, example="Account::open --body")
async def find_symbol(call: Call, args: SymbolArgs) -> Symbols:
    """Find where a name is defined, with its signature, docs and members, or its whole `body`.

    Looks in the workspace, then in std and the dependencies.
    """
    from rust_ai_native.adapters.dev.navigation.definitions import find

    return await find(call, args)


@tool("find-references", effects=READS, may_answer_running=True, example="Account::open")
async def find_references(call: Call, args: ItemArgs) -> References:
    """List the uses of an item in the workspace, each with its line of source, and a trait's implementations."""
    from rust_ai_native.adapters.dev.navigation.references import references

    return await references(call, args)


@tool("outline", effects=READS, example="src/lib.rs")
def outline(call: Call, args: OutlineArgs) -> Outline:
    """List a file's items with their signatures and lines, without bodies. Ask this before reading a long file."""
    from rust_ai_native.adapters.dev.navigation.outline import outline_of

    return outline_of(call, args.file)


@tool("expand-macro", effects=READS, may_answer_running=True, example="src/lib.rs --position 3:9")
async def expand_macro(call: Call, args: ExpandArgs) -> Expanded:
    """Show the code that a macro call, a derive or an attribute expands to. `position` points at its name."""
    from rust_ai_native.adapters.dev.navigation.expansion import expand

    return await expand(call, args)


@tool("rename", effects=OVERWRITES, scheduling="slow", example="Account::open --new-name create")
async def rename(call: Call, args: RenameArgs) -> Renamed:
    """Rename an item, module or variable everywhere, and save all files or none.

    Refused if the result does not compile or changes what a name means.
    """
    from rust_ai_native.adapters.dev.navigation.renaming.engine import apply

    return await apply(call, args)


@tool("rename-preview", effects=READS, scheduling="slow", example="Account::open --new-name create | git apply")
async def rename_preview(call: Call, args: RenameArgs) -> RenamePreview:
    """Give the diff that `rename` would write, for `git apply`, after the same checks. It writes nothing."""
    from rust_ai_native.adapters.dev.navigation.renaming.engine import preview

    return await preview(call, args)


REGISTRY = Registry([expand_macro, find_references, find_symbol, outline, rename, rename_preview])
