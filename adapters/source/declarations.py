"""What one file declares, whatever `cfg` it is under.

Items are often written inside a macro's brackets, as with `cfg_if!`. The grammar holds those as bare tokens, so their
text is parsed again as Rust, and whatever then reads as an item counts.
"""

import re
import textwrap
from bisect import bisect_right
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from rust_ai_native.adapters.source import nodes
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import descendants, head_of, macro_body_as_code
from rust_ai_native.adapters.source.tokens.lexer import doc_text

Kind = Literal["item", "module", "field", "alias"]

ITEM_KINDS: dict[str, Kind] = {
    "function_item": "item",
    "function_signature_item": "item",
    "struct_item": "item",
    "enum_item": "item",
    "enum_variant": "item",
    "union_item": "item",
    "trait_item": "item",
    "type_item": "item",
    "associated_type": "item",
    "const_item": "item",
    "static_item": "item",
    "macro_definition": "item",
    "mod_item": "module",
    "field_declaration": "field",
}
_MAY_DECLARE = re.compile(rb"\b(?:(?:fn|struct|enum|union|trait|type|const|static|mod)\s|macro_rules!)")


class Declaration(Struct, array_like=True, frozen=True, gc=False):
    name: str
    """Without `r#`."""
    kind: Kind
    parents: tuple[str, ...]
    """The inline modules, types, traits and functions around it. An `impl` counts as its type."""
    line: int
    character: int
    first_line: int
    """Of its docs and attributes."""
    end_line: int
    signature: str
    docs: str
    is_exported_macro: bool = False
    is_template: bool = False
    """It stands in a `macro_rules!`, so only the macro's calls say where it ends up."""
    trait: str = ""
    """The last name of the trait, for an item in the `impl` of one."""


class Declarations(Struct, array_like=True):
    declared: list[Declaration] = []


class _ItemScope(Struct, frozen=True):
    code: bytes
    """The text that was parsed: the file, or the inside of a macro."""
    start: int = 0
    """Where `code` starts in the file."""
    parents: tuple[str, ...] = ()
    in_function: bool = False
    is_template: bool = False
    trait: str = ""


def declarations_in(source: bytes) -> Declarations:
    """`source` is `normalised`. A file with syntax errors gives what can still be read."""
    reader = _DeclarationReader(source)
    reader.read(parse(source).root_node, _ItemScope(source))
    return reader.found


class _DeclarationReader:
    def __init__(self, source: bytes) -> None:
        self.found = Declarations()
        self._source = source
        self._line_starts = [0, *(newline.end() for newline in re.finditer(rb"\n", source))]

    def read(self, container: Node, scope: _ItemScope) -> None:
        for node, before in nodes.members(container):
            if node.type in ITEM_KINDS and (name := node.child_by_field_name("name")):
                self._item(node, name, before, scope)
            elif node.type == "use_declaration":
                self._aliases(node, before, scope)
            elif node.type == "macro_invocation":
                if not scope.in_function:
                    self._macro_body(node.children[-1], scope)
            elif node.type == "impl_item":
                parents = (*scope.parents, _innermost_name(node, scope.code))
                written = node.child_by_field_name("trait")
                trait = _innermost_name(written, scope.code) if written else ""
                self.read(node, replace(scope, parents=parents, trait=trait))
            elif _MAY_DECLARE.search(scope.code, *node.byte_range):
                self.read(node, scope)

    def _item(self, node: Node, name: Node, before: list[Node], scope: _ItemScope) -> None:
        word = self._declare(node, name, ITEM_KINDS[node.type], before, scope)
        inner = replace(scope, parents=(*scope.parents, word), trait="")
        body = node.child_by_field_name("body") or node.child_by_field_name("value")
        if node.type == "macro_definition":
            for rule in node.named_children:
                if right := rule.child_by_field_name("right"):
                    self._macro_body(right, replace(inner, parents=(*scope.parents, f"{word}!"), is_template=True))
        elif node.type == "mod_item" and body:
            self.read(body, inner)
        elif body and body.type != "macro_invocation":
            self.read(body, replace(inner, in_function=scope.in_function or not body.type.endswith("_list")))

    def _aliases(self, node: Node, before: list[Node], scope: _ItemScope) -> None:
        if node.children[0].type == "visibility_modifier":
            for clause in descendants(node, node.end_byte):
                if alias := clause.child_by_field_name("alias"):
                    self._declare(node, alias, "alias", before, scope)

    def _macro_body(self, body: Node, scope: _ItemScope) -> None:
        if _MAY_DECLARE.search(scope.code, *body.byte_range):
            code = macro_body_as_code(body, scope.code)
            self.read(parse(code).root_node, replace(scope, code=code, start=scope.start + body.start_byte))

    def _declare(self, node: Node, name: Node, kind: Kind, before: list[Node], scope: _ItemScope) -> str:
        code = scope.code
        word = code[name.start_byte : name.end_byte].decode(errors="replace").removeprefix("r#")
        offset = scope.start + name.start_byte
        line = self._line(offset)
        declaration = Declaration(
            name=word,
            kind=kind,
            parents=scope.parents,
            line=line,
            character=len(self._source[self._line_starts[line - 1] : offset].decode(errors="replace")),
            first_line=self._line(scope.start + nodes.first_node(node, before, code).start_byte),
            end_line=self._line(scope.start + node.end_byte - 1),
            signature=head_of(node, code),
            docs=_docs(before, code),
            is_exported_macro=any(key == b"macro_export" for key, _, _ in nodes.attributes(before, code)),
            is_template=scope.is_template,
            trait=scope.trait,
        )
        self.found.declared.append(declaration)
        return word

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)


def _innermost_name(node: Node, code: bytes) -> str:
    """`Account` for the type `&bank::Account<T>`, and for an `impl` for that."""
    while inner := node.child_by_field_name("type") or node.child_by_field_name("trait"):
        node = inner
    return nodes.last_segment(node, code).decode(errors="replace")


def _docs(before: list[Node], code: bytes) -> str:
    comments = (code[node.start_byte : node.end_byte].rstrip(b"\n") for node in before)
    lines = [text for comment in comments if comment[2:3] != b"!" and (text := doc_text(comment)) is not None]
    return textwrap.dedent(b"\n".join(lines).decode(errors="replace")).strip()
