"""Formatting the files that an agent changed, and no others."""

from collections.abc import Mapping
from pathlib import Path

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.gates.disabled import disabled_steps
from rust_ai_native.adapters.gates.formatting import uses_rustfmt
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.gates.tidying.formatting import format_listed, formatting_states, list_differences
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call


async def format_own_files(call: Call, before: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    """Gives the old content of those that it changed, by their paths from the root.

    `before` has what the agent's files held without its work. It refuses only if a program is missing: any other
    fault, such as a syntax error, is left for the check to name.
    """
    changes, sources = Changes(), {}
    try:
        sources = {file: read_for_edit(Path(file)).content for file in before if file.endswith(".rs")}
        if not sources or "fmt" in disabled_steps(call):
            return {}
        listings = await list_differences(call, await select_workspace(call), [])
        states = formatting_states(listings)
        if all(states.get(file, True) for file in sources):
            return {}
        # Adoption has answered the question, and has turned the step off if the answer was no.
        if call.path(SETTINGS).exists() or await _used_rustfmt(call, states, before, listings[-1].edition):
            await format_listed(call, listings, changes, [], only=sources)
    except Refusal as refusal:
        if isinstance(refusal, toolchain.Missing):
            raise
    return {file: sources[str(call.root / file)] for file in sorted(changes.files)}


async def _used_rustfmt(call: Call, states: dict[str, bool], before: Mapping[str, bytes | None], edition: str) -> bool:
    """By the project as it was without the agent's work."""
    earlier = [is_formatted for file, is_formatted in states.items() if file not in before]
    argv = (toolchain.rustfmt(), f"--edition={edition}")
    for file, content in before.items():
        if file in states and content:
            printed = await call.run(toolchain.command(call.root, *argv, stdin=content, stdout="keep", quiet=True))
            earlier.append(decoded(printed.stdout) == decoded(content))
    return uses_rustfmt(call.root, len(earlier), earlier.count(False))
