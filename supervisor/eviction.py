"""Keeping the cache under its cap. A project's folder goes whole, and only while no process holds it."""

import os
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.supervisor import kept, locks, logs
from rust_ai_native.supervisor.cache import ROOT_MARKER, cache_home
from rust_ai_native.supervisor.errors import Refusal

CAP_VARIABLE = "RUST_AI_NATIVE_CACHE_MB"
DEFAULT_CAP_MB = 10_240
_TRIM_EVERY_SECS = 300
_PROJECT_FOLDER_GLOB = "[0-9a-f]" * 16


class CachedProject(Struct, frozen=True):
    folder: str
    root: str
    bytes: int
    last_used: float
    root_deleted: bool
    in_use: bool


def trim() -> None:
    """Get under the cap, unless some process has just done so: measuring visits every file."""
    stamp = cache_home() / "trimmed"
    try:
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _TRIM_EVERY_SECS:
            stamp.touch()
            evict(entries(), _cap_or_default())
    except OSError as error:
        logs.event("cache.failed", "warning", error=str(error))


def cap_bytes() -> int:
    given = os.environ.get(CAP_VARIABLE) or str(DEFAULT_CAP_MB)
    if not given.isdecimal():
        raise Refusal(f"{CAP_VARIABLE} is `{given}`; set it to a whole number of megabytes, such as {DEFAULT_CAP_MB}")
    return int(given) * 2**20


def entries() -> list[CachedProject]:
    """In the order that they would go: deleted projects, then the longest unused."""
    found = []
    for folder in cache_home().glob(f"projects/{_PROJECT_FOLDER_GLOB}"):
        with suppress(FileNotFoundError):  # Another process has just removed it.
            found.append(_entry(folder))
    return sorted(found, key=lambda entry: (not entry.root_deleted, entry.last_used))


def evict(present: list[CachedProject], cap: int, *, all_deleted: bool = False) -> list[CachedProject]:
    """Remove entries until the rest fit in `cap` bytes, and say which went."""
    import shutil

    total, removed = sum(entry.bytes for entry in present), []
    for entry in present:
        if (total > cap or (all_deleted and entry.root_deleted)) and _discard(Path(entry.folder)):
            logs.event("cache.evicted", root=entry.root, bytes=entry.bytes)
            total -= entry.bytes
            removed.append(entry)
    for discarded in cache_home().glob(f"projects/{_PROJECT_FOLDER_GLOB}.*.discarded"):
        shutil.rmtree(discarded, ignore_errors=True)
    return removed


def root_of(folder: Path) -> Path | None:
    try:
        return Path(os.fsdecode((folder / ROOT_MARKER).read_bytes()))
    except OSError:
        return None


def _cap_or_default() -> int:
    try:
        return cap_bytes()
    except Refusal as refusal:
        logs.event("cache.failed", "warning", error=str(refusal))
        return DEFAULT_CAP_MB * 2**20


def _entry(folder: Path) -> CachedProject:
    root = root_of(folder)
    with _try_exclusive_lock(folder) as is_unused:
        in_use = not is_unused
    size, last_used = _measure(folder)
    last_used = max(last_used, folder.with_suffix(".lock").stat().st_mtime)
    root_deleted = root is None or not os.path.isdir(root)
    return CachedProject(str(folder), str(root or "?"), size, last_used, root_deleted, in_use)


def _measure(folder: Path) -> tuple[int, float]:
    """Bytes on disk, and the last change to a folder. Hard links count once, and symlinks are not followed."""
    total, newest, linked = 0, 0.0, set()
    pending = [str(folder)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as children:
            for child in children:
                status = child.stat(follow_symlinks=False)
                if child.is_dir(follow_symlinks=False):
                    pending.append(child.path)
                    newest = max(newest, status.st_mtime)
                elif status.st_nlink > 1:
                    if status.st_ino in linked:
                        continue
                    linked.add(status.st_ino)
                total += status.st_blocks * 512
    return total, newest


def _discard(folder: Path) -> bool:
    """Renamed first, so that nobody ever builds on half of a folder, even if we die while removing it."""
    with _try_exclusive_lock(folder) as is_unused, suppress(FileNotFoundError):
        if is_unused:
            kept.move_out_of(folder)
            folder.rename(folder.with_suffix(f".{os.urandom(4).hex()}.discarded"))
            return True
    return False


def _try_exclusive_lock(folder: Path) -> AbstractContextManager[bool]:
    """Whether we got the folder's lock to ourselves."""
    return locks.attempt(locks.open_file(folder.with_suffix(".lock")))
