"""The paths on disk that a build script or a macro may read."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import watched_names
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.walk import list_folder, walk
from rust_ai_native.adapters.shadow.build_code import FileReader
from rust_ai_native.adapters.shadow.hints import Spelled
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.tree import ShadowTree

GUESSED_FILES = 20_000
GUESSED_BYTES = 512 * 1024**2
"""A larger folder is not copied just because a literal spells its name."""

_NEVER_NEEDED = frozenset({".git", "target"})


def named_paths(tree: ShadowTree, readers: Iterable[FileReader]) -> set[str]:
    """The user's folders that the readers may read whole, and the files that they name and the shadow may lack."""
    found: set[str] = set()
    for reader in readers:
        for folder in _known_folders(tree, reader):
            found.update(_named_in(folder, reader.spelled))
        found.update(_named_above(tree, reader))
        found.update(filter(os.path.isfile, reader.given_paths))
    return {path for path in found if can_be_copied(tree, path)}


def watched_by_package(outcome: Outcome) -> dict[str, set[str]]:
    """The user's paths that each build script named with `rerun-if-changed`. The system's are read where they are."""
    tree = outcome.tree
    found: dict[str, set[str]] = {}
    folders = {package: folder for folder, package in outcome.packages_by_folder.items()}
    for attempt in outcome.attempts:
        if attempt.printed and (folder := folders.get(attempt.unit.package)):
            names = watched_names(attempt.printed)
            paths = [os.path.normpath(os.path.join(tree.mirror(folder), name)) for name in names]
            watched = {tree.original(path) for path in paths if path.startswith(f"{tree.folder}/")}
            found[attempt.unit.package] = found.get(attempt.unit.package, set()) | watched
    return found


def watched_paths(outcome: Outcome) -> set[str]:
    """Less whole packages, which a script watches in order to run after any change, and does not read."""
    paths = {path for watched in watched_by_package(outcome).values() for path in watched}
    return {path for path in paths - set(outcome.packages_by_folder) if can_be_copied(outcome.tree, path)}


def may_read(tree: ShadowTree, reader: FileReader, paths: Iterable[str]) -> bool:
    """Whether the reader names one of `paths`, also by way of a symlink."""
    given_files = [path for path in reader.given_paths if not os.path.isdir(path)]
    whole = tuple(f"{named}/" for named in [*_named_above(tree, reader), *given_files])
    folders = [f"{folder}/" for folder in _known_folders(tree, reader)]
    links = tree.listing.links.items()
    for real in paths:
        aliases = [link + real.removeprefix(target) for link, target in links if f"{real}/".startswith(f"{target}/")]
        for path in (real, *aliases):
            relatives = [path.removeprefix(folder) for folder in folders if path.startswith(folder)]
            if f"{path}/".startswith(whole) or any(reader.spelled.names(each.split("/")) for each in relatives):
                return True
    return False


def can_be_copied(tree: ShadowTree, path: str) -> bool:
    """Not build output or git's own files, and nothing that holds the workspace or the shadow itself."""
    real = os.path.realpath(path).rstrip("/")
    holds_us = any(f"{each}/".startswith(f"{real}/") for each in (tree.workspace, tree.folder))
    below = os.path.relpath(path, tree.workspace).split("/")
    return not holds_us and _NEVER_NEEDED.isdisjoint(below) and os.path.exists(path)


def is_too_large(path: str) -> bool:
    size = bare_stamp(path).size
    for count, node in enumerate(walk(path)):
        size += bare_stamp(node.path).size
        if count > GUESSED_FILES or size > GUESSED_BYTES:
            return True
    return size > GUESSED_BYTES


def _known_folders(tree: ShadowTree, reader: FileReader) -> list[str]:
    """Where a reader's relative paths may start: its working folder, what a variable names, and above if it climbs."""
    folders = {reader.folder, *reader.given_paths}
    if not reader.is_script:
        folders.add(tree.workspace)
    if reader.spelled.hints.climbs:
        top = top_of(Path(reader.folder)) or Path(tree.workspace)
        if top == Path(tree.workspace):
            top = top.parent
        folders |= {str(folder) for folder in Path(reader.folder).parents if folder.is_relative_to(top)}
    return sorted(folders - {"/"})


def _named_above(tree: ShadowTree, reader: FileReader) -> Iterator[str]:
    """The literals that climb with `..`."""
    for pattern in reader.spelled.hints.paths:
        if "../" in pattern:
            for folder in {reader.folder} if reader.is_script else {reader.folder, tree.workspace}:
                matches = glob.glob(pattern.replace("[", "[[]"), root_dir=folder, include_hidden=True)
                paths = (os.path.normpath(os.path.join(folder, match)) for match in matches)
                yield from (path for path in paths if not f"{reader.folder}/".startswith(f"{path}/"))


def _named_in(folder: str, spelled: Spelled) -> Iterator[str]:
    try:
        names = [name for name in list_folder(folder) if name not in _NEVER_NEEDED and spelled.has(name)]
    except OSError:
        return
    reads_whole_folders = spelled.hints.lists_folders or spelled.hints.passes_paths_on
    for name in names:
        path = f"{folder}/{name}"
        if not os.path.isdir(path) or (reads_whole_folders and spelled.ends_at(name)):
            yield path
        elif not Path(folder).resolve().is_relative_to(os.path.realpath(path)):  # A symlink can lead in a circle.
            inside = list(_named_in(path, spelled))
            yield from inside or ([path] if spelled.ends_at(name) else [])
