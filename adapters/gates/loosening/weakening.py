"""Comparing what one test asserted with what it asserts now.

An old assertion is looked for unchanged, then inside the helpers that either side calls, and then as one that shares
half of its words. That last kind was rewritten. It is a loosening if its form is plainly weaker, and otherwise a
changed expectation, which only a reader can judge.
"""

from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from rust_ai_native.adapters.gates.loosening.assertions import CALL, CASE, PANICS, STEP, UNWRAPS, Assertion
from rust_ai_native.adapters.gates.loosening.helpers import Helpers, called_in
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.syntax import Words, is_literal, is_name

_IGNORES_A_FAILURE = ("ok", "unwrap_or", "unwrap_or_default", "unwrap_or_else", "drop", "catch_unwind")
_ASKS_LESS = ("is_ok", "is_err", "is_some", "contains", "starts_with", "ends_with", "<", ">", "<=", ">=", "!=", "||")


class Asserting(Struct, frozen=True):
    """A test or a helper, on one side."""

    helpers: Helpers
    file: str
    words: Words
    found: list[Assertion]

    @property
    def assertions(self) -> list[Assertion]:
        return [each for each in self.found if each.kind != STEP]

    @property
    def steps(self) -> list[Assertion]:
        return [each for each in self.found if each.kind == STEP]

    def inlined(self, assertions: list[Assertion]) -> list[Assertion]:
        return [inner for each in assertions for inner in self.helpers.inlined(self.file, each)]


class AssertionChanges(Struct):
    lost: list[Assertion] = []
    """Unless another test has gained them."""
    gained: list[Assertion] = []
    weakened: list[str] = []
    rewritten: bool = False


def compare_assertions(old: Asserting, new: Asserting) -> AssertionChanges:
    outer = Pairing(old.assertions, new.assertions)
    outer.by_key(lambda each: each)
    outer.by_key(identity)
    outer.by_key(lambda each: each.name if each.kind == CALL else None)
    inner = Pairing(old.inlined(outer.gone), new.inlined(outer.added))
    inner.by_key(identity)
    inner.by_key(lambda each: (each.name, _blanked(each, is_literal)))
    inner.by_likeness(lambda each: each.words)
    # A function that was renamed, or a variable, leaves the form and the values as they were.
    renamed = {each for each in inner.gone if _has_obsolete_names(each, new)} | set(inner.added)
    inner.by_key(lambda each: (each.name, _blanked(each, is_name)) if each in renamed else None)

    changes = AssertionChanges(gained=inner.added)
    for before, now in outer.pairs + inner.pairs:
        if len(now.guards) > len(before.guards) and now.name not in PANICS:
            guard = next(iter(Counter(now.guards) - Counter(before.guards)))
            changes.weakened.append(f"may skip {before}, because of {guard}")
        elif identity(before) != identity(now) and _is_weaker(before, now, new):
            changes.weakened.append(f"has {now} in place of {before}")
        elif before != now:
            changes.rewritten = True
    changes.lost = [each for each in inner.gone if not _lives_on(each, inner.added)]
    changes.rewritten |= len(changes.lost) < len(inner.gone) or _has_other_values(old.words, new.words)
    if changes.rewritten and not changes.lost and _calls_the_project(old) and not _calls_the_project(new):
        changes.weakened.append("no longer calls the code that it tested")
    if _count(new.words, UNWRAPS) < _count(old.words, UNWRAPS) and _discards(new.words) > _discards(old.words):
        changes.weakened.append("ignores a failure that it used to unwrap")
    return changes


def lost_steps(old: Asserting, new: Asserting) -> list[Assertion]:
    """A statement that only unwraps a result asserts that it is no error. So does each, if the test has no other."""
    asserts_nothing = not old.assertions
    fewest_guards: dict[str, int] = {}
    for step in sorted(new.steps, key=lambda step: -len(step.guards)):
        fewest_guards |= dict.fromkeys(new.helpers.reached_from(new.file, step.words), len(step.guards))
    has_fewer = asserts_nothing and len(new.steps) < len(old.steps)
    values = set(new.words)
    lost = []
    for step in old.steps:
        called = called_in(step.words) - set(UNWRAPS)
        if not asserts_nothing:
            # Calls of other code are set-up, which a test may cease to need.
            is_checked = step.words[0] != "let" and _ends_in_unwrap(step.words)
            called = {name for name in called if is_checked and new.helpers.is_under_test(new.file, name)}
        else:
            called = {name for name in called if not _is_obsolete(name, old, new)}
        is_reached = all(name in fewest_guards and fewest_guards[name] <= len(step.guards) for name in called)
        if not is_reached or (has_fewer and not set(filter(is_literal, step.words)) <= values):
            lost.append(step)
    return lost


