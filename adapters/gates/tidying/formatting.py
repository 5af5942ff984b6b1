"""What `cargo fmt --all` does, with a list of the files that it changed."""

import os
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.metadata import with_path_dependencies
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.formatting import crate_roots_by_edition
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_NEWLINES = "Incorrect newline style in "
_QUOTED_LINES = 12


async def format_code(call: Call, selection: Selection, changes: Changes) -> None:
    """Over MCP no file outside the root is written, so rustfmt is first asked which files it would change."""
    roots = crate_roots_by_edition(await with_path_dependencies(call, selection.workspace))
    formatted: set[str] = set()
    faults: list[str] = []
    for edition, files in roots.items():
        unformatted, fault = await _rustfmt(call, edition, files, "--check")
        writable = files
        if outside := _outside(call, unformatted):
            faults.append(f"{outside[0]} is outside the root, so its crate was left; run `cargo fmt --all`")
            writable = [file for file in writable if await _stays_inside(call, edition, file)]
        if unformatted and writable:
            # rustfmt empties a file before it writes it, so it must not be stopped halfway.
            with trio.CancelScope(shield=True):
                written, fault = await _rustfmt(call, edition, writable)
            for path in written:
                call.wrote(Path(path))
            formatted.update(path.removeprefix(f"{call.root}/") for path in written)
        if fault:
            faults.append(fault)
    changes.add(f"{len(formatted)} formatted", *formatted)
    if faults:
        raise Refusal(faults[0])


async def _stays_inside(call: Call, edition: str, root_file: str) -> bool:
    unformatted, _ = await _rustfmt(call, edition, [root_file], "--check")
    return not _outside(call, unformatted)


def _outside(call: Call, paths: list[str]) -> list[str]:
    return [path for path in paths if not call.place.holds(path)]


async def _rustfmt(call: Call, edition: str, root_files: list[str], *flags: str) -> tuple[list[str], str | None]:
    """The files that it changed or would change, and its complaint if it could not read them all."""
    argv = [os.environ.get("RUSTFMT") or "rustfmt", *flags, "--files-with-diff", f"--edition={edition}", *root_files]
    finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
    toolchain.require_present("rustfmt", finished)
    names = [line.removeprefix(_NEWLINES) for line in os.fsdecode(finished.stdout).splitlines()]
    files = [os.path.normpath(name) for name in names if os.path.isfile(name)]
    said = [line for line in finished.output.text().splitlines() if not line.startswith("Warning")]
    # `--check` also exits 1 for a difference, about which it says nothing.
    if finished.ok or (finished.code == 1 and files and not any(said)):
        return files, None
    return files, "\n".join([f"rustfmt {finished.ending}:", *said[:_QUOTED_LINES]])
