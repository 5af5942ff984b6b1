"""Finding what a build needs from beyond the files that were copied: a path dependency, an included file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.shadow.tree import Tree
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import saved_text

_UNREAD = re.compile(r"(?:failed to|couldn't) read `([^`]+)`")


def wanted_by_cargo(tree: Tree, words: str) -> set[str]:
    """The package whose manifest cargo missed, with the manifests above it, which it may inherit from."""
    manifests = [Path(path) for path in _unread(tree, words) if path.endswith("/Cargo.toml")]
    above = [folder / "Cargo.toml" for manifest in manifests for folder in manifest.parent.parents]
    return {str(each.parent) for each in manifests} | {str(each) for each in above if each.is_file()}


def wanted_by_errors(tree: Tree, errors: list[Diagnostic]) -> set[str]:
    """The files that rustc missed, and whatever a failed build script names."""
    wanted = {path for error in errors for path in _unread(tree, error.message)}
    # A module's own modules lie beside it, and rustc does not say where it looked for those.
    wanted |= {str(module) for path in wanted if path.endswith(".rs") for module in _modules_beside(Path(path))}
    for script in (Path(file) for error in errors if error.file is None for file in error.files):
        named = (_path_in(literal) for literal in search.string_literals(saved_text(script) or ""))
        wanted.update(_missing(tree, [str(script.parent / path) for path in named if path]))
    return wanted


def _path_in(literal: str) -> str | None:
    """What a literal would name from the package's folder. It may start with a `{}` for that folder."""
    path = literal.rpartition("}")[2].strip("/")
    return path if path.strip("./") and "\0" not in path and path != "target" else None


def _modules_beside(file: Path) -> list[Path]:
    names = search.module_names(saved_text(file) or "").in_files
    return [path for name in names for path in (file.with_name(f"{name}.rs"), file.with_name(name)) if path.exists()]


def _unread(tree: Tree, words: str) -> Iterator[str]:
    paths = (os.path.join(tree.workspace, path) for path in _UNREAD.findall(words))
    return (path for path in _missing(tree, list(paths)) if os.path.isfile(path))


def _missing(tree: Tree, paths: list[str]) -> Iterator[str]:
    for path in map(os.path.normpath, paths):
        if os.path.exists(path) and path not in tree.listing.files and path not in tree.listing.folders:
            yield path
