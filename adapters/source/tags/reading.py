"""Reading one parsed Rust file for traceability: its tagged items, its `pub` items and its clap commands.

Every cold scan pays for this, so a text search finds the tags first, and only bodies that hold one are entered.
"""

import re
from bisect import bisect_left
from typing import NamedTuple

from tree_sitter import Node

from rust_ai_native.adapters.source.nodes import (
    attributes,
    field_text,
    first_line,
    first_node,
    inner_attributes,
    last_line,
    last_segment,
    members,
)
from rust_ai_native.adapters.source.tags.arguments import parse_tag
from rust_ai_native.adapters.source.tags.commands import command_enum, command_root
from rust_ai_native.adapters.source.tags.facts import FileTags, PublicItem, Remark, Tag, TaggedItem
from rust_ai_native.adapters.source.tags.uri import BadTag
from rust_ai_native.adapters.source.tokens.cfg import requires_test
from rust_ai_native.adapters.source.tokens.fingerprint import fingerprint
from rust_ai_native.adapters.source.tokens.lexer import COMMENT, WORD, lex

ITEM_KINDS = {
    "function_item": "fn",
    "struct_item": "struct",
    "enum_item": "enum",
    "union_item": "union",
    "trait_item": "trait",
    "const_item": "const",
    "static_item": "static",
    "type_item": "type",
    "mod_item": "mod",
    "impl_item": "impl",
}
_RATCHETED = ("fn", "struct", "enum", "trait", "type")
# One pattern each: a literal prefix is searched for many times faster than an alternation.
_TAG_NAMES = [re.compile(rb"spec\s*+[(\[{\]=]"), re.compile(rb"verifies\s*+[(\[{\]=]"), re.compile(rb"scope\s*+!")]


class _EnclosingModule(NamedTuple):
    path: str = ""
    private: bool = False
    """Its `pub` items are visible only if they are re-exported."""
    blocking: bool = True
    in_tests: bool = False


def read_tags(root_node: Node, source: bytes) -> FileTags:
    reader = _TagReader(root_node, source)
    reader.module(root_node, _EnclosingModule())
    reader.note_unread_tags()
    reader.keep_reexports()
    return reader.found


def _advice_for_unread(node_type: str, text: bytes, in_arguments: bool) -> str | None:
    """For a node that has a tag's name, as its own or `in_arguments`. `None` if it is not meant as a tag."""
    if node_type not in ("attribute_item", "inner_attribute_item"):
        is_scope = node_type == "macro_invocation" and not in_arguments and re.match(rb"[\w:]*scope!\W*spec:", text)
        return "`scope!` counts only among a module's items; move it there" if is_scope else None
    if not in_arguments:
        return "only items and methods carry tags; move this one to the item that holds it"
    if re.match(rb"#!?\[\s*cfg_attr\b", text) and b"spec://" in text:
        return "`cfg_attr` is not evaluated; write the tag by itself"
    return None


def _last_of_call(call: Node) -> Node:
    """A macro call's `;` belongs to it, but is a node of its own."""
    following = call.next_sibling
    while following and following.is_extra:
        following = following.next_sibling
    return following if following and following.type in (";", "empty_statement") else call


