"""Changing a file of the user's. The whole file must still be as it was read, so that no one's edit is lost."""

import codecs
import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.documents import read_bytes, text_of
from rust_ai_native.supervisor.files import write_if_unchanged


class Original(Struct, frozen=True):
    """A file as it was read. Writing raises `FileChanged` if it is no longer so."""

    path: Path
    content: bytes | None
    """`None` if there was no such file."""

    @property
    def text(self) -> str:
        """Without a BOM and with LF line ends. Empty if there was no such file."""
        return text_of(self.path, self.content or b"")

    def write(self, content: bytes) -> None:
        write_if_unchanged(self.path, self.content, content)

    def rewrite(self, text: str) -> None:
        self.write(self.encoded(text))

    def encoded(self, text: str) -> bytes:
        """`text`, which has LF line ends, with the BOM and the line ends that the file had."""
        old = self.content or b""
        bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        return bom + text.encode().replace(b"\n", line_end(old))


def read_for_edit(path: Path) -> Original:
    """Call it before anything else reads the file to decide on the change."""
    return Original(path, read_bytes(path) if os.path.exists(path) else None)


def line_end(source: bytes) -> bytes:
    return b"\r\n" if source.partition(b"\n")[0].endswith(b"\r") else b"\n"
