"""Names that are also seen outside the source. Such a rename compiles, yet may change what the program does."""

import re

from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.source.syntax import ancestors, outer_attributes
from rust_ai_native.adapters.source.tokens import search

_STD_DERIVES = frozenset({"Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"})
_TYPES = ("struct_item", "enum_item", "union_item")
_DERIVE = re.compile(r"\bderive \( ([^)]*)")


def refuse_if_exposed(plan: RenamePlan) -> None:
    """Refuses a name that the linker knows, or that a derive such as serde's may put into a data format."""
    declaration = plan.declaration(plan.definitions[0])
    source = plan.rewrite.saved[plan.definitions[0].path].encode()
    reason = None
    if _is_linked_by_name(declaration, source):
        reason = "the linker knows it by its name"
    elif derives := sorted(derives_around(plan) - _STD_DERIVES):
        reason = f"`#[derive({', '.join(derives)})]` may turn the name into text, as serde does"
    if reason and not plan.scope:
        raise plan.refusal(f"{reason}; to rename it all the same, pass `force`")


def derives_around(plan: RenamePlan) -> set[str]:
    """For a field or a variant, those of its type. Those in a `cfg_attr` count."""
    declaration = plan.declaration(plan.definitions[0])
    owner = next((node for node in ancestors(declaration) if node.type in _TYPES), None)
    if not owner or declaration.type not in ("field_declaration", "enum_variant"):
        return set()
    tokens = " ".join(_attribute_tokens(owner, plan.rewrite.saved[plan.definitions[0].path].encode()))
    paths = (path for listed in _DERIVE.findall(tokens) for path in listed.split(","))
    return {path.split()[-1] for path in paths if path.strip()}


def _is_linked_by_name(declaration: Node, source: bytes) -> bool:
    tokens = _attribute_tokens(declaration, source)
    is_foreign = any(node.type == "foreign_mod_item" for node in ancestors(declaration))
    return "no_mangle" in tokens or (is_foreign and "link_name" not in tokens)


def _attribute_tokens(item: Node, source: bytes) -> list[str]:
    written = b"\n".join(source[slice(*node.byte_range)] for node in outer_attributes(item))
    return [token for attribute in search.attributes(written.decode()) for token in attribute.tokens]
