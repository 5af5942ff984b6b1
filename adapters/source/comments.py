"""Comments that state an invariant, such as `// MUST: hold the lock`."""

import re
from collections.abc import Iterable

from rust_ai_native.adapters.source.facts import MARKERS, Comment
from rust_ai_native.adapters.source.text import MaskedSource


def marked_comments(text: MaskedSource, markers: Iterable[str]) -> list[Comment]:
    source = text.source
    found: dict[int, Comment] = {}
    for marker in markers:
        for match in re.finditer(re.escape(marker.encode()), source):
            at = match.start()
            before_on_line = source[source.rfind(b"\n", 0, at) + 1 : at]
            if not before_on_line.lstrip(b"/*! \t").strip():
                is_real = text.code[at] == ord(" ")  # Only a comment is masked with spaces.
                found.setdefault(at, Comment(text.line(at), len(source), marker, is_real, in_reference=False))
    if found:
        in_reference = _comment_lines_in_reference(source)
        for comment in found.values():
            comment.in_reference = comment.line in in_reference and comment.marker in MARKERS
    return [comment for _, comment in sorted(found.items()) if comment.real or comment.in_reference]


def _comment_lines_in_reference(source: bytes) -> set[int]:
    """The lines that the reference takes for comments. It is blind to strings, so `"crates/*"` opens one."""
    lines = set()
    is_open = False
    for number, line in enumerate(source.split(b"\n"), 1):
        if is_open:
            is_open = b"*/" not in line
        elif not line.lstrip().startswith(b"//"):
            if b"/*" not in line:
                continue
            is_open = b"*/" not in line[line.index(b"/*") :]
        lines.add(number)
    return lines
