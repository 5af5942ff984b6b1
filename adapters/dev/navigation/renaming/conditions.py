"""What it takes to meet a `cfg` predicate."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from rust_ai_native.adapters.source.tokens.cfg import Option, Truth, options_in
from rust_ai_native.adapters.source.tokens.lexer import lex

IsSet = Callable[[Option], Truth]
TEST: Option = ("test", None)


class Needs(Struct, frozen=True):
    on: frozenset[Option] = frozenset()
    off: frozenset[Option] = frozenset()

    def unmet(self, is_set: IsSet) -> set[Option]:
        """Targets are compiled both with `test` and without it, so that is always met."""
        lacking = {option for option in self.on if is_set(option) is not True}
        return (lacking | {option for option in self.off if is_set(option) is not False}) - {TEST}

    def spelled(self, option: Option) -> str:
        name, value = option
        text = name if value is None else f'{name}="{value}"'
        return text if option in self.on else f"not({text})"


def all_needs(parts: Iterable[Needs]) -> Needs:
    together = Needs()
    for part in parts:
        together = Needs(together.on | part.on, together.off | part.off)
    return together


def needs_of(predicate: str, is_set: IsSet) -> Needs:
    """Where there is a choice, the one nearest to what is set already is taken."""
    source = predicate.encode()
    return _needs([token.decode() for _, token, _ in lex(source, 0, len(source))], is_set, holds=True)


def _needs(tokens: Sequence[str], is_set: IsSet, *, holds: bool) -> Needs:
    """What makes a predicate hold, or not hold."""
    if tokens[1:2] != ["("]:
        option = frozenset(options_in("".join(tokens)))
        return Needs(on=option) if holds else Needs(off=option)
    operator = tokens[0]
    if operator == "not":
        operator, holds = "all", not holds
    choices = [_needs(operand, is_set, holds=holds) for operand in _operands(tokens[2:-1])]
    if (operator == "all") == holds:
        return all_needs(choices)
    return min(choices, key=lambda needs: _cost(needs.unmet(is_set)), default=Needs(on=frozenset({("false", None)})))


def _cost(unmet: set[Option]) -> tuple[int, int]:
    """A feature can be switched, and a platform cannot."""
    return sum(name != "feature" for name, _ in unmet), len(unmet)


def _operands(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    depth = start = 0
    for index, token in enumerate([*tokens, ","]):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == "," and depth == 0:
            if index > start:
                yield tokens[start:index]
            start = index + 1
