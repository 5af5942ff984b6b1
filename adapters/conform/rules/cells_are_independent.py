"""Flags a file that declares a cell and imports from the module of another cell.

Groups, `self`, `super` and renames are followed. A module that encloses the importer, or a crate's root, usually holds
the seam too, so there only the import of the cell itself counts; except as `crate::NAME`, which always does. A module
may import from its own submodules by a relative path.

Why: a cell that knows its sibling cannot be replaced, or removed, by itself.

Fix: depend on the seam's trait, and move what both need into a module that declares no cell.

Key: the name of the other cell's module. One frozen entry covers all of a file's imports of it, so the report shows
their count.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import DISCIPLINE, Hit, rule


@rule("R-002", DISCIPLINE + "guide#cells")
def check(project: Project) -> Iterator[Hit]:
    files_with_cells = {cell.file.path for cell in project.cells}
    names: dict[str, set[str]] = {}  # Of the cells, by module.
    stems: dict[tuple[str, str], set[str]] = {}  # The files with cells, by crate and file name.
    for cell in project.cells:
        module = cell.file.module
        names.setdefault(module, set()).add(cell.item.name)
        stem = cell.file.path.rpartition("/")[2].removesuffix(".rs")
        stems.setdefault((module.partition("::")[0], stem), set()).add(cell.file.path)
    for file in project.judged:
        if file.path not in files_with_cells:
            continue
        own = file.module.split("::")
        found: dict[tuple[int, str], Hit] = {}
        for use in file.facts.imports:
            by_reference = _stem_in_reference(use.path, own[0], file.path, stems)
            reached = [_cell_module(path, own, use.within, names) for path, _ in use.leaves()]
            for name in filter(None, [by_reference, *reached]):
                problem, fix = f"a cell imports its sibling `{name}`", "go through the seam's trait"
                found.setdefault((use.line, name), Hit(file.path, use.line, name, problem, fix, f"Import({use.path})"))
        yield from found.values()


def _stem_in_reference(path: str, own_crate: str, file: str, stems: dict[tuple[str, str], set[str]]) -> str | None:
    """The reference asks only whether an import's second segment is the name of another cell's file."""
    crate, stem, *_ = (*path.split("::"), "")
    files = stems.get((own_crate if crate == "crate" else crate, stem), set())
    return stem if files - {file} else None


def _cell_module(path: list[str], own: list[str], within: tuple[str, ...], cells: dict[str, set[str]]) -> str | None:
    """The last name of the other cell's module that an import reaches into."""
    is_relative = path[0] in ("self", "super")
    path = _absolute(path, [*own, *within])
    # The longest start of the path that is a module with cells.
    depth = next((depth for depth in range(len(path), 0, -1) if "::".join(path[:depth]) in cells), 0)
    module = path[:depth]
    if not module or module == own or (is_relative and module[: len(own)] == own):
        return None
    is_root_or_encloses_importer = depth == 1 or module == own[:depth]
    imports_a_cell = depth < len(path) and path[depth] in cells["::".join(module)]
    return module[-1] if imports_a_cell or not is_root_or_encloses_importer else None


def _absolute(path: list[str], here: list[str]) -> list[str]:
    """From the crate's name, for a path that is written in the module `here`."""
    if path[0] in ("self", "super"):
        start = here[: max(1, len(here) - path.count("super"))]
        return start + [segment for segment in path if segment not in ("self", "super")]
    return [here[0], *path[1:]] if path[0] == "crate" else path
