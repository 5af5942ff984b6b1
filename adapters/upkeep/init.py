"""Setting a project up."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.specmap import gate as specmap
from rust_ai_native.adapters.upkeep import specmark
from rust_ai_native.adapters.upkeep.results import InitReport
from rust_ai_native.adapters.upkeep.survey import Survey, survey, units
from rust_ai_native.adapters.upkeep.templates import starting_files
from rust_ai_native.adapters.upkeep.writer import Writer
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class _Named(Struct):
    """A policy's namespace, whatever is wrong with its other keys."""

    namespace: str


async def set_up(
    call: Call,
    namespace: str | None,
    *,
    force: bool,
    with_specmark: bool,
    adopting: bool,
    discipline: bool,
    search_secs: int,
) -> InitReport:
    """A namespace and `specmark` serve only the discipline, so they ask for it too."""
    has_discipline = any(os.path.lexists(call.root / name) for name in paths.DISCIPLINE)
    discipline = discipline or has_discipline or with_specmark or namespace is not None or not adopting
    if adopting:
        from rust_ai_native.adapters.upkeep import adopt

        await call.in_thread(adopt.require_readable, call, force)
        await adopt.require_known_names(call)
    if discipline:
        writer, report = await call.in_thread(_scaffold, call, namespace, force, with_specmark)
    else:
        writer, report = Writer(call, {}), InitReport(status="green", verdict="", files=[], notes=[])
    if adopting:
        await adopt.adopt(call, writer, report, search_secs, discipline=discipline)
    else:
        report.notes += await call.in_thread(_first_index, call, writer)
    report.files = list(writer.actions.values())
    return report


def _scaffold(call: Call, asked: str | None, force: bool, with_specmark: bool) -> tuple[Writer, InitReport]:
    found = survey(call.root)
    present = _present_namespace(call.root)
    may_rename = force or not present
    namespace = asked if asked and may_rename else present or _folder_namespace(call.root)
    names = [crate.name for crate in units(call.root, layout.crates(call.root, found.roots))]
    planned = starting_files(namespace, found, names)
    notes = [
        f"no rule sees the source of the member `{folder}`, which is not in a src/ folder under the root"
        for folder in found.unscanned
    ]
    if asked not in (None, namespace):
        notes.append(f"{paths.SPECMAP_CONFIG} keeps its namespace `{namespace}`; change it there, or pass --force")
    if with_specmark and (own := specmark.own_copy(call.root, found.members)):
        notes.append(f"the project keeps its own `specmark` ({own})")
    elif with_specmark:
        planned |= specmark.crate_files()
        notes += _manifest_lines(call.root, found)
    writer = Writer(call, planned)
    writer.write_planned(force=force)
    written = sum(file.action != "kept" for file in writer.actions.values())
    verdict = (
        f"init: wrote {written} and kept {len(planned) - written} starting file(s); the namespace is `{namespace}`"
    )
    return writer, InitReport(
        status="green", verdict=verdict, namespace=namespace, roots=found.roots, files=[], notes=notes
    )


def _present_namespace(root: Path) -> str | None:
    """Every tag spells it out, so even a forced `init` changes it only when told to."""
    try:
        return read_toml(root / paths.SPECMAP_CONFIG, _Named).namespace or None
    except Refusal:
        return None


def _folder_namespace(root: Path) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in root.name)
    return re.sub(r'[ #"\\]+', "-", printable) or "project"


def _manifest_lines(root: Path, found: Survey) -> Iterator[str]:
    """One line for all the members at one depth."""
    lines: dict[str, str] = {}
    for folder in found.members or ["."]:
        lines.setdefault(specmark.manifest_line(root, root / folder), str(Path(folder, "Cargo.toml")))
    for line, manifest in lines.items():
        others = ", and likewise for other crates" if len(found.members) > len(lines) else ""
        yield f"to use tags, add under [dependencies] in {manifest}{others}:\n{line}"


def _first_index(call: Call, writer: Writer) -> list[str]:
    if (call.root / paths.SPECMAP_INDEX).exists():
        rewritten = writer.actions[paths.SPECMAP_CONFIG].action != "kept"
        return [f"next: `{NAME} specmap` brings the index in line with its new policy"] if rewritten else []
    try:
        written = specmap.write(call)
    except Refusal as refusal:
        return [f"{paths.SPECMAP_INDEX} was not written: {refusal}. Then run `{NAME} specmap`"]
    writer.changed(paths.SPECMAP_INDEX, existed=False)
    if written.status != "green":
        return [written.verdict]
    return [f"next: `{NAME} floor`. It is red on untagged public items; `{NAME} init --adopt` accepts today's"]
