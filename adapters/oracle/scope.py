"""What a file can name, which cell it is, and which branded types its seam offers."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tree_sitter import Node

from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.oracle.analyzer import consult_file, outcome
from rust_ai_native.adapters.oracle.answers import WHOLE_FILE, Brand, ScopeAnswer, ScopeArgs
from rust_ai_native.adapters.oracle.arguments import parse_position, relative_file, text_of
from rust_ai_native.adapters.oracle.completion import counted, entries_at, flag_panics
from rust_ai_native.adapters.oracle.subject import Subject
from rust_ai_native.adapters.project.manifests import member_folders
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.supervisor.tools.call import Call

_MOST_SYMBOLS = 200
_VARIABLE, _KEYWORD, _SNIPPET = 6, 14, 15
_INTRODUCED = re.compile(r"\n(?:pub\S* )?(use [^;]*|\w[\w !]*)")
"""A top-level import, or an item up to its name."""
_PROBE = "rust_ai_native_scope"
_TUPLE_STRUCT = re.compile(r"struct\s[^;{(]{1,500}\(")


async def scope(call: Call, args: ScopeArgs, overlays: Mapping[str, str]) -> ScopeAnswer:
    file = relative_file(call.root, args.file)
    content = text = text_of(call.root, file, overlays.get(file) if args.content is None else args.content)
    position, cell = args.position, _cell(call, file)
    if whole_file := parse_position(position) == parse_position(WHOLE_FILE):
        # Between items only keywords and macros complete, so we ask inside a function added at the end.
        content = f"{text}\nfn {_PROBE}() {{\n\n}}\n"
        empty_line = content.count("\n") - 1
        position = f"{empty_line}:0"

    async def ask(subject: Subject, line: int, character: int) -> ScopeAnswer:
        entries = await entries_at(subject, line, character)
        if whole_file:
            entries = [entry for entry in entries if entry.kind not in (_KEYWORD, _SNIPPET) and entry.name != _PROBE]
        if not entries:
            await subject.require_analysed(line, character)
        # Variables and the file's own names go before the prelude, which would otherwise fill the list.
        own = set(re.findall(r"\w+", " ".join(_INTRODUCED.findall(f"\n{text}"))))
        entries.sort(key=lambda entry: entry.kind != _VARIABLE and entry.name.rstrip("!:") not in own)
        symbols = entries[:_MOST_SYMBOLS]
        await flag_panics(call, symbols, subject, line)
        seam = await _seam(subject) or file
        texts = {file: text} | ({seam: text_of(call.root, seam, overlays.get(seam))} if seam != file else {})
        branded = [Brand(name, owner) for owner, source in texts.items() for name in _newtypes(source)]
        verdict = f"{counted(len(symbols), len(entries))} name(s) in scope in {file}"
        return ScopeAnswer(
            symbols=symbols, cell=cell, seam_file=seam, branded=branded, **outcome(subject.analyzer, verdict)
        )

    return await consult_file(call, args.file, content, position, overlays, ask)


def _cell(call: Call, file: str) -> str:
    """The module path as the gate spells it. A file outside the policy's roots is named after its package."""
    crate = layout.crate_of(layout.crates(call.root, policy_of(call).rust.roots), file)
    crate = crate or layout.crate_of(layout.crates(call.root, member_folders(call.root)), file)
    return (crate or layout.Crate(".", "crate", frozenset(), False)).module(file)


async def _seam(subject: Subject) -> str | None:
    """The declaring file. A crate's root has none, and is its own seam."""
    parent, root = await subject.parent(), subject.root
    if parent and parent.suffix == ".rs" and Path(os.path.realpath(parent)).is_relative_to(root):
        return parent.relative_to(root).as_posix()
    return None


def _newtypes(text: str) -> Iterator[str]:
    """Top-level, plain `pub` tuple structs whose one field is private."""
    if not _TUPLE_STRUCT.search(text):
        return
    source = text.encode()

    def spelled(node: Node | None) -> str:
        return source[node.start_byte : node.end_byte].decode() if node else ""

    for item in parse(source).root_node.children:
        body = item.child_by_field_name("body") if item.type == "struct_item" else None
        if body and body.type == "ordered_field_declaration_list" and spelled(item.child(0)) == "pub":
            is_private = all(part.type != "visibility_modifier" for part in body.children)
            if is_private and len(body.children_by_field_name("type")) == 1:
                yield spelled(item.child_by_field_name("name"))
