"""A file's items without their bodies. Syntax alone gives them, so no analyzer is started or waited for."""

from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.results import Item, Outline
from rust_ai_native.adapters.dev.navigation.syntax import blanked, comments
from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.supervisor.tools.call import Call

_CONTAINERS = frozenset({"declaration_list", "field_declaration_list", "enum_variant_list"})
_NOT_ITEMS = ("use_declaration", "attribute_item", "comment", "empty_statement", "shebang", "ERROR")
_SIGNATURE_CHARACTERS = 400


def outline_of(call: Call, file: str) -> Outline:
    file = relative_file(call.root, file)
    source = text_of(call.root, file, None).encode()
    tree = parse(source).root_node
    items = list(_items(tree, source))
    verdict = f"{len(items)} item(s) in {file}"
    if not tree.has_error:
        return Outline(status="green", verdict=verdict, items=items)
    verdict += f", perhaps incomplete: line {_first_error(tree).start_point.row + 1} does not parse"
    return Outline(status="green", verdict=verdict, items=items, degraded=True)


def _items(tree: Node, source: bytes) -> Iterator[Item]:
    pending = [(node, 0) for node in reversed(tree.named_children)]
    conditions: list[bytes] = []
    while pending:
        node, depth = pending.pop()
        if node.type == "attribute_item" and source.startswith((b"#[cfg(", b"#[test]"), node.start_byte):
            conditions.append(source[node.start_byte : node.end_byte])
        if not node.type.endswith(_NOT_ITEMS):
            signature = b" ".join([*conditions, *_head(node, source).split()]).decode(errors="replace")
            signature = signature.replace("( ", "(").replace(", )", ")").rstrip(",;= ")
            yield Item(node.start_point.row + 1, node.end_point.row + 1, depth, signature[:_SIGNATURE_CHARACTERS])
            if (body := node.child_by_field_name("body")) and body.type in _CONTAINERS:
                pending += [(child, depth + 1) for child in reversed(body.named_children)]
        if not node.type.endswith(("attribute_item", "comment")):
            conditions = []


def _head(node: Node, source: bytes) -> bytes:
    """An item up to its body or value, less comments."""
    if node.type == "expression_statement":
        node = node.named_children[0]
    body = node.child_by_field_name("body") or node.child_by_field_name("value")
    end = body.start_byte if body and body.type != "ordered_field_declaration_list" else node.end_byte
    if node.type == "macro_definition" and (name := node.child_by_field_name("name")):
        end = name.end_byte
    elif node.type == "macro_invocation":
        end = node.children[-1].start_byte
    has_comments = b"/" in source[node.start_byte : end]
    return blanked(source, node.start_byte, end, comments(node, end) if has_comments else ())


def _first_error(node: Node) -> Node:
    while not node.is_error and (broken := next((child for child in node.children if child.has_error), None)):
        node = broken
    return node
