"""Asking about names in the body of a `macro_rules!`, which the analyzer holds as bare tokens.

A draft repeats the body as a function, right after the macro, with a placeholder for each `$name`. It all goes on the
macro's last line, so no other place in the file moves.
"""

from tree_sitter import Node

from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import blanked, comments, macro_body_as_code, token_at
from rust_ai_native.lsp.text import DocumentText

Point = tuple[int, int]
"""A line from 1 and a character from 0."""


def with_macro_bodies(text: DocumentText, points: list[Point]) -> tuple[str, dict[Point, Point]]:
    """The draft, and for each of `points` that lies in a macro's body, where it is repeated."""
    source = text.content.encode()
    tree = parse(source).root_node
    lines = list(text.lines)
    starts: dict[int, int] = {}
    repeated = {}
    for line, character in points:
        token = token_at(tree, line - 1, text.line(line)[:character])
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
    code = macro_body_as_code(body, source)
    in_code = [(start - body.start_byte, end - body.start_byte) for start, end in comments(body, body.end_byte)]
    return b"{%b}" % blanked(code, 0, len(code), in_code)[1:-1].replace(b"\n", b" ")
