"""Since when each file has been at its path, and whether its content changed since the last look.

An mtime tells neither, since `mv`, `cp -p` and `tar` keep an old one. A ctime cannot be set back, so a file arrived no
earlier than its own ctime, that of a link to it, or that of a folder which was moved into place with it inside.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise

from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, bare_stamp, differs, digest_of, stamp

_DIGESTED_BYTES = 8 * 1024**2
"""A larger file counts as changed whenever it was touched."""


class Arrival(Struct, frozen=True, array_like=True, gc=False):
    stamp: Stamp
    digest: bytes
    """Empty if the content is not known."""
    at: int
    """In nanoseconds. For a file that is gone, when its folder last changed."""


class Arrivals(Struct):
    """Paths are kept as bytes, since a name need not be UTF-8."""

    looked_at: int = 0
    files: dict[bytes, Arrival] = {}

    def paths(self) -> set[str]:
        return set(map(os.fsdecode, self.files))


class FileSurvey:
    """The files `paths` as they are now, beside what the `last` look found. `root` and its parents never move.

    `after_tests` says that tests have just run, which leave files about and so touch folders without moving any.
    """

    def __init__(self, last: Arrivals, paths: Collection[str], root: str, *, after_tests: bool) -> None:
        self._after_tests = after_tests
        self._last = last
        self._root = f"{root}/"
        self._looked_at = time.time_ns()
        self._folder = cache(_with_link)
        self.changed: set[str] = set()
        """The files that are new to us or gone, or whose content differs."""
        self.files = {path: self._arrival(path) for path in paths}

    def remembered(self) -> Arrivals:
        present = {os.fsencode(path): found for path, found in self.files.items() if found.stamp != MISSING}
        return self._last if present == self._last.files else Arrivals(self._looked_at, present)

    def _arrival(self, path: str) -> Arrival:
        before, now = self._last.files.get(os.fsencode(path)), stamp(path)
        if before and not differs(path, before.stamp, now):
            return before if before.stamp == now else Arrival(now, before.digest, before.at)
        if now == MISSING:
            self.changed.add(path)
            return Arrival(now, b"", max(self._folder(folder).changed for folder in self._above(path)))
        digest = now.digest
        if not digest and now.size <= _DIGESTED_BYTES and os.path.isfile(path):
            digest = digest_of(path)
        if not (before and digest and before.digest == digest):
            self.changed.add(path)
        came_with_a_folder = before is not None and now.changed < self._last.looked_at
        moved = self._last_move(path, is_suspected=came_with_a_folder or not (before or self._after_tests))
        return Arrival(now, digest, max(_with_link(path).changed, moved))

    def _last_move(self, path: str, *, is_suspected: bool) -> int:
        """A move sets the ctime of a folder and of its parent. It leaves the folder's mtime, until a name is added."""
        folders = [self._folder(folder) for folder in self._above(path)]
        moves = (
            min(folder.changed, parent.changed)
            for folder, parent in pairwise(folders)
            if is_suspected or folder.modified < folder.changed
        )
        return max(moves, default=0)

    def _above(self, path: str) -> Iterator[str]:
        """The folders above `path`, up to the first that never moves."""
        folder = os.path.dirname(path)
        yield folder
        while not self._root.startswith(f"{folder.rstrip('/')}/"):
            folder = os.path.dirname(folder)
            yield folder


def _with_link(path: str) -> Stamp:
    """If `path` is a symlink, its ctime is the later of the link's and the target's."""
    found = bare_stamp(path)
    with suppress(OSError):
        return Stamp(found.modified, max(found.changed, os.lstat(path).st_ctime_ns), found.size, found.inode)
    return found
