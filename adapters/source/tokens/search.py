"""Small questions about a Rust file, answered by the lexer. It need not parse, and macro bodies are searched too."""

from msgspec import Struct

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, LITERAL, OPEN, WORD, Token, lex, string_value


class Attribute(Struct, frozen=True):
    is_inner: bool
    tokens: list[str]
    """Those between its square brackets."""

    @property
    def name(self) -> str:
        return self.tokens[0] if self.tokens else ""


def words(text: str) -> set[str]:
    """Its identifiers and keywords."""
    return {token.decode() for kind, token, _ in _code(text) if kind == WORD}


def string_literals(text: str) -> list[str]:
    values = (string_value(token) for kind, token, _ in _code(text) if kind == LITERAL)
    return [value for value in values if value]


def inline_modules(text: str) -> set[str]:
    tokens = [token for _, token, _ in _code(text)]
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {name.removeprefix(b"r#").decode() for keyword, name, after in triples if (keyword, after) == (b"mod", b"{")}


def attributes(text: str) -> list[Attribute]:
    found = []
    tokens = _code(text)
    for index, (_, token, _) in enumerate(tokens):
        if token == b"[":
            # Adjacent punctuation is one token, so the `#` may end a longer one.
            before = b"".join(each for _, each, _ in tokens[max(index - 2, 0) : index])
            if before.endswith((b"#", b"#!")):
                found.append(Attribute(before.endswith(b"!"), _group(tokens, index)))
    return found


def _group(tokens: list[Token], opening: int) -> list[str]:
    inside: list[str] = []
    depth = 1
    for index in range(opening + 1, len(tokens)):
        kind, token, _ = tokens[index]
        depth += (kind == OPEN) - (kind == CLOSE)
        if depth == 0:
            break
        inside.append(token.decode())
    return inside


def _code(text: str) -> list[Token]:
    source = text.encode()
    return [token for token in lex(source, 0, len(source)) if token[0] != COMMENT]
