"""Names that the program also shows as text: in a data format, in `Debug` output, to the linker, or in a snapshot.

Such a rename compiles and resolves as before, yet changes what the program does. Each check gives the reason, if any.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.meaning import Resolutions
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.nodes import field_text
from rust_ai_native.adapters.source.syntax import ancestors, descendants, outer_attributes, token_after
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.lsp.messages import Expansion
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_HARMLESS_MACRO = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|write(?:ln)?|format|panic|matches|vec")
"""Not worth expanding: they show a name in a failure's message at most."""
_STD_DERIVES = frozenset({"Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"})
_CALLS_PER_MACRO = 25
_GENERATED = re.compile(r"@generated|(?i:generated.*\s+.*do not (?:edit|modify))")
_HEADER_LINES = 5
_TYPES = ("struct_item", "enum_item", "union_item")

MacroUses = dict[Spot, str]
"""Places at which to expand a macro, each with that macro as it is written."""


def macros_given_the_name(plan: RenamePlan) -> MacroUses:
    """The calls that have the item among their arguments, and for a field or variant the derives of its type."""
    uses: MacroUses = {}
    calls: Counter[str] = Counter()
    for path, replacements in plan.rewrite.replacements.items():
        saved = plan.rewrite.saved[path]
        source = saved.encode()
        tree = parse(source).root_node
        for replacement in sorted(replacements):
            macro = next(_enclosing_macros(token_after(tree, saved[: replacement.start]), source), None)
            if macro and calls[macro] < _CALLS_PER_MACRO and path.suffix == ".rs":
                calls[macro] += 1
                uses[Spot(path, replacement.start, replacement.end)] = f"{macro}!"
    if plan.declaration(plan.definitions[0]).type in ("field_declaration", "enum_variant"):
        uses |= {spot: f"#[derive({name})]" for spot, name in _derives(plan) if name not in _STD_DERIVES}
    return uses


async def expanded_strings(navigator: Navigator, version: Resolutions, uses: MacroUses) -> dict[Spot, set[str]]:
    """The string literals that each macro expands to, less format strings."""
    strings = {}
    for spot in uses:
        path = version.path(spot)
        position = navigator.text(path).at_offset(version.span(spot)[0])
        found = await navigator.analyzer.ask_at("rust-analyzer/expandMacro", path, position, Expansion | None)
        strings[spot] = {text for text in search.string_literals(found.expansion if found else "") if "{" not in text}
    return strings


def changed_string(
    plan: RenamePlan, uses: MacroUses, before: dict[Spot, set[str]], after: dict[Spot, set[str]]
) -> str | None:
    for spot, macro in uses.items():
        lost, gained = before[spot] - after[spot], after[spot] - before[spot]
        if macro.endswith("!"):
            # A call may also quote a whole expression for a message. Only the bare name serves as a key.
            lost, gained = {plan.old_name} & before[spot], {plan.new_name} & gained
        if lost and gained:
            change = f'"{min(lost, key=len)}" would become "{min(gained, key=len)}"'
            return f"`{macro}` at {plan.where(spot)} turns the name into text, so {change}"
    return None


def shown_elsewhere(call: Call, plan: RenamePlan) -> str | None:
    """It blocks."""
    for path in plan.rewrite.replacements:
        if _GENERATED.search("\n".join(plan.rewrite.saved[path].split("\n", _HEADER_LINES)[:_HEADER_LINES])):
            return f"{plan.file(path)} says that it is generated, so its generator would bring the old name back"
    return None if plan.is_local else next(_reasons(call, plan), None)


