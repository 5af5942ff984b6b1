"""The few places where `syn` prints other tokens than it read. Fingerprints hash what it prints.

| Read | Printed |
|---|---|
| `1...9` as a pattern | `1..=9` |
| `fn f() where {}` | `fn f() {}` |
| `fn f<T:>()`, `trait B: {}`, `type A:;` | the same without the colon |
| `fn f<>()` | `fn f()` |
| `Pair<T, 'a>` | `Pair<'a, T,>`: lifetimes first, and each argument keeps its comma |
"""

import re

from msgspec import Struct

PADDING = 3
"""A list of tokens starts with this many empty ones, so that looking back needs no bounds."""

_HINT = re.compile(rb"<\s*+>|where\s*+[{;=/]|:\s*+(?:[>,{=;]|where\b)(?<!::\{)|\.\.\.|,\s*+'\w++(?!')")
_DECLARATIONS = frozenset(b"enum fn struct trait type union".split())
_OPENING = frozenset(b"< ( [ {".split())
_CLOSING = frozenset(b") ] }".split())
_BEFORE_VARIADIC_DOTS = (b"(", b",", b":", b"]")


class _OpenBracket(Struct, gc=False):
    """A `<` counts as one until it turns out to be a less-than sign."""

    index: int
    commas: list[int]
    """The indices of those directly inside it."""


def may_apply(source: bytes, start: int, end: int) -> bool:
    """A quick search that rules out most items."""
    return _HINT.search(source, start, end) is not None


def rewritten(tokens: list[bytes]) -> list[bytes]:
    printed = tokens[:PADDING]
    brackets: list[_OpenBracket] = []
    for token, following in zip(tokens[PADDING:], [*tokens[PADDING + 1 :], b""], strict=False):
        if token == b"..." and printed[-1] not in _BEFORE_VARIADIC_DOTS:
            token = b"..="
        elif _is_dropped(token, following, printed, brackets):
            continue
        elif token in _OPENING:
            brackets.append(_OpenBracket(len(printed), []))
        elif token == b"," and brackets:
            brackets[-1].commas.append(len(printed))
        elif token in _CLOSING:
            _close_bracket(printed, brackets)
        elif token == b">" and brackets and printed[brackets[-1].index] == b"<":
            generics = brackets.pop()
            is_empty = generics.index == len(printed) - 1
            if is_empty and _declares_generics(printed, generics.index):
                printed.pop()
                continue
            _move_lifetimes_first(printed, generics)
        printed.append(token)
    return printed


def is_word(token: bytes) -> bool:
    return token[:1].isalpha() or token[:1] == b"_" or token[:1] >= b"\x80"


def _declares_generics(printed: list[bytes], opening: int) -> bool:
    """As in `impl<` and `fn name<`, and not in a use of a generic type."""
    return printed[opening] == b"<" and (printed[opening - 1] == b"impl" or printed[opening - 2] in _DECLARATIONS)


def _is_dropped(token: bytes, following: bytes, printed: list[bytes], brackets: list[_OpenBracket]) -> bool:
    """An empty `where`, or the colon of `<T:>`, `trait B: {}` or `type A:;`. That of `where T:,` stays."""
    if token != b":":
        return token == b"where" and following in (b"{", b";", b"=")
    if brackets and _declares_generics(printed, brackets[-1].index):
        return following in (b",", b">", b"=")
    follows_a_header = printed[-2] in (b"trait", b"type") or printed[-1] == b">"
    return follows_a_header and following in (b"{", b";", b"=", b"where")


def _close_bracket(printed: list[bytes], brackets: list[_OpenBracket]) -> None:
    """Any `<` that is still open inside it was a less-than sign."""
    while brackets:
        if printed[brackets.pop().index] != b"<":
            return


def _move_lifetimes_first(printed: list[bytes], generics: _OpenBracket) -> None:
    """`printed` ends with the last argument of `generics`."""
    starts = [index + 1 for index in (generics.index, *generics.commas) if index + 1 < len(printed)]
    is_not_lifetime = [not printed[start].startswith(b"'") for start in starts]
    if is_not_lifetime == sorted(is_not_lifetime):
        return
    arguments = [printed[start:end] for start, end in zip(starts, [*starts[1:], len(printed)], strict=True)]
    lifetimes = [argument for argument in arguments if argument[0].startswith(b"'")]
    others = [argument for argument in arguments if not argument[0].startswith(b"'")]
    *leading, last = lifetimes + others
    del printed[generics.index + 1 :]
    for argument in leading:
        printed += argument if argument[-1] == b"," else [*argument, b","]
    printed += last
