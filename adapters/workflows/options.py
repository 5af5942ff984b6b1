"""A cargo command's options, each with its value. No I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence

Option = tuple[str, str | None]

_TAKES_A_VALUE = re.compile(
    r"-[pFjZE]|--(package|exclude|features|target|manifest-path|profile|jobs|color|message-format|bin|test|example"
    r"|bench|skip|depth|partition|(exclude|include|group|mutually-exclusive)-features|at-least-one-of)"
)
_LONG_NAMES = {"-p": "--package", "-F": "--features", "-j": "--jobs"}


def options_in(words: Sequence[str]) -> Iterator[Option]:
    """A word that is no option is a name without a value. It ends at `--`."""
    rest = iter(split_at_dashes(words)[0])
    for word in rest:
        name, equals, value = word.partition("=")
        if word.startswith("--") and equals:
            yield name, value
        else:
            yield _LONG_NAMES.get(word, word), next(rest, "") if _TAKES_A_VALUE.fullmatch(word) else None


def values_of(name: str, words: Sequence[str]) -> list[str]:
    return [value or "" for each, value in options_in(words) if each == name]


def spelled(options: Iterable[Option]) -> Iterator[str]:
    for name, value in options:
        yield from [name] if value is None else [f"{name}={value}"] if name.startswith("--") else [name, value]


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Cargo's own words, and those after `--`, which it hands on."""
    end = words.index("--") if "--" in words else len(words)
    return list(words[:end]), list(words[end + 1 :])
