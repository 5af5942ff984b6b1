"""What surrounds each place in a file: test code, a deviation, or the arguments of a macro.

Attributes are found by a text search, so that those inside a macro call count too. The syntax tree says how far the
item under one reaches. Where the tree has no such item, the text's brackets and punctuation do.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec import Struct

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
# After a `}`, these carry the same expression or match arm on.
_CONTINUES = re.compile(rb"\s*(?:else\b|[.?>|]|=>)")
_ROLES: dict[bytes, Role] = {b"fn": "fn", b"mod": "mod"}
_DEVIATES = re.compile(rb"[(\[{]\s*deviates\b")
_REASON = re.compile(rb'\breason\s*=\s*(r?"+)')


class _Attribute(Struct, gc=False):
    start: int
    arguments_start: int
    end: int
    name: bytes | None
    """The last segment of its path."""
    is_inner: bool


class SiteContext:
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
        self.attributes_start: dict[int, int] = {}
        """Where the attributes start, by the offset of what they are on."""
        self.test_only = False
        self._tests: list[Span] = []
        self._tests_in_reference: list[Span] = []
        self.deviations: list[tuple[int, int, str]] = []
        """The start, the end and the reason of each."""
        for attributes in _attribute_groups(text):
            macros += [(attribute.start, attribute.end) for attribute in attributes]
            self._read(attributes)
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

    def _read(self, attributes: list[_Attribute]) -> None:
        """Note what the attributes of one thing say about it."""
        text = self._text
        first, is_inner = attributes[0].start, attributes[0].is_inner
        # Inner attributes are on the braces that they open, and outer ones on what follows them.
        target = text.skip_back(first) - 1 if is_inner else text.skip(attributes[-1].end)
        self.attributes_start[target] = first
        relevant = [attribute for attribute in attributes if attribute.name in (b"cfg", b"test", b"spec")]
        if not relevant:
            return
        span, role = self._extent(first, target, is_inner)
        self._note_test_code(relevant, span, role, first)
        if role in ("fn", "method"):
            self._note_deviation(relevant, span)

    def _note_test_code(self, attributes: list[_Attribute], span: Span, role: Role, first: int) -> None:
        text = self._text
        reference_sees_it = first not in self._in_macros
        for attribute in attributes:
            arguments = attribute.arguments_start, attribute.end - 1
            if attribute.name == b"test" and role in ("fn", "method"):
                self._tests.append(span)
                if reference_sees_it and role == "fn":
                    self._tests_in_reference.append(span)
            elif attribute.name == b"cfg" and text.source.find(b"test", *arguments) >= 0:
                if requires_test(text.source, *arguments):
                    self._tests.append(span)
                    self.test_only |= attribute.is_inner and not text.follows(b"{", first)
                # The reference takes any `cfg` that mentions `test` for test code.
                if reference_sees_it and role in ("fn", "mod"):
                    self._tests_in_reference.append(span)

    def _note_deviation(self, attributes: list[_Attribute], span: Span) -> None:
        """Only a function's first `deviates` counts."""
        text = self._text
        for attribute in attributes:
            if attribute.name == b"spec" and _DEVIATES.match(text.code, attribute.arguments_start):
                literal = _REASON.search(text.code, attribute.arguments_start, attribute.end - 1)
                reason = string_value(text.source[literal.start(1) : literal.end(1)]) if literal else None
                self.deviations.append((*span, reason if reason and reason.strip() else ""))
                return

    def _extent(self, first: int, target: int, is_inner: bool) -> tuple[Span, Role]:
        """The range and the role of the thing at `target`, whose attributes start at `first`."""
        text = self._text
        if is_inner and not text.follows(b"{", first):
            return (0, len(text.code)), "other"
        member = self._members.get(target)
        role = member.role if member else "other"
        if member and not member.node.has_error:
            return (first_node(member.node, member.before, text.source).start_byte, member.node.end_byte), role
        if is_inner:
            return (target, text.group_end(target)), "other"
        if header := _HEADER.match(text.code, target):
            if not member:
                role = _ROLES.get(header[1], "other")
            ends_at = b";{"
        elif _BINDING.match(text.code, target):
            ends_at = b";"
        else:
            ends_at = b";{,"
        return (first, _end_by_punctuation(text, target, ends_at)), role


def _end_by_punctuation(text: MaskedSource, start: int, ends_at: bytes) -> int:
    """After the first of the signs `ends_at`, or after the bracket around `start` if that comes first.

    Brackets are skipped whole, so to end at a `{` is to end after its `}`.
    """
    at = start
    while found := _PUNCTUATION.search(text.code, at):
        sign = found[0]
        at = text.group_end(found.start()) if sign in b"([{" else found.end()
        continues = sign == b"{" and _CONTINUES.match(text.code, at)
        if sign in b")]}" or (sign in ends_at and not continues):
            return at
    return len(text.code)


def _macros(text: MaskedSource) -> Iterator[tuple[bytes, Span]]:
    """The name and the arguments of each outermost macro call, and of each quoting one at any depth."""
    outermost_end = 0
    for found in _MACRO.finditer(text.code):
        name, _ = text.word_before(found.start())
        if not name or name in _NOT_MACROS or (found[1] and name != b"macro_rules"):
            continue
        if found.start() >= outermost_end or name in _QUOTING:
            end = text.group_end(found.end() - 1)
            outermost_end = max(end, outermost_end)
            yield name, (found.end(), end)


def _attribute_groups(text: MaskedSource) -> Iterator[list[_Attribute]]:
    """The attributes of one thing at a time."""
    group: list[_Attribute] = []
    for found in _ATTRIBUTE.finditer(text.code):
        start, is_inner = found.start(), bool(found["inner"])
        if group and (text.skip(group[-1].end) < start or group[-1].is_inner != is_inner):
            yield group
            group = []
        if not group or start >= group[-1].end:  # Otherwise it is in the arguments of the last one.
            end = text.group_end(found.start("bracket"))
            group.append(_Attribute(start, found.end(), end, found["name"], is_inner))
    if group:
        yield group
