"""Flags a cell that is constructed in `registry_gated_crate` outside `registry_file`. It runs only if both are set.

A cell is an item with a `cell` tag, and is matched by its bare name. A construction is a struct literal, a tuple or
unit value, or one of `new`, `default`, `builder`, `from`, `with_*` and their `new_*`, `from_*` and `try_*` forms.

Why: when one file chooses every implementation, a swap or a flag is a one-file change.

Fix: construct the cell in the registry file, and pass it in as its seam's trait.

Key: the cell's name. One frozen entry covers all of a file's constructions, so the report shows their count.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import DISCIPLINE, Hit, rule


@rule("R-001", DISCIPLINE + "guide#registry-and-flags")
def check(project: Project) -> Iterator[Hit]:
    registry, crate = project.rust.registry_file, project.rust.registry_gated_crate
    if registry is None or crate is None:
        return
    cells = {cell.item.name for cell in project.cells}
    for file in project.judged:
        if crate not in file.crate.names or file.path == project.spelled(registry):
            continue
        places = [(ctor.type_name, ctor.line) for ctor in file.facts.ctors if ctor.type_name in cells]
        places += [(name, line) for name in cells & file.facts.built.keys() for line in file.facts.built[name]]
        for name, line in places:
            problem = f"cell `{name}` is constructed outside the registry"
            fix = f"construct it in {registry}"
            yield Hit(file.path, line, name, problem, fix, f"Ctor({name})")
