"""The facts that come from a file's items: types and functions, imports, `mod` lines and error variants."""

import re
from typing import Literal

from msgspec import Struct
from tree_sitter import Node

from rust_ai_native.adapters.source import doctests
from rust_ai_native.adapters.source.facts import ErrorVariant, FileFacts, Import, ItemFact, Module
from rust_ai_native.adapters.source.nodes import attributes, field_text, first_node, inner_attributes, members
from rust_ai_native.adapters.source.text import MaskedSource, Span, spaced
from rust_ai_native.adapters.source.tokens.lexer import doc_text, string_value

Role = Literal["fn", "method", "trait fn", "foreign fn", "mod", "other"]

_KINDS: dict[str, Literal["fn", "struct", "enum", "trait", "union"]] = {
    "function_item": "fn",
    "struct_item": "struct",
    "enum_item": "enum",
    "trait_item": "trait",
    "union_item": "union",
}
_ROLE_OF_FUNCTIONS_IN: dict[str, Role] = {
    "impl_item": "method",
    "trait_item": "trait fn",
    "foreign_mod_item": "foreign fn",
}
_NESTED = re.compile(rb"(?:fn|struct|enum|trait|union|use|mod)(?=[\s{:])")
_NESTED_ITEMS = {*_KINDS, "function_signature_item", "use_declaration", "mod_item"}
_STATEMENTS = ("let_declaration", "expression_statement")
_TAG = re.compile(rb"spec|cell|verifies")
_TAG_OR_ERROR = re.compile(rb"(?:spec|cell|verifies|error)\s*+[(\[{]")
_AS = re.compile(rb"\s+as\s+|\s+")


class Member(Struct, gc=False):
    """An item or a statement."""

    node: Node
    before: list[Node]
    """The attributes and comments above it."""
    role: Role


