"""Files that are test code as a whole, because of how other files declare them."""

import posixpath
from collections import Counter
from collections.abc import Mapping

from rust_ai_native.adapters.source.facts import FileFacts, Module

_OWN_THEIR_FOLDER = ("lib.rs", "main.rs", "mod.rs")
_CRATE_ROOT_FOLDERS = ("/src/bin", "/tests")


def test_files(files: Mapping[str, FileFacts]) -> set[str]:
    """Those under `#![cfg(test)]`, and those that only `#[cfg(test)] mod` lines and other test files declare."""
    modules = [(path, module) for path, facts in files.items() for module in facts.modules]
    relocated = {child for path, module in modules if module.path is not None for child in _bodies(path, module)}
    children: dict[str, list[str]] = {}
    for_production: Counter[str] = Counter()
    pending = [path for path, facts in files.items() if facts.test_only]
    under_cfg = []
    for path, module in modules:
        bodies = files.keys() & _bodies(path, module)
        # A file directly in `src/bin` or `tests` may be a crate's root or a module: whichever body exists is meant.
        if not bodies and (path in relocated or f"/{path}".rpartition("/")[0].endswith(_CRATE_ROOT_FOLDERS)):
            bodies = files.keys() & _bodies(path, module, owns_folder=True)
        for child in bodies:
            if module.in_test:
                under_cfg.append(child)
            else:
                children.setdefault(path, []).append(child)
                for_production[child] += 1
    pending += (child for child in under_cfg if child not in for_production)
    found = set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            for child in children.get(path, ()):
                for_production[child] -= 1
                if not for_production[child]:
                    pending.append(child)
    return found


def test_files_in_reference(files: Mapping[str, FileFacts]) -> set[str]:
    """Those that the reference takes for test code."""
    return {
        child
        for path, facts in files.items()
        for module in facts.modules
        if module.test_in_reference and facts.parsed
        for child in _bodies(path, module)
    }


def _bodies(parent: str, module: Module, *, owns_folder: bool = False) -> tuple[str, ...]:
    """Where the file of `module` may be."""
    folder, _, name = parent.rpartition("/")
    if not (owns_folder or name in _OWN_THEIR_FOLDER or (module.path is not None and not module.within)):
        folder = parent.removesuffix(".rs")
    if module.within:
        folder = "/".join((folder, *module.within))
    body = f"{folder}/{module.name}" if module.path is None else posixpath.normpath(f"{folder}/{module.path}")
    return (body,) if body.endswith(".rs") else (f"{body}.rs", f"{body}/mod.rs")
