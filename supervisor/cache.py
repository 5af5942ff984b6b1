"""Where our own files live: a private user cache with one folder per project root."""

import hashlib
import os
from pathlib import Path

from rust_ai_native.supervisor import NAME, locks
from rust_ai_native.supervisor.files import write_atomic

CACHE_VARIABLE = "RUST_AI_NATIVE_CACHE"
ROOT_MARKER = "root"
_held_locks: dict[Path, int] = {}


def cache_home() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path(NAME)


def project_folder(root: Path) -> Path:
    """The cache folder of `root`, which may not exist yet."""
    return cache_home() / "projects" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


def project_cache(root: Path, part: str) -> Path:
    """Make and return the folder for one kind of file (`runs`, `facts`, `shadow`, ...) about `root`."""
    folder = project_folder(root)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _hold(root, folder)
    if not (folder / ROOT_MARKER).exists():
        write_atomic(folder / ROOT_MARKER, os.fsencode(root), durable=False)
    (folder / part).mkdir(exist_ok=True)
    return folder / part


def release_deleted() -> None:
    """Let go of the folders whose projects are gone, so that a server of many days does not keep them for good."""
    for root in [root for root in list(_held_locks) if not root.is_dir()]:
        os.close(_held_locks.pop(root))


def _hold(root: Path, folder: Path) -> None:
    """Share the lock `FOLDER.lock` from now on. Eviction needs it exclusively, so it spares the folder."""
    if root not in _held_locks:
        lock = locks.open_file(folder.with_suffix(".lock"))
        locks.lock(lock, shared=True)
        os.utime(lock)  # Eviction reads this as the time of last use.
        if _held_locks.setdefault(root, lock) != lock:  # Another thread was first.
            os.close(lock)
