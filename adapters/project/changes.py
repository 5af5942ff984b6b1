"""The one tracker of what changed, for staleness, the shadow, the source pass and the analyzer.

Why it is right: every write, rename or new link sets a file's ctime to the present, and no program can set it back.
So a file whose `stat` is what it was has not been touched, whatever was done to its mtime. The one exception is a
second write within the same tick of the file system's clock. A stamp of a file that young therefore also holds a
digest of its content, and is trusted only while the content still has that digest.

A stamp must be taken before the file is read. A write between the two then shows as a change at the next look.
"""

import hashlib
import os
import stat
import time
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

SETTLING_NS = 2 * 10**9
"""The coarsest tick of file times in use."""
_DIGESTED_BYTES = 32 * 1024**2
"""A larger file takes longer than a tick of the usual clocks to write."""


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    modified: int
    changed: int
    size: int
    inode: int
    digest: bytes = b""
    """Only of a file that was young when it was stamped."""


MISSING = Stamp(0, 0, 0, 0)


class Tracker(Struct):
    """The stamps of some files, as they were at the last `update`."""

    stamps: dict[str, Stamp] = {}

    def update(self, paths: Collection[str]) -> set[str]:
        """Track exactly `paths` from now on. Gives the files that were made, written or removed, or are new to us."""
        before, self.stamps = self.stamps, {path: stamp(path) for path in paths}
        changed = {path for path, now in self.stamps.items() if differs(path, before.get(path, MISSING), now)}
        return changed | {path for path in before.keys() - self.stamps.keys() if before[path] != MISSING}


def stamp(path: str | Path) -> Stamp:
    """Equal stamps mean equal content. Symlinks are followed."""
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    digest = b""
    if is_young(status.st_ctime_ns) and stat.S_ISREG(status.st_mode) and status.st_size <= _DIGESTED_BYTES:
        digest = digest_of(path)
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, digest)


def bare_stamp(path: str | Path) -> Stamp:
    """One `stat` and no digest: for a file's times, and for files that only we and our children write."""
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def differs(path: str, before: Stamp, now: Stamp) -> bool:
    """Whether the file was touched between two stamps. They can also be unequal because it has grown old meanwhile."""
    if before == now:
        return False
    if (before.modified, before.changed, before.size, before.inode) != (now.modified, now.changed, now.size, now.inode):
        return True
    return bool(before.digest) and before.digest != (now.digest or digest_of(path))


def is_young(changed_at: int) -> bool:
    return time.time_ns() - changed_at <= SETTLING_NS


def digest_of_content(content: bytes) -> bytes:
    """The same as `digest_of` a file that holds it."""
    return hashlib.sha256(content).digest()[:16]


def digest_of(path: str | Path) -> bytes:
    """Empty if the file cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").digest()[:16]
    except OSError:
        return b""
