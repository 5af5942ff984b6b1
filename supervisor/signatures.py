"""Telling from one `stat` that a file has changed."""

import os
import time
from pathlib import Path

from msgspec import Struct

SETTLING_NS = 2 * 10**9
"""The coarsest file times in use. A file younger than this can change again and keep its signature."""


class Signature(Struct, frozen=True, array_like=True, gc=False):
    modified: int
    changed: int
    """Unlike `modified`, no copy or `touch` can set this back."""
    size: int
    inode: int


UNKNOWN = Signature(0, 0, 0, 0)


def signature(path: str | Path) -> Signature:
    """`UNKNOWN` if there is no such file."""
    try:
        return signature_of(os.stat(path))
    except OSError:
        return UNKNOWN


def signature_of(status: os.stat_result) -> Signature:
    return Signature(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def is_settled(signed: Signature) -> bool:
    return time.time_ns() - signed.changed > SETTLING_NS
