"""GitHub's `${{ }}` expressions, as far as the workflow itself decides them. No I/O."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from rust_ai_native.adapters.workflows.model import UNKNOWN

Values = Mapping[str, Any]
"""By context, such as `matrix`. One that is absent is unknown, and so is what `Partial` lacks."""

LONGEST_TEXT = 64 * 1024
_EMBEDDED = re.compile(r"\$\{\{((?:[^$]|\$(?!\{\{))*?)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|[=!]=|&&|\|\||\S")
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "startswith": lambda text, start: _folded(text).startswith(_folded(start)),
    "endswith": lambda text, end: _folded(text).endswith(_folded(end)),
    "contains": lambda whole, part: _folded(part) in (map(_folded, whole) if type(whole) is list else _folded(whole)),
}


class Partial(dict[str, Any]):
    """A context that has more in the real run."""


def expand(value: Any, values: Values) -> str:
    """The text that a value of the workflow stands for. It holds `UNKNOWN` for each part that cannot be worked out."""
    parts = _EMBEDDED.split(_text(value))
    parts[1::2] = [_text(_evaluate(each, values)).replace("${{", UNKNOWN) for each in parts[1::2]]
    return "".join(parts) if sum(map(len, parts)) <= LONGEST_TEXT else UNKNOWN


def holds(condition: Any, values: Values) -> bool | None:
    """`None` if that cannot be worked out. As in an `if`, the braces may be left out."""
    text = _text(condition).strip()
    whole = _EMBEDDED.fullmatch(text)
    value = _evaluate(whole[1] if whole else text, values)
    return None if _is_unknown(value) else bool(value)


def _evaluate(expression: str, values: Values) -> Any:
    parser = _Parser(expression, values)
    with suppress(IndexError, TypeError, ValueError, RecursionError):
        value = parser.either()
        if not parser.tokens:
            return value
    return UNKNOWN


class _Parser:
    """Each method takes one level of precedence, and gives its value."""

    def __init__(self, expression: str, values: Values) -> None:
        self.tokens: list[str] = _TOKEN.findall(expression)[::-1]
        self._values = values

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = value if _is_unknown(value) or not value else other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        while operator := self._take("==", "!="):
            other = self._operand()
            is_known = not _is_unknown(value) and not _is_unknown(other)
            value = _are_equal(value, other) == (operator == "==") if is_known else UNKNOWN
        return value

    def _operand(self) -> Any:
        token = self.tokens.pop()
        if token == "!":
            value = self._operand()
            return UNKNOWN if _is_unknown(value) else not value
        if token == "(":
            (value,) = self._arguments()
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self._take("("):
            arguments, function = self._arguments(), _FUNCTIONS.get(token.lower())
            return UNKNOWN if function is None or any(map(_is_unknown, arguments)) else function(*arguments)
        if token[0].isdigit():
            return int(token) if token.isdigit() else token
        return _CONSTANTS[token] if token in _CONSTANTS else self._look_up(token)

    def _arguments(self) -> list[Any]:
        found = []
        while not self._take(")"):
            found.append(self.either())
            self._take(",")
        return found

    def _look_up(self, path: str) -> Any:
        value: Any = Partial(self._values)
        for key in path.lower().split("."):
            if key == "*" or _is_unknown(value):
                return UNKNOWN
            entries = {name.lower(): each for name, each in value.items()} if isinstance(value, dict) else {}
            value = entries.get(key, UNKNOWN if isinstance(value, Partial) else None)
        return value

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in wanted else None


def _is_unknown(value: Any) -> bool:
    return isinstance(value, str) and (UNKNOWN in value or "${{" in value)


def _are_equal(left: Any, right: Any) -> bool:
    """GitHub compares values of different types as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return _folded(left) == _folded(right)
    try:
        return float(left or 0) == float(right or 0)
    except ValueError:
        return False


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else UNKNOWN if isinstance(value, list | dict) else str(value)


def _folded(value: Any) -> str:
    return _text(value).lower()
