"""The Rust examples in doc comments, and in Markdown files that are included as docs."""

import re
from collections.abc import Iterator

from msgspec import Struct

_DOC_MARK = re.compile(r"\s*//[/!]")
_FENCE = re.compile(r"\s*(```+|~~~+)(.*)")
_RUST_TAGS = re.compile(r"(?:rust|no_run|should_panic|compile_fail|ignore\S*|edition\d+|standalone_crate|E\d+|[\s,])*")
_HIDDEN_MARK = re.compile(r"(?<![^\n])( *)#(?= |\n)")


class DocExample(Struct, frozen=True):
    start: int
    """The offset of its first line in the file."""
    code: str
    """Its lines, with spaces in place of `///` and of the `#` that hides a line. So offsets are those of the file."""
    must_compile: bool

    @property
    def end(self) -> int:
        return self.start + len(self.code)


def examples_in(content: str, *, is_markdown: bool) -> Iterator[DocExample]:
    opening: re.Match[str] | None = None
    start, lines, offset = 0, list[str](), 0
    for line in content.split("\n"):
        offset += len(line) + 1
        mark = None if is_markdown else _DOC_MARK.match(line)
        if not is_markdown and not mark:
            # An attribute may stand between two lines of docs. Anything else ends them.
            opening = opening if line.lstrip().startswith("#") else None
            lines.append(" " * len(line) + "\n")
            continue
        text = " " * mark.end() + line[mark.end() :] if mark else line
        fence = _FENCE.match(text)
        if opening is None:
            opening, start, lines = fence, offset, []
        elif fence and fence[1].startswith(opening[1]) and not fence[2].strip():
            if _RUST_TAGS.fullmatch(tags := opening[2]):
                code = _HIDDEN_MARK.sub(r"\1 ", "".join(lines))
                yield DocExample(start, code, must_compile="ignore" not in tags and "compile_fail" not in tags)
            opening = None
        else:
            lines.append(f"{text}\n")
