"""Which Rust files can bear on a trace. Searching their text is many times cheaper than parsing them all.

Each test may say yes needlessly, and never says no wrongly. A file that cannot be read passes them all, so the scan
names it.
"""

import os
import re
from collections.abc import Iterable
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from rust_ai_native.adapters.source.store import FILE_BYTES
from rust_ai_native.adapters.specmap.code import Wanted

_BEFORE_A_NAME = (*b"fn struct enum union trait const static mut type mod".split(), b"r#", b"*/")
# The escapes by which a string can hold an anchor without spelling it out.
_ESCAPED_LETTER = re.compile(rb"\\(?:x[2-7]|u\{[0_]*[2-7]_*[0-9a-fA-F]_*\})")
_CONTINUATION = re.compile(rb"\\\r?\n\s*")


class Search:
    """Each file is read once, however many questions are asked."""

    def __init__(self, root: Path) -> None:
        self._text = cache(partial(_read, root))

    def declaring(self, target: str) -> Wanted:
        """The files that may hold an item or a command whose symbol ends with `target`."""
        name = re.split(r"[^\w\x80-\U0010ffff]", target)[-1]
        if not name:  # An impl, whose symbol is not spelled as its source is.
            return lambda path, module: True
        word = re.compile(re.escape(name.encode()) + rb"(?!\w)")

        def wanted(path: str, module: str) -> bool:
            if module.endswith(name) or (text := self._text(path)) is None or b"ubcommand" in text:
                return True
            return any(_may_be_declared(text, found.start()) for found in word.finditer(text))

        return wanted

    def citing(self, uris: Iterable[str]) -> Wanted:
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


def holding(symbols: Iterable[str]) -> Wanted:
    """The files whose modules may hold one of these whole symbols."""
    modules = {prefix for symbol in symbols for prefix in accumulate(symbol.split("::"), "{}::{}".format)}
    return lambda path, module: module in modules


def _may_be_declared(text: bytes, at: int) -> bool:
    """Whether a declaring keyword comes before this name, or something that could hide one."""
    before = text[max(at - 32, 0) : at]
    trimmed = before.rstrip()
    return (
        len(trimmed) < 8 or trimmed.endswith(_BEFORE_A_NAME) or b"\n" in before[len(trimmed) :] or not trimmed.isascii()
    )


def _read(root: Path, path: str) -> bytes | None:
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:
            return file.read() if os.fstat(file.fileno()).st_size <= FILE_BYTES else None
    except OSError:
        return None
