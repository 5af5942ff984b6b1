"""Items as Rust means them. To tree-sitter, an item's attributes and doc comments are its preceding siblings."""

from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from rust_ai_native.adapters.source.tokens.lexer import doc_text

_COMMENTS = ("line_comment", "block_comment")
_INNER = ("inner_attribute_item", *_COMMENTS)


def members(body: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each item, field or variant of `body`, with the attributes and comments before it."""
    before: list[Node] = []
    for node in body.named_children:
        kind = node.type
        if kind == "attribute_item" or kind in _COMMENTS:
            before.append(node)
        else:
            yield node, before
            before = []


def first_node(node: Node, before: list[Node], source: bytes) -> Node:
    """Where an item starts: at its first outer attribute or doc comment."""
    for each in before:
        text = source[each.start_byte : each.end_byte]
        if text[:1] == b"#" or (text[2:3] != b"!" and doc_text(text) is not None):
            return each
    return node


def inner_attributes(item: Node) -> list[Node]:
    """The `#![...]` that open an item's body."""
    body = item.child_by_field_name("body")
    return list(takewhile(lambda node: node.type in _INNER, body.named_children)) if body else []


def attributes(nodes: list[Node], source: bytes) -> Iterator[tuple[bytes, Node | None, Node]]:
    """Each attribute among `nodes`: the last segment of its path, its bracketed arguments, and itself."""
    for node in nodes:
        if node.type in ("attribute_item", "inner_attribute_item"):
            for meta in node.named_children:
                if meta.type == "attribute" and meta.child_count:
                    yield last_segment(meta.children[0], source), meta.child_by_field_name("arguments"), node


def last_segment(path: Node, source: bytes) -> bytes:
    last = path.child_by_field_name("name") or path
    return source[last.start_byte : last.end_byte]


def field_text(node: Node, field: str, source: bytes) -> str:
    child = node.child_by_field_name(field)
    return source[child.start_byte : child.end_byte].decode(errors="replace") if child else ""


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1
