"""Formatting the files that an agent changed, and no others."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.gates.floor.plan import standing_skip_reasons
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.gates.tidying.formatting import format_code
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def format_own_files(call: Call, files: Collection[str]) -> dict[str, bytes | None]:
    """Gives the old content of those that it changed, by their paths from the root.

    What cannot be formatted is left for the compiler to name.
    """
    changes, sources = Changes(), {}
    with suppress(Refusal):
        sources = {file: read_for_edit(Path(file)).content for file in files if file.endswith(".rs")}
        if sources and "fmt" not in standing_skip_reasons(call):
            await format_code(call, await select_workspace(call), changes, only=sources)
    return {file: sources[str(call.root / file)] for file in sorted(changes.files)}
