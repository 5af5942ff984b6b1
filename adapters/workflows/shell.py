"""Splitting a `run` script into plain commands, without a shell. No I/O."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from rust_ai_native.adapters.workflows.expressions import LONGEST_TEXT
from rust_ai_native.adapters.workflows.model import UNKNOWN

_PIECE = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|<>()`]+"""
_TOKEN = re.compile(rf"#[^\n]*|(?:{_PIECE})+|&&|\|\||>>|<<|\n|\S", re.DOTALL)
_VARIABLE = re.compile(r"\\([$\"\\`])|\$(\w+)|\$\{(\w+)\}|[$`]")
_OPERATORS = {"|", "||", "&", "<", ">", ">>"}
_NESTING = {"(", ")", "`", "<<", "'", '"', "\\"}
_CONTROL_FLOW = {"if", "for", "while", "until", "case", "function", "{", "[", "[[", "test"}
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


class Line(Struct, frozen=True):
    """One command, with its words as they are written."""

    tokens: list[str]
    is_chained: bool = False
    """It runs only if the one before it passed."""

    @property
    def is_plain(self) -> bool:
        return _OPERATORS.isdisjoint(self.tokens)

    def words(self, env: Mapping[str, str]) -> list[str]:
        """With quotes removed and variables filled in. What only a shell can work out is `UNKNOWN`."""
        found: list[str] = []
        is_prefix = True
        for token in self.tokens:
            is_prefix = is_prefix and (token == "export" or bool(ASSIGNMENT.match(token)))
            found += _words_of(token, env, splits=not is_prefix)
        return found


def lines_of(script: str) -> list[Line] | None:
    """`None` if the script is more than a list of commands, as then nothing says which of them run."""
    lines = [Line([])]
    for token in _TOKEN.findall(script.replace("\\\n", "")):
        tokens = lines[-1].tokens
        if token in _NESTING or (not tokens and token in _CONTROL_FLOW):
            return None
        if token in ("\n", ";", "&&"):
            is_unfinished = not tokens or tokens[-1] in _OPERATORS
            lines += [] if is_unfinished else [Line([], is_chained=token == "&&")]
        elif not token.startswith("#"):
            tokens.append(token)
    return [line for line in lines if line.tokens]


def _words_of(token: str, env: Mapping[str, str], *, splits: bool) -> Iterator[str]:
    def value(found: re.Match[str]) -> str:
        return found[1] or env.get(found[2] or found[3] or "", UNKNOWN)

    if sum(len(value(each)) for each in _VARIABLE.finditer(token)) > LONGEST_TEXT:
        token = UNKNOWN
    word: str | None = None
    for piece in re.findall(_PIECE, token, re.DOTALL) or [token]:
        if piece[0] in "'\"\\":
            inner = piece[1:] if piece[0] == "\\" else piece[1:-1]
            word = (word or "") + (_VARIABLE.sub(value, inner) if piece[0] == '"' else inner)
            continue
        text = re.sub(r"[*?{]|^~", UNKNOWN, _VARIABLE.sub(value, piece))
        for index, part in enumerate(re.split(r"\s+", text) if splits else [text]):
            if index and word is not None:
                yield word
                word = None
            word = (word or "") + part if part else word
    if word is not None:
        yield word
