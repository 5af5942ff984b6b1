"""What is remembered, from pass to pass and from run to run, about files that changed while the project was judged."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import write_atomic

_PART, _FILE = "staleness", "outputs"


class OutputHistory(Struct):
    """By absolute path."""

    proven: set[str] = set()
    """Files that the kernel has seen a run write."""
    repeats: dict[str, int] = {}
    """In how many passes in a row a file was written by nobody that we could name."""
    scratch_folders: set[str] = set()
    """Those in or below which files were made or removed during the last pass."""


class OutputMemory:
    """A root's history: in the cache for other processes, and in memory in case the cache cannot be written."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._unstored: OutputHistory | None = None

    def load(self) -> OutputHistory:
        if self._unstored is not None:
            return self._unstored
        try:
            return msgspec.msgpack.decode((project_folder(self._root) / _PART / _FILE).read_bytes(), type=OutputHistory)
        except (OSError, msgspec.DecodeError):
            return OutputHistory()

    def save(self, history: OutputHistory) -> None:
        self._unstored = history
        with suppress(OSError, UnicodeEncodeError):
            write_atomic(project_cache(self._root, _PART) / _FILE, msgspec.msgpack.encode(history), durable=False)
            self._unstored = None