class ItemReader:
    """Walks the lists of items, and enters a function's body only where a text search finds an item in it."""

    def __init__(self, root: Node, text: MaskedSource, facts: FileFacts) -> None:
        self._text = text
        self._source = text.source
        self._facts = facts
        self.members: dict[int, Member] = {}
        """By the offset where each starts, and where a function's name and a body start."""
        self.modules: list[tuple[int, Module]] = []
        self.statements: list[Span] = []
        """Those that stand among items, which the grammar allows and Rust does not."""
        self._seen: set[int] = set()
        self._code: list[tuple[Span, tuple[str, ...]]] = []
        self._visit(root, ())
        outermost = self._code.copy()
        self.code = [span for span, _ in outermost]
        """The parts that can hold expressions."""
        for span, within in outermost:
            self._visit_nested_items(root, span, within)

    def _visit_nested_items(self, root: Node, span: Span, within: tuple[str, ...]) -> None:
        """Visit each block inside `span` that holds an item."""
        start, end = span
        for found in _NESTED.finditer(self._text.code, start + 1, end):
            word = root.descendant_for_byte_range(*found.span())
            item = word.parent if word and not word.is_named else None  # A keyword is an unnamed node.
            if item and item.type in _NESTED_ITEMS and (holder := item.parent):
                self._visit(holder, within)

    def _visit(self, holder: Node, within: tuple[str, ...]) -> None:
        pending = [(holder, within)]
        while pending:
            holder, within = pending.pop()
            if holder.id in self._seen:
                continue
            self._seen.add(holder.id)
            owner = holder.parent
            function_role = _ROLE_OF_FUNCTIONS_IN.get(owner.type, "fn") if owner else "fn"
            for node, before in members(holder):
                kind = node.type
                if kind == "use_declaration":
                    self.members[node.start_byte] = Member(node, before, "other")
                    self._import(node, before, within)
                    continue
                if kind in _STATEMENTS and holder.type != "block" and node.children[0].type != "macro_invocation":
                    self.statements.append(node.byte_range)
                body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
                is_function = kind in ("function_item", "function_signature_item")
                role: Role = "mod" if kind == "mod_item" else "other"
                if is_function:
                    role = function_role
                self.members[node.start_byte] = member = Member(node, before, role)
                if name:
                    self.members[name.start_byte] = member
                if body:
                    self.members[body.start_byte] = member
                if kind == "mod_item" and body:
                    pending.append((body, (*within, field_text(node, "name", self._source))))
                elif kind == "mod_item":
                    self._module(node, before, within)
                elif kind in _ROLE_OF_FUNCTIONS_IN and body:
                    pending.append((body, within))
                elif kind not in ("struct_item", "enum_item"):
                    self._code.append(((body or node).byte_range, within))
                if name and kind in _KINDS and (role == "fn" or not is_function):
                    self._item(node, name, body, before)

    def _item(self, node: Node, name: Node, body: Node | None, before: list[Node]) -> None:
        source = self._source
        start = node.start_byte
        own = self._own_attributes_and_docs(node, body, before)
        written = b"".join(map(self._slice, own))
        tags = self._tags(own) if own else ()
        docs = self._docs(own) if _has_fence(written) else []
        is_pub = source.startswith(b"pub", start) and self._text.code[self._text.skip(start + 3)] != ord("(")
        item = ItemFact(
            self._text.line(name.start_byte),
            node.start_byte,
            _KINDS[node.type],
            self._slice(name).decode(),
            is_pub,
            tags,
            bool(docs) and doctests.has_doctest(docs),
        )
        self._facts.items.append(item)
        if item.kind == "struct" and b"error" in written:
            self._errors(item, name, "", before)
        elif item.kind == "enum" and body and self._text.code.find(b"error", *body.byte_range) >= 0:
            for variant, above in members(body):
                variant_name = variant.child_by_field_name("name") or variant
                self._errors(item, variant_name, field_text(variant, "name", source), above)

    def _own_attributes_and_docs(self, node: Node, body: Node | None, before: list[Node]) -> list[Node]:
        """To save time, those above the item are left out if their text has no code fence, tag or `error`."""
        own = []
        if before:
            text, first, start = self._text, before[0].start_byte, node.start_byte
            if _has_fence(self._source[first:start]) or _TAG_OR_ERROR.search(text.code, text.skip(first), start):
                own = [each for each in before if not self._is_inner_doc(each)]
        if body and self._may_open_with_inner_attribute(body):
            own += [each for each in inner_attributes(node) if self._is_inner_doc(each) or not each.is_extra]
        return own

    def _may_open_with_inner_attribute(self, body: Node) -> bool:
        """Whether a `!` comes before the body's first token, as in `//!`, or is its second byte, as in `#!`."""
        first = self._text.skip(body.start_byte + 1)
        return self._source.find(b"!", body.start_byte, first + 2) >= 0

    def _is_inner_doc(self, comment: Node) -> bool:
        return self._source.startswith((b"//!", b"/*!"), comment.start_byte)

    def _tags(self, nodes: list[Node]) -> tuple[str, ...]:
        return tuple(
            f"{name.decode()}({spaced(self._source, arguments.start_byte + 1, arguments.end_byte - 1)})"
            for name, arguments, _ in attributes(nodes, self._source)
            if arguments and _TAG.fullmatch(name)
        )

    def _docs(self, nodes: list[Node]) -> list[str]:
        docs = []
        for node in nodes:
            if (doc := doc_text(self._slice(node).rstrip(b"\n"))) is not None:
                docs.append(doc.decode())
            elif (value := self._value(b"doc", [node])) is not None:
                docs.append(value)
        return docs

    def _value(self, key: bytes, nodes: list[Node]) -> str | None:
        """The string of a `#[key = "..."]`."""
        for name, _, node in attributes(nodes, self._source):
            if name == key and (value := node.named_children[-1].child_by_field_name("value")):
                return string_value(self._slice(value))
        return None

    def _errors(self, owner: ItemFact, name: Node, variant: str, nodes: list[Node]) -> None:
        for last, arguments, node in attributes(nodes, self._source):
            if last != b"error" or not arguments or b"::" in self._text.code[node.start_byte : arguments.start_byte]:
                continue
            strings = [self._slice(each) for each in arguments.children if each.type.endswith("string_literal")]
            plain = next((each for each in strings if each.startswith(b'"')), None)
            raw = string_value(strings[0]) if strings else None
            message = plain.strip(b'"').decode() if plain else (raw or "")
            line = self._text.line(name.start_byte)
            self._facts.errors.append(ErrorVariant(line, name.start_byte, owner.name, variant, message, owner.attrs))

    def _import(self, node: Node, before: list[Node], within: tuple[str, ...]) -> None:
        if argument := node.child_by_field_name("argument"):
            written = self._text.code[argument.start_byte : argument.end_byte]
            tree = _AS.sub(lambda gap: b" as " if gap[0].strip() else b"", written).removeprefix(b"::")
            start = first_node(node, before, self._source).start_byte
            self._facts.imports.append(Import(self._text.line(start), node.start_byte, tree.decode(), within))

    def _module(self, node: Node, before: list[Node], within: tuple[str, ...]) -> None:
        name = field_text(node, "name", self._source).removeprefix("r#")
        self.modules.append((node.start_byte, Module(name, self._value(b"path", before), within)))

    def _slice(self, node: Node) -> bytes:
        return self._source[node.start_byte : node.end_byte]


def _has_fence(written: bytes) -> bool:
    return b"```" in written or b"~~~" in written
