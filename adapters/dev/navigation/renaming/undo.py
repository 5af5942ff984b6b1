"""The record of a rename that is being written, and taking that rename back.

The record is saved before the first write and removed after the last, so its removal is the moment at which the rename
counts. A keeper runs this module as a program if the server is killed. Running it twice does no harm.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.files import FileChanged, remove, write_if_unchanged


class FileEdit(Struct, frozen=True):
    path: bytes
    """Before any move. Paths are bytes, since a file's name need not be UTF-8."""
    before: bytes
    after: bytes


class RenameRecord(Struct, frozen=True):
    """The edits are made first, and then the moves."""

    edits: list[FileEdit]
    moves: list[tuple[bytes, bytes]]


def undo_command(record_file: Path) -> list[str]:
    return [sys.executable, "-P", "-m", __name__, str(record_file)]


def undo_saved(record_file: Path) -> None:
    if record_file.exists():
        undo(msgspec.msgpack.decode(record_file.read_bytes(), type=RenameRecord), record_file)


def undo(record: RenameRecord, record_file: Path) -> None:
    """A file that someone has edited since is left as they saved it."""
    for old, new in reversed(record.moves):
        if os.path.lexists(new) and not os.path.lexists(old):
            os.renames(new, old)
        else:
            with suppress(OSError):
                os.removedirs(os.path.dirname(new))  # Only a folder that was made for the move is empty.
    for edit in record.edits:
        with suppress(FileChanged):
            write_if_unchanged(Path(os.fsdecode(edit.path)), edit.after, edit.before)
    remove(record_file)


if __name__ == "__main__":
    undo_saved(Path(sys.argv[1]))
