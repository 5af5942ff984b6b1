"""Which files have changed since the last look.

rust-analyzer's own watcher lags behind a write and misses files in new folders, so we look before every operation.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from rust_ai_native.supervisor.signatures import UNKNOWN, Signature, is_settled, signature


class Disk:
    """Watches the `.rs` files and manifests under `trees`, and the single `files`, which need not exist."""

    def __init__(self, trees: Iterable[Path], files: Iterable[Path]) -> None:
        self._single = set(map(str, files))
        self._files: dict[str, Signature] = dict.fromkeys(self._single, UNKNOWN)
        self._folders: dict[str, Signature] = dict.fromkeys(map(str, trees), UNKNOWN)
        self._trees = set(self._folders)
        self._fresh: dict[str, int] = {}
        """The content's hash, for files written too lately for their signature to be trusted."""
        self.changes()

    def sources(self) -> Iterator[Path]:
        trees = tuple(f"{tree}/" for tree in self._trees)
        return (
            Path(file)
            for file, signed in self._files.items()
            if signed != UNKNOWN and file.endswith(".rs") and file.startswith(trees)
        )

    def changes(self) -> set[Path]:
        """The files made, written or removed since the last call."""
        unlisted = [
            folder for folder, signed in self._folders.items() if signed == UNKNOWN or signed != signature(folder)
        ]
        while unlisted:
            unlisted += self._list(unlisted.pop())
        doubtful = [file for file, signed in self._files.items() if signed != signature(file)]
        return {Path(file) for file in {*doubtful, *self._fresh} if self._has_changed(file)}

    def _has_changed(self, file: str) -> bool:
        before, now = self._files[file], signature(file)
        earlier = self._fresh.pop(file, None)
        is_fresh = not is_settled(now)
        content = _content_hash(file) if is_fresh or earlier is not None else 0
        if is_fresh:
            self._fresh[file] = content
        if now == UNKNOWN and file not in self._single:
            del self._files[file]
        else:
            self._files[file] = now
        return now != before or earlier not in (None, content)

    def _list(self, folder: str) -> list[str]:
        """Note the folder's files, and return those of its folders that are new."""
        signed = signature(folder)
        trusted = signed if is_settled(signed) else UNKNOWN
        try:
            entries = list(os.scandir(folder))
        except OSError:
            if folder not in self._trees:
                del self._folders[folder]
            return []
        self._folders[folder] = trusted
        if folder not in self._trees and _is_target(folder):
            return []
        new = []
        for entry in entries:
            if (entry.name.endswith(".rs") or entry.name == "Cargo.toml") and os.path.isfile(entry.path):
                self._files.setdefault(entry.path, UNKNOWN)
            elif entry.path not in self._folders and _may_hold_sources(entry):
                self._folders[entry.path] = UNKNOWN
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


def _content_hash(file: str) -> int:
    try:
        return hash(Path(file).read_bytes())
    except OSError:
        return 0
