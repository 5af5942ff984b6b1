"""Formatting the files that an agent changed, and no others."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.gates.floor.plan import standing_skip_reasons
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.gates.tidying.formatting import format_code
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def format_own_files(
    call: Call, files: Collection[str], before_writing: Callable[[], Awaitable[None]]
) -> list[str]:
    """Gives those that it changed, relative to the root. What cannot be formatted is left for the compiler to name."""
    changes = Changes()
    with suppress(Refusal):
        if any(file.endswith(".rs") for file in files) and "fmt" not in standing_skip_reasons(call):
            await before_writing()
            await format_code(call, await select_workspace(call), changes, only=files)
    return sorted(changes.files)
