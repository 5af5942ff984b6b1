"""Where a file that is known to be broken stops being a sequence of tokens. `specmap.json` stores that line."""

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, LITERAL, OPEN, WORD, lex, string_value

_PAIRS = (b"()", b"[]", b"{}")


def lexical_error_line(source: bytes) -> int | None:
    """`None` if every token is well formed and every bracket matched, so that the fault is in the grammar."""
    # With one more token added, only an unclosed string or comment reaches the end of the text.
    offset = _first_fault(source + b"\n;")
    return None if offset is None else source.count(b"\n", 0, offset) + 1


def _first_fault(source: bytes) -> int | None:
    opened: list[tuple[bytes, int]] = []
    at = 0
    for kind, text, end in lex(source, 0, len(source)):
        start = end - len(text)
        if skipped := source[at:start].lstrip():
            return start - len(skipped)
        if _is_malformed(kind, text) or (kind in (LITERAL, COMMENT) and end == len(source)):
            return start
        if kind == OPEN:
            opened.append((text, start))
        elif kind == CLOSE and not (opened and opened.pop()[0] + text in _PAIRS):
            return start
        at = end
    return opened[-1][1] if opened else None


def _is_malformed(kind: int, text: bytes) -> bool:
    if kind == WORD:
        return not text.removeprefix(b"r#").decode(errors="replace").isidentifier()
    return text.startswith(b'"') and string_value(text) is None
