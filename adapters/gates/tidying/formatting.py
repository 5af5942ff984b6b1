"""What `cargo fmt --all` does, with a list of the files that it changed.

rustfmt would empty each file and write it again, whatever was saved there meanwhile. So it only prints, and we write.
"""

import codecs
import os
import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import with_path_dependencies
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.formatting import crate_roots_by_edition
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.editing import Original, read_for_edit
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_NEWLINES = b"Incorrect newline style in "
_VISITED = b"Formatting "
_QUOTED_LINES = 12


class Listing(Struct, frozen=True):
    """What rustfmt says of the crates of one edition."""

    edition: str
    root_files: list[str]
    visited: list[bytes]
    differing: set[bytes]


async def count_unformatted(call: Call, selection: Selection) -> tuple[int, int]:
    """How many files rustfmt reads, and how many of them it would change."""
    states = formatting_states(await list_differences(call, selection, []))
    return len(states), sum(not is_formatted for is_formatted in states.values())


def formatting_states(listings: list[Listing]) -> dict[str, bool]:
    """Whether each file is formatted, by its real path."""
    return {str(_path(name)): name not in each.differing for each in listings for name in each.visited}


async def format_code(call: Call, selection: Selection, changes: Changes) -> None:
    faults: list[str] = []
    await format_listed(call, await list_differences(call, selection, faults), changes, faults)


async def format_listed(
    call: Call, listings: list[Listing], changes: Changes, faults: list[str], only: Collection[str] | None = None
) -> None:
    """Refuses at the end if there are `faults`. `only` has real paths."""
    formatted: set[str] = set()
    try:
        for each in listings:
            if not (differing := {name for name in each.differing if only is None or str(_path(name)) in only}):
                continue
            originals = {_path(name): read_for_edit(_path(name)) for name in sorted(differing)}
            output = await _rustfmt(call, each.edition, each.root_files, faults, "--emit=stdout")
            printed = _PrintedFiles(output, each.visited)
            for path, original in originals.items():
                try:
                    if not call.place.holds(str(path)):
                        raise Refusal(f"{path} is outside the root, so it was left; run `cargo fmt --all`")
                    if not os.access(path, os.W_OK):
                        raise Refusal(f"{path} is read-only, so it was left")
                    original.write(printed.content_for(original))
                    formatted.add(str(path).removeprefix(f"{call.root}/"))
                except Refusal as refusal:
                    faults.append(str(refusal))
    finally:
        changes.add(f"{len(formatted)} formatted", *formatted)
    if faults:
        raise Refusal("\n".join(dict.fromkeys(faults)))


async def list_differences(call: Call, selection: Selection, faults: list[str]) -> list[Listing]:
    listings = []
    for edition, files in crate_roots_by_edition(await with_path_dependencies(call, selection.workspace)).items():
        lines = (await _rustfmt(call, edition, files, faults, "--check", "--files-with-diff", "--verbose")).splitlines()
        visited = [line.removeprefix(_VISITED) for line in lines if line.startswith(_VISITED)]
        differing = {line.removeprefix(_NEWLINES) for line in lines}.intersection(visited)
        listings.append(Listing(edition, files, visited, differing))
    return listings


class _PrintedFiles:
    """rustfmt prints each file under a heading: its name, a colon and an empty line."""

    def __init__(self, output: bytes, names: list[bytes]) -> None:
        self._heading = re.compile(b"^(%b):\n\n" % b"|".join(map(re.escape, set(names))), re.MULTILINE)
        _, *pieces = self._heading.split(output)
        self._contents = dict(zip(map(_path, pieces[::2]), pieces[1::2], strict=True))

    def content_for(self, original: Original) -> bytes:
        old = original.content or b""
        if original.path not in self._contents or self._heading.search(old.replace(b"\r\n", b"\n")):
            raise Refusal(f"rustfmt did not give the text of {original.path}; run `cargo fmt --all`")
        bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        return bom + self._contents[original.path].removeprefix(codecs.BOM_UTF8)


def _path(name: bytes) -> Path:
    return Path(os.path.realpath(os.fsdecode(name)))


async def _rustfmt(call: Call, edition: str, root_files: list[str], faults: list[str], *flags: str) -> bytes:
    """What it printed. If it could not read some crate, it still does the others, and its complaint joins `faults`."""
    argv = [toolchain.rustfmt(), *flags, f"--edition={edition}", *root_files]
    finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
    toolchain.require_present("rustfmt", finished)
    said = [line for line in finished.output.text().splitlines() if not line.startswith("Warning")]
    complaint = "\n".join([f"rustfmt {finished.ending}:", *said[:_QUOTED_LINES]])
    if finished.code not in (0, 1):
        raise Refusal(complaint)  # What it printed may stop in the middle of a file.
    # `--check` also exits 1 for a difference, about which it says nothing.
    if not finished.ok and (any(said) or not finished.stdout):
        faults.append(complaint)
    return finished.stdout
