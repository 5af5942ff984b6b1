"""Which files have changed since the last look.

rust-analyzer's own watcher lags behind a write and misses files in new folders, so we look before every operation.
"""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

_Stamp = tuple[int, int, int, int]
_TICK_NS = 2_000_000_000
"""The coarsest clock of a file system. A second write within one tick can leave the stamp as it was."""


class Disk:
    """Watches the `.rs` files and manifests under `trees`, and the single `files`, which need not exist."""

    def __init__(self, trees: Iterable[Path], files: Iterable[Path]) -> None:
        self._single = set(map(str, files))
        self._files: dict[str, _Stamp | None] = dict.fromkeys(self._single)
        self._folders: dict[str, _Stamp | None] = dict.fromkeys(map(str, trees))
        self._trees = set(self._folders)
        self._fresh: dict[str, int] = {}
        """The content's hash, for files written too lately for their stamp to be trusted."""
        self.changes()

    def sources(self) -> Iterator[Path]:
        trees = tuple(f"{tree}/" for tree in self._trees)
        return (
            Path(file)
            for file, stamp in self._files.items()
            if stamp and file.endswith(".rs") and file.startswith(trees)
        )

    def changes(self) -> set[Path]:
        """The files made, written or removed since the last call."""
        settled = time.time_ns() - _TICK_NS
        unlisted = [folder for folder, stamp in self._folders.items() if not stamp or stamp != _stamp(folder)]
        while unlisted:
            unlisted += self._list(unlisted.pop(), settled)
        doubtful = [file for file, stamp in self._files.items() if stamp != _stamp(file)]
        return {Path(file) for file in {*doubtful, *self._fresh} if self._has_changed(file, settled)}

    def _has_changed(self, file: str, settled: int) -> bool:
        before, now = self._files[file], _stamp(file)
        earlier = self._fresh.pop(file, None)
        is_fresh = now is not None and now[0] > settled
        content = _content_hash(file) if is_fresh or earlier is not None else 0
        if is_fresh:
            self._fresh[file] = content
        if now is None and file not in self._single:
            del self._files[file]
        else:
            self._files[file] = now
        return now != before or earlier not in (None, content)

    def _list(self, folder: str, settled: int) -> list[str]:
        """Note the folder's files, and return those of its folders that are new."""
        stamp = _stamp(folder)
        try:
            entries = list(os.scandir(folder))
        except OSError:
            if folder not in self._trees:
                del self._folders[folder]
            return []
        self._folders[folder] = stamp if stamp and stamp[0] <= settled else None
        if folder not in self._trees and _is_target(folder):
            return []
        new = []
        for entry in entries:
            if (entry.name.endswith(".rs") or entry.name == "Cargo.toml") and os.path.isfile(entry.path):
                self._files.setdefault(entry.path, None)
            elif entry.path not in self._folders and _may_hold_sources(entry):
                self._folders[entry.path] = None
                new.append(entry.path)
        return new


def _is_target(folder: str) -> bool:
    """Cargo tags the target folders that it makes, whatever their name."""
    is_usual = folder.endswith("/target") and os.path.exists(f"{folder}/../Cargo.toml")
    return is_usual or os.path.exists(f"{folder}/CACHEDIR.TAG")


def _may_hold_sources(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name == "node_modules":
        return False
    if not entry.is_symlink():
        return entry.is_dir()
    target = Path(os.path.realpath(entry.path))
    loops = any(Path(os.path.realpath(above)) == target for above in Path(entry.path).parents)
    return target.is_dir() and not loops


def _stamp(path: str) -> _Stamp | None:
    """The change time comes first: unlike the modification time, no copy or `touch` can set it back."""
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino


def _content_hash(file: str) -> int:
    try:
        return hash(Path(file).read_bytes())
    except OSError:
        return 0
