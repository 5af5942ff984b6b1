"""The files that a failed build says it missed, which the user has and the shadow has not."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import declared_by
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.shadow.tree import ShadowTree
from rust_ai_native.adapters.source.module_walk import declared_files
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
    # Taking a module's own modules now saves a build.
    modules = (path for path in missed if path.endswith(".rs"))
    declared = [file for path in modules for file in declared_files(path, saved_text(Path(path)) or "")]
    return missed | _absent_files(tree, tree.workspace, declared)


def watched_by_failed_scripts(errors: list[Diagnostic]) -> set[str]:
    """Cargo keeps no record of what such a script printed, and quotes it in its error."""
    watched: set[str] = set()
    for error in errors:
        if error.file is None:
            printed = "\n".join(line.strip() for line in error.rendered.splitlines())
            watched |= declared_by(printed, map(os.path.dirname, error.files)).watched
    return watched


def has_failed_build_code(errors: list[Diagnostic]) -> bool:
    """Whether a build script failed, or a macro panicked."""
    scripts = [error for error in errors if error.file is None and error.files]
    macros = [error for error in errors if error.file and not error.code and error.message.endswith(" panicked")]
    return bool(scripts or macros)


def missed_by_macros(tree: ShadowTree, errors: list[Diagnostic]) -> set[str]:
    """The workspace's files that a macro's own error names."""
    missed: set[str] = set()
    for error in errors:
        if error.file and not error.code and not _UNREAD.search(error.message):
            words = _WORD.findall(" ".join([error.message, *error.notes]))
            missed |= _absent_files(tree, tree.workspace, [word for word in words if "/" in word])
    return {path for path in missed if path.startswith(f"{tree.workspace}/")}


def _unread(words: str) -> list[str]:
    """Older compilers put no quotes around the path."""
    return [quoted or plain for quoted, plain in _UNREAD.findall(words)]


def _absent_files(tree: ShadowTree, folder: str, names: Iterable[str]) -> set[str]:
    paths = {os.path.join(folder, name) for name in names if "\0" not in name}
    absent = {path for path in paths if os.path.isfile(path) and not os.path.exists(tree.mirror(path))}
    # The two differ only where a symlink is on the way, and then either may be the one that is absent.
    return {os.path.normpath(path) for path in absent} | {os.path.realpath(path) for path in absent}
