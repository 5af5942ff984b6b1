"""What surrounds each place in a file: test code, a deviation, or the arguments of a macro.

Attributes are found by a text search, so that those inside a macro call count too. The syntax tree says how far the
item under one reaches. Where the tree has no such item, the text's brackets and punctuation do.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from rust_ai_native.adapters.source.items import Member, Role
from rust_ai_native.adapters.source.nodes import first_node
from rust_ai_native.adapters.source.text import NAME, MaskedSource, Span, Spans
from rust_ai_native.adapters.source.tokens.cfg import requires_test
from rust_ai_native.adapters.source.tokens.lexer import string_value

_ATTRIBUTE = re.compile(
    rb"#\s*+(?P<inner>!?)\s*+(?P<bracket>\[)\s*+(?:(?:::)?(?:%s\s*::\s*)*+(?P<name>%s))?\s*+" % (NAME, NAME)
)
_MACRO = re.compile(rb"!\s*+(%s\s*+)?[(\[{]" % NAME)
_NOT_MACROS = frozenset(b"if while match return in else break mut yield".split())
_QUOTING = frozenset(b"macro_rules stringify quote quote_spanned parse_quote parse_quote_spanned".split())
_HEADER = re.compile(
    rb'(?:pub\b\s*(?:\([^()]*\))?\s*)?(?:(?:default|const|async|unsafe|extern)\s+"*\s*)*(fn|mod|impl|trait|struct|enum)\b'
)
_BINDING = re.compile(rb"(?:pub\b\s*(?:\([^()]*\))?\s*)?(?:let|const|static|use|type)\b")
_PUNCTUATION = re.compile(rb"[()\[\]{};,]")
_CONTINUES = re.compile(rb"\s*(?:else\b|[.?>|]|=>)")
_ROLES: dict[bytes, Role] = {b"fn": "fn", b"mod": "mod"}
_DEVIATES = re.compile(rb"[(\[{]\s*deviates\b")
_REASON = re.compile(rb'\breason\s*=\s*(r?"+)')


class Context:
    def __init__(self, text: MaskedSource, members: dict[int, Member]) -> None:
        self._text = text
        self._members = members
        macros, quoted = [], list(text.macro_items())
        for name, span in _macros(text):
            macros.append(span)
            if name in _QUOTING:
                quoted.append(span)
        self.quoted = Spans(quoted)
        """Tokens that are not code where they stand, such as a `macro_rules!` body."""
        self._in_macros = Spans(macros)
        self.attributed: dict[int, int] = {}
        """Where the attributes start, by the offset of what they are on."""
        self.test_only = False
        self._tests: list[Span] = []
        self._tests_in_reference: list[Span] = []
        self.deviations: list[tuple[int, int, str]] = []
        for run in _attribute_runs(text):
            macros += [(found.start(), end) for found, end in run]
            self._read(run)
        self.macros = Spans(macros)
        """Macro and attribute arguments, which the reference never looked into."""
        self.tests = Spans(self._tests)
        self.tests_in_reference = Spans(self._tests_in_reference)
        self._deviating = Spans(each[:2] for each in self.deviations)
        self.deviations.sort()

    def reason(self, offset: int) -> str | None:
        """That of the innermost deviation that gives one. Empty if none does; `None` outside all of them."""
        if offset not in self._deviating:
            return None
        outermost = bisect_right(self.deviations, (self._deviating.start_of(offset),))
        for index in reversed(range(outermost, bisect_right(self.deviations, (offset + 1,)))):
            _, end, reason = self.deviations[index]
            if offset < end and reason:
                return reason
        return ""

    def _read(self, run: list[tuple[re.Match[bytes], int]]) -> None:
        text = self._text
        first, inner = run[0][0].start(), bool(run[0][0]["inner"])
        target = text.skip_back(first) - 1 if inner else text.skip(run[-1][1])
        self.attributed[target] = first
        relevant = [(found, end) for found, end in run if found["name"] in (b"cfg", b"test", b"spec")]
        if not relevant:
            return
        start, end, role = self._extent(first, target, inner)
        reference_sees_it = first not in self._in_macros
        deviates = False
        for found, last in relevant:
            arguments = found.end(), last - 1
            if found["name"] == b"test" and role in ("fn", "method"):
                self._tests.append((start, end))
                if reference_sees_it and role == "fn":
                    self._tests_in_reference.append((start, end))
            elif found["name"] == b"cfg" and text.source.find(b"test", *arguments) >= 0:
                if requires_test(text.source, *arguments):
                    self._tests.append((start, end))
                    self.test_only |= inner and not text.follows(b"{", first)
                if reference_sees_it and role in ("fn", "mod"):
                    self._tests_in_reference.append((start, end))
            elif role in ("fn", "method") and not deviates and found["name"] == b"spec":
                deviates = _DEVIATES.match(text.code, found.end()) is not None
                if deviates:
                    reason = _REASON.search(text.code, *arguments)
                    value = string_value(text.source[reason.start(1) : reason.end(1)]) if reason else None
                    self.deviations.append((start, end, value if value and value.strip() else ""))

    def _extent(self, first: int, target: int, inner: bool) -> tuple[int, int, Role]:
        """What a run of attributes is on: its start, its end and its role."""
        text = self._text
        if inner and not text.follows(b"{", first):
            return 0, len(text.code), "other"
        node, before, role = self._members.get(target) or (None, [], "other")
        if node and not node.has_error:
            return first_node(node, before, text.source).start_byte, node.end_byte, role
        if inner:
            return target, text.group_end(target), "other"
        header = _HEADER.match(text.code, target)
        if header and not node:
            role = _ROLES.get(header[1], "other")
        if header:
            stops = b";{"
        elif _BINDING.match(text.code, target):
            stops = b";"
        else:
            stops = b";{,"
        at = target
        while found := _PUNCTUATION.search(text.code, at):
            sign = found[0]
            at = text.group_end(found.start()) if sign in b"([{" else found.end()
            if sign in b")]}" or (sign in stops and not (sign == b"{" and _CONTINUES.match(text.code, at))):
                return first, at, role
        return first, len(text.code), role


def _macros(text: MaskedSource) -> Iterator[tuple[bytes, Span]]:
    outermost_end = 0
    for found in _MACRO.finditer(text.code):
        name, _ = text.word_before(found.start())
        if not name or name in _NOT_MACROS or (found[1] and name != b"macro_rules"):
            continue
        if found.start() >= outermost_end or name in _QUOTING:
            end = text.group_end(found.end() - 1)
            outermost_end = max(end, outermost_end)
            yield name, (found.end(), end)


def _attribute_runs(text: MaskedSource) -> Iterator[list[tuple[re.Match[bytes], int]]]:
    """The attributes of one thing at a time, each with the offset of its end."""
    run: list[tuple[re.Match[bytes], int]] = []
    for found in _ATTRIBUTE.finditer(text.code):
        if run and (text.skip(run[-1][1]) < found.start() or run[-1][0]["inner"] != found["inner"]):
            yield run
            run = []
        if not run or found.start() >= run[-1][1]:
            run.append((found, text.group_end(found.start("bracket"))))
    if run:
        yield run
