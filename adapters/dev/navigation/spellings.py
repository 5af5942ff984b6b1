"""Where a file spells a word in a way that may name something. It needs syntax alone."""

import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from rust_ai_native.adapters.source.doctests import examples_in_file
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.nodes import last_segment
from rust_ai_native.adapters.source.syntax import ancestors

Context = Literal["code", "example", "text", "link"]
"""`text` is in an attribute or a macro's string, where only that macro knows if it is a name. What one of std's format
strings captures is `code`. `link` is a doc link."""

_PLAIN_ATTRIBUTES = frozenset(b"cfg doc allow expect warn deny forbid path feature repr should_panic ignore".split())
"""Their arguments never name an item."""
_FORMAT_MACRO = re.compile(r"format(?:_args)?|e?print(?:ln)?|write(?:ln)?|panic|unreachable|todo|unimplemented")
_PATH = re.compile(rb"[\w:<>\x80-\xff]+")
_REACH = 200
"""How far from a word its brackets are looked for."""


def word_pattern(word: str) -> re.Pattern[str]:
    # The word comes first in the pattern, so that the search can skip ahead to it.
    return re.compile(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})")


def spellings(content: str, word: str, *, is_markdown: bool = False) -> list[tuple[int, Context]]:
    """The offset of each, in characters and in order."""
    found = [] if is_markdown else list(_in_code(content, word))
    for example in examples_in_file(content, is_markdown=is_markdown):
        if word in example.code:
            for offset, context in _in_code(example.code_in_place, word):
                if context != "link":
                    found.append((example.start + offset, "example" if context == "code" else context))
    return sorted(dict(found).items())


def _in_code(content: str, word: str) -> Iterator[tuple[int, Context]]:
    source = content.encode()
    tree = parse(source).root_node
    characters = at = 0
    for found in word_pattern(word).finditer(content):
        at += len(content[characters : found.start()].encode())
        characters = found.start()
        token = tree.descendant_for_byte_range(at, at + 1)
        if token and (context := _context(token, source, at, at + len(word.encode()))):
            yield found.start(), context


def _context(token: Node, source: bytes, start: int, end: int) -> Context | None:
    before, after = source[max(start - _REACH, 0) : start], source[end : end + _REACH]
    around = {node.type: node for node in (token, *ancestors(token))}
    if "doc_comment" in around:
        is_link = re.search(rb"[\[(]`?[\w:@]*\Z", before) and re.match(rb"[\w:]*(?:\(\)|!)?`?[\])]", after)
        return "link" if is_link else None
    if not {"line_comment", "block_comment", "fragment_specifier", "metavariable", "char_literal"}.isdisjoint(around):
        return None
    attribute = around.get("attribute")
    if attribute and last_segment(attribute.children[0], source) in _PLAIN_ATTRIBUTES:
        return None
    if token.type == "string_content":
        is_path = attribute and _PATH.fullmatch(source, *token.byte_range) and not _is_feature(source, token)
        if "token_tree" in around and _is_captured(before, after):
            return "code" if _is_format_string(token.parent, source) else "text"
        return "text" if is_path else None
    if attribute:
        is_key = "token_tree" in around and re.match(rb"\s*=", after)
        return None if is_key else "text"
    is_a_lifetime = before.endswith(b"'")
    return None if is_a_lifetime or token.type.endswith("_literal") else "code"


def macro_called_with(brackets: Node, source: bytes) -> str | None:
    """The macro's name, if the node is the brackets of a call. In another macro's, that is only a name and a `!`."""
    mark = brackets.prev_sibling
    if brackets.type == "token_tree" and mark and mark.type == "!" and (name := mark.prev_sibling):
        return source[slice(*name.byte_range)].decode().rpartition("::")[2] if name.is_named else None
    return None


def _is_format_string(literal: Node | None, source: bytes) -> bool:
    brackets = literal.parent if literal else None
    if not brackets or not _FORMAT_MACRO.fullmatch(macro_called_with(brackets, source) or ""):
        return False
    return literal == next(child for child in brackets.children if child.type.endswith("string_literal"))


def _is_captured(before: bytes, after: bytes) -> bool:
    """As in `{name}`, `{name:?}` and `{:name$}`. Doubled braces are text."""
    braces = len(before) - len(before.rstrip(b"{"))
    is_argument = braces % 2 == 1 and after.lstrip(b" ").startswith((b"}", b":"))
    return is_argument or after.startswith(b"$")


def _is_feature(source: bytes, content: Node) -> bool:
    before = source[max(content.start_byte - _REACH, 0) : content.start_byte]
    return re.search(rb'feature\s*=\s*"\Z', before) is not None
