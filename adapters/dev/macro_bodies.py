"""Asking about names in the body of a `macro_rules!`, which the analyzer holds as bare tokens.

A draft repeats the body as a function, right after the macro, with a placeholder for each `$name`. It all goes on the
macro's last line, so no other place in the file moves.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.source.index import parse
from rust_ai_native.lsp.text import Text

Point = tuple[int, int]
"""A line from 1 and a character from 0."""


def spelled_out(text: Text, points: list[Point]) -> tuple[str, dict[Point, Point]]:
    """The draft, and for each of `points` that lies in a macro's body, where it is repeated."""
    source = text.content.encode()
    tree = parse(source).root_node
    lines = list(text.lines)
    starts: dict[int, int] = {}
    repeated = {}
    for line, character in points:
        start = (line - 1, len(text.line(line)[:character].encode()))
        token = tree.descendant_for_point_range(start, (start[0], start[1] + 1))
        if token is None or (found := _rule_around(token)) is None:
            continue
        macro, body = found
        row, column = macro.end_point
        if text.lines[row].encode()[column:].strip():
            continue  # What follows the macro on its line may be a comment, or the end of a block.
        code = _as_code(body, source)
        if body.id not in starts:
            lines[row] += f" fn macro_body_{body.start_byte}() "
            starts[body.id] = len(lines[row])
            lines[row] += code.decode()
        repeated[line, character] = row + 1, starts[body.id] + len(code[: token.start_byte - body.start_byte].decode())
    return "\n".join(lines), repeated


def _rule_around(node: Node) -> tuple[Node, Node] | None:
    while (rule := node.parent) and (macro := rule.parent):
        if rule.type == "macro_rule" and node == rule.child_by_field_name("right"):
            return macro, node
        node = rule
    return None


def _as_code(body: Node, source: bytes) -> bytes:
    """A block on one line, with every byte where it was."""
    code = bytearray(source[body.start_byte : body.end_byte])
    for start, end in _not_code(body):
        code[start - body.start_byte : end - body.start_byte] = b" " * (end - start)
    inner = re.sub(rb"\$crate\b", b" crate", bytes(code[1:-1]))
    return b"{%b}" % inner.replace(b"$", b"_").replace(b"\n", b" ")


def _not_code(body: Node) -> Iterator[tuple[int, int]]:
    """Comments, and the marks around each repetition: `$(` and `),*`."""
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type.endswith("_comment"):
            yield node.start_byte, node.end_byte
            continue
        if node.type == "token_repetition":
            brackets = [child for child in node.children if child.type in ("(", ")")]
            yield node.start_byte, brackets[0].end_byte
            yield brackets[-1].start_byte, node.end_byte
        pending += node.children
