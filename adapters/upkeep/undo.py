"""Taking a codemod back, and only what is still as it was written.

The keeper of the codemod's guard also runs this module as a program, so a server that is killed outright
leaves nothing behind either. Running it twice does no harm.
"""

import errno
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.files import FileChanged, write_if_unchanged


class CellEdit(Struct, frozen=True):
    """Paths are bytes, since JSON cannot hold every file name as a string."""

    folders: list[bytes]
    """Those that the new files need, and that were not there."""
    files: list[tuple[bytes, bytes]]
    """The path and content of each new file."""
    library: bytes
    insertion: bytes
    """A declaration with its line ends, which went into the library at `offset`."""
    offset: int
    twins: int
    """How often the library had the declaration's text before, say in a comment or an inline module."""

    def undo(self) -> list[Path]:
        """The new files that stay, because someone has edited them."""
        with suppress(FileNotFoundError):
            self._take_out(_path(self.library))
        for name, content in self.files:
            with suppress(FileNotFoundError, NotADirectoryError):
                if _path(name).read_bytes() == content:
                    os.unlink(name)
        for folder in self.folders:
            with suppress(OSError):
                os.rmdir(folder)
        return [_path(name) for name, _ in self.files if os.path.exists(name)]

    def command(self) -> list[str]:
        return [sys.executable, "-P", "-m", __name__, msgspec.json.encode(self).decode()]

    def _take_out(self, library: Path) -> None:
        source, declaration = library.read_bytes(), self.insertion.strip()
        if source.count(declaration) > self.twins:
            # The library may have been edited meanwhile: lines moved, or their ends changed.
            piece = self.insertion if self.insertion in source else declaration
            starts = (found.start() for found in re.finditer(re.escape(piece), source))
            start = min(starts, key=lambda start: abs(start - self.offset))
            try:
                write_if_unchanged(library, source, source[:start] + source[start + len(piece) :])
            except FileChanged:
                self._take_out(library)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                # The check may have filled the disk. A file can still shrink where it is.
                with library.open("r+b") as file:
                    file.seek(start)
                    file.write(source[start + len(piece) :])
                    file.truncate()


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))


if __name__ == "__main__":
    msgspec.json.decode(sys.argv[1], type=CellEdit).undo()
