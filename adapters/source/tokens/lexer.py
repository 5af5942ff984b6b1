"""A Rust lexer that splits text as a procedural macro sees it. tree-sitter's leaves differ inside macro arguments."""

import re
from collections.abc import Iterator

WORD, PUNCTUATION, OPEN, CLOSE, LITERAL, LIFETIME, COMMENT = range(1, 8)
_NESTED_COMMENT, _RAW_STRING = 8, 9

Token = tuple[int, bytes, int]
"""Its kind, its text and the offset of its end. Adjacent punctuation comes as one token."""

_NAME = rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
# A group's number is its token's kind. Every byte starts some token, so nothing is ever scanned twice.
_TOKEN = re.compile(
    rb"""(?:\s|\xc2\x85|\xe2\x80[\x8e\x8f\xa8\xa9])*+(?:
      ( (?![bc]?"|b'|[bc]?r\#*+") (?:r\#)? NAME )
    | ( (?: [-~!@\#$%^&*=+|;:,<.>?] | /(?![/*]) )++ )
    | ( [(\[{] )
    | ( [)\]}] )
    | ( (?: [bc]?"(?:[^"\\]++|\\.)*+"?
          | b?'(?: \\.[^'\n]{0,32} | [^\x80-\xff] | [\xc0-\xff][\x80-\xbf]++ )'
          | 0[xob]\w*+
          | [0-9][0-9_]*+ (?: \.(?![.A-Za-z_\x80-\xff]) [0-9_]*+ )? (?: [eE][-+]?_*+[0-9][0-9_]*+ )?
        ) (?:NAME)? )
    | ( '(?:r\#)? NAME )
    | ( //[^\n]*+ )
    | ( /\* )
    | ( [bc]?r\#*+" )
    | . | \Z )""".replace(b"NAME", _NAME),
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_SUFFIX = re.compile(b"(?:%s)?" % _NAME)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", "'": "'", '"': '"'}


def lex(source: bytes, start: int, end: int) -> Iterator[Token]:
    """The tokens of `source[start:end]`. Bytes that Rust does not know are skipped."""
    while start < end:
        for found in _TOKEN.finditer(source, start, end):
            kind = found.lastindex
            if kind is None:
                continue
            if kind < _NESTED_COMMENT:
                yield kind, found[kind], found.end()
                continue
            # No pattern can find the end of these two. So it is found by hand, and the search starts again there.
            if kind == _NESTED_COMMENT:
                start = _comment_end(source, found.end(), end)
                yield COMMENT, source[found.start(kind) : start], start
            else:
                start = _raw_string_end(source, found[kind].count(b"#"), found.end(), end)
                yield LITERAL, source[found.start(kind) : start], start
            break
        else:
            return


def significant_tokens(source: bytes, start: int, end: int) -> list[Token]:
    """Without comments, and with each sign of punctuation by itself."""
    tokens: list[Token] = []
    for token in lex(source, start, end):
        kind, text, token_end = token
        if kind == PUNCTUATION and len(text) > 1:
            tokens += [(kind, text[offset : offset + 1], token_end) for offset in range(len(text))]
        elif kind != COMMENT:
            tokens.append(token)
    return tokens


def doc_text(comment: bytes) -> bytes | None:
    """The text of a doc comment, or `None` for a plain one."""
    if comment.startswith((b"///", b"//!")) and not comment.startswith(b"////"):
        return comment[3:].removesuffix(b"\r")
    if comment.startswith((b"/**", b"/*!")) and not comment.startswith((b"/***", b"/**/")):
        return comment[3:-2].replace(b"\r\n", b"\n")
    return None


def string_value(literal: bytes) -> str | None:
    """What a plain or raw string literal stands for. `None` for any other token, or a bad escape."""
    text = literal.decode(errors="replace").replace("\r\n", "\n")
    body = text[text.find('"') + 1 : text.rfind('"')]
    if text.startswith(('r"', "r#")) and '"' in text:
        return body
    if not text.startswith('"'):
        return None
    try:
        return re.sub(r"\\(x[0-7][0-9a-fA-F]|u\{[0-9a-fA-F_]+\}|\n[ \t\n\r]*|.)", _unescaped, body)
    except (KeyError, ValueError, OverflowError):
        return None


def integer_value(literal: bytes) -> int | None:
    """What an integer literal of at most 128 digits stands for, whatever its base and suffix."""
    found = re.fullmatch(
        rb"(?:(0x[0-9a-fA-F]{1,128}|0o[0-7]{1,128}|0b[01]{1,128})|([0-9]{1,128}))(?:[iu]\w+)?",
        literal.replace(b"_", b""),
    )
    if found is None or not literal[:1].isdigit():
        return None
    return int(found[1], 0) if found[1] else int(found[2])


def _unescaped(escape: re.Match[str]) -> str:
    body = escape[1]
    if body[0] == "\n":
        return ""
    if len(body) == 1:
        return _SIMPLE_ESCAPES[body]
    letter = chr(int(body[1:].strip("{}").replace("_", ""), 16))
    letter.encode()  # Refuses a surrogate, as Rust does.
    return letter


def _comment_end(source: bytes, start: int, end: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(source, start, end):
        depth += 1 if edge[0] == b"/*" else -1
        if depth == 0:
            return edge.end()
    return end


def _raw_string_end(source: bytes, hashes: int, start: int, end: int) -> int:
    closing = source.find(b'"' + b"#" * hashes, start, end)
    suffix = _SUFFIX.match(source, closing + 1 + hashes, end) if closing >= 0 else None
    return suffix.end() if suffix else end