def identity(assertion: Assertion) -> tuple[str, tuple[Words, ...]]:
    """Tests are built with debug assertions, and the two sides of a comparison may swap."""
    is_symmetric = assertion.kind == "macro" and assertion.name.endswith(("_eq", "_ne"))
    operands = tuple(sorted(assertion.operands)) if is_symmetric else assertion.operands
    return assertion.name.removeprefix("debug_"), operands


def _blanked(assertion: Assertion, is_blanked: Callable[[str], bool]) -> Words:
    return tuple("" if is_blanked(word) else word for word in assertion.words)


def _lives_on(lost: Assertion, added: list[Assertion]) -> bool:
    """Whether it took another form: a row of a table, or an assertion in place of a `panic!`."""
    if lost.name in PANICS:
        return any(not each.guards for each in added)
    values = set(filter(is_literal, lost.words))
    rows = [each for each in added if CASE in (each.kind, lost.kind)]
    return bool(values) and any(values <= set(row.words) for row in rows)


def _is_weaker(before: Assertion, now: Assertion, test: Asserting) -> bool:
    if now.kind != "macro":
        return False
    words = now.words
    has_more_alternatives = words.count("||") > before.words.count("||")
    if is_vacuous(now, test) or has_more_alternatives or (_matches_anything(now) and not _matches_anything(before)):
        return True
    if not (before.name.endswith("_eq") or "==" in before.words):
        return False
    if now.name.endswith("_ne"):
        return True
    is_plain = now.name.endswith("assert") and "==" not in words
    said_as_much = not {"true", "false"}.isdisjoint(before.words)
    return is_plain and not said_as_much and _count(words, _ASKS_LESS) > _count(before.words, _ASKS_LESS)


def is_vacuous(assertion: Assertion, test: Asserting) -> bool:
    """Whether it compares a thing with itself, or names nothing of the project: no change to the code can fail it."""
    if len(assertion.operands) == 2 and assertion.operands[0] == assertion.operands[1]:
        return True
    words = assertion.words
    names = [(previous, word) for previous, word in zip(("", *words), words, strict=False) if is_name(word)]
    return bool(words) and all(
        previous == "." and not test.helpers.package_defines(test.file, word) for previous, word in names
    )


def _matches_anything(assertion: Assertion) -> bool:
    """As in `matches!(value, _)`."""
    return _ends_with(assertion.words, ", _ )")


def _has_obsolete_names(assertion: Assertion, new: Asserting) -> bool:
    """Whether all that it named and the test no longer does is gone from the project too."""
    dropped = set(filter(is_name, assertion.words)) - set(new.words)
    return bool(dropped) and not any(new.helpers.package_defines(new.file, name) for name in dropped)


def _is_obsolete(function: str, old: Asserting, new: Asserting) -> bool:
    """It was renamed or removed, and the test has as many statements as before."""
    is_gone = old.helpers.package_defines(old.file, function) and not new.helpers.package_defines(new.file, function)
    return is_gone and len(new.steps) >= len(old.steps)


def _calls_the_project(test: Asserting) -> bool:
    return any(test.helpers.package_defines(test.file, name) for name in called_in(test.words))


def _ends_in_unwrap(words: Words) -> bool:
    """As in `run()?`, `run().unwrap()` and `run().expect("why")`."""
    if _ends_with(words, "?"):
        return True
    calls = [name for name, following in zip(words, words[1:], strict=False) if following == "("]
    return _ends_with(words, ")") and bool(calls) and calls[-1] in UNWRAPS


def _ends_with(words: Words, ending: str) -> bool:
    last = tuple(ending.split())
    return words[-len(last) :] == last


def _has_other_values(old: Words, new: Words) -> bool:
    """An input or an expected value is often set some lines above the assertion, and can be set a second time."""
    before, now = Counter(filter(is_literal, old)), Counter(filter(is_literal, new))
    bound_before, bound_now = _bindings(old), _bindings(new)
    is_rebound = any(bound_now[name] > count for name, count in bound_before.items())
    return is_rebound or (bool(before - now) and bool(now - before))


def _bindings(words: Words) -> Counter[str]:
    names = [word for word in words if word != "mut"]
    return Counter(name for keyword, name in zip(names, names[1:], strict=False) if keyword == "let" and is_name(name))


def _discards(words: Words) -> int:
    unnamed = sum(pair in (("let", "_"), ("let", "Ok")) for pair in zip(words, words[1:], strict=False))
    return unnamed + _count(words, _IGNORES_A_FAILURE)


def _count(words: Words, wanted: tuple[str, ...]) -> int:
    return sum(word in wanted for word in words)
