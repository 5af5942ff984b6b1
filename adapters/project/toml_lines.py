"""The line on which a TOML file states something, which no parser that we use reports."""

import re
from collections.abc import Sequence
from typing import Any

KeyPath = Sequence[str | int]
"""Keys and array indexes, from the top of the document."""


def line_of(text: str, path: KeyPath) -> int | None:
    """`text` must be valid TOML. `None` if the place is spelled with escapes.

    Each place where the word stands is altered in turn, and the parser says whether that was the one. It is the last
    such place, since altering an earlier `[[table]]` header moves all later tables up.
    """
    import tomli

    stated = _at(tomli.loads(text), path)
    is_word_in_array = isinstance(path[-1], int) and isinstance(stated, str) and stated
    word = stated if is_word_in_array else next(key for key in reversed(path) if isinstance(key, str))
    for found in reversed(list(re.finditer(re.escape(word), text))):
        try:
            altered = tomli.loads(f"{text[: found.start()]}_{text[found.start() :]}")
        except tomli.TOMLDecodeError:
            continue
        if _at(altered, path) != stated:
            return text.count("\n", 0, found.start()) + 1
    return None


def _at(document: Any, path: KeyPath) -> Any:
    try:
        for key in path:
            document = document[key]
    except (KeyError, IndexError, TypeError):
        return None
    return document
