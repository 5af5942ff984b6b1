"""Files that are test code as a whole, because of how other files declare them."""

from collections.abc import Iterable, Mapping

from rust_ai_native.adapters.project.targets import TARGET_FOLDERS
from rust_ai_native.adapters.source.facts import FileFacts, Module
from rust_ai_native.adapters.source.module_files import (
    default_locations,
    explicit_location,
    files_owning,
    module_folder,
)
from rust_ai_native.adapters.source.module_walk import CrateRoot, ModuleFile, start_of, walk_modules
from rust_ai_native.adapters.source.tokens.conditional import ModuleDeclaration


def test_files(files: Mapping[str, FileFacts]) -> set[str]:
    """Those under `#![cfg(test)]`, and those that only `#[cfg(test)] mod` lines and other test files declare.

    A scan asks nothing of cargo, so each file that no other declares is taken for the root of a crate.
    """
    declarations = {path: _declarations(facts) for path, facts in files.items()}

    def walk_from(paths: Iterable[str]) -> list[ModuleFile]:
        starts = (start_of(CrateRoot("", path, ""), _folder_of(path)) for path in paths)
        return walk_modules(starts, lambda wanted: {path: declarations[path] for path in wanted if path in files})

    declaring = [path for path in files if declarations[path]]
    declared = {place.file for place in walk_from(declaring) if place.reached_through}
    places = walk_from(path for path in declaring if path not in declared)
    for_tests = {place.file for place in places if place.conditions}
    for_tests -= {place.file for place in places if not place.conditions}
    return for_tests | {path for path, facts in files.items() if facts.test_only}


def _declarations(facts: FileFacts) -> list[ModuleDeclaration]:
    return [
        ModuleDeclaration(
            each.name,
            each.path,
            each.within,
            each.within,
            ("test",) if each.in_test or facts.test_only else (),
            in_macro=False,
        )
        for each in facts.modules
    ]


def _folder_of(root: str) -> str:
    folder = root.rpartition("/")[0]
    return folder if f"/{folder}".endswith(tuple(f"/{each}" for each in TARGET_FOLDERS)) else module_folder(root)


def test_files_in_reference(files: Mapping[str, FileFacts]) -> set[str]:
    """Those that the reference takes for test code."""
    return {
        child
        for path, facts in files.items()
        for module in facts.modules
        if module.test_in_reference and facts.parsed
        for child in _possible_files(path, module_folder(path), module)
    }


def _possible_files(parent: str, parent_folder: str, module: Module) -> tuple[str, ...]:
    if module.path is None:
        return tuple(file for file, _ in default_locations(parent_folder, module.within, module.name))
    file, _ = explicit_location(parent, parent_folder, module.within, module.path)
    return (file,) if file.endswith(".rs") else files_owning(file)
