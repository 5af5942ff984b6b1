"""Which Rust files can bear on a trace. Searching their text is many times cheaper than parsing them all.

Each test may say yes needlessly, and never says no wrongly. A file that cannot be read passes them all, so the scan
names it.
"""

import os
import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from rust_ai_native.adapters.source.store import FILE_BYTES
from rust_ai_native.adapters.specmap.code import FileFilter

_BEFORE_A_NAME = (*b"fn struct enum union trait const static mut type mod".split(), b"r#", b"*/")
# The escapes by which a string can hold an anchor without spelling it out.
_ESCAPED_LETTER = re.compile(rb"\\(?:x[2-7]|u\{[0_]*[2-7]_*[0-9a-fA-F]_*\})")
_CONTINUATION = re.compile(rb"\\\r?\n\s*")


class TextSearch:
    """Each file is read once, however many questions are asked."""

    def __init__(self, root: Path) -> None:
        self._text = cache(partial(_read, root))

    def files_declaring(self, target: str) -> FileFilter:
        """The files that may hold an item or a command whose symbol ends with `target`."""
        name = re.split(r"[^\w\x80-\U0010ffff]", target)[-1]
        if not name:  # An impl, whose symbol is not spelled as its source is.
            return lambda path, module: True
        word = re.compile(re.escape(name.encode()) + rb"(?!\w)")

        def wanted(path: str, module: str) -> bool:
            if module.endswith(name):
                return True
            text = self._text(path)
            # A command is not spelled as its variant is, so any file with `Subcommand` or `subcommand` may hold it.
            if text is None or b"ubcommand" in text:
                return True
            return any(_may_be_declared(text, found.start()) for found in word.finditer(text))

        return wanted

    def files_citing(self, uris: Iterable[str]) -> FileFilter:
        """The files that may hold a tag with one of these URIs."""
        anchors = {b"#" + uri.rpartition("#")[2].encode() for uri in uris}
        if not anchors:
            return lambda path, module: False
        cited = re.compile(b'(?:%s)["~\\\\]' % b"|".join(map(re.escape, anchors)))

        def wanted(path: str, module: str) -> bool:
            text = self._text(path)
            if text is None or cited.search(text) or _ESCAPED_LETTER.search(text):
                return True
            joined, continuations = _CONTINUATION.subn(b"", text)
            return bool(continuations and cited.search(joined))

        return wanted


def files_holding(symbols: Iterable[str]) -> FileFilter:
    """The files whose modules may hold one of these whole symbols."""
    modules: set[str] = set()
    for symbol in symbols:
        segments = symbol.split("::")
        modules.update("::".join(segments[:count]) for count in range(1, len(segments) + 1))
    return lambda path, module: module in modules


def _may_be_declared(text: bytes, at: int) -> bool:
    """Whether a declaring keyword comes before this name, or something that could hide one."""
    before = text[max(at - 32, 0) : at]
    trimmed = before.rstrip()
    if trimmed.endswith(_BEFORE_A_NAME):
        return True
    is_cut_off = len(trimmed) < 8  # Too little is left to hold every keyword.
    may_follow_a_comment = b"\n" in before[len(trimmed) :]
    return is_cut_off or may_follow_a_comment or not trimmed.isascii()  # Rust also has spaces outside ASCII.


def _read(root: Path, path: str) -> bytes | None:
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:
            return file.read() if os.fstat(file.fileno()).st_size <= FILE_BYTES else None
    except OSError:
        return None
