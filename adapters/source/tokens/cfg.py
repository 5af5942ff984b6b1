"""Evaluating `cfg` predicates, when only some of the options are known."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, LITERAL, OPEN, WORD, lex, string_value

Option = tuple[str, str | None]
"""`("unix", None)` or `("feature", "std")`."""
Truth = bool | None
"""`None` where it depends on something unknown."""

_Step = Option | str
"""An option, an operator whose brackets open, or `)`."""


def evaluate(predicate: str, is_set: Callable[[Option], Truth]) -> Truth:
    """A predicate that is malformed, or holds a macro's `$variable`, is unknown."""
    operands: list[Truth] = []
    open_operators: list[tuple[str, list[Truth]]] = []  # Each with the operands that came before it.
    for step in _steps(predicate):
        if isinstance(step, tuple):
            name = step[0]
            operands.append(name == "true" if name in ("true", "false") else is_set(step))
        elif step != ")":
            open_operators.append((step, operands))
            operands = []
        elif open_operators:
            operator, outer = open_operators.pop()
            outer.append(_apply(operator, operands))
            operands = outer
    return operands[0] if len(operands) == 1 and not open_operators else None


def all_of(values: Iterable[Truth]) -> Truth:
    found = set(values)
    if False in found:
        return False
    return None if None in found else True


def options_in(predicate: str) -> list[Option]:
    return [step for step in _steps(predicate) if isinstance(step, tuple)]


def requires_test(source: bytes, start: int, end: int) -> bool:
    """Whether the `cfg` predicate in these brackets can hold only in a test build."""
    predicate = "all" + source[start:end].decode(errors="replace")
    outside_tests = evaluate(predicate, lambda option: False if option == ("test", None) else None)
    return outside_tests is False and evaluate(predicate, lambda option: None) is not False  # Not if it never holds.


def _apply(operator: str, operands: list[Truth]) -> Truth:
    if operator == "all":
        return all_of(operands)
    if operator == "any":
        return _negated(all_of(map(_negated, operands)))
    return _negated(operands[0]) if operator == "not" and len(operands) == 1 else None


def _negated(value: Truth) -> Truth:
    return None if value is None else not value


@lru_cache(maxsize=4096)
def _steps(predicate: str) -> list[_Step]:
    source = predicate.encode()
    steps: list[_Step] = []
    for kind, token, _ in lex(source, 0, len(source)):
        previous = steps[-1] if steps else None
        if kind == WORD:
            steps.append((token.decode().removeprefix("r#"), None))
        elif kind == LITERAL and isinstance(previous, tuple):
            steps[-1] = (previous[0], string_value(token))
        elif kind == OPEN and isinstance(previous, tuple):
            steps[-1] = previous[0]
        elif kind == CLOSE:
            steps.append(")")
        elif kind != COMMENT and token not in (b",", b"="):
            return []
    return steps
