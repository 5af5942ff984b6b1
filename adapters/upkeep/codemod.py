"""Adding a cell to a library: three edits that stay only if they compile."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio
from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.conform.rules.cell_name_is_computed import computed_name
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.editing import line_end
from rust_ai_native.adapters.upkeep import module_list, specmark
from rust_ai_native.adapters.upkeep.results import CodemodReport
from rust_ai_native.adapters.upkeep.undo import Edit
from rust_ai_native.supervisor import NAME, locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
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
    """One at a time across servers: each would compile, and might undo, the other's half-made edit."""
    async with locks.holding(locks.open_file(project_cache(call.root, "locks") / "writing")):
        return await _add_cell(call, folder, cell)


async def _add_cell(call: Call, folder: str, cell: Cell) -> CodemodReport:
    selection = await select_workspace(call)
    package, library = _crate(call, selection.workspace, folder)
    source = call.path(library.src_path)
    texts = {
        call.path(str(source.with_name(f"{cell.module}.rs"))): _module(cell, library.name),
        call.path(str(package.folder / "tests" / f"{cell.module}_smoke.rs")): _smoke_test(cell, library.name),
    }
    async with trio.open_nursery() as nursery:
        for path in texts:
            nursery.start_soon(_format, call, package, library, texts, path)
    before = source.read_bytes()
    edit = _plan(call, source, before, cell, texts)
    build = CargoBuild("check", [*selection.only([package]).flags(), "--all-targets"])
    async with _undone_unless_finished(call, edit):
        if source.read_bytes() != before:
            raise Refusal(f"{source} changed as the codemod began; run it again")
        for name, content in edit.files:
            write_atomic(Path(os.fsdecode(name)), content)
        write_atomic(source, before[: edit.offset] + edit.insertion + before[edit.offset :])
        built = await run_build(call, selection.workspace, build)
        files = [*texts, source] if built.passed else edit.undo()
    if built.passed:
        verdict = f"added `{library.name}::{cell.module}::{cell.type_name}`; run `{NAME} specmap` to index it"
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


@asynccontextmanager
async def _undone_unless_finished(call: Call, edit: Edit) -> AsyncIterator[None]:
    """A waiting child spans the whole edit, so that its keeper undoes it if we are killed at any moment."""
    # If the server dies, stdin closes and `read` returns. Sleep, so that the keeper sees the death first and runs the
    # undo; a clean exit would skip it.
    waiter = toolchain.command(call.root, "sh", "-c", "echo; read -r _ || exec sleep 60", undo=edit.command())
    async with runner.open_peer(waiter) as guard:
        if not await guard.stdout.receive_some():
            raise Refusal(f"`sh` {await guard.wait()}, and the codemod needs it to be undone safely")
        try:
            yield
            with suppress(trio.BrokenResourceError):
                await guard.stdin.send_all(b"\n")
            if (ending := await guard.wait()) != Exited(0):
                raise Refusal(f"the codemod's guard {ending}, so the edits were undone; run it again")
        except BaseException:
            edit.undo()
            raise


def _crate(call: Call, workspace: Workspace, folder: str) -> tuple[Package, Target]:
    members = {package.folder.resolve(): package for package in workspace.members}
    if not (package := members.get(call.path(folder).resolve())):
        known = ", ".join(os.path.relpath(each, call.root) for each in members)
        raise Refusal(f"`{folder}` is not the folder of a workspace member; give one of {known}")
    if not package.library:
        raise Refusal(f"package `{package.name}` has no library, which its smoke test would import; add src/lib.rs")
    if not any(each.kind is None and "specmark" in (each.rename or each.name) for each in package.dependencies):
        manifest = os.path.relpath(package.manifest_path, call.root)
        raise Refusal(
            f"package `{package.name}` does not depend on `specmark`, which makes a cell's tags compile. If the "
            f"project has no such crate yet, run `{NAME} init --specmark`, then add under [dependencies] in "
            f"{manifest}: {specmark.manifest_line(call.root, package.folder)}"
        )
    return package, package.library


def _plan(call: Call, library: Path, source: bytes, cell: Cell, texts: dict[Path, str]) -> Edit:
    for path in (*texts, library.parent / cell.module / "mod.rs"):
        if os.path.lexists(path):
            raise Refusal(f"{os.path.relpath(path, call.root)} already exists; choose another name for the cell")
    offset, insertion = module_list.insertion(source, cell.module, os.path.relpath(library, call.root))
    end = line_end(source)
    return Edit(
        folders=[os.fsencode(path.parent) for path in texts if not os.path.lexists(path.parent)],
        files=[(os.fsencode(path), text.encode().replace(b"\n", end)) for path, text in texts.items()],
        library=os.fsencode(library),
        insertion=insertion,
        offset=offset,
        twins=source.count(insertion.strip()),
    )


async def _format(call: Call, package: Package, library: Target, texts: dict[Path, str], path: Path) -> None:
    """Long names wrap, and projects have styles of their own. Without rustfmt there is no `fmt` step to please."""
    argv = ("rustfmt", f"--edition={library.edition}", "--config=newline_style=Unix")
    command = toolchain.command(package.folder, *argv, stdin=texts[path].encode(), stdout="keep", quiet=True)
    if (finished := await call.run(command)).ok and finished.stdout:
        texts[path] = finished.stdout.decode()


def _module(cell: Cell, library: str) -> str:
    return f"""\
//! The `{cell.variant}` cell of the `{cell.seam}` seam.

use specmark::{{cell, spec}};

/// Implements the `{cell.seam}` seam.
///
/// ```
/// let _cell = {library}::{cell.module}::{cell.type_name};
/// ```
#[cell(seam = "{cell.seam}", variant = "{cell.variant}")]
#[spec(implements = {_string_literal(cell.uri)})]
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
    letters = (
        f"\\{each}" if each in '"\\' else each if each.isprintable() else f"\\u{{{ord(each):x}}}" for each in text
    )
    return f'"{"".join(letters)}"'
