"""Spec units in Markdown. Stored hashes depend on these line rules, which are CommonMark's only for fences."""

import re
from typing import NamedTuple

from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.uri import ID, WHITESPACE
from rust_ai_native.adapters.specmap.units import (
    BadKind,
    KindLine,
    ParsedUnit,
    SpecDocument,
    content_hash,
    kind_line,
    trimmed,
)

_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_HEADING = re.compile(r"#{1,6} ")
_LIST_MARKER = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) ")
_FACT = re.compile(f"[{WHITESPACE}]*+(@fact:|##|@fact/code:)({ID})(?![^{WHITESPACE}])")


class _Fence(NamedTuple):
    at: int
    marks: str
    indent: int


class _Heading(NamedTuple):
    at: int
    """Its line, from 0."""
    level: int
    text: str


def parse_markdown(text: str) -> SpecDocument:
    document = SpecDocument()
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    if "\r" in text:
        message = "a carriage return alone does not end a line, so units after it are missed; save with LF or CRLF"
        document.notes.append(Remark("carriage-return", text.count("\n", 0, text.index("\r")) + 1, message))
    headings = _read_lines(document, lines)
    for place, heading in enumerate(headings):
        if title_and_anchor := _split_anchor(heading.text):
            _add_section(document, lines, headings, place, *title_and_anchor)
    document.units.sort(key=lambda unit: unit.line)
    document.warn_of_duplicates()
    return document


def _read_lines(document: SpecDocument, lines: list[str]) -> list[_Heading]:
    """Add the facts to `document`, and return the headings.

    A fact starts a paragraph or a list item. It runs until a blank line, a fence, a heading or the next list item.
    """
    headings = []
    fence: _Fence | None = None
    fact: ParsedUnit | None = None
    in_paragraph = in_comment = False
    for at, line in enumerate([*lines, ""]):  # The blank line ends the last fact.
        text = line.strip(WHITESPACE)
        if fence:
            if text.startswith(fence.marks) and not text.strip(fence.marks[0]) and _indent(line) < fence.indent + 4:
                fence = None
            continue
        # Looking at the first character spares most lines the patterns.
        first = text[:1]
        fence_marks = first in "`~" and _FENCE.match(text)
        heading = first == "#" and _HEADING.match(text)
        list_marker = first in "-*+0123456789" and _LIST_MARKER.match(line.lstrip(WHITESPACE))
        ends_paragraph = not text or bool(fence_marks) or bool(heading and line[0] == "#")
        if fact and (ends_paragraph or list_marker):
            fact.end_line, fact.content_hash = at, content_hash("\n".join(lines[fact.line - 1 : at]))
            fact = None
        if fence_marks:
            fence = _Fence(at, fence_marks[0], _indent(line))
        elif heading:
            is_indented = line[0] != "#"
            if not is_indented:
                headings.append(_Heading(at, heading.end() - 1, text[heading.end() :]))
            if _split_anchor(text):
                _note_doubtful_heading(document, at + 1, indented=is_indented, in_comment=in_comment)
        elif text and (list_marker or not in_paragraph):
            fact = _add_fact(document, text[list_marker.end() :] if list_marker else text, at + 1)
        in_paragraph = not ends_paragraph
        if in_comment or text.startswith("<!--"):
            in_comment = "-->" not in text
    if fence:
        message = "this fence is never closed, so nothing after it is a unit; close it"
        document.notes.append(Remark("unclosed-fence", fence.at + 1, message))
    return headings


def _add_fact(document: SpecDocument, text: str, line: int) -> ParsedUnit | None:
    """The fact that `text` starts, if any. Its end and its hash are filled in when it ends."""
    found = _FACT.match(text)
    if found is None:
        return None
    marker, anchor = found.groups()
    if marker == "@fact/code:":
        message = f"`@fact/code:{anchor}` is not a unit, so no tag can point at it; write `@fact:{anchor}` for one"
        document.notes.append(Remark("unread-fact", line, message))
        return None
    fact = ParsedUnit(anchor, trimmed(text[found.end() :]), line, line, "")
    document.units.append(fact)
    return fact


def _add_section(
    document: SpecDocument, lines: list[str], headings: list[_Heading], place: int, title: str, anchor: str
) -> None:
    start, level, _ = headings[place]
    if not document.accepts(anchor, start + 1):
        return
    after = place + 1
    while after < len(headings) and headings[after].level > level:
        after += 1
    end = headings[after].at if after < len(headings) else len(lines)
    shape = "leaf" if after == place + 1 else "branch"
    unit = ParsedUnit(anchor, title, start + 1, end, content_hash("\n".join(lines[start:end])), shape)
    if first := next((at for at in range(start + 1, end) if trimmed(lines[at])), None):
        unit.kind = document.kind_of(lines[first], first + 1)
        unit.unstored_kind = _kind_behind_marker(document, lines[first], first + 1)
    document.units.append(unit)


def _kind_behind_marker(document: SpecDocument, text: str, line: int) -> KindLine | None:
    marker = _FACT.match(text)
    try:
        return kind_line(text[marker.end() :]) if marker else None
    except BadKind as fault:
        document.notes.append(Remark("malformed-kind-line", line, str(fault)))
        return None


def _note_doubtful_heading(document: SpecDocument, line: int, *, indented: bool, in_comment: bool) -> None:
    if indented and not in_comment:
        document.notes.append(Remark("indented-heading", line, "an indented heading is not a unit; unindent it"))
    elif in_comment and not indented:
        message = "this heading is inside `<!-- -->` and still counts as a unit; delete it or its anchor"
        document.notes.append(Remark("commented-heading", line, message))


def _split_anchor(heading: str) -> tuple[str, str] | None:
    title, opening, anchor = heading.rpartition("{#")
    return (trimmed(title), anchor[:-1]) if opening and anchor.endswith("}") else None


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(WHITESPACE))].expandtabs(4))
