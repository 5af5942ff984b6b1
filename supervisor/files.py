"""Writing files so that no reader, and no crash, ever sees half of one; and removing them."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from rust_ai_native.supervisor import locks, system
from rust_ai_native.supervisor.errors import Refusal

_on_write: ContextVar[Callable[[Path], None] | None] = ContextVar("on_write", default=None)


class FileChanged(Refusal):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} changed during the call, so it was not written; repeat the call")


@contextmanager
def noting_writes(note: Callable[[Path], None]) -> Iterator[None]:
    """Tell `note` of each file that the block writes, also in its tasks and threads."""
    token = _on_write.set(note)
    try:
        yield
    finally:
        _on_write.reset(token)


def write_atomic(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step, making its folders and keeping its permissions and any symlink to it.

    `durable` also survives a power cut. Caches turn it off, as they can be made again.
    """
    _write(path, content.encode() if isinstance(content, str) else content, durable, lambda: None)


def write_if_unchanged(path: Path, read: bytes | None, content: bytes) -> None:
    """`write_atomic` for a file that others may edit. It must still hold `read`, or with `None` still be missing.

    It may also hold `content` already, as when two servers make the same change.
    """

    def checked_content() -> bytes | None:
        now = path.read_bytes() if path.exists() else None
        if now not in (read, content):
            raise FileChanged(path)
        return now

    if checked_content() != content:
        _write(path, content, True, checked_content)


def _write(path: Path, content: bytes, durable: bool, before_replacing: Callable[[], object]) -> None:
    target = Path(os.path.realpath(path))
    stem = f".{target.name[:50]}."
    staged = target.with_name(f"{stem}{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_leftovers(target.parent, stem)
        unnamed = _open_unnamed(target.parent)
        with open(staged, "xb") if unnamed is None else open(unnamed, "wb") as file:
            with suppress(OSError):
                locks.lock(file.fileno())
            file.write(content)
            file.flush()
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), target.stat().st_mode & 0o7777)
            if durable:
                os.fsync(file.fileno())
            if unnamed is not None:
                # Python follows the link only if it is given a folder's descriptor, which an absolute path ignores.
                os.link(f"/proc/self/fd/{unnamed}", staged, src_dir_fd=unnamed)
            before_replacing()
            os.replace(staged, target)
        if note := _on_write.get():
            note(path)
            note(target)
    except BaseException as error:
        with suppress(OSError):
            staged.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, f"cannot write it: {error.strerror}", str(path)) from error
        raise


def remove(path: str | Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def _open_unnamed(folder: Path) -> int | None:
    """A file that a kill cannot leave behind, where the system has them."""
    if system.USES_LINUX and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _remove_leftovers(folder: Path, stem: str) -> None:
    """Of writers that were killed. A live one has its file locked before there is anything in it."""
    for name in os.listdir(folder):
        if name.startswith(stem) and re.fullmatch(r"[0-9a-f]{8}\.tmp", name[len(stem) :]):
            with suppress(OSError), open(folder / name, "rb") as file:
                if os.fstat(file.fileno()).st_size and locks.try_lock(file.fileno(), shared=True):
                    os.unlink(folder / name)
