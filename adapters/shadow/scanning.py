"""Finding the user's files that a build may read. This runs before every check, so it costs one `stat` a file."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from rust_ai_native.adapters.project.roots import is_worktree
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.signatures import Signature, is_settled, signature

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3
LARGE_FILE_BYTES = 32 * 1024**2
"""A larger file is copied only once the compiler asks for it."""

_NEVER = frozenset({".hg", ".jj", ".svn", "node_modules"})
_MARKS_A_CACHE = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_GIT_NAMES = frozenset({"HEAD", "packed-refs", "refs", "shallow"})
_SURROGATE = re.compile("[\ud800-\udfff]")
"""In a name that is not UTF-8, which no manifest or source can spell."""


class Link(Struct, frozen=True, array_like=True):
    target: str
    is_copied: bool
    """If not, the shadow's link leads to the user's own folder."""


class Found(Struct):
    files: dict[str, Signature] = {}
    folders: set[str] = set()
    links: dict[str, Link] = {}


class _Entries(Struct, frozen=True):
    files: list[str]
    folders: list[str]
    links: list[str]
    is_apart: bool
    """A cache or another checkout, which is copied only if the build asks for it."""


class Scanner:
    """Remembers each folder's entries for as long as the folder's own times stand."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[Signature, _Entries]] = {}

    def scan(self, starts: Iterable[str], skipped: frozenset[str]) -> Found:
        """Everything at or under `starts`, less the folders `skipped`."""
        found, targets, size = Found(), dict[str, str](), 0
        asked = set(starts)
        pending = list(asked)
        while pending:
            path = pending.pop()
            if path in found.folders or (path in skipped and path not in asked):
                continue
            entries = self._entries(path)
            if entries is None and os.path.isfile(path):
                found.files[path] = signature(path)
            if entries is None or (entries.is_apart and path not in asked):
                continue
            found.folders.add(path)
            pending += entries.folders
            for link in entries.links:
                targets[link] = os.path.realpath(link)
                pending += filter(_holds_source, [targets[link]])
            for file in entries.files:
                if (signed := signature(file)).size <= LARGE_FILE_BYTES:
                    found.files[file] = signed
                    size += signed.size
            if len(found.files) > MAX_FILES or size > MAX_BYTES:
                raise Refusal(
                    f"the workspace holds over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, too much to copy (reached "
                    f"in {path}); put a file named CACHEDIR.TAG in each large folder that the build does not read"
                )
        # What is reached through a symlink must not be copied too: the copy would be written through the link.
        if linked := {start for start in asked if any(f"{start}/".startswith(f"{link}/") for link in targets)}:
            return self.scan(asked - linked, skipped)
        found.links = {path: Link(each, each in found.files or each in found.folders) for path, each in targets.items()}
        return found

    def _entries(self, folder: str) -> _Entries | None:
        signed = signature(folder)
        if (known := self._folders.get(folder)) and known[0] == signed:
            return known[1]
        try:
            entries = _read(folder)
        except OSError:
            return None
        if is_settled(signed):
            self._folders[folder] = signed, entries
        return entries


def _read(folder: str) -> _Entries:
    with os.scandir(folder) as listing:
        named = {entry.name: entry for entry in listing}
    entries = _Entries([], [], [], not _MARKS_A_CACHE.isdisjoint(named) or is_worktree(named.get(".git")))
    for name, entry in named.items():
        if folder.endswith("/.git"):
            wanted = name in _GIT_NAMES
        elif name == ".git":
            wanted = entry.is_dir(follow_symlinks=False)  # A worktree's would lead git to the user's index.
        else:
            wanted = name not in _NEVER and not (name == "target" and "Cargo.toml" in named)
        if not wanted or _SURROGATE.search(name):
            continue
        if entry.is_symlink():
            entries.links.append(entry.path)
        elif entry.is_dir():
            entries.folders.append(entry.path)
        elif entry.is_file():
            entries.files.append(entry.path)
    return entries


def _holds_source(path: str) -> bool:
    """Whether to copy what a symlink leads to. Folders of other things can be vast, and stay linked."""
    if not os.path.isdir(path):
        return os.path.isfile(path) and signature(path).size <= LARGE_FILE_BYTES
    with suppress(OSError):
        return any(name == "Cargo.toml" or name.endswith(".rs") for name in os.listdir(path))
    return False
