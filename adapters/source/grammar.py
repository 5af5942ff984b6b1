"""Parsing with tree-sitter, whose grammar lacks some valid Rust.

Where a parse fails, each known gap is overwritten with something of the same length that the grammar has, and the file
is parsed again. No offset moves, so the tree still fits the original source.
"""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Tree

from rust_ai_native.adapters.source.text import MaskedSource, Span, Spans

_LANGUAGE = Language(tree_sitter_rust.language())

# In each pattern, group 1 is overwritten with the byte beside it. None of them touches anything that a rule looks for.
_GAPS = (
    (rb"\b(safe)\s+(?:fn|static)\b", b" "),  # `safe fn` in an `unsafe extern` block
    (rb"\b(unsafe)\s+static\b", b" "),
    # A macro that is named like a type or a weak keyword: `str![]`, `try!()`
    (rb"\b(str|bool|char|[iu](?:8|16|32|64|128|size)|f32|f64|default|union|raw|gen|try)\s*!\s*[(\[{]", b"m"),
    (rb"([~$])", b" "),  # either sign among a macro's tokens
    (rb"(::\s*<\s*>)", b" "),  # `f::<>()`
    (rb"\w\s*(<\s*>)", b" "),  # `Type<>`
    (rb"[<,]\s*(-)\s*\d\w*\s*[,>]", b" "),  # `Type<-1>`
    (rb"\bfn\s*\([^()]*?&\s*(?:mut\s+)?(_)\s*[,)]", b"T"),  # `fn(&_)`
    (rb"\bdyn\s+('\w+\s*\+)", b" "),  # `dyn 'a + Trait`
    (rb"[\w>)]\s*(\+)\s*(?:[,>{;=]|where\b)(?<!\+=)", b" "),  # `<T: Bound +>`
    (rb"[\w>](?<!:\w)\s*(:)\s*(?:[,>]|where\b)", b" "),  # `<T:>`
    (rb"\btrait\s+\w+\s*(?:<[^{;]*>)?\s*(:)\s*\{", b" "),  # `trait A: {}`
    (rb"\bstruct\s+\w+\s*(?:<[^{;(]*?>)?\s*(where\b[^{;]*);", b" "),  # `struct A where u8: Copy;`
    (rb"(?:\bwhere|,)\s*(\(\s*\))\s*:(?!:)", b"T"),  # `where (): Trait`
    (rb"\{[^{}]*?(,?\s*\.\.)\s*\}\s*=(?![=>])", b" "),  # `Point { x, .. } = point;`
    # Nightly forms, which the standard library is full of.
    (rb"\b(const)\s+(?:unsafe\s+)?(?:trait|impl)\b", b" "),
    (rb"\bimpl\b\s*(?:<[^{;]*?>)?\s*(const)\b", b" "),
    (rb"(\[const\]|~const\b)", b" "),
    (rb"\b(auto)\s+trait\b", b" "),
    (rb"\b\d[\d_.]*(?:[eE][-+]?\d+)?_?(f16|f128)\b", b" "),
)
_ATTRIBUTE = re.compile(rb"#\s*\[")
_ITEM = re.compile(rb"(?:pub|fn|struct|enum|union|trait|impl|mod|use|type|const|static|unsafe|async|extern)\b")


def parse(source: bytes) -> Tree:
    parser = Parser(_LANGUAGE)
    tree = parser.parse(source)
    if not tree.root_node.has_error:
        return tree
    text = MaskedSource(source)
    if any(text.code.count(opening) != text.code.count(closing) for opening, closing in (b"()", b"[]", b"{}")):
        return tree  # With unbalanced brackets the file is broken, and no repair would help.
    repaired = _with_gaps_filled(text, damaged(tree.root_node))
    if repaired != source:
        tree = parser.parse(bytes(repaired))
    # Attributes carry facts, so they are blanked only where the parse still fails.
    if stray := list(_stray_attributes(text, damaged(tree.root_node))):
        for span in stray:
            _fill(repaired, span, b" ")
        tree = parser.parse(bytes(repaired))
    return tree


def _with_gaps_filled(text: MaskedSource, failed: list[Span]) -> bytearray:
    repaired = bytearray(text.source)
    for start, end in _whole_lines(text.source, failed):
        for pattern, filler in _gaps():
            for found in pattern.finditer(text.code, start, end):
                _fill(repaired, found.span(1), filler)
    # A `macro` item becomes `use m;`, so that its attributes and its `pub` are still on something.
    for start, end in text.macro_items():
        _fill(repaired, (start, end), b" ")
        repaired[start : start + 5] = b"use m"
        repaired[end - 1] = ord(";")
    return repaired


def is_fragment(source: bytes) -> bool:
    """Whether this is one bracketed expression, as a file for `include!` may be."""
    code = MaskedSource(source).code.strip()
    # Where it expects an expression, the grammar takes `fn` or `struct` for a name.
    if _ITEM.match(code) or not code.endswith((b"]", b"}", b")")):
        return False
    root = parse(b"const _: T = %s\n;" % source).root_node
    return not root.has_error and root.child_count == 1


def damaged(root: Node) -> list[Span]:
    """The items that hold a parse error, in order. A module, impl or trait is blamed only for an error of its own."""
    spans = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        has_members = node.type in ("mod_item", "impl_item", "trait_item", "foreign_mod_item")
        only_body_is_broken = has_members and broken == [node.child_by_field_name("body")]
        if broken and (node.type in ("source_file", "declaration_list") or only_body_is_broken):
            pending += broken
        else:
            spans.append(node.byte_range)
    return sorted(spans)


def _whole_lines(source: bytes, spans: list[Span]) -> list[Span]:
    """The parser's recovery may leave the word that it failed on just outside the error."""
    widened = ((source.rfind(b"\n", 0, start) + 1, source.find(b"\n", end) + 1 or len(source)) for start, end in spans)
    return Spans(widened).merged


@cache
def _gaps() -> list[tuple[re.Pattern[bytes], bytes]]:
    return [(re.compile(pattern), filler) for pattern, filler in _GAPS]


def _stray_attributes(text: MaskedSource, spans: list[Span]) -> Iterator[Span]:
    """Those on pattern fields, tuple elements and closures, where the grammar has none."""
    for start, end in spans:
        for found in _ATTRIBUTE.finditer(text.code, start, end):
            attribute = found.start(), text.group_end(found.end() - 1)
            if not text.code.startswith(b"error", found.end()) and not _ITEM.match(text.code, _target_of(text, found)):
                yield attribute


def _target_of(text: MaskedSource, attribute: re.Match[bytes]) -> int:
    """Where the thing starts that a run of attributes is on."""
    following: re.Match[bytes] | None = attribute
    while following:
        target = text.skip(text.group_end(following.end() - 1))
        following = _ATTRIBUTE.match(text.code, target)
    return target


def _fill(repaired: bytearray, span: Span, filler: bytes) -> None:
    """Line ends stay, so that the tree's rows are the source's."""
    start, end = span
    repaired[start:end] = re.sub(rb"[^\n]", filler, repaired[start:end])