def _reasons(call: Call, plan: RenamePlan) -> Iterator[str]:
    declaration = plan.declaration(plan.definitions[0])
    if _is_linked_by_name(declaration, plan.rewrite.saved[plan.definitions[0].path].encode()):
        yield "the linker knows it by its name"
    debug_output = _debug_output(plan, declaration)
    names_snapshots = declaration.type in ("function_item", "mod_item")
    # insta joins a test's modules and name with `__`, and drops its `test_`.
    snapshot_name = re.compile(rf"(?:^|__){re.escape(plan.old_name.removeprefix('test_'))}(?:__|[-@.])")
    quoted = re.compile(rf"`[^`\n]*\b{re.escape(plan.old_name)}\b[^`\n]*`")
    moved = [f"{path.parent.name}/{path.name}" for path in plan.rewrite.moves]
    for file in sorted(contents_of(call, [str(call.root)]).files):
        name, shown = os.path.basename(file), os.path.relpath(file, call.root)
        if name.endswith(".snap") and names_snapshots and snapshot_name.search(name):
            yield f"the snapshot {shown} is named after it"
        elif name.endswith(".stderr") and quoted.search(saved_text(file) or ""):
            yield f"{shown} holds compiler output that names it"
        elif moved and name.endswith(".rs") and (path := _spelled_path(saved_text(file) or "", moved)):
            yield f'its file would move, and {shown} has the path "{path}"'
        elif debug_output and name.endswith((".rs", ".snap")) and plan.old_name in (text := saved_text(file) or ""):
            strings = search.string_literals(text) if name.endswith(".rs") else [text]
            if any(map(debug_output.search, strings)):
                yield f"`#[derive(Debug)]` prints the name, and a string in {shown} spells it that way"


def _spelled_path(text: str, paths: list[str]) -> str | None:
    spelled = [path for path in paths if path in text]
    strings = search.string_literals(text) if spelled else []
    return next((path for path in spelled if any(path in string for string in strings)), None)


def _is_linked_by_name(declaration: Node, source: bytes) -> bool:
    attributes = b" ".join(source[slice(*node.byte_range)] for node in outer_attributes(declaration))
    words = search.words(attributes.decode())
    is_foreign = any(node.type == "foreign_mod_item" for node in ancestors(declaration))
    return "no_mangle" in words or (is_foreign and "link_name" not in words)


def _debug_output(plan: RenamePlan, declaration: Node) -> re.Pattern[str] | None:
    """What a derived `Debug` prints around the name. It never prints an enum's own name."""
    if declaration.type == "enum_item" or all(name != "Debug" for _, name in _derives(plan)):
        return None
    word = re.escape(plan.old_name)
    if declaration.type != "field_declaration":
        return re.compile(rf"(?<![\w:]){word}(?:[(),\]]| [{{}}]|\Z)")
    source = plan.rewrite.saved[plan.definitions[0].path].encode()
    owner = next(name for node in ancestors(declaration) if (name := field_text(node, "name", source)))
    return re.compile(rf"\b{re.escape(owner)} \{{(?s:.*?)\s{word}: |\A{word}: ")


def _derives(plan: RenamePlan) -> Iterator[tuple[Spot, str]]:
    """Of the type that is renamed, or whose field or variant is. Those in a `cfg_attr` count."""
    declaration, path = plan.declaration(plan.definitions[0]), plan.definitions[0].path
    source = plan.rewrite.saved[path].encode()
    owner = next((node for node in (declaration, *ancestors(declaration)) if node.type in _TYPES), None)
    for attribute in outer_attributes(owner) if owner else ():
        for node in descendants(attribute, attribute.end_byte):
            keyword = node.prev_sibling
            if node.type == "token_tree" and keyword and source[slice(*keyword.byte_range)] == b"derive":
                for name in node.named_children:
                    if not source.startswith(b"::", name.end_byte):
                        start, end = (len(source[:offset].decode()) for offset in name.byte_range)
                        yield Spot(path, start, end), source[slice(*name.byte_range)].decode()


def _enclosing_macros(token: Node, source: bytes) -> Iterator[str]:
    """From the innermost, less the harmless ones. In a macro's brackets, another call is only a name and a `!`."""
    for node in ancestors(token):
        mark = node.prev_sibling
        if node.type == "token_tree" and mark and mark.type == "!" and (name := mark.prev_sibling):
            macro = source[slice(*name.byte_range)].decode().rpartition("::")[2]
            if not _HARMLESS_MACRO.fullmatch(macro):
                yield macro
