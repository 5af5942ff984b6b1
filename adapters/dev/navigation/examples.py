"""The Rust examples in doc comments, and in Markdown files that are included as docs."""

import re
from collections.abc import Iterator

from msgspec import Struct

_DOC_MARK = re.compile(r"\s*//[/!]")
_BLOCK_MARK = re.compile(r"\s*/\*(?:!|\*(?![*/]))")
_STAR = re.compile(r"\s*\*(?!/)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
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
    outside_fences: list[tuple[int, str | None]] = []
    source_lines = content.split("\n")
    for line, text in zip(source_lines, source_lines if is_markdown else _doc_lines(source_lines), strict=True):
        if opening is None or text is None:
            outside_fences.append((offset, text))
        offset += len(line) + 1
        if text is None:
            # An attribute may stand between two lines of docs. Anything else ends them.
            opening = opening if line.lstrip().startswith("#") else None
            lines.append(" " * len(line) + "\n")
            continue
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
    yield from _indented_examples([*outside_fences, (offset, None)])


def _indented_examples(lines: list[tuple[int, str | None]]) -> Iterator[DocExample]:
    """Markdown also takes for code what is indented by four after a blank line, unless it continues a list item."""
    margin: int | None = None
    start, code, follows_blank, in_list = 0, "", True, False
    for offset, text in lines:
        if text is not None and not text.strip():
            code += f"{text}\n" if code else ""
            follows_blank = True
            continue
        indent = len(text) - len(text.lstrip()) if text else 0
        margin = indent if margin is None else min(margin, indent)
        is_indented = text is not None and indent >= margin + 4 and not _FENCE.match(text)
        if is_indented and (code or (follows_blank and not in_list)):
            start = start if code else offset
            code += f"{text}\n"
        else:
            if code:
                yield DocExample(start, _HIDDEN_MARK.sub(r"\1 ", code), must_compile=True)
            code = ""
            in_list = bool(_LIST_ITEM.match(text or "")) or (in_list and indent > margin)
        follows_blank = False
        if text is None:
            margin = None


def _doc_lines(lines: list[str]) -> Iterator[str | None]:
    """Each line with spaces in place of its comment marks, or `None` if it is no part of a doc comment."""
    index = 0
    while index < len(lines):
        if _BLOCK_MARK.match(lines[index]):
            block = _block_from(lines, index)
            yield from _without_block_marks(block)
            index += len(block)
        else:
            yield _blanked(lines[index], _DOC_MARK) if _DOC_MARK.match(lines[index]) else None
            index += 1


def _block_from(lines: list[str], first: int) -> list[str]:
    """The lines of the comment that opens in the line `first`. Comments nest."""
    depth = 0
    for index in range(first, len(lines)):
        depth += lines[index].count("/*") - lines[index].count("*/")
        if depth <= 0:
            return lines[first : index + 1]
    return lines[first:]


def _without_block_marks(block: list[str]) -> list[str]:
    """Like rustdoc, it takes stars at the left for decoration only if every line has one."""
    first, *rest = [_blanked(block[0], _BLOCK_MARK), *block[1:]]
    if all(_STAR.match(line) for line in rest[:-1] if line.strip()):
        rest = [_blanked(line, _STAR) for line in rest]
    *others, last = [first, *rest]
    return [*others, last.rpartition("*/")[0].ljust(len(last))]


def _blanked(line: str, mark: re.Pattern[str]) -> str:
    found = mark.match(line)
    return " " * found.end() + line[found.end() :] if found else line
