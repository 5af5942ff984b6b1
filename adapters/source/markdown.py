"""The code blocks of a Markdown text: fenced or indented, also inside quotes and list items."""

import re
from collections.abc import Iterator

from msgspec import Struct

_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_QUOTE = re.compile(r" {0,3}> ?")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?=\S)| |$)")
_HEADING_OR_RULE = re.compile(r" {0,3}(?:#{1,6}(?: .*)?|=+ *|(?:[-*_] *){3,})")
_INDENT = "    "
_IN_QUOTE = 0
"""A container is this, or the width by which a list item indents its lines."""


class Line(Struct, frozen=True):
    offset: int
    text: str

    def without(self, characters: int) -> "Line":
        """Less so many at its start."""
        return Line(self.offset + min(characters, len(self.text)), self.text[characters:])


class CodeBlock(Struct, frozen=True):
    fence: str
    """Empty if it is indented."""
    info: str
    """What follows the opening fence."""
    lines: list[Line]


def code_blocks(lines: list[Line]) -> Iterator[CodeBlock]:
    containers: list[int] = []
    block: CodeBlock | None = None
    in_paragraph = False
    for line in lines:
        rest, depth = _inside(line.text.expandtabs(4), containers)
        code = Line(line.offset, line.text.replace(">", " ", containers[:depth].count(_IN_QUOTE)))
        if block:
            is_inside = depth == len(containers)
            is_closing = is_inside and _closes(block, rest)
            if is_inside and not is_closing and (block.fence or rest.startswith(_INDENT) or not rest.strip()):
                block.lines.append(code)
                continue
            yield block
            block = None
            if is_closing:
                continue
        rest, opened = _opened(rest)
        fence = _FENCE.match(rest)
        is_text = bool(rest.strip()) and not fence and not _HEADING_OR_RULE.fullmatch(rest)
        if in_paragraph and is_text and not opened:
            continue  # A paragraph goes on, however its next line is indented.
        containers = containers[:depth] + opened
        if fence:
            block = CodeBlock(fence[1], fence[2], [])
        elif is_text and rest.startswith(_INDENT):
            block = CodeBlock("", "", [code])
        in_paragraph = is_text and not block
    if block:
        yield block


def _inside(text: str, containers: list[int]) -> tuple[str, int]:
    """A line without the marks of the containers that it continues, and how many those are."""
    for depth, width in enumerate(containers):
        if width == _IN_QUOTE and (quote := _QUOTE.match(text)):
            text = text[quote.end() :]
        elif width != _IN_QUOTE and not text[:width].strip():
            text = text[width:]
        else:
            return text, depth
    return text, len(containers)


def _opened(text: str) -> tuple[str, list[int]]:
    """A line without the marks of the containers that it opens, and those."""
    opened = []
    while not _HEADING_OR_RULE.fullmatch(text) and (mark := _QUOTE.match(text) or _LIST_ITEM.match(text)):
        opened.append(_IN_QUOTE if mark.re is _QUOTE else mark.end())
        text = text[mark.end() :]
    return text, opened


def _closes(block: CodeBlock, text: str) -> bool:
    fence = _FENCE.match(text)
    return bool(block.fence and fence and fence[1].startswith(block.fence) and not fence[2].strip())
