"""What was worked out from each file's content, kept in memory and on disk until that content changes."""

import hashlib
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, stamp
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.adapters.source.workers import in_workers
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.text import normalised
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")

FILE_BYTES = 16 * 1024 * 1024


class StoredValue(Struct, Generic[T], array_like=True, gc=False):
    stamp: Stamp
    digest: bytes
    value: T


class FileStore(ABC, Generic[T]):
    """Subclass it with `compute`, and get it with `call.shared(Subclass, call.root)`. Use it from the tool's thread.

    `code` names the packages that `compute` runs: a change to any of them empties the store.
    """

    def __init__(self, root: Path, name: str, shape: type[T], code: tuple[str, ...]) -> None:
        self.root = root
        self._shape = dict[str, StoredValue[shape]]  # type: ignore[valid-type]
        self._stored = Stored(root, "facts", name, self._shape, version=_identity(code))
        self._lock = threading.Lock()
        self._entries: dict[str, StoredValue[T]] | None = None

    @abstractmethod
    def compute(self, path: str, content: bytes) -> T:
        """The value of a file with this `normalised` content. It may run in a worker, and may fail to decode it."""

    @abstractmethod
    def unreadable(self, error: OSError | UnicodeDecodeError) -> T:
        """The value of a file that cannot be read. After an `OSError` it is not kept."""

    def finish(self, call: Call, path: str, content: bytes, value: T) -> T:
        """Whatever is left to do after `compute` in the tool's own thread, where a child can be run."""
        return value

    def still_holds(self, path: str, value: T) -> bool:
        """For a value that depends on more than the file's content."""
        return True

    def read(self, call: Call, paths: Iterable[str]) -> dict[str, T]:
        """The values of these root-relative files as they are now, in the order given. Callers must not change them.

        Each file becomes an input of the call, even if git ignores it.
        """
        with self._lock:
            if self._entries is None:
                self._entries = self._stored.load() or {}
            entries = self._entries
            values = {path: self._unchanged(path, entries.get(path)) for path in paths}
            call.journal.inputs.update(f"{self.root}/{path}" for path in values)
            to_reread = [path for path, value in values.items() if value is None]
            from_workers = self._compute_in_workers(call, [path for path in to_reread if path not in entries])
            changed = False
            for path in to_reread:
                call.checkpoint()
                entry, content = self._reread(path, from_workers.get(path))
                if content is not None:
                    entry.value = self.finish(call, path, content, entry.value)
                values[path] = entry.value
                if entry.digest and entry != entries.get(path):  # A file that cannot be read has no digest.
                    entries[path] = entry
                    changed = True
            if changed:
                for path in entries.keys() - values.keys():
                    if not os.path.exists(self.root / path):
                        del entries[path]
                self._stored.save(entries)
            return {path: value for path, value in values.items() if value is not None}

    def _compute_in_workers(self, call: Call, paths: list[str]) -> dict[str, StoredValue[T]]:
        """Unfinished entries for some of these files; for none, if they are too few to share out."""
        found: dict[str, StoredValue[T]] = {}
        for share in in_workers(call, type(self), paths):
            with suppress(msgspec.DecodeError):  # After an upgrade, a worker runs newer code than this process.
                found |= msgspec.msgpack.decode(share, type=self._shape)
        return found

    def encoded(self, paths: Iterable[str]) -> bytes:
        """A worker's part: these files' entries, not yet finished."""
        return msgspec.msgpack.encode({path: self._reread(path)[0] for path in paths})

    def _unchanged(self, path: str, entry: StoredValue[T] | None) -> T | None:
        if entry and entry.stamp == stamp(f"{self.root}/{path}") and self.still_holds(path, entry.value):
            return entry.value
        return None

    def _reread(self, path: str, from_worker: StoredValue[T] | None = None) -> tuple[StoredValue[T], bytes | None]:
        """The file's entry, and its content if the value is new."""
        stamped = stamp(self.root / path)
        try:
            content = read_file(self.root / path)
        except OSError as error:
            return StoredValue(MISSING, b"", self.unreadable(error)), None
        digest = hashlib.sha256(content).digest()[:16]
        old = self._entries and self._entries.get(path)
        if old and old.digest == digest and self.still_holds(path, old.value):
            return StoredValue(stamped, digest, old.value), None
        try:
            value = from_worker.value if from_worker and from_worker.digest == digest else self.compute(path, content)
        except UnicodeDecodeError as error:
            value = self.unreadable(error)
        return StoredValue(stamped, digest, value), content


def read_file(path: Path) -> bytes:
    """A file's `normalised` content."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > FILE_BYTES:
            raise OSError(f"it is over the limit of {FILE_BYTES >> 20} MiB; split it, or leave it out of the scan")
        return normalised(file.read())


def why_unreadable(error: OSError | UnicodeDecodeError) -> tuple[str, int]:
    """The cause, and its line: 0 if the file could not be read at all."""
    if isinstance(error, OSError):
        return error.strerror or str(error), 0
    line = error.object.count(b"\n", 0, error.start) + 1
    return f"line {line} is not UTF-8; save it as UTF-8", line


@cache
def _identity(packages: tuple[str, ...]) -> str:
    """Tells one installation of these packages from another, without importing them."""
    specs = filter(None, map(find_spec, packages))
    folders = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    nodes = (node for folder in folders for node in walk(folder, lambda inner: inner.name != "__pycache__"))
    files = [(node.name, os.stat(node.path)) for node in nodes if node.kind != "folder"]
    stamps = sorted((name, status.st_size, status.st_mtime_ns) for name, status in files)
    return repr(stamps)
