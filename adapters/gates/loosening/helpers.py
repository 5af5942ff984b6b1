"""The functions and macros that tests hand their assertions to, and the macros that make tests.

They are found by name alone, in the caller's file and then in its package's test code.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from rust_ai_native.adapters.gates.loosening.assertions import (
    CALL,
    CASE,
    PANICS,
    STEP,
    Assertion,
    AssertionReader,
    Surroundings,
)
from rust_ai_native.adapters.gates.loosening.items import SourceItem
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.syntax import (
    Group,
    Tree,
    Words,
    group_at,
    is_name,
    split_at_commas,
    words_of,
)
from rust_ai_native.adapters.source.tokens.cfg import Truth

_TEST_ATTRIBUTES = ("test", "rstest", "test_case", "test_matrix", "quickcheck", "proptest", "bench")
_DEEPEST_CALL = 4


def marks_a_test(attribute_name: str) -> bool:
    return attribute_name in _TEST_ATTRIBUTES or attribute_name.endswith("_test")


def called_in(words: Words) -> set[str]:
    pairs = zip(words, words[1:], (*words[2:], ""), strict=False)
    return {word for word, *following in pairs if is_name(word) and (following[0] in "(!" or following == ["::", "<"])}


def attribute_words(words: Words) -> list[str]:
    """The words that stand in attributes, as in the body of a macro. The `test` of `cfg(test)` is left out."""
    found, depth = [], 0
    for previous, word in zip(("", *words), words, strict=False):
        if word == "[" and (depth or previous == "#"):
            depth += 1
        elif word == "]" and depth:
            depth -= 1
        elif depth and (previous, word) != ("(", "test"):
            found.append(word)
    return found


class Helpers:
    def __init__(self, revision: ProjectRevision) -> None:
        self._revision = revision
        self._definitions: dict[tuple[str, str], SourceItem | None] = {}
        self._defined: dict[tuple[str, str], bool] = {}
        self._asserted: dict[SourceItem, list[Assertion]] = {}
        self._neighbours: dict[str, list[str]] = {}

    def assertions(self, file: str, body: list[Tree]) -> list[Assertion]:
        """Its steps too."""

        def holds(predicate: str) -> Truth:
            as_doctest = self._revision.runs(file, ()).truth is False
            return self._revision.runs(file, (predicate,), as_doctest=as_doctest).truth

        surroundings = Surroundings(partial(self._asserts, file), partial(self._returns, file), holds)
        return AssertionReader(surroundings).read(body)

    def asserted_by(self, helper: SourceItem) -> list[Assertion]:
        if helper not in self._asserted:
            self._asserted[helper] = []  # A helper may call itself.
            bodies = _expansions(helper) if helper.kind == "macro_rules" else [helper.body]
            found = (each for body in bodies for each in self.assertions(helper.file, body))
            self._asserted[helper] = [each for each in found if each.kind != STEP]
        return self._asserted[helper]

    def inlined(self, file: str, assertion: Assertion, depth: int = 0) -> list[Assertion]:
        """A call of a helper as the assertions that it makes, with its arguments in place of the parameters."""
        helper = self.definition(file, assertion.name) if assertion.kind == CALL else None
        if helper is None or depth == _DEEPEST_CALL:
            return [assertion]
        arguments = dict(zip(_parameters(helper), assertion.operands, strict=False))
        found = []
        for inner in self.asserted_by(helper):
            operands = tuple(
                tuple(new for word in operand if word != "$" for new in arguments.get(word, (word,)))
                for operand in inner.operands
            )
            placed = replace(inner, operands=operands, guards=assertion.guards + inner.guards)
            found += self.inlined(helper.file, placed, depth + 1)
        return found

    def makes_tests(self, file: str, macro: str, depth: int = 0) -> bool:
        definition = self.definition(file, macro)
        if definition is None or definition.kind != "macro_rules" or depth == _DEEPEST_CALL:
            return False
        words = definition.words
        called = {word for word, following in zip(words, words[1:], strict=False) if following == "!"} - {macro}
        is_direct = any(map(marks_a_test, attribute_words(words)))
        return is_direct or any(self.makes_tests(definition.file, other, depth + 1) for other in called)

    def package_defines(self, file: str, function: str) -> bool:
        if (file, function) not in self._defined:
            texts = (self._revision.text(other) or "" for other in self._files_beside(file))
            self._defined[file, function] = any(f"fn {function}{sign}" in text for text in texts for sign in "(<")
        return self._defined[file, function]

    def is_under_test(self, file: str, function: str) -> bool:
        return self.package_defines(file, function) and self.definition(file, function) is None

    def reached_from(self, file: str, words: Words) -> set[str]:
        """These words, and those of the helpers that they call."""
        reached: set[str] = set()
        for _ in range(_DEEPEST_CALL):
            helpers = [self.definition(file, name) for name in called_in(words) - reached]
            reached.update(words)
            words = tuple(word for helper in helpers if helper for word in helper.words)
        return reached

    def _returns(self, file: str, macro: str) -> bool:
        definition = self.definition(file, macro)
        if definition is None or definition.kind != "macro_rules":
            return False
        words = definition.words
        return any(word == "return" and following != "Err" for word, following in zip(words, words[1:], strict=False))

    def _asserts(self, file: str, name: str) -> bool:
        """A function that only panics is set-up code, which tests drop freely."""
        helper = self.definition(file, name)
        if helper is None:
            return False
        is_macro = helper.kind == "macro_rules"
        return any(each.kind != CASE and (is_macro or each.name not in PANICS) for each in self.asserted_by(helper))

    def definition(self, file: str, name: str) -> SourceItem | None:
        if (file, name) not in self._definitions:
            self._definitions[file, name] = next(self._definitions_of(file, name), None)
        return self._definitions[file, name]

    def _definitions_of(self, file: str, name: str) -> Iterator[SourceItem]:
        revision = self._revision
        for other in (file, *self._files_beside(file)):
            text = revision.text(other) or ""
            has_function = f"fn {name}" in text and (other == file or revision.is_test_code(other))
            if has_function or f"macro_rules! {name}" in text:
                for item in revision.items(other):
                    is_function = item.kind == "fn" and revision.is_test_code(other, item.conditions)
                    if item.name == name and not item.is_nested and (is_function or item.kind == "macro_rules"):
                        yield item

    def _files_beside(self, file: str) -> list[str]:
        """Those of its package, with those of its own target first."""
        routes = self._revision.routes
        if file not in routes:
            return []
        package, target = routes[file][0].package, routes[file][0].target
        if target.src_path not in self._neighbours:
            files = [other for other in routes if any(route.package is package for route in routes[other])]
            files.sort(key=lambda other: all(route.target is not target for route in routes[other]))
            self._neighbours[target.src_path] = files
        return self._neighbours[target.src_path]


def _expansions(macro: SourceItem) -> list[list[Tree]]:
    """The right side of each rule. A function that it makes is called by the harness, so its name is dropped."""
    rules = [macro.body[index + 1] for index, tree in enumerate(macro.body[:-1]) if tree == "=>"]
    return [_without_fn(rule.trees) for rule in rules if isinstance(rule, Group)]


def _without_fn(trees: list[Tree]) -> list[Tree]:
    kept = (tree for tree in trees if tree != "fn")
    return [Group(tree.bracket, _without_fn(tree.trees)) if isinstance(tree, Group) else tree for tree in kept]


def _parameters(helper: SourceItem) -> list[str]:
    """Those of a function, or of a macro's first rule."""
    if helper.kind == "macro_rules":
        declared = group_at(helper.body, 0)
    else:
        after_name = range(helper.trees.index("fn"), len(helper.trees))
        declared = next((found for index in after_name if (found := group_at(helper.trees, index, "("))), None)
    names = []
    for part in map(words_of, split_at_commas(declared.trees if declared else [])):
        if ":" in part and is_name(name := part[part.index(":") - 1]):
            names.append(name)
    return names
