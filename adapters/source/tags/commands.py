"""clap's subcommands, which enter the index without a tag."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.source.nodes import (
    attributes,
    field_text,
    first_line,
    first_node,
    last_line,
    last_segment,
    members,
)
from rust_ai_native.adapters.source.tags.facts import CommandEnum, CommandRoot, CommandVariant
from rust_ai_native.adapters.source.tokens.fingerprint import fingerprint
from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, OPEN, lex, string_value

# Where a variant's name gets a hyphen. The index also puts one between a letter and a digit.
_CLAP_BREAK = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_INDEX_BREAK = _CLAP_BREAK + r"|(?<=[A-Za-z])(?=[0-9])|(?<=[0-9])(?=[A-Za-z])"


def command_root(struct: Node, before: list[Node], source: bytes) -> CommandRoot | None:
    body = struct.child_by_field_name("body")
    if body is None or not _derives(b"Parser", before, source):
        return None
    for field, above in members(body):
        field_type = _type_of_field(field)
        if field_type is None or [b"subcommand"] not in _arguments(b"command", above, source):
            continue
        if enum := _type_name(field_type, source):
            optional_enum = _first_type_argument(field_type, source) if enum == "Option" else None
            line = first_line(first_node(field, above, source))
            return CommandRoot(_given_name(before, source), enum, line, optional_enum)
    return None


def _type_of_field(field: Node) -> Node | None:
    """A tuple's field has no node of its own, so `field` is then its `pub`, or the type itself."""
    if field.type == "field_declaration":
        return field.child_by_field_name("type")
    return field.next_named_sibling if field.type == "visibility_modifier" else field


def _first_type_argument(generic: Node, source: bytes) -> str | None:
    arguments = generic.child_by_field_name("type_arguments")
    return _type_name(arguments.named_children[0], source) if arguments and arguments.named_children else None


def command_enum(root: Node, enum: Node, before: list[Node], source: bytes) -> CommandEnum | None:
    body = enum.child_by_field_name("body")
    if body is None or not _derives(b"Subcommand", before, source):
        return None
    variants = []
    for variant, above in members(body):
        first = first_node(variant, above, source)
        if (given := _given_name(above, source)) is not None:
            name = clap_name = given
        else:
            identifier = field_text(variant, "name", source)
            name, clap_name = _kebab(identifier, _INDEX_BREAK), _kebab(identifier, _CLAP_BREAK)
        tokens = fingerprint(root, source, first.start_byte, variant.end_byte)
        variants.append(CommandVariant(name, clap_name, first_line(first), last_line(variant), tokens))
    return CommandEnum(field_text(enum, "name", source), variants)


def _kebab(identifier: str, breaks: str) -> str:
    """Only ASCII letters are lowered, hence the detour through bytes."""
    return re.sub(breaks, "-", identifier).encode().lower().decode()


def _type_name(kind: Node, source: bytes) -> str | None:
    path = kind.child_by_field_name("type") if kind.type == "generic_type" else kind
    if path and path.type in ("type_identifier", "scoped_type_identifier", "primitive_type"):
        return last_segment(path, source).decode(errors="replace")
    return None


def _derives(name: bytes, before: list[Node], source: bytes) -> bool:
    if not before or source.find(name, before[0].start_byte, before[-1].end_byte) < 0:
        return False
    return any(argument[-1:] == [name] for argument in _arguments(b"derive", before, source))


def _given_name(before: list[Node], source: bytes) -> str | None:
    for argument in _arguments(b"command", before, source):
        if argument[:2] == [b"name", b"="] and argument[2:] and (name := string_value(argument[2])) is not None:
            return name
    return None


def _arguments(attribute: bytes, before: list[Node], source: bytes) -> Iterator[list[bytes]]:
    """The tokens of each comma-separated argument of every such attribute, less what is in brackets."""
    for name, arguments, node in attributes(before, source):
        if name != attribute or arguments is None or b"::" in source[node.start_byte : arguments.start_byte]:
            continue
        argument: list[bytes] = []
        depth = 0
        for kind, text, _ in lex(source, arguments.start_byte + 1, arguments.end_byte - 1):
            depth += (kind == OPEN) - (kind == CLOSE)
            if depth == 0 and text.strip(b"?").startswith(b","):
                yield argument
                argument = []
            elif depth == 0 and kind != COMMENT:
                argument.append(text)
        yield argument
