"""The `cfg` conditions that a place is under, and what it takes to meet them."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from tree_sitter import Node

from rust_ai_native.adapters.source.syntax import ancestors, outer_attributes
from rust_ai_native.adapters.source.tokens import search

_ATTRIBUTE_OR_COMMENT = ("attribute_item", "line_comment", "block_comment")
_HOLD_THEIR_ATTRIBUTES = ("match_arm", "field_initializer", "shorthand_field_initializer")


class Needs(Struct, frozen=True):
    """Options as rustc prints them, such as `unix` and `feature="std"`."""

    on: frozenset[str] = frozenset()
    off: frozenset[str] = frozenset()

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(self.on | other.on, self.off | other.off)


def needs_at(tree: Node, source: bytes, offset: int, active: frozenset[str]) -> Needs:
    """What compiles the byte at `offset`. Where there is a choice, the one nearest to `active` is taken."""
    needs = Needs()
    if b"cfg" not in source:
        return needs
    for attribute in _attributes_over(tree.descendant_for_byte_range(offset, offset + 1) or tree, source):
        for found in search.attributes(attribute.decode()):
            if found.name == "cfg":
                needs |= needs_of(found.tokens[2:-1], active)
    return needs


def needs_of(predicate: Sequence[str], active: frozenset[str], *, holds: bool = True) -> Needs:
    """What makes a predicate hold, or not hold. It is given as tokens."""
    if predicate[1:2] != ["("]:
        option = frozenset({"".join(predicate)})
        return Needs(on=option) if holds else Needs(off=option)
    operator, operands = predicate[0], list(_operands(predicate[2:-1]))
    if operator == "not":
        operator, holds = "all", not holds
    each = [needs_of(operand, active, holds=holds) for operand in operands]
    needs_them_all = (operator == "all") == holds
    if needs_them_all:
        return Needs(frozenset().union(*(one.on for one in each)), frozenset().union(*(one.off for one in each)))
    return min(each, key=lambda one: _cost(one, active), default=Needs(on=frozenset({"false"})))


def feature_of(option: str) -> str | None:
    found = re.fullmatch(r'feature="(.*)"', option)
    return found[1] if found else None


def unmet(needs: Needs, active: frozenset[str]) -> frozenset[str]:
    """Targets are compiled both with `test` and without it, so that is always met."""
    return ((needs.on - active) | (needs.off & active)) - {"test"}


def _cost(needs: Needs, active: frozenset[str]) -> tuple[int, int]:
    """A feature can be switched, and a platform cannot."""
    options = unmet(needs, active)
    return sum(feature_of(option) is None for option in options), len(options)


def _operands(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    depth = start = 0
    for index, token in enumerate([*tokens, ","]):
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            if index > start:
                yield tokens[start:index]
            start = index + 1


def _attributes_over(token: Node, source: bytes) -> Iterator[bytes]:
    for node in (token, *ancestors(token)):
        if node.parent and node.parent.type == "token_tree":
            if source.find(b"cfg", node.parent.start_byte, node.start_byte) >= 0:
                yield from _attributes_among_tokens(node, source)
            continue
        # Docs and attributes belong to the item that follows them.
        while node.type in _ATTRIBUTE_OR_COMMENT and node.next_named_sibling:
            node = node.next_named_sibling
        for attribute in (*outer_attributes(node), *_attributes_inside(node)):
            yield source[attribute.start_byte : attribute.end_byte]


def _attributes_inside(node: Node) -> Iterator[Node]:
    """Those that open a file or a block with `#!`, and those that the grammar counts as part of what they are on."""
    kind = "attribute_item" if node.type in _HOLD_THEIR_ATTRIBUTES else "inner_attribute_item"
    child = node.named_child(0) if node.named_child_count else None
    while child and child.type.endswith((kind, "_comment")):
        if child.type == kind:
            yield child
        child = child.next_named_sibling


def _attributes_among_tokens(node: Node, source: bytes) -> Iterator[bytes]:
    """In a macro's brackets: those since the end of the item before."""
    while (previous := node.prev_sibling) and not source.startswith((b";", b"{"), previous.start_byte):
        if source[previous.start_byte : previous.end_byte].endswith(b"#") and source.startswith(b"[", node.start_byte):
            yield b"#" + source[node.start_byte : node.end_byte]
        node = previous
