"""Temporary folders for children. One that a killed process left goes when the next is made."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rust_ai_native.supervisor import NAME, locks

_PREFIX = f"{NAME}-scratch-"


@contextmanager
def scratch() -> Iterator[Path]:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), locks.attempt(locks.open_folder(folder)) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(folder)
    with ExitStack() as held:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        while not _hold(folder, held):
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def _hold(folder: Path, held: ExitStack) -> bool:
    """False if another process has taken the new folder for an abandoned one."""
    with suppress(FileNotFoundError):
        return held.enter_context(locks.attempt(locks.open_folder(folder))) and folder.exists()
    return False
