"""The files that a failed build says it missed, which the user has and the shadow has not."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.shadow.tree import ShadowTree
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import saved_text

_UNREAD = re.compile(r"(?:failed to|couldn't) read (?:`([^`]+)`|(\S+): )")
_MODULE_FILES = re.compile(r'create file "([^"]+)" or "([^"]+)"')
_WORD = re.compile(r"[^\s`'\"():,<>]+")


def missed_packages(tree: ShadowTree, words: str) -> set[str]:
    """The folder of the package whose manifest cargo missed, and the manifests above it, which it may inherit from."""
    unread = _absent_files(tree, tree.workspace, _unread(words))
    manifests = [Path(path) for path in unread if path.endswith("/Cargo.toml")]
    above = [folder / "Cargo.toml" for manifest in manifests for folder in manifest.parent.parents]
    return {str(each.parent) for each in manifests} | {str(each) for each in above if each.is_file()}


def missed_by_rustc(tree: ShadowTree, errors: list[Diagnostic]) -> set[str]:
    """Included files and modules."""
    names = [name for error in errors for name in _unread(error.message)]
    names += [name for error in errors for pair in _MODULE_FILES.findall(error.rendered) for name in pair]
    missed = _absent_files(tree, tree.workspace, names)
    # A module's own modules lie beside it. Taking them now saves a build for each level.
    return missed | {str(module) for path in missed if path.endswith(".rs") for module in _modules_beside(Path(path))}


def packages_with_failed_code(tree: ShadowTree, errors: list[Diagnostic]) -> set[str]:
    """The folders of those whose build script failed, or in which a macro panicked."""
    folders = set(_failed_scripts(errors))
    for error in errors:
        if error.file and not error.code and error.message.endswith(" panicked"):
            above = map(str, Path(tree.workspace, error.file).parents)
            folders.add(next((each for each in above if tree.holds(f"{each}/Cargo.toml")), tree.workspace))
    return folders


def _failed_scripts(errors: list[Diagnostic]) -> dict[str, Diagnostic]:
    """By the folder of the script's package."""
    return {os.path.dirname(file): error for error in errors if error.file is None for file in error.files}


def missed_by_build_code(tree: ShadowTree, errors: list[Diagnostic]) -> set[str]:
    """The workspace's files that a failed build script or macro names in its last words."""
    missed: set[str] = set()
    for package, error in _failed_scripts(errors).items():
        missed |= _absent_files(tree, package, _WORD.findall(" ".join(error.notes)))
    for error in errors:
        if error.file and not error.code and not _UNREAD.search(error.message):
            words = _WORD.findall(" ".join([error.message, *error.notes]))
            missed |= _absent_files(tree, tree.workspace, [word for word in words if "/" in word])
    return {path for path in missed if path.startswith(f"{tree.workspace}/")}


def _unread(words: str) -> list[str]:
    """Older compilers put no quotes around the path."""
    return [quoted or plain for quoted, plain in _UNREAD.findall(words)]


def _modules_beside(file: Path) -> list[Path]:
    names = search.module_names(saved_text(file) or "").in_files
    candidates = (path for name in names for path in (file.with_name(f"{name}.rs"), file.parent / name / "mod.rs"))
    return [path for path in candidates if path.is_file()]


def _absent_files(tree: ShadowTree, folder: str, names: Iterable[str]) -> set[str]:
    paths = {os.path.join(folder, name) for name in names if "\0" not in name}
    absent = {path for path in paths if os.path.isfile(path) and not os.path.exists(tree.mirror(path))}
    # The two differ only where a symlink is on the way, and then either may be the one that is absent.
    return {os.path.normpath(path) for path in absent} | {os.path.realpath(path) for path in absent}
