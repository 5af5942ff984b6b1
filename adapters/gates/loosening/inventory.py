"""The tests that some files hold: functions, calls of macros that make tests, and examples in documentation."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from rust_ai_native.adapters.gates.loosening.assertions import CASE, Assertion
from rust_ai_native.adapters.gates.loosening.helpers import Helpers, marks_a_test
from rust_ai_native.adapters.gates.loosening.items import SourceItem
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision, WhetherRun
from rust_ai_native.adapters.gates.loosening.syntax import DOC, Annotation, Tree, at, is_name, parse, words_of
from rust_ai_native.adapters.source.doctests import examples_in_docs
from rust_ai_native.adapters.source.tokens.lexer import string_value

IGNORED = "#[ignore]"
_CASE_ATTRIBUTES = ("case", "test_case")


class WrittenTest:
    def __init__(self, item: SourceItem, name: str, body: list[Tree], running: WhetherRun) -> None:
        self.item = item
        self.file = item.file
        self.name = name
        self.body = body
        self.running = running
        self.tags: set[str] | None = None
        """What follows a doctest's fence. `None` for any other test."""

    @property
    def title(self) -> str:
        return f"test {self.name}" if self.tags is None else f"a doctest of {self.name}"

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(self.body)

    @property
    def cases(self) -> list[Assertion]:
        rows = (each for each in self._annotations if each.name.partition("::")[0] in _CASE_ATTRIBUTES)
        return [Assertion(CASE, "", (words_of(row.arguments),)) for row in rows]

    @property
    def expected_failure(self) -> tuple[str, ...] | None:
        """`None` if it must pass. Otherwise `should_panic` or `compile_fail`, and then the message, if it names one."""
        if self.tags is not None:
            return next(((tag,) for tag in ("should_panic", "compile_fail") if tag in self.tags), None)
        found = next((each for each in self._annotations if each.name == "should_panic"), None)
        message = [word for word in words_of(found.arguments)[-1:] if word != '""'] if found else []
        return ("should_panic", *message) if found else None

    @property
    def _annotations(self) -> list[Annotation]:
        return self.item.annotations if self.tags is None else []


def tests_in(revision: ProjectRevision, helpers: Helpers, files: Iterable[str]) -> Iterator[WrittenTest]:
    for file in files:
        for item in revision.items(file):
            if not item.is_nested or item.kind != "fn":
                yield from _doctests(revision, item)
            if item.is_nested:
                continue
            if item.kind == "fn" and any(marks_a_test(each.last_name) for each in item.annotations):
                yield WrittenTest(item, item.name, item.body, _running(revision, item))
            elif _is_static_assertion(item):
                yield WrittenTest(
                    item, "at compile time", item.trees, WhetherRun(revision.holds(file, item.conditions))
                )
            elif item.kind == "macro" and not _holds_tests(item) and helpers.makes_tests(file, item.name):
                first = next(filter(is_name, words_of(item.body)), "")
                yield WrittenTest(item, f"{item.name}!({first})", item.body, _running(revision, item))


def _is_static_assertion(item: SourceItem) -> bool:
    if item.kind == "macro":
        return "assert" in item.name
    return (item.kind, item.name) == ("const", "_") and "assert" in item.words


def _holds_tests(call: SourceItem) -> bool:
    return call.holds_items and "test" in call.words


def _running(revision: ProjectRevision, item: SourceItem) -> WhetherRun:
    conditions = list(item.conditions)
    marks = [each for each in item.annotations if marks_a_test(each.last_name)]
    if marks and all(each.conditions for each in marks):
        conditions.append(f"any({', '.join(map(_predicate, marks))})")
    unless = tuple(f"not({_predicate(each)})" for each in item.annotations if each.name == "ignore")
    running = revision.runs(item.file, (*conditions, *unless))
    return WhetherRun(running.truth, frozenset(IGNORED if each in unless else each for each in running.obstacles))


def _predicate(annotation: Annotation) -> str:
    return f"all({', '.join(annotation.conditions)})"


def _doctests(revision: ProjectRevision, item: SourceItem) -> Iterator[WrittenTest]:
    docs = [each for each in item.annotations if each.name == "doc"]
    texts = []
    for doc in docs:
        if not doc.conditions or revision.runs(item.file, doc.conditions, as_doctest=True).truth is not False:
            texts.append(_doc_text(revision, item.file, doc.arguments))
    for example in examples_in_docs(texts):
        running = revision.runs(item.file, item.conditions, as_doctest=True)
        if any(tag.startswith("ignore") and _applies_here(revision, item.file, tag) for tag in example.tags):
            running = WhetherRun(False, frozenset(["`ignore`"]))
        name = "the file" if item.kind == "file" else item.title
        test = WrittenTest(item, name, parse(example.code), running)
        test.tags = set(example.tags)
        yield test


def _applies_here(revision: ProjectRevision, file: str, tag: str) -> bool:
    """`ignore-linux` holds for each target whose name has `linux` in it."""
    part = tag.partition("-")[2]
    names = ", ".join(f'target_{key} = "{part}"' for key in ("os", "arch", "env", "vendor"))
    return not part or revision.runs(file, (f"any({names})",), as_doctest=True).truth is not False


def _doc_text(revision: ProjectRevision, file: str, value: list[Tree]) -> str:
    words = words_of(value)
    if at(value, 0).startswith(DOC):
        return at(value, 0).removeprefix(DOC)
    literal = next((text for word in words if (text := string_value(word.encode()))), "")
    if "include_str" in words:
        return revision.text(os.path.normpath(os.path.join(os.path.dirname(file), literal))) or ""
    return literal
