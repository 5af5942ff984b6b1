"""The `tok1` fingerprint: a hash of an item's tokens that ignores layout and plain comments.

It is stored, so it hashes the tokens exactly as `syn` prints them. There, whether punctuation is joint follows the
grammar (`>>` that closes two generics is two tokens), except in the arguments of macros and attributes, which are
not parsed and keep the spacing of the source.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from rust_ai_native.adapters.source.tokens import rewrites
from rust_ai_native.adapters.source.tokens.escapes import quoted
from rust_ai_native.adapters.source.tokens.lexer import (
    CLOSE,
    LIFETIME,
    LITERAL,
    OPEN,
    PUNCTUATION,
    WORD,
    Token,
    doc_text,
    lex,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_OPERATOR = re.compile(rb"\.\.[.=]?|::|[-=]>|<<=?|>>=?|&&|\|\||[-+*/%^&|!=<>]=|.")
_AMBIGUOUS = re.compile(rb"<<|>[>=]|&&|\|\|")
# After these, `!` is an operator or the never type, and not a macro call.
_KEYWORDS = frozenset(b"as break const for if impl in match mut return while yield".split())
_BLOCKS = re.compile(r"(const_|unsafe_)?block|(for|if|loop|match|while)_expression")


def fingerprint(root: "Node", source: bytes, start: int, end: int) -> str:
    """Of `source[start:end]`, which holds whole items of the tree `root`."""
    parsed = _parsed(root, source, lex(source, start, end))
    if rewrites.may_apply(source, start, end):
        parsed = rewrites.rewritten(parsed)
    encoded = [_encoded(text) if text[0] else text[1:] for text in parsed]
    return "tok1:" + hashlib.sha256(b"".join(encoded)).hexdigest()


def _parsed(root: "Node", source: bytes, tokens: Iterator[Token]) -> list[bytes]:
    """The text of each word, operator and bracket. The rest is encoded already, and marked by a leading NUL."""
    parsed = [b"\0"] * 3  # So that looking back needs no bounds.
    add = parsed.append
    in_attribute_path = False
    for kind, text, end in tokens:
        if kind == WORD:
            add(text)
        elif kind == PUNCTUATION:
            in_attribute_path = in_attribute_path and text == b"::"
            if len(text) == 1:
                add(text)
            else:
                parsed += _operators(root, text, end - len(text))
        elif kind == OPEN:
            if in_attribute_path or _opens_macro(parsed):
                add(b"\0" + _unparsed_group(text, source, tokens))
                in_attribute_path = False
            else:
                in_attribute_path = text == b"[" and (parsed[-1] == b"#" or parsed[-2:] == [b"#", b"!"])
                add(text)
        elif kind in (CLOSE, LIFETIME):
            in_attribute_path = False
            add(text)
        elif kind != LITERAL:
            if doc := _doc(text):
                add(b"\0" + doc)
        elif parsed[-1] == b"." and text[:1].isdigit() and b"." in text:
            first, _, second = text.partition(b".")  # `pair.0.1`
            parsed += [b"\0" + _literal(first), b".", *([b"\0" + _literal(second)] if second else [])]
        else:
            add(b"\0" + _literal(text))
    return parsed


def _opens_macro(parsed: list[bytes]) -> bool:
    if parsed[-1] == b"!":
        return rewrites.is_word(parsed[-2]) and parsed[-2] not in _KEYWORDS
    return parsed[-2] == b"!" and parsed[-3] == b"macro_rules"


def _unparsed_group(bracket: bytes, source: bytes, tokens: Iterator[Token]) -> bytes:
    encoded = [_encoded(bracket)]
    depth = 1
    for kind, text, end in tokens:
        if kind == PUNCTUATION:
            encoded.append(_encoded(text)[:-1] + b"J" if source.startswith(b"'", end) else _encoded(text))
        elif kind == LITERAL:
            encoded.append(_literal(text))
        elif kind in (WORD, LIFETIME, OPEN, CLOSE):
            encoded.append(_encoded(text))
            depth += (kind == OPEN) - (kind == CLOSE)
            if depth == 0:
                break
        else:
            encoded.append(_doc(text))
    return b"".join(encoded)


def _operators(root: "Node", run: bytes, offset: int) -> list[bytes]:
    if not _AMBIGUOUS.search(run):
        return _OPERATOR.findall(run)
    operators = []
    at = 0
    while found := _OPERATOR.match(run, at):
        whole = not _AMBIGUOUS.match(found[0]) or _is_binary(root, offset + at, len(found[0]))
        operators.append(found[0] if whole else found[0][:1])
        at += len(operators[-1])
    return operators


def _is_binary(root: "Node", offset: int, length: int) -> bool:
    leaf = root.descendant_for_byte_range(offset, offset + 1)
    if leaf is None or leaf.start_byte != offset or leaf.end_byte != offset + length:
        return False
    if leaf.type not in ("&&", "||", "<<") or (left := leaf.prev_sibling) is None:
        return True
    while left.is_extra and left.prev_sibling:
        left = left.prev_sibling
    # tree-sitter reads `return || 1` as `(return) || 1`, and `if a {} &&b` as one expression.
    if left.type in ("return_expression", "break_expression", "yield_expression"):
        return any(child.type != "label" for child in left.named_children)
    is_braced_macro = left.type == "macro_invocation" and left.children[-1].children[0].type == "{"
    if not (is_braced_macro or _BLOCKS.fullmatch(left.type)):
        return True
    outer = left.parent
    while outer and outer.start_byte == left.start_byte and outer.type != "expression_statement":
        outer = outer.parent
    return not (outer and outer.type in ("expression_statement", "block", "match_arm"))


@lru_cache(maxsize=8192)
def _encoded(text: bytes) -> bytes:
    if rewrites.is_word(text):
        return b"I" + _sized(text)
    if text in (b"(", b"[", b"{"):
        return b"G" + _sized(text)
    if text in (b")", b"]", b"}"):
        return b"C"
    if text.startswith(b"'"):
        return b"P%sJI%s" % (_sized(b"'"), _sized(text[1:]))
    return b"J".join(b"P" + _sized(text[at : at + 1]) for at in range(len(text))) + b"A"


def _literal(text: bytes) -> bytes:
    return b"L" + _sized(text.replace(b"\r\n", b"\n"))


def _doc(comment: bytes) -> bytes:
    text = doc_text(comment)
    if text is None:
        return b""
    return _DOC_OPENINGS[comment[2:3] == b"!"] + _literal(quoted(text)) + b"C"


def _sized(text: bytes) -> bytes:
    return len(text).to_bytes(8, "little") + text


_DOC_OPENINGS = [b"".join(map(_encoded, opening.split())) for opening in (b"# [ doc =", b"# ! [ doc =")]
