"""Searching Rust as text. It is several times faster than walking a tree, and sees into macros and unparsed code."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import BytesIO
from itertools import accumulate

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, lex

NAME = rb"(?:r\#)?[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
Span = tuple[int, int]

# Every branch starts with a literal, which lets the engine skip to the next candidate.
_OPAQUE = re.compile(
    rb"""//[^\n]*+ (?:\s*+//[^\n]*+)*+ | /\*
       | "(?<=r")[^"]*+"? | "(?:[^"\\]++|\\.)*+"? | \#(?<=r\#)\#*+"
       | '(?: \\.[^'\n]{0,32} | [^\x80-\xff] | [\xc0-\xff][\x80-\xbf]++ )'""",
    re.VERBOSE | re.DOTALL,
)
# Up to the next bracket that changes the depth; a pair with nothing nested in it does not.
_TO_BRACKET = {
    ord("("): re.compile(rb"(?:[^()]++|\([^()]*+\))*+[()]"),
    ord("["): re.compile(rb"(?:[^][]++|\[[^][]*+\])*+[][]"),
    ord("{"): re.compile(rb"(?:[^{}]++|\{[^{}]*+\})*+[{}]"),
}
_HASH, _SLASH, _STAR = b"#/*"
_SPACE = re.compile(rb"\s*+")
_WORD = re.compile(rb"\s*+([\w\x80-\xff]*+)")


def keyword(word: bytes, then: bytes = b"") -> re.Pattern[bytes]:
    """Finds a whole word. The look-behind comes second, so that the search can start from a literal."""
    return re.compile(rb"%s(?<![\w\x80-\xff#]%s)(?![\w\x80-\xff])%s" % (word, word, then))


_MACRO_ITEM = keyword(b"macro", rb"\s++\w++\s*+([({])")


class MaskedSource:
    """A file in which a plain search finds only code, since comments and strings are blanked out."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.code = _masked(source)
        """The source at the same offsets, with each comment as spaces and each string or character as `"`s."""
        self._reversed = self.code[::-1]

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(map(len, BytesIO(self.source))))

    def line(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset) + 1

    def group_end(self, opening: int) -> int:
        """The offset after the bracket that closes the one at `opening`."""
        sign = self.code[opening]
        depth, at = 1, opening + 1
        while depth:
            if (bracket := _TO_BRACKET[sign].match(self.code, at)) is None:
                return len(self.code)
            at = bracket.end()
            depth += 1 if self.code[at - 1] == sign else -1
        return at

    def macro_items(self) -> Iterator[Span]:
        """Nightly's `macro name(...) {...}`."""
        for found in _MACRO_ITEM.finditer(self.code):
            end = self.group_end(found.start(1))
            body = self.skip(end)
            yield found.start(), self.group_end(body) if found[1] == b"(" and self.code.startswith(b"{", body) else end

    def skip(self, offset: int) -> int:
        """Where the next token starts."""
        space = _SPACE.match(self.code, offset)
        return space.end() if space else offset

    def skip_back(self, offset: int) -> int:
        """Where the previous token ends."""
        if not offset or self.code[offset - 1] > ord(" "):
            return offset
        space = _SPACE.match(self._reversed, len(self.code) - offset)
        return len(self.code) - space.end() if space else offset

    def follows(self, sign: bytes, offset: int) -> bool:
        return self.code.endswith(sign, 0, self.skip_back(offset))

    def word_before(self, offset: int) -> tuple[bytes, int]:
        """The name that is the previous token, or nothing; and where it starts."""
        word = _WORD.match(self._reversed, len(self.code) - offset)
        return (word[1][::-1], len(self.code) - word.end()) if word else (b"", offset)


class Spans:
    """Ranges of offsets, for asking whether any holds a place."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.merged: list[Span] = []
        for start, end in sorted(spans):
            if self.merged and start < self.merged[-1][1]:
                self.merged[-1] = (self.merged[-1][0], max(end, self.merged[-1][1]))
            else:
                self.merged.append((start, end))
        self._edges = [edge for span in self.merged for edge in span]

    def __contains__(self, offset: int) -> bool:
        """Starts and ends alternate, so an odd number of them lie before an offset that is inside."""
        return bisect_right(self._edges, offset) % 2 == 1

    def start_of(self, offset: int) -> int:
        """Where the range that holds `offset` starts."""
        return self._edges[bisect_right(self._edges, offset) - 1]


def spaced(source: bytes, start: int, end: int) -> str:
    """Tokens as a procedural macro prints them: `f(a=1,b)` is `f (a = 1 , b)`."""
    printed = bytearray()
    for kind, token, _ in lex(source, start, end):
        if kind != COMMENT:
            tight = not printed or printed[-1] in b"([" or (kind == CLOSE and token != b"}")
            printed += token if tight else b" " + token
    return printed.decode()


def _masked(source: bytes) -> bytes:
    code = bytearray(source)
    end = 0
    while found := _OPAQUE.search(source, end):
        start, end = found.span()
        sign = source[start]
        # No pattern can find the end of a raw string with hashes, or of a block comment, so the lexer does.
        if sign == _HASH:
            end = max(end, next(lex(source, start - 1, len(source)))[2])
        elif sign == _SLASH and source[start + 1] == _STAR:
            end = next(lex(source, start, len(source)))[2]
        code[start:end] = (b" " if sign == _SLASH else b'"') * (end - start)
    return bytes(code)
