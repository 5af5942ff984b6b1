"""The glob dialect of `spec_exclude` and of tripwires.

A glob matches a whole path, case-sensitively. `*`, `?`, `[a-z]` and `[!a]` also match `/` and leading dots. `**` is a
whole component, and stands for any number of folders. Braces and backslashes are literal.
"""

import re
from collections.abc import Callable

_PIECE = re.compile(r"\*+|\[!.[^\]]*\]|\[[^!][^\]]*\]|.", re.DOTALL)


class BadGlob(ValueError):
    """`specmap.json` stores this message, so its wording is fixed."""

    def __init__(self, position: int, why: str) -> None:
        super().__init__(f"Pattern syntax error near position {position}: {why}")


def compile_glob(pattern: str) -> Callable[[str], bool]:
    """Whether a path matches, in time bounded by the pattern's length times the path's."""
    # Between two wildcards lies a piece of fixed width, and its first match is as good as any later one. So each is
    # an atomic group, which the engine never comes back to.
    parts = [""]
    start = 0
    while piece := _PIECE.match(pattern, start):
        text, start = piece[0], piece.end()
        if text == "*":
            parts.append(".*?")
        elif text.startswith("*"):
            _check_recursive(pattern, piece.start(), start)
            start += 1  # Its slash.
            parts.append(".*?" if start >= len(pattern) else "(?:.*?/)??")
        elif text == "[":
            raise BadGlob(piece.start(), "invalid range pattern")
        else:
            parts[-1] += _one_character(text)
    parts[-1] += r"\Z"
    matcher = re.compile("".join(f"(?>{part})" for part in parts), re.DOTALL)
    return lambda path: matcher.match(path) is not None


def _check_recursive(pattern: str, start: int, end: int) -> None:
    if end - start > 2:
        raise BadGlob(start + 2, "wildcards are either regular `*` or recursive `**`")
    if start and pattern[start - 1] != "/":
        raise BadGlob(start - 1, "recursive wildcards must form a single path component")
    if pattern[end : end + 1] not in ("", "/"):
        raise BadGlob(end, "recursive wildcards must form a single path component")


def _one_character(text: str) -> str:
    if len(text) == 1:
        return "." if text == "?" else re.escape(text)
    negated = text[1] == "!"
    ranges = [(low, high or low) for low, high in re.findall(r"(?s)(.)(?:-(.))?", text[1 + negated : -1])]
    members = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
    if not members:
        return "." if negated else "(?!)"
    return f"[{'^' * negated}{members}]"
