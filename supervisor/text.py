"""The one reader of text: whatever a file was saved with, it has no BOM and LF line ends here, as rustc reads it."""

import codecs
import re
from pathlib import Path

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def normalised(content: bytes) -> bytes:
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def decoded(content: bytes) -> str:
    """Bytes that are not UTF-8 become U+FFFD."""
    return normalised(content).decode(errors="replace")


def saved_text(path: str | Path) -> str | None:
    """`None` if the file cannot be read."""
    try:
        return decoded(Path(path).read_bytes())
    except OSError:
        return None


def without_colours(output: str) -> str:
    return _COLOUR.sub("", output)
