"""Flags a cell that no file under its crate's `tests/` imports by name or constructs.

Why: a cell is safe to swap only if a test outside it pins what it does.

Fix: add an integration test that exercises the cell.

Key: the cell's name.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import DISCIPLINE, Hit, rule
from rust_ai_native.adapters.source.facts import FileFacts


@rule("cell-has-oracle", DISCIPLINE + "cards/scaffold-d-differential-oracle#ops")
def check(project: Project) -> Iterator[Hit]:
    for file, item in project.judged_cells():
        name, crate = item.name, file.crate
        tests = project.test_folder_files.get(crate.folder, [])
        if any(not test.in_src and _exercises(test.facts, name) for test in tests):
            continue
        line = next(each.line for each in file.facts.items if each.name == name)
        problem = f"cell `{name}` has no test"
        fix = f"add a test under `tests/` of `{crate.name}` that imports or constructs it"
        if project.rust.registry_file is not None and project.rust.registry_gated_crate in crate.names:
            fix = f"add a test under `tests/` of `{crate.name}` that imports it by name, and gets it from the registry"
        evidence = f"Item({name}) with no test that uses it"
        yield Hit(file.path, line, name, problem, fix, evidence)


def _exercises(test: FileFacts, name: str) -> bool:
    imported = (path for use in test.imports if name in use.tree for path, _ in use.leaves())
    is_constructed = name in test.built or any(ctor.type_name == name for ctor in test.ctors)
    return is_constructed or any(name in path for path in imported)
