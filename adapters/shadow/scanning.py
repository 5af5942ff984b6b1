"""Finding the user's files that the shadow must hold. This runs before every check, so it costs one `stat` a file."""

import os
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, bare_stamp, stamp
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.tree import Contents, contents_of
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.adapters.shadow.repository import git_files
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3
LARGE_FILE_BYTES = 32 * 1024**2
"""A larger file is copied only if the build needs it."""
_GUESSED_FILES = 20_000
_GUESSED_BYTES = 512 * 1024**2


class Found(Struct):
    """By the user's absolute paths."""

    files: dict[str, Stamp] = {}
    folders: set[str] = set()
    links: dict[str, str] = {}
    """Each symlink, with the real path that it leads to."""
    made: dict[str, bytes] = {}
    """Files that get a text of ours."""
    of_git: set[str] = set()
    """Those of all these that belong to a repository, and not to the project."""
    on_demand: set[str] = set()
    """What is copied only if the build needs it: ignored paths, large files, and what symlinks lead to."""


def scan(call: Call, projects: Collection[str], needed: Collection[str] = (), skipped: Iterable[str] = ()) -> Found:
    """The folders `projects` less what git ignores, all that is at or under `needed`, and their repositories."""
    contents, needed = _contents(call, set(projects), set(needed), list(skipped))
    whole = tuple(f"{path}/" for path in needed)
    found = Found(folders=set(filter(_is_utf8, contents.folders)))
    found.on_demand = set(filter(_is_utf8, [*contents.ignored, *contents.links]))
    for path in filter(_is_utf8, contents.files):
        stamped = stamp(path)
        if stamped.size > LARGE_FILE_BYTES:
            found.on_demand.add(path)
        if stamped.size <= LARGE_FILE_BYTES or f"{path}/".startswith(whole):
            found.files[path] = stamped
    if len(found.files) > MAX_FILES or sum(each.size for each in found.files.values()) > MAX_BYTES:
        raise Refusal(
            f"the workspace holds over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, too much to copy; have git ignore "
            "each large folder that the build does not read, or put a file named CACHEDIR.TAG in it"
        )
    found.links = {path: target for path, target in contents.links.items() if _is_utf8(path + target)}
    _add_repositories(found, projects)
    return found


def is_too_large(paths: Iterable[str]) -> bool:
    """Whether these files and folders are too much to copy for a build that only may read them."""
    size = 0
    for count, file in enumerate(each for path in paths for each in chain([path], (node.path for node in walk(path)))):
        size += bare_stamp(file).size
        if count > _GUESSED_FILES or size > _GUESSED_BYTES:
            return True
    return False


def _contents(call: Call, projects: set[str], needed: set[str], skipped: list[str]) -> tuple[Contents, set[str]]:
    """Also gives `needed` as it was in the end: symlinks resolved, and with the ignored paths that lie under it."""
    while True:
        contents = contents_of(call, projects | needed, skipped)
        # What is reached through a symlink is copied at its real place, or the copy would be written through the link.
        links = tuple(f"{link}/" for link in contents.links)
        real_projects = {os.path.realpath(path) if f"{path}/".startswith(links) else path for path in projects}
        real_needed = {os.path.realpath(path) if f"{path}/".startswith(links) else path for path in needed}
        whole = tuple(f"{path}/" for path in real_needed)
        real_needed |= {path for path in contents.ignored if path.startswith(whole)}
        if (real_projects, real_needed) == (projects, needed):
            return contents, needed
        projects, needed = real_projects, real_needed


def _add_repositories(found: Found, projects: Collection[str]) -> None:
    tops = {top for project in projects if (top := top_of(Path(project)))}
    if any(os.path.exists(top / ".gitmodules") for top in tops):
        tops |= {Path(folder) for folder in found.folders if os.path.exists(f"{folder}/.git")}
    git = git_files(tops)
    found.files |= {path: stamp(path) for path in filter(_is_utf8, git.copied)}
    found.folders |= git.folders
    found.made = git.made
    found.of_git = git.copied | git.folders | set(git.made)


def _is_utf8(path: str) -> bool:
    """No manifest or source can spell a name that is not."""
    return path.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in path)
