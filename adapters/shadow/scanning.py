"""Finding the user's files that a build may read. This runs before every check, so it costs one `stat` a file."""

import os
from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, stamp
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3
LARGE_FILE_BYTES = 32 * 1024**2
"""A larger file is copied only once the compiler asks for it."""

_GIT_NAMES = ("HEAD", "packed-refs", "shallow")


class Link(Struct, frozen=True, array_like=True):
    target: str
    is_copied: bool
    """If not, the shadow's link leads to the user's own folder."""


class Found(Struct):
    files: dict[str, Stamp] = {}
    folders: set[str] = set()
    links: dict[str, Link] = {}


def scan(call: Call, starts: Iterable[str], skipped: Iterable[str]) -> Found:
    """Everything at or under `starts`, less the folders `skipped`."""
    asked = set(starts)
    contents = contents_of(call, asked, skipped)
    # What is reached through a symlink must not be copied too: the copy would be written through the link.
    if linked := {start for start in asked if any(f"{start}/".startswith(f"{link}/") for link in contents.links)}:
        return scan(call, asked - linked, skipped)
    found = Found(folders=set(filter(_is_utf8, contents.folders)))
    for path in filter(_is_utf8, contents.files):
        if (stamped := stamp(path)).size <= LARGE_FILE_BYTES or path in asked:
            found.files[path] = stamped
    if len(found.files) > MAX_FILES or sum(each.size for each in found.files.values()) > MAX_BYTES:
        raise Refusal(
            f"the workspace holds over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, too much to copy; have git ignore "
            "each large folder that the build does not read, or put a file named CACHEDIR.TAG in it"
        )
    for folder in asked:
        _add_git_refs(found, f"{folder}/.git")
    for path, target in contents.links.items():
        if _is_utf8(path + target):
            found.links[path] = Link(target, target in found.files or target in found.folders)
    return found


def _add_git_refs(found: Found, git: str) -> None:
    if os.path.isdir(git):
        nodes = list(walk(f"{git}/refs"))
        files = [*(f"{git}/{name}" for name in _GIT_NAMES), *(node.path for node in nodes if node.kind == "file")]
        found.folders |= {git, f"{git}/refs", *(node.path for node in nodes if node.kind == "folder")}
        found.files |= {file: stamp(file) for file in files if os.path.isfile(file)}


def _is_utf8(path: str) -> bool:
    """No manifest or source can spell a name that is not."""
    return path.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in path)
