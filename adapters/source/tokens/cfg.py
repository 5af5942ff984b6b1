"""What a `cfg` predicate says about test builds."""

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, OPEN, WORD, lex


def requires_test(source: bytes, start: int, end: int) -> bool:
    """Whether the `cfg` predicate in these brackets can hold only in a test build."""
    # Each predicate's value outside a test build: true, false, or `None` if it depends on something else.
    groups: list[tuple[bytes, list[bool | None]]] = [(b"", [])]
    previous = b""
    for kind, token, _ in lex(source, start, end):
        if kind == WORD:
            groups[-1][1].append(False if token == b"test" else None)
        elif kind == OPEN:
            if previous.isalpha():
                groups[-1][1].pop()
            groups.append((previous, []))
        elif kind == CLOSE and len(groups) > 1:
            operator, values = groups.pop()
            decisive = operator == b"any"
            value = decisive if decisive in values else None if None in values or not values else not decisive
            groups[-1][1].append(not value if operator == b"not" and value is not None else value)
        if kind != COMMENT:
            previous = token
    return groups[0][1] == [False]
