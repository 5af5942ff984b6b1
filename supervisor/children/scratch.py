"""Temporary folders for children. One that a killed process left goes when the next is made."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rust_ai_native.supervisor import NAME, locks

_PREFIX = f"{NAME}-scratch-"


@contextmanager
def scratch() -> Iterator[Path]:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            # An owner locks its folder before it writes there, so an empty one may be about to get its lock.
            if os.listdir(folder):
                with locks.attempt(locks.open_folder(folder)) as is_abandoned:
                    if is_abandoned:
                        shutil.rmtree(folder)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    with locks.attempt(locks.open_folder(folder)):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
