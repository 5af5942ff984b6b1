"""A file's text with the suggestions of clippy and rustc put in. No I/O."""

import re
from collections import Counter
from itertools import accumulate, pairwise

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Diagnostic, Edit
from rust_ai_native.adapters.source.tokens.lexer import COMMENT, lex

_Replacement = tuple[int, int, str]
"""The offsets of a range of the text, and what takes its place."""
_COMMENT_WORD = re.compile(r"\w+|[^\w\s/*!]")


class FixedText(Struct):
    text: str
    fixed: list[Diagnostic] = []
    skipped: list[Diagnostic] = []
    """Those whose fix would drop a comment."""


def certain_edits(warning: Diagnostic) -> list[Edit]:
    return [edit for fix in warning.fixes if fix.certain for edit in fix.edits]


def with_fixes(text: str, warnings: list[Diagnostic]) -> FixedText:
    """`text` is what was compiled. Of two fixes that overlap, only the first is put in."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    taken = bytearray(len(text) + 2)
    replacements: list[_Replacement] = []
    result = FixedText(text)
    for warning in warnings:
        edits = certain_edits(warning)
        if not edits or any(edit.file != warning.file or edit.end_line >= len(line_starts) for edit in edits):
            continue
        own = sorted({_replacement(edit, line_starts) for edit in edits})
        overlaps_itself = any(first[1] > second[0] for first, second in pairwise(own))
        if overlaps_itself or any(1 in taken[start : end + 1] for start, end, _ in own):
            continue
        if _drops_a_comment(text, own):
            result.skipped.append(warning)
            continue
        for start, end, _ in own:
            taken[start : end + 1] = b"\1" * (end + 1 - start)
        replacements += own
        result.fixed.append(warning)
    result.text = _replaced(text, replacements)
    return result


def _replacement(edit: Edit, line_starts: list[int]) -> _Replacement:
    return line_starts[edit.line - 1] + edit.character, line_starts[edit.end_line - 1] + edit.end_character, edit.text


def _replaced(text: str, replacements: list[_Replacement]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(replacements):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def _drops_a_comment(text: str, replacements: list[_Replacement]) -> bool:
    """A fix may move a comment or indent it anew. Every comment must stay, with all its words."""
    if not any(re.search("/[/*]", text[start:end]) for start, end, _ in replacements):
        return False
    before, after = _comments(text), _comments(_replaced(text, replacements))
    return len(after) < len(before) or bool(_words(before) - _words(after))


def _comments(text: str) -> list[str]:
    source = text.encode()
    return [token.decode() for kind, token, _ in lex(source, 0, len(source)) if kind == COMMENT]


def _words(comments: list[str]) -> Counter[str]:
    return Counter(_COMMENT_WORD.findall(" ".join(comments)))
