"""Files that are test code as a whole, because of how other files declare them."""

import posixpath
from collections.abc import Iterator, Mapping

from rust_ai_native.adapters.source.facts import FileFacts, Module

_OWN_THEIR_FOLDER = ("lib.rs", "main.rs", "mod.rs")
_CRATE_ROOT_FOLDERS = ("/src/bin", "/tests")


def test_files(files: Mapping[str, FileFacts]) -> set[str]:
    """Those under `#![cfg(test)]`, and those that only `#[cfg(test)] mod` lines and other test files declare."""
    relocated = {
        child
        for path, facts in files.items()
        for module in facts.modules
        if module.path is not None
        for child in _bodies(path, module, owns_folder=False)
    }
    declared: dict[str, list[tuple[str, bool]]] = {}
    for path, facts in files.items():
        for module in facts.modules:
            # A file directly in `src/bin` or `tests` may be a crate's root or a module: whichever body exists is meant.
            may_own = path in relocated or f"/{path}".rpartition("/")[0].endswith(_CRATE_ROOT_FOLDERS)
            bodies = [child for child in _bodies(path, module, owns_folder=False) if child in files]
            if may_own and not bodies:
                bodies = [child for child in _bodies(path, module, owns_folder=True) if child in files]
            for child in bodies:
                declared.setdefault(child, []).append((path, module.in_test))
    found = {path for path, facts in files.items() if facts.test_only}
    while more := [
        path
        for path, parents in declared.items()
        if path not in found and all(in_test or parent in found for parent, in_test in parents)
    ]:
        found.update(more)
    return found


def classic_test_files(files: Mapping[str, FileFacts]) -> set[str]:
    """Those that the reference takes for test code."""
    return {
        child
        for path, facts in files.items()
        for module in facts.modules
        if module.classic_test and facts.parsed
        for child in _bodies(path, module, owns_folder=False)
    }


def _bodies(parent: str, module: Module, *, owns_folder: bool) -> Iterator[str]:
    """Where the file of `module` may be."""
    folder, _, name = parent.rpartition("/")
    if not (owns_folder or name in _OWN_THEIR_FOLDER or (module.path is not None and not module.within)):
        folder = parent.removesuffix(".rs")
    if module.within:
        folder = "/".join((folder, *module.within))
    body = f"{folder}/{module.name}" if module.path is None else posixpath.normpath(f"{folder}/{module.path}")
    yield from (body,) if body.endswith(".rs") else (f"{body}.rs", f"{body}/mod.rs")
