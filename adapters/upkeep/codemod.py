"""Adding a cell to a library: three edits that stay only if they compile."""

import os
from pathlib import Path

import trio
from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.conform.rules.cell_name_is_computed import computed_name
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.editing import line_end
from rust_ai_native.adapters.project.guarded import undone_unless_finished, writing_lock
from rust_ai_native.adapters.upkeep import module_list
from rust_ai_native.adapters.upkeep.results import CodemodReport
from rust_ai_native.adapters.upkeep.undo import CellEdit
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_if_unchanged
from rust_ai_native.supervisor.tools.call import Call


class Cell(Struct, frozen=True):
    module: str
    seam: str
    variant: str
    uri: str

    @property
    def type_name(self) -> str:
        return computed_name(self.variant, self.seam)


async def add_cell(call: Call, folder: str, cell: Cell) -> CodemodReport:
    async with writing_lock(call):
        return await _add_cell(call, folder, cell)


async def _add_cell(call: Call, folder: str, cell: Cell) -> CodemodReport:
    selection = await take_turn(call, await select_workspace(call))
    package, library = _crate(call, selection.workspace, folder)
    source = call.path(library.src_path)
    texts = {
        call.path(str(source.with_name(f"{cell.module}.rs"))): _module(cell, package, library.name),
        call.path(str(package.folder / "tests" / f"{cell.module}_smoke.rs")): _smoke_test(cell, library.name),
    }
    async with trio.open_nursery() as nursery:
        for path in texts:
            nursery.start_soon(_format, call, package, library, texts, path)
    before = source.read_bytes()
    edit = _plan(call, source, before, cell, texts)
    narrowed = selection.only([package])
    build = CargoBuild("check", [*narrowed.flags(), *narrowed.target_flags()])
    async with undone_unless_finished(call, edit.command(), edit.undo):
        for name, content in edit.files:
            write_if_unchanged(Path(os.fsdecode(name)), None, content)
        write_if_unchanged(source, before, before[: edit.offset] + edit.insertion + before[edit.offset :])
        built = await run_build(call, selection.workspace, build)
        files = [*texts, source] if built.passed else edit.undo()
    if files and not built.passed:
        # Someone has edited a new file, so it stays, and a second pass could only refuse. Let this result stand.
        async with call.writing():
            pass
    if built.passed:
        verdict = f"added `{library.name}::{cell.module}::{cell.type_name}`; run `{NAME} specmap` to index it"
        verdict += ", which needs its spec unit to exist"
        if not any(artifact.target.name == f"{cell.module}_smoke" for artifact in built.messages.artifacts):
            verdict += ". Its smoke test was not compiled: with `autotests = false` it needs a [[test]] entry"
    else:
        verdict = f"`cargo check` fails with the cell `{cell.module}`, so the edits were undone"
    return CodemodReport(
        status="green" if built.passed else "red",
        verdict=f"codemod: {verdict}",
        package=package.name,
        type_name=cell.type_name,
        files=[os.path.relpath(file, call.root) for file in files],
        errors=[error.rendered.rstrip() for error in built.messages.errors],
    )


def _crate(call: Call, workspace: Workspace, folder: str) -> tuple[Package, Target]:
    members = {package.folder.resolve(): package for package in workspace.members}
    if not (package := members.get(call.path(folder).resolve())):
        known = ", ".join(os.path.relpath(each, call.root) for each in members)
        raise Refusal(f"`{folder}` is not the folder of a workspace member; give one of {known}")
    if not package.library:
        raise Refusal(f"package `{package.name}` has no library, which its smoke test would import; add src/lib.rs")
    return package, package.library


def _plan(call: Call, library: Path, source: bytes, cell: Cell, texts: dict[Path, str]) -> CellEdit:
    for path in (*texts, library.parent / cell.module / "mod.rs"):
        if os.path.lexists(path):
            raise Refusal(f"{os.path.relpath(path, call.root)} already exists; choose another name for the cell")
    offset, insertion = module_list.insertion(source, cell.module, os.path.relpath(library, call.root))
    end = line_end(source)
    return CellEdit(
        folders=[os.fsencode(path.parent) for path in texts if not os.path.lexists(path.parent)],
        files=[(os.fsencode(path), text.encode().replace(b"\n", end)) for path, text in texts.items()],
        library=os.fsencode(library),
        insertion=insertion,
        offset=offset,
        twins=source.count(insertion.strip()),
    )


async def _format(call: Call, package: Package, library: Target, texts: dict[Path, str], path: Path) -> None:
    """Long names wrap, and projects have styles of their own. Without rustfmt there is no `fmt` step to please."""
    argv = (toolchain.rustfmt(), f"--edition={library.edition}", "--config=newline_style=Unix")
    command = toolchain.command(package.folder, *argv, stdin=texts[path].encode(), stdout="keep", quiet=True)
    if (finished := await call.run(command)).ok and finished.stdout:
        texts[path] = finished.stdout.decode()


def _module(cell: Cell, package: Package, library: str) -> str:
    """The tags are attributes where the package has the macros for them, and comments elsewhere."""
    tags = [
        f'cell(seam = "{cell.seam}", variant = "{cell.variant}")',
        f"spec(implements = {_string_literal(cell.uri)})",
    ]
    if any(each.kind is None and "specmark" in (each.rename or each.name) for each in package.dependencies):
        imports, lines = "use specmark::{cell, spec};\n\n", [f"#[{tag}]" for tag in tags]
    else:
        imports, lines = "", [f"// @{tag}" for tag in tags]
    return f"""\
//! The `{cell.variant}` cell of the `{cell.seam}` seam.

{imports}/// Implements the `{cell.seam}` seam.
///
/// ```
/// let _cell = {library}::{cell.module}::{cell.type_name};
/// ```
{lines[0]}
{lines[1]}
#[derive(Debug)]
pub struct {cell.type_name};
"""


def _smoke_test(cell: Cell, library: str) -> str:
    return f"""\
//! The first oracle of the `{cell.module}` cell. Grow it into a test of what the seam promises.

use {library}::{cell.module}::{cell.type_name};

#[test]
fn {cell.module}_cell_constructs() {{
    let _cell = {cell.type_name};
}}
"""


def _string_literal(text: str) -> str:
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return f"\\{letter}"
    return letter if letter.isprintable() else f"\\u{{{ord(letter):x}}}"
