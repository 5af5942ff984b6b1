"""The `tok1` fingerprint: a hash of an item's tokens that ignores layout and plain comments.

It is stored, so it hashes the tokens exactly as `syn` prints them. Each is a letter, and then its length and its text:

    I  identifier    L  literal    G  opening bracket    P  one sign of punctuation

A closing bracket is `C` alone. After a sign comes `J` if it is joint with the next token, or else `A`, so `->` is two
signs of which the first is joint. A doc comment is encoded as the `#[doc = "..."]` that it stands for.

Whether a sign is joint follows the grammar: the `>>` that closes two generics is two separate signs. The arguments of
macros and attributes are not parsed, so there it follows the spacing of the source.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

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

_OPERATOR = re.compile(rb"\.\.[.=]?|::|[-=]>|<<=?|>>=?|&&|\|\||[-+*/%^&|!=<>]=|.")
# These may be one operator, or two signs that happen to touch, as in `Vec<Vec<u8>>`, `&&x` and `|| 1`.
_AMBIGUOUS = re.compile(rb"<<|>[>=]|&&|\|\|")
# After these, `!` is an operator or the never type, and not a macro call.
_KEYWORDS = frozenset(b"as break const for if impl in match mut return while yield".split())
_DONE = b"\0"
"""Starts a piece that is encoded already, and that the rewrites must therefore pass over."""
_BLOCKS = re.compile(r"(const_|unsafe_)?block|(for|if|loop|match|while)_expression")


def fingerprint(root: Node, source: bytes, start: int, end: int) -> str:
    """Of `source[start:end]`, which holds whole items of the tree `root`."""
    pieces = _split(root, source, lex(source, start, end))
    if rewrites.may_apply(source, start, end):
        pieces = rewrites.rewritten(pieces)
    done = _DONE[0]
    encoded = [piece[1:] if piece[0] == done else _encode_token(piece) for piece in pieces]
    return "tok1:" + hashlib.sha256(b"".join(encoded)).hexdigest()


def _split(root: Node, source: bytes, tokens: Iterator[Token]) -> list[bytes]:
    """The text of each word, operator and bracket. Literals, docs and unparsed groups come as `_DONE` pieces."""
    pieces = [_DONE] * rewrites.PADDING
    add = pieces.append
    in_attribute_path = False
    for kind, text, end in tokens:
        if kind == WORD:
            add(text)
        elif kind == PUNCTUATION:
            in_attribute_path = in_attribute_path and text == b"::"
            if len(text) == 1:
                add(text)
            else:
                pieces += _split_operators(root, text, end - len(text))
        elif kind == OPEN:
            if in_attribute_path or _opens_macro(pieces):
                add(_DONE + _encode_unparsed_group(text, source, tokens))
                in_attribute_path = False
            else:
                in_attribute_path = text == b"[" and (pieces[-1] == b"#" or pieces[-2:] == [b"#", b"!"])
                add(text)
        elif kind in (CLOSE, LIFETIME):
            in_attribute_path = False
            add(text)
        elif kind != LITERAL:
            if doc := _encode_doc(text):
                add(_DONE + doc)
        elif pieces[-1] == b"." and text[:1].isdigit() and b"." in text:
            # In `pair.0.1` the lexer sees the number `0.1`, which is two fields.
            first, _, second = text.partition(b".")
            pieces += [_DONE + _encode_literal(first), b"."]
            if second:
                add(_DONE + _encode_literal(second))
        else:
            add(_DONE + _encode_literal(text))
    return pieces


def _opens_macro(pieces: list[bytes]) -> bool:
    if pieces[-1] == b"!":
        return rewrites.is_word(pieces[-2]) and pieces[-2] not in _KEYWORDS
    return pieces[-2] == b"!" and pieces[-3] == b"macro_rules"


def _encode_unparsed_group(bracket: bytes, source: bytes, tokens: Iterator[Token]) -> bytes:
    """Takes from `tokens` up to the partner of `bracket`."""
    encoded = [_encode_token(bracket)]
    depth = 1
    for kind, text, end in tokens:
        if kind == PUNCTUATION:
            signs = _encode_token(text)
            if source.startswith(b"'", end):  # A lifetime starts with a sign too, so `&'a` is joint.
                signs = signs[:-1] + b"J"
            encoded.append(signs)
        elif kind == LITERAL:
            encoded.append(_encode_literal(text))
        elif kind in (WORD, LIFETIME, OPEN, CLOSE):
            encoded.append(_encode_token(text))
            depth += (kind == OPEN) - (kind == CLOSE)
            if depth == 0:
                break
        else:
            encoded.append(_encode_doc(text))
    return b"".join(encoded)


def _split_operators(root: Node, run: bytes, offset: int) -> list[bytes]:
    if not _AMBIGUOUS.search(run):
        return _OPERATOR.findall(run)
    operators = []
    at = 0
    while found := _OPERATOR.match(run, at):
        whole = not _AMBIGUOUS.match(found[0]) or _is_one_operator(root, offset + at, len(found[0]))
        operators.append(found[0] if whole else found[0][:1])
        at += len(operators[-1])
    return operators


def _is_one_operator(root: Node, offset: int, length: int) -> bool:
    """Whether the `length` signs at `offset` are one binary operator. The tree says, except where it is wrong."""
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
def _encode_token(text: bytes) -> bytes:
    if rewrites.is_word(text):
        return b"I" + _with_length(text)
    if text in (b"(", b"[", b"{"):
        return b"G" + _with_length(text)
    if text in (b")", b"]", b"}"):
        return b"C"
    if text.startswith(b"'"):
        return b"P%sJI%s" % (_with_length(b"'"), _with_length(text[1:]))
    return b"J".join(b"P" + _with_length(text[at : at + 1]) for at in range(len(text))) + b"A"


def _encode_literal(text: bytes) -> bytes:
    return b"L" + _with_length(text.replace(b"\r\n", b"\n"))


def _encode_doc(comment: bytes) -> bytes:
    text = doc_text(comment)
    if text is None:
        return b""
    opening = _INNER_DOC_OPENING if comment[2:3] == b"!" else _OUTER_DOC_OPENING
    return opening + _encode_literal(quoted(text)) + b"C"


def _with_length(text: bytes) -> bytes:
    return len(text).to_bytes(8, "little") + text


_OUTER_DOC_OPENING = b"".join(map(_encode_token, b"# [ doc =".split()))
_INNER_DOC_OPENING = b"".join(map(_encode_token, b"# ! [ doc =".split()))
