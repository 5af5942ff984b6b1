"""The few places where `syn` prints other tokens than it read. Fingerprints hash what it prints."""

import re

_HINT = re.compile(rb"<\s*+>|where\s*+[{;=/]|:\s*+(?:[>,{=;]|where\b)(?<!::\{)|\.\.\.|,\s*+'\w++(?!')")
_DECLARATIONS = frozenset(b"enum fn struct trait type union".split())
_OPENING = frozenset(b"< ( [ {".split())
_CLOSING = frozenset(b"> ) ] }".split())


def may_apply(source: bytes, start: int, end: int) -> bool:
    return _HINT.search(source, start, end) is not None


def rewritten(tokens: list[bytes]) -> list[bytes]:
    done: list[bytes] = tokens[:3]
    groups: list[tuple[int, list[int]]] = []  # Each open bracket, and the commas directly inside it.
    for token, following in zip(tokens[3:], [*tokens[4:], b""], strict=False):
        if token == b"..." and done[-1] not in (b"(", b",", b":", b"]"):
            token = b"..="
        elif _says_nothing(token, following, done, groups):
            continue
        elif token in _OPENING:
            groups.append((len(done), []))
        elif token == b"," and groups:
            groups[-1][1].append(len(done))
        elif token in _CLOSING and _closed(done, groups, token):
            continue
        done.append(token)
    return done


def is_word(token: bytes) -> bool:
    return token[:1].isalpha() or token[:1] == b"_" or token[:1] >= b"\x80"


def _declares_generics(done: list[bytes], opening: int) -> bool:
    return done[opening] == b"<" and (done[opening - 1] == b"impl" or done[opening - 2] in _DECLARATIONS)


def _says_nothing(token: bytes, following: bytes, done: list[bytes], groups: list[tuple[int, list[int]]]) -> bool:
    """An empty `where`, or the colon of `<T:>`, `trait B: {}` or `type A:;`. That of `where T:,` stays."""
    if token != b":":
        return token == b"where" and following in (b"{", b";", b"=")
    if groups and _declares_generics(done, groups[-1][0]):
        return following in (b",", b">", b"=")
    return following in (b"{", b";", b"=", b"where") and (done[-2] in (b"trait", b"type") or done[-1] == b">")


def _closed(done: list[bytes], groups: list[tuple[int, list[int]]], closing: bytes) -> bool:
    """Close the innermost group, with its lifetimes first if it is generics. True if it was empty and is gone."""
    if closing != b">":
        while groups and done[groups.pop()[0]] == b"<":  # A less-than sign.
            pass
        return False
    if not groups or done[groups[-1][0]] != b"<":
        return False
    opening, commas = groups.pop()
    if opening == len(done) - 1 and _declares_generics(done, opening):
        done.pop()
        return True
    starts = [start + 1 for start in (opening, *commas) if start + 1 < len(done)]
    others = [not done[start].startswith(b"'") for start in starts]
    if others != sorted(others):
        parts = [done[start:end] for start, end in zip(starts, [*starts[1:], len(done)], strict=True)]
        *leading, last = sorted(parts, key=lambda part: not part[0].startswith(b"'"))
        ended = [part if part[-1] == b"," else [*part, b","] for part in leading]
        done[opening + 1 :] = [token for part in (*ended, last) for token in part]
    return False
