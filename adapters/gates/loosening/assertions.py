"""What a body of test code asserts, and on which conditions each assertion is reached.

An assertion counts only if it can be reached: not under `if false`, after a plain `return`, or in a closure that nobody
calls. One that is reached only sometimes has guards, one for each thing that could keep it from running.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from rust_ai_native.adapters.gates.loosening.syntax import (
    Group,
    Statement,
    Tree,
    Words,
    at,
    group_at,
    is_literal,
    is_name,
    spelled,
    split_at_commas,
    statements,
    words_of,
)
from rust_ai_native.adapters.source.tokens.cfg import Truth

PANICS = ("panic", "unreachable", "bail")
CASE, CALL, STEP = "case", "call", "step"
"""A row of a table of cases; a call of a helper that asserts; any statement that calls something."""
UNWRAPS = ("unwrap", "expect", "unwrap_err", "expect_err", "?")

_BRANCHES = ("if", "else", "while", "match", "for", "loop")
_NARROWS_A_LOOP = ("filter", "skip", "take", "skip_while", "take_while", "step_by")
_MAY_NOT_CALL = ("catch_unwind", "spawn", "drop", "forget", "map", "and_then", "then", "inspect", "unwrap_or_else")
_NEVER_EXPANDS = ("stringify", "quote")
_ENDS_THE_TEST, _ENDS_THE_TURN = "return", "break"

Guards = tuple[str, ...]


class Assertion(Struct, frozen=True):
    kind: str
    """`macro`, `function`, or one of `CASE`, `CALL` and `STEP`."""
    name: str
    operands: tuple[Words, ...]
    """Without the message."""
    guards: Guards = ()

    @property
    def words(self) -> Words:
        return tuple(word for operand in self.operands for word in operand)

    def __str__(self) -> str:
        operands = ", ".join(map(spelled, self.operands))
        text = f"{self.name}{'!' if self.kind == 'macro' else ''}({operands})" if self.name else operands
        return f"`{text if len(text) <= 70 else text[:67] + '...'}`"


class Surroundings(Struct, frozen=True):
    is_helper: Callable[[str], bool]
    """Whether the function or macro of that name asserts."""
    returns: Callable[[str], bool]
    """Whether the macro of that name can return from its caller."""
    holds: Callable[[str], Truth]
    """Judges a `cfg` predicate."""


class AssertionReader:
    def __init__(self, surroundings: Surroundings) -> None:
        self._is_helper = surroundings.is_helper
        self._returns = surroundings.returns
        self._holds = surroundings.holds
        self._found: list[Assertion] = []
        self._mentions = Counter[str]()
        self._looped_over: set[str] = set()

    def read(self, body: list[Tree]) -> list[Assertion]:
        words = words_of(body)
        self._found, self._mentions = [], Counter(words)
        self._looped_over = {name for i, word in enumerate(words) if word == "in" for name in words[i + 1 : i + 3]}
        self._block(body, ())
        return self._found

    def _block(self, trees: list[Tree], guards: Guards) -> set[str]:
        """Gives the ways in which the block may be left early without failing."""
        exits: set[str] = set()
        for statement in statements(trees)[1]:
            predicates = [spelled(words_of(each.arguments)) for each in statement.annotations if each.name == "cfg"]
            values = {predicate: self._holds(predicate) for predicate in predicates}
            if False in values.values() or self._is_never_called(statement):
                continue
            unknown = tuple(f"cfg({predicate})" for predicate, value in values.items() if value is None)
            leaves = self._statement(statement, guards + unknown)
            if leaves and statement.kind != "fn":
                exits |= leaves
                if self._always_leaves(statement) and not unknown:
                    break
                condition = f" under `{spelled(words_of(statement.trees[:-1]))}`" if statement.kind == "if" else ""
                guards += (f"an early `{min(leaves)}`{condition if len(condition) < 60 else ''}",)
        return exits

    def _always_leaves(self, statement: Statement) -> bool:
        if statement.kind == "block" or (statement.kind == "if" and self._constant(statement.trees[1:-1])):
            return any(map(self._always_leaves, statements(statement.body)[1]))
        return statement.kind in ("return", "break", "continue")

    def _is_never_called(self, statement: Statement) -> bool:
        trees = statement.trees
        value = at(trees, trees.index("=") + 1) if statement.kind == "let" and "=" in trees else at(trees, 0)
        is_deferred = value in ("|", "||", "move", "async") and "await" not in trees
        if statement.kind in ("fn", "macro_rules") or (statement.kind == "let" and is_deferred):
            is_unused = statement.name == "_" or self._mentions[statement.name] == 1
            return is_unused and statement.name != "main"
        return is_deferred and trees[-1] == ";"

    def _statement(self, statement: Statement, guards: Guards) -> set[str]:
        trees = statement.trees
        if statement.kind == "for" or (
            statement.kind in ("let", "const", "static") and statement.name in self._looped_over
        ):
            self._found += [Assertion(CASE, "", (row,), guards) for row in rows_of(trees)]
        step = words_of([tree for tree in trees if tree != ";" and not group_at([tree], 0, "{")])
        if "(" in step and statement.kind != "fn":
            self._found.append(Assertion(STEP, "", (step,), guards))
        return self._expression(trees, guards, is_statement=statement.kind != "let")

    def _expression(self, trees: list[Tree], guards: Guards, *, is_statement: bool = False) -> set[str]:
        exits: set[str] = set()
        in_closure = after_assert = False
        index = 0
        while index < len(trees):
            tree, previous = trees[index], at(trees, index - 1)
            leaves: set[str] = set()
            if isinstance(tree, Group):
                leaves = self._group(trees, index, guards)
            elif tree in _BRANCHES:
                index, leaves = self._branches(trees, index, guards)
            elif tree in ("|", "||") and (index == 0 or previous in ("=", ",", "move", "async")):
                in_closure = True
            elif tree in ("return", "exit") and previous != "." and at(trees, index + 1) != "Err":
                leaves = {_ENDS_THE_TEST}
            elif tree in ("break", "continue"):
                leaves = {_ENDS_THE_TURN}
            elif is_name(tree) and previous != "fn" and (arguments := _arguments_at(trees, index)) is not None:
                # Each method after `.assert()` checks one thing, as in `.assert().success().stdout(...)`.
                is_discarded = is_statement and _is_last_call(trees, arguments)
                self._call(tree, trees, arguments, guards, after_assert and previous == ".", is_discarded)
                if at(trees, index + 1) == "!" and self._returns(tree):
                    leaves = {_ENDS_THE_TEST}
                after_assert |= (previous, tree) == (".", "assert")
            exits |= set() if in_closure else leaves
            index += 1
        return exits

    def _group(self, trees: list[Tree], index: int, guards: Guards) -> set[str]:
        group = trees[index]
        assert isinstance(group, Group)
        is_macro = at(trees, index - 1) == "!" and is_name(at(trees, index - 2)) and at(trees, index - 2) != "if"
        callee = at(trees, index - 1 - is_macro)
        if is_macro and callee in _NEVER_EXPANDS:
            return set()
        if callee in _MAY_NOT_CALL or (is_macro and not _is_assertion(callee)):
            guards += (f"`{callee}{'!' if is_macro else ''}`",)
        if group.bracket == "{" or ";" in group.trees:
            return self._block(group.trees, guards)
        return self._expression(group.trees, guards)

    def _call(
        self, name: str, trees: list[Tree], arguments: int, guards: Guards, is_chained: bool, is_discarded: bool
    ) -> None:
        group = trees[arguments]
        assert isinstance(group, Group)
        is_macro = at(trees, arguments - 1) == "!"
        operands = tuple(map(words_of, split_at_commas(group.trees)))
        if is_macro and _is_assertion(name):
            self._found.append(Assertion("macro", name, _without_message(name, operands), guards))
        elif (is_discarded or is_macro) and self._is_helper(name):
            self._found.append(Assertion(CALL, name, operands, guards))
        elif not is_macro and (is_chained or name == "assert" or name.startswith("assert_")):
            self._found.append(Assertion("function", name, operands, guards))

    def _branches(self, trees: list[Tree], start: int, guards: Guards) -> tuple[int, set[str]]:
        """Reads one block with its header. Gives the index of the block, and how it may be left."""
        keyword = at(trees, start)
        is_else_if = keyword == "else" and at(trees, start + 1) == "if"
        end = next((index for index in range(start + 1, len(trees)) if _is_a_body(trees, index)), None)
        if end is None or is_else_if:
            return start, set()
        header, body = trees[start + 1 : end], trees[end]
        assert isinstance(body, Group)
        exits = self._expression(header, guards)
        value = self._constant(header) if keyword in ("if", "while") else None
        if keyword == "else":
            condition = max((index for index in range(start) if trees[index] == "if"), default=start)
            value = {True: False, False: True, None: None}[self._constant(trees[condition + 1 : start - 1])]
        if value is False or (keyword == "for" and _is_empty(words_of(header))):
            return end, exits
        if keyword in ("for", "loop"):
            guards += tuple(f"`{word}`" for word in words_of(header) if word in _NARROWS_A_LOOP)
        elif value is None and not _fails_otherwise(trees, start):
            guards += (f"`{spelled((keyword, *words_of(header)))}`",)
        leaves = self._block(body.trees, guards)
        return end, exits | (leaves - {_ENDS_THE_TURN} if keyword in ("for", "while", "loop") else leaves)

    def _constant(self, condition: list[Tree]) -> Truth:
        if at(condition, 0) == "!":
            value = self._constant(condition[1:])
            return None if value is None else not value
        if condition[:2] == ["cfg", "!"] and len(condition) == 3 and (predicate := group_at(condition, 2)):
            return self._holds(spelled(words_of(predicate.trees)))
        return {"true": True, "false": False}.get(at(condition, 0)) if len(condition) == 1 else None


def rows_of(trees: Sequence[Tree]) -> list[Words]:
    """The elements of the array that a `for` runs over, or that a `let` or `const` holds."""
    start = next((index for index, tree in enumerate(trees) if tree in ("in", "=")), len(trees))
    array = next((found for index in range(start, start + 4) if (found := group_at(trees, index, "["))), None)
    return [words_of(row) for row in split_at_commas(array.trees)] if array else []


def _is_assertion(macro: str) -> bool:
    return "assert" in macro or macro in (*PANICS, "ensure", "expect", "expect_file")


def _without_message(name: str, operands: tuple[Words, ...]) -> tuple[Words, ...]:
    if name in PANICS:
        return ()
    needed = 2 if name.endswith(("_eq", "_ne")) else 1 if name.endswith(("assert", "ensure")) else len(operands)
    messages = (index for index in range(needed, len(operands)) if is_literal(operands[index][0]))
    return operands[: next(messages, len(operands))]


def _arguments_at(trees: list[Tree], name: int) -> int | None:
    """If a function or macro is called there, the index of its arguments."""
    index = name + 1
    if at(trees, index) == "!":
        return index + 1 if group_at(trees, index + 1) else None
    if (at(trees, index), at(trees, index + 1)) == ("::", "<"):
        closings = (each for each in range(index, len(trees)) if trees[each] == ">" and group_at(trees, each + 1, "("))
        index = next(closings, name) + 1
    return index if group_at(trees, index, "(") else None


def _is_last_call(trees: list[Tree], arguments: int) -> bool:
    rest = (tree for tree in trees[arguments + 1 :] if isinstance(tree, str))
    return all(word in (".", ";", "await", *UNWRAPS) for word in rest)


def _is_a_body(trees: list[Tree], index: int) -> bool:
    """Braces in a header belong to a pattern, as in `if let Point { x } = point`."""
    return bool(group_at(trees, index, "{")) and at(trees, index + 1) not in ("=", "|", "in")


def _is_empty(header: Words) -> bool:
    items = header[header.index("in") + 1 :] if "in" in header else header
    is_empty_range = len(items) == 3 and items[1] == ".." and (items[0] == items[2] or items[2] == "0")
    return is_empty_range or items[-2:] == ("[", "]")


def _fails_otherwise(trees: list[Tree], start: int) -> bool:
    """Whether the other branch panics, so that the test cannot pass by going round this one."""
    if trees[start] == "match":
        return not set(PANICS).isdisjoint(words_of(trees[start:]))
    return "else" in trees[start:] and not set(PANICS).isdisjoint(words_of(trees[trees.index("else", start) :]))