class _TagReader:
    def __init__(self, root: Node, source: bytes) -> None:
        self.root = root
        self.source = source
        self.found = FileTags()
        self.tag_offsets = sorted(found.start() for name in _TAG_NAMES for found in name.finditer(source))
        """Where the text has the name of a tag, which need not be one."""
        self.read: set[int] = set()
        """Where each tag that was read starts."""
        self.in_private_modules: list[PublicItem] = []
        self.exports: list[Node] = []

    def module(self, body: Node, module: _EnclosingModule) -> None:
        for node, before in members(body):
            node_type = node.type
            if kind := ITEM_KINDS.get(node_type):
                self._read_item(node, before, kind, module)
            elif node_type == "macro_invocation":
                self._scope(node, before, module)
            elif node_type == "expression_statement":
                self._scope(node.children[0], before, module)
            elif node_type == "use_declaration" and self._is_pub(node):
                self.exports.append(node)

    def _read_item(self, node: Node, before: list[Node], kind: str, module: _EnclosingModule) -> None:
        source = self.source
        if kind == "struct" and (root := command_root(node, before, source)):
            self.found.command_roots.append(root)
        elif kind == "enum" and (enum := command_enum(self.root, node, before, source)):
            self.found.command_enums.append(enum)
        may_hold_a_tag = self._may_hold_a_tag(before[0] if before else node, node)
        is_pub = self._is_pub(node)
        if not (may_hold_a_tag or is_pub or kind == "mod"):
            return
        if kind == "impl":
            self._impl(node, before, module.path)
            return
        path = f"{module.path}::{field_text(node, 'name', source)}"
        if may_hold_a_tag:
            self._read_tags_on(node, before, path, kind)
            if kind == "trait":
                self._methods(node, path)
        if kind == "mod":
            if body := node.child_by_field_name("body"):
                self.module(body, self._inner_module(module, path, before + inner_attributes(node), is_pub))
        elif is_pub and not module.in_tests:
            line = first_line(first_node(node, before, source))
            blocking = module.blocking and not module.private and kind in _RATCHETED
            publics = self.in_private_modules if module.private else self.found.publics
            publics.append(PublicItem(path, kind, line, blocking))

    def note_unread_tags(self) -> None:
        """Report each tag that stands where none is read."""
        for offset in self.tag_offsets:
            name = self.root.descendant_for_byte_range(offset, offset + 1)
            if name is None or name.type != "identifier" or name.start_byte != offset:
                continue
            tag = name.parent
            in_arguments = tag is not None and tag.type == "token_tree"
            while tag and tag.type in ("attribute", "scoped_identifier", "token_tree"):
                tag = tag.parent
            if tag is None or tag.start_byte in self.read:
                continue
            if advice := _advice_for_unread(tag.type, self.source[tag.start_byte : tag.end_byte], in_arguments):
                self.read.add(tag.start_byte)
                self.found.notes.append(Remark("unread-tag", first_line(tag), f"this tag gives no edge: {advice}"))

    def keep_reexports(self) -> None:
        """Of the `pub` items in private modules, keep those that a `pub use` in this file names."""
        if not self.in_private_modules:
            return
        named = set()
        for export in self.exports:
            tokens = list(lex(self.source, export.start_byte, export.end_byte))
            for (kind, text, _), (_, following, _) in zip(tokens, tokens[1:], strict=False):
                if kind == WORD:
                    named.add(text.decode(errors="replace") + ("::*" if following.startswith(b"::*") else ""))
        for public in self.in_private_modules:
            *_, module, name = public.path.split("::")
            if f"{module}::*" in named or (name in named and module in named):
                self.found.publics.append(public)

    def _inner_module(self, outer: _EnclosingModule, path: str, own: list[Node], is_pub: bool) -> _EnclosingModule:
        blocking, in_tests = outer.blocking, outer.in_tests
        for name, arguments, _ in attributes(own, self.source):
            if name == b"cfg" and arguments and b"test" in self.source[arguments.start_byte : arguments.end_byte]:
                blocking = False
                in_tests |= requires_test(self.source, arguments.start_byte, arguments.end_byte)
        return _EnclosingModule(path, outer.private or not is_pub, blocking, in_tests)

    def _impl(self, node: Node, before: list[Node], module: str) -> None:
        target, trait = (self._without_spaces(node.child_by_field_name(field)) for field in ("type", "trait"))
        header = f"{trait} for {target}" if trait else target
        self._read_tags_on(node, before, f"{module}::<impl {header}>", "impl")
        self._methods(node, f"{module}::{target}")

    def _methods(self, owner: Node, path: str) -> None:
        methods = ("function_item", "function_signature_item") if owner.type == "trait_item" else ("function_item",)
        body = owner.child_by_field_name("body")
        if body is None or not self._may_hold_a_tag(body, body):
            return
        for node, before in members(body):
            if node.type in methods and self._may_hold_a_tag(before[0] if before else node, node):
                self._read_tags_on(node, before, f"{path}::{field_text(node, 'name', self.source)}", "fn")

    def _read_tags_on(self, node: Node, before: list[Node], path: str, kind: str) -> None:
        tags = []
        for name, arguments, attribute in attributes(before + inner_attributes(node), self.source):
            if name not in (b"spec", b"verifies"):
                continue
            self.read.add(attribute.start_byte)
            word, line = name.decode(), first_line(attribute)
            try:
                if arguments:
                    tags.append(parse_tag(word, self.source, arguments.start_byte + 1, arguments.end_byte - 1, line))
                    continue
                message = f"#[{word}] without arguments"
            except BadTag as fault:
                message = f"#[{word}(...)] does not parse: {fault}"
            self.found.warnings.append(Remark(f"invalid-{word}-attr", line, message))
        if tags:
            self._keep(first_node(node, before, self.source), node, path, kind, tags)

    def _scope(self, call: Node, before: list[Node], module: _EnclosingModule) -> None:
        macro = call.child_by_field_name("macro")
        if macro is None or last_segment(macro, self.source) != b"scope":
            return
        self.read.add(call.start_byte)
        first, arguments = first_node(call, before, self.source), call.children[-1]
        try:
            tag = parse_tag("scope", self.source, arguments.start_byte + 1, arguments.end_byte - 1, first_line(first))
        except BadTag as fault:
            self.found.notes.append(Remark("invalid-scope", first_line(call), f"scope!(...) does not parse: {fault}"))
        else:
            self._keep(first, _last_of_call(call), module.path, "mod", [tag])

    def _keep(self, first: Node, last: Node, path: str, kind: str, tags: list[Tag]) -> None:
        tokens = fingerprint(self.root, self.source, first.start_byte, last.end_byte)
        self.found.items.append(TaggedItem(path, kind, first_line(first), last_line(last), tokens, tags))

    def _may_hold_a_tag(self, first: Node, last: Node) -> bool:
        if not self.tag_offsets:
            return False
        at = bisect_left(self.tag_offsets, first.start_byte)
        return at < len(self.tag_offsets) and self.tag_offsets[at] < last.end_byte

    def _is_pub(self, node: Node) -> bool:
        if not self.source.startswith(b"pub", node.start_byte):
            return False
        visibility = node.child(0)
        return visibility is not None and visibility.end_byte - visibility.start_byte == len(b"pub")

    def _without_spaces(self, node: Node | None) -> str:
        tokens = lex(self.source, node.start_byte, node.end_byte) if node else ()
        return b"".join(text for kind, text, _ in tokens if kind != COMMENT).replace(b" ", b"").decode(errors="replace")
