"""Choosing doctests by name, `FILE - ITEM (line N)`, though rustdoc splits a filter at its spaces. No I/O."""

from collections.abc import Collection


def word_of(text: str) -> str:
    """One word that matches whatever `text` matches: a whole name's item, if it has one."""
    words = text.split()
    if "-" in words[:-1]:
        words = words[words.index("-") + 1 :]
    # libtest would take a word with a leading dash for a flag.
    usable = [word.lstrip("-") for word in words if word != "(line"]
    return next(filter(None, usable), "(line")


def words_choosing(wanted: Collection[str], names: Collection[str]) -> list[str]:
    """Filters that match each name in `wanted`, and few others of `names`."""

    def matches(word: str) -> int:
        return sum(word in name for name in names)

    return sorted({min(word_of(name), name.split()[-1], key=matches) for name in wanted})


def is_chosen(name: str, words: Collection[str]) -> bool:
    return any(word in name for word in words)
