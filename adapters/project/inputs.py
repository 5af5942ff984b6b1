"""Whether a project changed under a run, so that an old verdict is never given as current.

While a run lasts, its tests may write anything, so only sources, manifests, configuration, specs and baselines count.
Once it has ended, every file does.
"""

import hashlib
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from rust_ai_native.supervisor.tools.call import Call

Stamp = tuple[int, int, int, int]
_NEVER_ENTERED = frozenset({".git", ".hg", ".jj", ".ledger", "node_modules", "__pycache__", ".venv"})
_SUFFIXES = (
    ".rs",
    ".toml",
    "Cargo.lock",
    "rust-toolchain",
    ".cargo/config",
    "baseline.json",
    "specmap.json",
    ".jtd.json",
)
_CLOCK_GRAIN_NS = 50_000_000
"""File times come from a coarse clock, so a file this fresh can change again and keep its stamp."""


class _Digests:
    """Content hashes, kept across runs for as long as a file's stamp stands."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[str, tuple[Stamp, bytes]] = {}

    def of(self, stamps: dict[str, Stamp]) -> dict[str, bytes]:
        settled = time.time_ns() - _CLOCK_GRAIN_NS
        known, digests = self._known, {}
        for path, stamp in stamps.items():
            if (entry := known.get(path)) and entry[0] == stamp:
                digests[path] = entry[1]
                continue
            with suppress(OSError), open(self._root / path, "rb") as file:
                digests[path] = hashlib.file_digest(file, "sha256").digest()
        self._known = {path: (stamps[path], digest) for path, digest in digests.items() if stamps[path][0] < settled}
        return digests


class ProjectInputs:
    def __init__(self, call: Call) -> None:
        self._root = call.root
        self._call = call
        self._digests = call.shared(_Digests, call.root)
        self._at_start = self._read_inputs(self._stamps())
        self._at_end: dict[str, Stamp] | None = None

    def settle(self, written: Collection[Path]) -> list[str]:
        self._at_end = self._stamps()
        return self._changed_since_start(self._at_end, written)

    def changed(self, written: Collection[Path]) -> list[str]:
        now = self._stamps()
        if self._at_end is None:
            return self._changed_since_start(now, written)
        return [path for path in _differing(self._at_end, now) if not path.endswith((".log", ".jsonl"))]

    def _changed_since_start(self, stamps: dict[str, Stamp], written: Collection[Path]) -> list[str]:
        changed = _differing(self._at_start, self._read_inputs(stamps))
        return [path for path in changed if not self._written_by_run(path, stamps.get(path), written)]

    def _written_by_run(self, path: str, stamp: Stamp | None, written: Collection[Path]) -> bool:
        return self._root / path in written

    def _read_inputs(self, stamps: dict[str, Stamp]) -> dict[str, bytes]:
        return self._digests.of({path: stamp for path, stamp in stamps.items() if _is_input(path)})

    def _stamps(self) -> dict[str, Stamp]:
        is_project = (self._root / "Cargo.toml").exists()
        return dict(_walk(str(self._root), "")) if is_project else {}


def _is_input(path: str) -> bool:
    return path.endswith(_SUFFIXES) or path.startswith(("spec/", "discipline/registry/"))


def _differing(before: dict[str, bytes] | dict[str, Stamp], after: dict[str, bytes] | dict[str, Stamp]) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, Stamp]]:
    """Every file, less build output and other checkouts, such as the worktrees that agents make inside a project."""
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    if prefix and ("CACHEDIR.TAG" in entries or _is_worktree(entries.get(".git"))):
        return
    for name, entry in entries.items():
        with suppress(OSError):
            if entry.is_dir(follow_symlinks=False):
                if name not in _NEVER_ENTERED and not (name == "target" and "Cargo.toml" in entries):
                    yield from _walk(entry.path, f"{prefix}{name}/")
            elif entry.is_file():
                found = entry.stat()
                yield prefix + name, (found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino)


def _is_worktree(marker: os.DirEntry[str] | None) -> bool:
    """A submodule has a `.git` file too, and its sources do count."""
    return marker is not None and marker.is_file() and b"/worktrees/" in Path(marker.path).read_bytes()
