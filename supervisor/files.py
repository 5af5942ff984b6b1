"""Writing files so that no reader, and no crash, ever sees half of one."""

import os
from contextlib import suppress
from pathlib import Path


def write_atomic(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step, making its folders and keeping its permissions and any symlink to it.

    `durable` also survives a power cut. Caches turn it off, as they can be made again.
    """
    target = Path(os.path.realpath(path))
    staged = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(staged, "xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), target.stat().st_mode & 0o7777)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(staged, target)
    except BaseException as error:
        with suppress(OSError):
            staged.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, f"cannot write it: {error.strerror}", str(path)) from error
        raise
