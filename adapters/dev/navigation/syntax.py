"""Reading a syntax tree, whose columns and offsets count bytes."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node


def token_at(tree: Node, row: int, before: str) -> Node | None:
    """The token on line `row`, from 0, that follows the text `before`."""
    column = len(before.encode())
    return tree.descendant_for_point_range((row, column), (row, column + 1))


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
        code[first - start : last - start] = b" " * (last - first)
    return bytes(code)
