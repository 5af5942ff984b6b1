"""Reading a syntax tree, whose columns and offsets count bytes."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node


def descendants(node: Node, end: int) -> Iterator[Node]:
    """The node, and all in it that starts before the byte `end`."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += [child for child in node.children if child.start_byte < end]


def comments(node: Node, end: int) -> Iterator[tuple[int, int]]:
    return (each.byte_range for each in descendants(node, end) if each.type.endswith("_comment"))


def blanked(source: bytes, start: int, end: int, spans: Iterable[tuple[int, int]]) -> bytes:
    """`source[start:end]` with spaces over `spans`, so that every other byte stays where it was."""
    code = bytearray(source[start:end])
    for first, last in spans:
        code[first - start : last - start] = re.sub(rb"[^\n]", b" ", source[first:last])
    return bytes(code)


def head_of(node: Node, source: bytes) -> str:
    """An item up to its body or value, on one line and without comments."""
    if node.type == "expression_statement":
        node = node.named_children[0]
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    end = body.start_byte if body and body.type != "ordered_field_declaration_list" else node.end_byte
    if node.type == "macro_definition" and (name := node.child_by_field_name("name")):
        end = name.end_byte
    elif node.type == "macro_invocation":
        end = node.children[-1].start_byte
    has_comments = b"/" in source[node.start_byte : end]
    words = blanked(source, node.start_byte, end, comments(node, end) if has_comments else ()).split()
    head = b" ".join(words).decode(errors="replace")
    return head.replace("( ", "(").replace(", )", ")").rstrip(",;= ")


def macro_body_as_code(body: Node, source: bytes) -> bytes:
    """What a macro's brackets hold, respelled so that it may parse as Rust. Every byte stays where it was.

    The brackets and repetition marks become spaces, and `$name` becomes `_name`.
    """
    start, end = body.byte_range
    brackets = [(start, start + 1), (end - 1, end)]
    code = blanked(source, start, end, [*brackets, *_repetition_marks(body)])
    return re.sub(rb"\$crate\b", b" crate", code).replace(b"$", b"_")


def _repetition_marks(body: Node) -> Iterator[tuple[int, int]]:
    """The `$(` and `),*` around each repetition."""
    for node in descendants(body, body.end_byte):
        if node.type == "token_repetition":
            brackets = [child for child in node.children if child.type in ("(", ")")]
            yield node.start_byte, brackets[0].end_byte
            yield brackets[-1].start_byte, node.end_byte


def ancestors(node: Node) -> Iterator[Node]:
    """From its parent outwards."""
    while parent := node.parent:
        yield (node := parent)


def token_after(tree: Node, before: str) -> Node:
    """The token that follows the text `before`, which starts where the file does."""
    offset = len(before.encode())
    return tree.descendant_for_byte_range(offset, offset + 1) or tree


def outer_attributes(node: Node) -> Iterator[Node]:
    """The attributes on an item, a field or a statement, from the nearest."""
    sibling = node.prev_named_sibling
    while sibling and sibling.type.endswith(("attribute_item", "_comment")):
        if sibling.type == "attribute_item":
            yield sibling
        sibling = sibling.prev_named_sibling
