"""Files that are test code as a whole, because of how other files declare them."""

from collections import Counter
from collections.abc import Iterator, Mapping

from rust_ai_native.adapters.source.facts import FileFacts, Module
from rust_ai_native.adapters.source.module_files import (
    child_folder,
    explicit_location,
    files_owning,
    module_folder,
)

_CRATE_ROOT_FOLDERS = ("/src/bin", "/tests")


def test_files(files: Mapping[str, FileFacts]) -> set[str]:
    """Those under `#![cfg(test)]`, and those that only `#[cfg(test)] mod` lines and other test files declare."""
    children: dict[str, list[str]] = {}
    plain_declarations: Counter[str] = Counter()
    declared_for_tests = []
    for parent, module, child in _declarations(files):
        if module.in_test:
            declared_for_tests.append(child)
        else:
            children.setdefault(parent, []).append(child)
            plain_declarations[child] += 1
    pending = [path for path, facts in files.items() if facts.test_only]
    pending += (child for child in declared_for_tests if child not in plain_declarations)
    # A test file's `mod` lines are test code too. A file becomes one when the last of its plain declarations does.
    found = set()
    while pending:
        path = pending.pop()
        if path in found:
            continue
        found.add(path)
        for child in children.get(path, ()):
            plain_declarations[child] -= 1
            if plain_declarations[child] == 0:
                pending.append(child)
    return found


def _declarations(files: Mapping[str, FileFacts]) -> Iterator[tuple[str, Module, str]]:
    """Each `mod` line that leads to one of `files`: the file that holds it, itself, and the file that it leads to."""
    modules = [(path, module) for path, facts in files.items() for module in facts.modules]
    named_by_path = {
        child
        for path, module in modules
        if module.path is not None
        for child in _possible_files(path, module_folder(path), module)
    }
    for path, module in modules:
        children = files.keys() & _possible_files(path, module_folder(path), module)
        if not children:
            # A file directly in `src/bin` or `tests` may be a crate's root or a module. Whichever exists is meant.
            beside = path.rpartition("/")[0]
            if path in named_by_path or f"/{beside}".endswith(_CRATE_ROOT_FOLDERS):
                children = files.keys() & _possible_files(path, beside, module)
        for child in children:
            yield path, module, child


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
        return files_owning(child_folder(parent_folder, module.within, module.name))
    file, _ = explicit_location(parent, parent_folder, module.within, module.path)
    return (file,) if file.endswith(".rs") else files_owning(file)
