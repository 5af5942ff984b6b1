"""The facts that come from expressions: unwraps, unsafe code, environment reads, constructions and sweeps.

They are searched for in the text, so a macro's arguments and code that did not parse are read like any other.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.source.ancestry import Ancestry
from rust_ai_native.adapters.source.context import SiteContext
from rust_ai_native.adapters.source.facts import CaseLoop, Ctor, FileFacts, Import, Site
from rust_ai_native.adapters.source.items import Member
from rust_ai_native.adapters.source.text import NAME, MaskedSource, Span, Spans, keyword, spaced
from rust_ai_native.adapters.source.tokens.lexer import integer_value

_CALL = re.compile(rb"\s*+(?:::\s*+<[^;{}]{0,500}?>\s*+)?\(")
_UNWRAPS = (keyword(b"unwrap"), keyword(b"expect"))
_UNSAFE = keyword(b"unsafe", rb'\s*+(?:(\{)|(impl)\b|(?:extern\s*+"*+\s*+)?fn\s++(%s))' % NAME)
_ENV_IN_REFERENCE = ("var", "var_os", "set_var", "remove_var")
_ENV = (*_ENV_IN_REFERENCE, "vars", "vars_os")
_CONSTRUCTOR = re.compile(rb"::\s*+(new|default|builder|(?:try_)?(?:new|from|with)(?:_\w+)?)(?![\w\x80-\xff])")
# A path such as `Shape::Square` is taken whole, so that a variant is not mistaken for a type.
# Nor is a name with an underscore one: that is a constant.
_TYPE = re.compile(rb"([A-Z](?<![\w\x80-\xff].)[A-Za-z0-9\x80-\xff]*+)(?:(?:::[A-Z]\w*+)+|\s*+([{(),;.}\]]))")
_NEVER_CELLS = frozenset((b"Some", b"None", b"Ok", b"Err", b"Self", b"String"))
_HOLD_VALUES = frozenset(("arguments", "block", "expression_statement", "base_field_initializer"))
_FOR = keyword(b"for")


class SiteFinder:
    def __init__(self, root: Node, text: MaskedSource, context: SiteContext, members: dict[int, Member]) -> None:
        self._root = root
        self._ancestry = Ancestry(root)
        self._text = text
        self._context = context
        self._members = members

    def unwraps(self) -> Iterator[Site]:
        text = self._text
        for pattern in _UNWRAPS:
            for found in self._search(pattern):
                at = found.start()
                if text.follows(b".", at) and not text.follows(b"..", at):
                    if _CALL.match(text.code, found.end()):
                        yield self._site(at, at, found[0].decode(), in_reference=True)
                elif self._segment_before(at)[0] in (b"Option", b"Result"):
                    yield self._site(at, at, found[0].decode(), in_reference=False)

    def unsafes(self) -> Iterator[Site]:
        for found in self._search(_UNSAFE):
            at = found.start()
            is_block, is_impl, function = found.groups()
            if is_block:
                yield self._site(at, self._context.attributes_start.get(at, at), "block", in_reference=True)
            elif is_impl:
                yield self._site(at, at, "impl", in_reference=False)
            else:
                member = self._members.get(found.start(3))
                role = member.role if member else "fn"
                if role != "foreign fn":
                    yield self._site(at, found.start(3), f"fn {function.decode()}", in_reference=role != "trait fn")

    def env_reads(self, imports: list[Import]) -> Iterator[Site]:
        text = self._text
        if b"env" not in text.code:
            return
        modules, functions = _names_for_env(imports)
        declarations = Spans(self._members[each.order].node.byte_range for each in imports)
        for name in {*_ENV, *functions}:
            for found in self._search(keyword(name.encode())):
                at = found.start()
                owner, start = self._segment_before(at)
                called = _CALL.match(text.code, found.end()) is not None
                if owner in modules and name in _ENV:
                    if called or at not in declarations:
                        in_reference = called and owner == b"env" and name in _ENV_IN_REFERENCE
                        yield self._site(at, self._path_start(start), name, in_reference=in_reference)
                elif name in functions and called and not any(text.follows(sign, at) for sign in (b".", b"::", b"fn")):
                    yield self._site(at, at, functions[name], in_reference=False)

    def constructions(self, facts: FileFacts, code: list[Span]) -> None:
        text = self._text
        for found in self._search(_CONSTRUCTOR):
            owner, start = self._segment_before(found.start(1))
            if not owner:
                continue
            if found[1] == b"new" and start not in self._context.macros and _CALL.match(text.code, found.end()):
                facts.ctors.append(Ctor(text.line(self._path_start(start)), found.start(1), owner.decode()))
            elif owner not in _NEVER_CELLS:
                facts.built.setdefault(owner.decode(), []).append(text.line(start))
        for span in code:
            for found in _TYPE.finditer(text.code, *span):
                name, next_sign = found.groups()
                if next_sign and name not in _NEVER_CELLS and self._is_value(found.start(), next_sign):
                    facts.built.setdefault(name.decode(), []).append(text.line(found.start()))

    def sweeps(self) -> Iterator[CaseLoop]:
        """The loops in test code that generate cases."""
        range_loop_ends: list[int] = []  # Of the loops over a range that are still open.
        for start, end in self._context.tests_in_reference.merged:
            for found in _FOR.finditer(self._text.code, start, end):
                word = self._root.descendant_for_byte_range(*found.span())
                loop = word and word.parent
                iterable = loop and loop.type == "for_expression" and loop.child_by_field_name("value")
                if not (loop and iterable):
                    continue
                at = loop.start_byte
                line, in_test = self._text.line(self._context.attributes_start.get(at, at)), at in self._context.tests
                if shift := self._bitmask_shift(iterable):
                    yield CaseLoop(line, at, "bitmask", spaced(self._text.source, *shift.byte_range), in_test)
                while iterable.type == "parenthesized_expression":
                    iterable = _operands(iterable)[0]
                if iterable.type == "range_expression":
                    range_loop_ends = [*(each for each in range_loop_ends if each > at), loop.end_byte]
                    if len(range_loop_ends) >= 3:
                        yield CaseLoop(line, at, "nested-loops", str(len(range_loop_ends)), in_test)

    def _search(self, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        return (found for found in pattern.finditer(self._text.code) if found.start() not in self._context.quoted)

    def _site(self, at: int, start: int, name: str, *, in_reference: bool) -> Site:
        context = self._context
        in_reference = in_reference and at not in context.macros
        in_test, test_in_reference = at in context.tests, at in context.tests_in_reference
        return Site(self._text.line(start), at, name, in_reference, in_test, test_in_reference, context.reason(at))

    def _segment_before(self, at: int) -> tuple[bytes, int]:
        """The path segment before the one at `at`, and its offset: `T` in `T::<u8>::f`, and `Tr` in `<T as Tr>::f`."""
        text = self._text
        if not text.follows(b"::", at):
            return b"", at
        end = text.skip_back(text.skip_back(at) - 2)
        if not text.follows(b">", end):
            return text.word_before(end)
        opening = self._angle_start(end)
        if text.follows(b"::", opening):
            return text.word_before(text.skip_back(opening) - 2)
        inner = text.skip_back(end - 1)
        trait, trait_start = text.word_before(self._angle_start(inner) if text.follows(b">", inner) else inner)
        word_before_trait, _ = text.word_before(self._path_start(trait_start))
        return (trait, opening) if word_before_trait == b"as" else (b"", at)

    def _angle_start(self, end: int) -> int:
        """The `<` that matches the `>` before `end`, if it is near."""
        code, depth = self._text.code, 0
        for at in range(end - 1, max(end - 1000, 0), -1):
            if code[at] == ord(">") and code[at - 1] != ord("-"):
                depth += 1
            elif code[at] == ord("<"):
                depth -= 1
            if depth == 0:
                return at
        return end

    def _path_start(self, segment: int) -> int:
        while self._text.follows(b"::", segment):
            word, start = self._text.word_before(self._text.skip_back(segment) - 2)
            if not word:
                break
            segment = start
        return segment

    def _is_value(self, at: int, next_sign: bytes) -> bool:
        """Whether the type's name at `at` stands for a value of it, as in `T { a }`, `T(a)` and `Box::new(T)`."""
        if at in self._context.macros:
            return self._looks_like_a_value(at, next_sign)
        upward = reversed(self._ancestry.at(at))
        node, holder = next(upward), next(upward, None)
        while holder and holder.type in ("scoped_identifier", "scoped_type_identifier"):
            node, holder = holder, next(upward, None)
        if holder is None or "identifier" not in node.type:
            return False
        if "type" in node.type:
            return holder.type == "struct_expression"
        kind = holder.type
        return kind.endswith("_expression") or kind in _HOLD_VALUES or holder.child_by_field_name("value") == node

    def _looks_like_a_value(self, at: int, next_sign: bytes) -> bool:
        """In a macro's arguments there is no tree, so the text around the name decides."""
        text = self._text
        is_sole_argument = next_sign == b")" and text.follows(b"(", at)
        if not (next_sign in b"{(." or is_sole_argument):
            return False
        arguments = self._context.macros.start_of(at)
        macro_name, _ = text.word_before(text.skip_back(arguments - 1) - 1)
        is_pattern = macro_name.endswith(b"matches") or b"matches!" in text.code[max(arguments, at - 200) : at]
        is_attribute = text.code[arguments] == ord("#")
        is_declared = text.word_before(at)[0] in (b"struct", b"enum", b"impl", b"for", b"trait", b"let")
        return not (is_pattern or is_attribute or is_declared or at in self._context.quoted)

    def _bitmask_shift(self, iterable: Node) -> Node | None:
        """The `1 << n` in a loop's range, if there is one."""
        pending = [iterable]
        while pending:
            node = pending.pop()
            if node.type in ("parenthesized_expression", "range_expression", "binary_expression"):
                operands = _operands(node)
                operator = node.child_by_field_name("operator")
                if operator and operator.type == "<<":
                    left = operands[0]
                    if integer_value(self._text.source[left.start_byte : left.end_byte]) == 1:
                        return node
                pending += reversed(operands)
        return None


def _names_for_env(imports: list[Import]) -> tuple[set[bytes], dict[str, str]]:
    """What the file calls `std::env`, and a map from each function imported from there to its real name."""
    modules, functions = {b"env"}, {}
    for path, bound in (leaf for each in imports if "env" in each.tree for leaf in each.leaves()):
        if path[-2:] == ["std", "env"]:
            modules.add(bound.encode())
        elif path[-3:-1] == ["std", "env"]:
            if bound == "*":
                functions.update({name: name for name in _ENV})
            elif path[-1] in _ENV:
                functions[bound] = path[-1]
    return modules, functions


def _operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]
