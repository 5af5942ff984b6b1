"""Loading and saving what we remember about a project. Whatever is wrong with the file, it is only a miss.

So this is for what can be worked out again. What cannot belongs in `kept`.
"""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from rust_ai_native.supervisor import VERSION
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import remove, write_atomic

T = TypeVar("T")

_CHECKSUM_BYTES = 4


class Stored(Generic[T]):
    """One value of the type `shape`, in the folder `part` of the root's cache. `key` is any text that names it.

    A value is loaded only by the release that saved it, and only under the same `version`. With `most`, saving removes
    the oldest values of that part until so many are left. A path that may not be UTF-8 must be stored as bytes.
    """

    def __init__(self, root: Path, part: str, key: str, shape: type[T], *, version: str = "", most: int = 0) -> None:
        self._root = root
        self._part = part
        self._shape = shape
        self._most = most
        self._seed = zlib.crc32(f"{VERSION} {version}".encode())
        self._path = project_folder(root) / part / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:16]

    def load(self) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            content = memoryview(self._path.read_bytes())
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == self._checksum(payload):
                return msgspec.msgpack.decode(payload, type=self._shape)
        return None

    def save(self, value: T) -> None:
        """If the value cannot be saved, the old one stays."""
        with suppress(OSError, UnicodeEncodeError):
            self.save_or_raise(value)

    def save_or_raise(self, value: T) -> None:
        payload = msgspec.msgpack.encode(value)
        folder = project_cache(self._root, self._part)
        write_atomic(self._path, self._checksum(payload) + payload, durable=False)
        if self._most:
            _remove_oldest(folder, self._most)

    def forget(self) -> None:
        remove(self._path)

    def _checksum(self, payload: bytes | memoryview) -> bytes:
        return zlib.crc32(payload, self._seed).to_bytes(_CHECKSUM_BYTES)


def _remove_oldest(folder: Path, most: int) -> None:
    with suppress(OSError):  # Another process may be removing them too.
        newest_last = sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime_ns)
        for old in newest_last[:-most]:
            remove(old)
