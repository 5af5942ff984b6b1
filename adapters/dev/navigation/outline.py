"""A file's items without their bodies. Syntax alone gives them, so no analyzer is started or waited for."""

from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.results import Outline, OutlineItem
from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import head_of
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


def _items(tree: Node, source: bytes) -> Iterator[OutlineItem]:
    pending = [(node, 0) for node in reversed(tree.named_children)]
    conditions: list[str] = []
    while pending:
        node, depth = pending.pop()
        if node.type == "attribute_item" and source.startswith((b"#[cfg(", b"#[test]"), node.start_byte):
            conditions.append(source[node.start_byte : node.end_byte].decode())
        if not node.type.endswith(_NOT_ITEMS):
            signature = " ".join([*conditions, head_of(node, source)])
            yield OutlineItem(
                node.start_point.row + 1, node.end_point.row + 1, depth, signature[:_SIGNATURE_CHARACTERS]
            )
            if (body := node.child_by_field_name("body")) and body.type in _CONTAINERS:
                pending += [(child, depth + 1) for child in reversed(body.named_children)]
        if not node.type.endswith(("attribute_item", "comment")):
            conditions = []


def _first_error(node: Node) -> Node:
    while not node.is_error and (broken := next((child for child in node.children if child.has_error), None)):
        node = broken
    return node
