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
    # Each part is a wildcard and the fixed-width text after it. The earliest match of a part leaves the most for the
    # next, so no later one needs trying. Atomic groups tell the engine that, and so it never backtracks between parts.
    parts = [""]
    start = 0
    while piece := _PIECE.match(pattern, start):
        text, start = piece[0], piece.end()
        if text == "*":
            parts.append(".*?")
        elif text.startswith("*"):
            _check_recursive(pattern, piece.start(), start)
            start += 1  # The slash after `**` belongs to it.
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
    """The regular expression for a literal character, `?` or a `[...]` class."""
    if len(text) == 1:
        return "." if text == "?" else re.escape(text)
    negated = text[1] == "!"
    inside = text[2:-1] if negated else text[1:-1]
    ranges = [(low, high or low) for low, high in re.findall(r"(?s)(.)(?:-(.))?", inside)]
    members = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
    if not members:  # Only backward ranges such as `z-a`, which hold no character.
        return "." if negated else "(?!)"
    return f"[^{members}]" if negated else f"[{members}]"
