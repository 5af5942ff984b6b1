"""Rewriting a file that people edit, keeping its BOM and its line ends."""

import codecs
from pathlib import Path

from rust_ai_native.supervisor.files import write_atomic


def rewrite(path: Path, text: str) -> None:
    """Write `text`, which has LF line ends, with the BOM and the line ends that the file has now."""
    old = path.read_bytes() if path.exists() else b""
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    write_atomic(path, bom + text.encode().replace(b"\n", line_end(old)))


def line_end(source: bytes) -> bytes:
    return b"\r\n" if source.partition(b"\n")[0].endswith(b"\r") else b"\n"
