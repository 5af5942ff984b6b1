"""The arguments of `#[spec]`, `#[verifies]` and `scope!`. The wording of most faults is stored, so it is fixed."""

from rust_ai_native.adapters.source.tags.facts import Tag
from rust_ai_native.adapters.source.tags.uri import MAX_REVISION, STORED_CITATION, VERBS, WHITESPACE, BadTag, split_uri
from rust_ai_native.adapters.source.tokens.lexer import (
    WORD,
    integer_value,
    significant_tokens,
    string_value,
)

_CELL_KEYS = ("seam", "variant", "replaces", "flag")


def parse_tag(name: str, source: bytes, start: int, end: int, line: int) -> Tag:
    """The tag `name` (`spec`, `verifies` or `scope`), whose arguments are `source[start:end]`."""
    reader = _ArgumentReader(source, start, end)
    verb = "verifies" if name == "verifies" else "implements"
    if name == "spec":
        verb = reader.word()
        if verb not in VERBS:
            raise BadTag(f"unknown specmark verb `{verb}`; expected one of {', '.join(VERBS)}")
        reader.expect(b"=")
    uri, in_uri = split_uri(reader.string())
    pin, reason = _options(reader, is_spec=name == "spec")
    if verb == "deviates" and reason is None:
        raise BadTag(f'`deviates` requires `reason = "…"`{STORED_CITATION}')
    if verb != "deviates" and reason is not None:
        raise BadTag("`reason` is only meaningful on `deviates`")
    if in_uri and pin and in_uri != pin:
        raise BadTag(f"revision pinned twice and differing: URI says `~r{in_uri}`, attribute says `r = {pin}`")
    return Tag(verb, uri, pin or in_uri, reason, line)


def check_cell(source: bytes, start: int, end: int) -> None:
    """The arguments of `cell`, by the grammar that the macro enforces."""
    reader, given = _ArgumentReader(source, start, end), set()
    while reader.rest:
        key = reader.word()
        if key not in _CELL_KEYS:
            raise BadTag(f"unknown key `{key}`; expected one of {', '.join(_CELL_KEYS)}")
        if key in given:
            raise BadTag(f"duplicate `{key}` key")
        given.add(key)
        reader.expect(b"=")
        if not reader.string().strip(WHITESPACE):
            raise BadTag(f"`{key}` must not be empty")
        if reader.rest:
            reader.expect(b",")
    if not given >= {"seam", "variant"}:
        raise BadTag('it needs both `seam = "…"` and `variant = "…"`')


def _options(reader: "_ArgumentReader", *, is_spec: bool) -> tuple[int | None, str | None]:
    pin = reason = None
    while reader.skip(b",") and reader.rest:
        key = reader.word()
        reader.expect(b"=")
        if is_spec and key not in ("r", "reason"):
            raise BadTag(f"unknown specmark key `{key}`; expected `r` or `reason`")
        if not is_spec and key != "r":
            raise BadTag(f"unknown key `{key}`; only `r` is accepted here")
        if (pin if key == "r" else reason) is not None:
            raise BadTag(f"duplicate `{key}` key")
        if key == "r":
            pin = reader.revision()
        elif not (reason := reader.string()).strip(WHITESPACE):
            raise BadTag("`reason` must not be empty")
    if reader.rest:
        raise BadTag("unexpected trailing tokens" + (" in `#[spec(...)]`" if is_spec else ""))
    return pin, reason


class _ArgumentReader:
    def __init__(self, source: bytes, start: int, end: int) -> None:
        self.rest = [(kind, text) for kind, text, _ in reversed(significant_tokens(source, start, end))]
        """The tokens left, last first."""

    def skip(self, sign: bytes) -> bool:
        """Take the next token if it is this sign, and say whether it was."""
        if not self.rest or self.rest[-1][1] != sign:
            return False
        self.rest.pop()
        return True

    def expect(self, sign: bytes) -> None:
        if not self.skip(sign):
            raise BadTag(f"expected `{sign.decode()}`")

    def word(self) -> str:
        kind, text = self._next("identifier")
        if kind != WORD:
            raise BadTag("expected identifier")
        return text.decode(errors="replace")

    def string(self) -> str:
        value = string_value(self._next("string literal")[1])
        if value is None:
            raise BadTag("expected string literal")
        return value

    def revision(self) -> int:
        if self.skip(b"-"):
            raise BadTag("invalid digit found in string")
        value = integer_value(self._next("integer literal")[1])
        if value is None:
            raise BadTag("expected integer literal")
        if value > MAX_REVISION:
            raise BadTag("number too large to fit in target type")
        if value == 0:
            raise BadTag("revisions start at r1; `r = 0` is invalid")
        return value

    def _next(self, wanted: str) -> tuple[int, bytes]:
        if not self.rest:
            raise BadTag(f"unexpected end of input, expected {wanted}")
        return self.rest.pop()
