"""Tags written as comments, which need no crate: `// @spec(...)`, and likewise `@verifies`, `@cell` and `@scope`.

Before a file's facts are read, each is respelled as the attribute or macro call that it stands for, in the same bytes.
No offset or line moves, and nothing after this point knows that there are two forms, so they cannot disagree. No
compiler checks a comment. One that is malformed, or stands where no tag can, is therefore left alone and reported.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.source.tags.arguments import check_cell, parse_tag
from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.reading import ITEM_KINDS
from rust_ai_native.adapters.source.tags.uri import STORED_CITATION, BadTag
from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, OPEN, Token, doc_text, lex

_NAME = re.compile(rb"@(spec|verifies|cell|scope)[ \t]*\(")
_OPENER = re.compile(rb"//[/!]?[ \t]*")
_MOST_LINES = 30
_TAGGABLE = {*ITEM_KINDS, "function_signature_item"}
_COMMENTS = ("line_comment", "block_comment")


def with_tags_as_code(root: Node, source: bytes) -> tuple[bytes, list[Remark]]:
    """The respelled source of the tree `root`, and a remark for each tag that could not be."""
    replacements, faults = [], []
    for name, comment in _tag_comments(root, source):
        try:
            lines, bodies = _whole_tag(comment, source)
            _check_arguments(name, b"\n".join(bodies))
            _check_place(name, comment, source)
        except BadTag as fault:
            message = f"`@{name}` is not a valid tag: {fault}".removesuffix(STORED_CITATION)
            faults.append(Remark("invalid-tag", comment.start_point[0] + 1, message))
            continue
        if name == "scope":
            bodies[0] = b"scope!" + bodies[0].removeprefix(b"@scope")
            bodies[-1] += b";"
        else:
            bodies[0] = b"#[" + bodies[0].removeprefix(b"@")
            bodies[-1] += b"]"
        replacements += [(start, body.ljust(end - start)) for (start, end), body in zip(lines, bodies, strict=True)]
    if not replacements:
        return source, faults
    respelled = bytearray(source)
    for start, text in replacements:
        respelled[start : start + len(text)] = text
    return bytes(respelled), faults


def _tag_comments(root: Node, source: bytes) -> Iterator[tuple[str, Node]]:
    for found in _NAME.finditer(source):
        node = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if node and node.type == "doc_comment":
            node = node.parent
        if node and node.type == "line_comment" and _OPENER.fullmatch(source, node.start_byte, found.start()):
            yield found[1].decode(), node


def _whole_tag(comment: Node, source: bytes) -> tuple[list[tuple[int, int]], list[bytes]]:
    """The range and the text of each comment line up to the tag's closing bracket."""
    lines: list[tuple[int, int]] = []
    bodies: list[bytes] = []
    node: Node | None = comment
    while node and node.type == "line_comment" and len(lines) < _MOST_LINES:
        text = source[node.start_byte : node.end_byte].rstrip()
        lines.append((node.start_byte, node.start_byte + len(text)))
        bodies.append(_OPENER.sub(b"", text, count=1))
        whole = b"\n".join(bodies)
        tokens = list(lex(whole, whole.index(b"("), len(whole)))
        if closing := _closing_bracket(tokens):
            _, bracket, end = closing
            if bracket != b")" or end != len(whole) or any(kind == COMMENT for kind, _, _ in tokens):
                raise BadTag("it must end with its `)`; put any remark on a line of its own")
            return lines, bodies
        node = node.next_sibling
    raise BadTag("its `(` or a string is never closed")


def _closing_bracket(tokens: list[Token]) -> Token | None:
    """The partner of the bracket that is the first token."""
    depth = 0
    for token in tokens:
        if token[0] == OPEN:
            depth += 1
        elif token[0] == CLOSE:
            depth -= 1
        if depth == 0:
            return token
    return None


def _check_arguments(name: str, tag: bytes) -> None:
    start, end = tag.index(b"(") + 1, len(tag) - 1
    if name == "cell":
        check_cell(tag, start, end)
    else:
        parse_tag(name, tag, start, end, 0)


def _check_place(name: str, comment: Node, source: bytes) -> None:
    start, holder = comment.start_byte, comment.parent
    if source[source.rfind(b"\n", 0, start) + 1 : start].strip():
        raise BadTag("it follows code on its line; put it on a line of its own")
    if holder is None or holder.type == "ERROR":
        return
    if name == "scope":
        in_module = holder.parent is None or holder.parent.type == "mod_item"
        if not in_module or _interrupts_an_item(comment, source):
            raise BadTag("it counts only among a module's items; move it to the top of the module")
    elif holder.type != "token_tree":
        item = comment.next_named_sibling
        while item and item.type in ("attribute_item", *_COMMENTS):
            item = item.next_named_sibling
        is_on_an_item = item is not None and item.type in _TAGGABLE
        if not is_on_an_item or source.startswith(b"//!", start):
            raise BadTag("only items and methods carry it; put it above one, or tag a module with `@scope`")


def _interrupts_an_item(comment: Node, source: bytes) -> bool:
    """Whether it stands between an item and that item's attributes or documentation."""
    node = comment.prev_named_sibling
    while node and node.type in _COMMENTS:
        text = source[node.start_byte : node.end_byte]
        if doc_text(text) is not None and text[2:3] != b"!":
            return True
        node = node.prev_named_sibling
    return node is not None and node.type == "attribute_item"
