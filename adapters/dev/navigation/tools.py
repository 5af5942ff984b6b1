"""The declarations of the navigation tools."""

from rust_ai_native.adapters.dev.navigation.arguments import ItemArgs, OutlineArgs, RenameArgs, SymbolArgs
from rust_ai_native.adapters.dev.navigation.results import Outline, References, Rename, Symbols
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import READS, Registry, tool


@tool("find-symbol", effects=READS, may_answer_running=True, example="Account::open")
async def find_symbol(call: Call, args: SymbolArgs) -> Symbols:
    """Find each definition of a name, with its place, signature and docs.

    Searches the workspace, then std and the dependencies at the versions in use. An unknown name gets the nearest.
    """
    from rust_ai_native.adapters.dev.navigation.symbols import find

    return await find(call, args)


@tool("find-references", effects=READS, may_answer_running=True, example="Account::open")
async def find_references(call: Call, args: ItemArgs) -> References:
    """List the uses of an item across the workspace, by file, each with its line of source.

    For a trait, also its implementations. Mentions that cannot be resolved, as in disabled code or a doc example,
    are listed apart. An ambiguous name gets the candidates.
    """
    from rust_ai_native.adapters.dev.navigation.references import references

    return await references(call, args)


@tool("outline", effects=READS, example="src/lib.rs")
def outline(call: Call, args: OutlineArgs) -> Outline:
    """List a file's items with their signatures and lines, without bodies. Ask this before reading a long file."""
    from rust_ai_native.adapters.dev.navigation.outline import outline_of

    return outline_of(call, args.file)


@tool("rename-preview", effects=READS, may_answer_running=True, example="Account::open --new-name create | git apply")
async def rename_preview(call: Call, args: RenameArgs) -> Rename:
    """Give the diff that renames an item across the workspace, for `git apply`. It writes nothing.

    A module's files move with it. Mentions that the analyzer cannot resolve are listed.
    """
    from rust_ai_native.adapters.dev.navigation.rename import preview

    return await preview(call, args)


REGISTRY = Registry([find_references, find_symbol, outline, rename_preview])
