"""Which Rust files and schemas a project has, and the items and edges that they give."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.source.facts import Damage, FileFacts, covers
from rust_ai_native.adapters.source.index import SourceIndex
from rust_ai_native.adapters.source.layout import Crate
from rust_ai_native.adapters.source.store import read_file
from rust_ai_native.adapters.source.tags.facts import FileTags
from rust_ai_native.adapters.source.tags.uri import VERBS
from rust_ai_native.adapters.specmap.commands import TaggedFile, command_items
from rust_ai_native.adapters.specmap.committed import CommittedIndex
from rust_ai_native.adapters.specmap.config import DEFAULTS, Config
from rust_ai_native.adapters.specmap.index import LEXICAL_ERROR, CodeItem, Edge, Index, ScanMessage
from rust_ai_native.adapters.specmap.messages import ScanMessages, unreadable
from rust_ai_native.adapters.specmap.stores import SchemaStore
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

FileFilter = Callable[[str, str], bool]
"""Asked with a Rust file's path and its module."""

SCHEMA_SUFFIX = ".jtd.json"


class SourceFile(Struct):
    crate: Crate
    path: str
    module: str
    facts: FileFacts

    @property
    def in_src(self) -> bool:
        return self.crate.in_src(self.path)


class ScannedCode(Struct):
    sources: list[SourceFile] = []
    items: list[CodeItem] = []
    edges: list[Edge] = []
    files: int = 0

    def add(self, crate_name: str, path: str, module: str, tagged: FileTags) -> None:
        for item in tagged.items:
            symbol = module + item.path
            self.items.append(CodeItem(crate_name, path, item.kind, item.line, symbol, item.end_line, item.fingerprint))
            for tag in item.tags:
                self.edges.append(Edge(path, symbol, tag.line, "authored", tag.uri, tag.verb, tag.pin, tag.reason))


def read_code(
    call: Call,
    config: Config,
    committed: CommittedIndex,
    messages: ScanMessages,
    *,
    root_crate: str | None = None,
    only: FileFilter | None = None,
) -> ScannedCode:
    listed = [(crate, path, crate.module(path)) for crate, path in _source_paths(call, config, messages, root_crate)]
    if only:
        listed = [(crate, path, module) for crate, path, module in listed if only(path, module)]
    paths = [path for _, path, _ in listed]
    messages.note_overlaps(paths)
    facts = call.shared(SourceIndex, call.root).read(call, paths)
    sources = [SourceFile(crate, path, module, facts[path]) for crate, path, module in listed]
    code = ScannedCode(sources, files=len(paths))
    tagged_files = []
    for source in code.sources:
        if damage := source.facts.damage:
            _report_damage(call.root, source, damage, messages)
        if tagged := source.facts.tagged:
            tagged_files.append(TaggedFile(source.crate.name, source.path, tagged))
            code.add(source.crate.name, source.path, source.module, tagged)
            messages.take(source.path, tagged.warnings, tagged.notes)
            for remark in tagged.invalid_comments:
                messages.invalid_tags.append(ScanMessage(remark.code, source.path, remark.line, remark.message))
    code.items += command_items(tagged_files, messages)
    _add_schemas(call, config, code, messages)
    for source in code.sources:
        if (damage := source.facts.damage) and damage.spans and committed.index:
            _keep_unread_entries(call.root, source.path, damage, committed.index, code)
    return code


def _source_paths(
    call: Call, config: Config, messages: ScanMessages, root_crate: str | None
) -> list[tuple[Crate, str]]:
    found = []
    for entry in config.scan_roots:
        crates = []
        for crate in layout.crates(call.root, [entry]):
            layout.require_inside(call, crate)
            crates.append((crate, layout.rust_files(call.root, crate, ("generated",), messages.links)))
        if not any(paths for _, paths in crates):
            raise _empty_root(entry, config)
        found += crates
    _note_missed_members(call.root, [crate for crate, _ in found], messages)
    found.sort(key=lambda each: each[0].prefix.split("/"))
    return [
        (replace(crate, name=root_crate) if root_crate is not None and not crate.prefix else crate, path)
        for crate, paths in found
        for path in paths
    ]


def _note_missed_members(root: Path, scanned: list[Crate], messages: ScanMessages) -> None:
    with suppress(Refusal):  # Cargo names a broken manifest.
        if missed := layout.members_outside(root, scanned):
            setting = f"`scan_roots` in {SPECMAP_CONFIG}"
            messages.not_checked.append(layout.unscanned_line(root, "specmap", missed, setting))


def _empty_root(entry: str, config: Config) -> Refusal:
    if config is DEFAULTS:
        return Refusal(
            f"there is no {SPECMAP_CONFIG}, and its default `{entry}` holds no Rust source; run `rust-ai-native init`"
        )
    return Refusal(
        f"{SPECMAP_CONFIG}: the `scan_roots` entry `{entry}` holds no Rust source under src/ or tests/; "
        "name a crate's folder, or write `FOLDER/*` for each crate in a folder"
    )


def _report_damage(root: Path, source: SourceFile, damage: Damage, messages: ScanMessages) -> None:
    path = source.path
    if damage.kind == "gap" and source.facts.edition is None:  # rustfmt was not asked: it is a table for `include!`.
        message = "syn cannot parse: this file is one expression, and holds no item to tag"
        messages.warn("unparseable-source", path, damage.line, message)
        return
    if damage.kind == "gap":
        lines = ", ".join(f"{first}-{last}" for first, last in damage.spans)
        message = f"our grammar cannot parse line(s) {lines}, which are valid Rust; a new tag there may go unseen"
        messages.note("parser-gap", path, 0, message)
        return
    if damage.kind == "syntax":
        from rust_ai_native.adapters.source.tokens.errors import lexical_error_line

        line = lexical_error_line(read_file(root / path))
        message = LEXICAL_ERROR if line else f"syn cannot parse: {damage.detail}"
        messages.warn("unparseable-source", path, line or damage.line, message)
    else:
        messages.warnings.append(unreadable(path, damage.detail, damage.line))
    # Folders below tests/ hold inputs that are broken on purpose. One that names no spec hides no edge and no orphan.
    is_test_input = not source.in_src and posixpath.dirname(path) != f"{source.crate.prefix}tests"
    could_be_opened = damage.line != 0
    if not (is_test_input and could_be_opened) or b"spec://" in (root / path).read_bytes():
        messages.unread[path] = damage.describe(path)


def _add_schemas(call: Call, config: Config, code: ScannedCode, messages: ScanMessages) -> None:
    paths: list[str] = []
    for start in config.schema_roots:
        if not os.path.isdir(call.root / start):
            messages.note(
                "missing-root", SPECMAP_CONFIG, 0, f"the schema root `{start}` is not a folder; correct or remove it"
            )
        paths += layout.walk(call.root, layout.relative(call.root, start), (SCHEMA_SUFFIX,), links=messages.links)
    messages.note_overlaps(paths)
    schemas = call.shared(SchemaStore, call.root).read(call, paths)
    code.files += len(paths)
    for path in paths:
        code.add("<schema>", path, posixpath.basename(path).removesuffix(SCHEMA_SUFFIX), schemas[path])
        messages.take(path, schemas[path].warnings, schemas[path].notes)


def _keep_unread_entries(root: Path, path: str, gap: Damage, old: Index, code: ScannedCode) -> None:
    """What the index holds from lines that our grammar cannot parse stays, for as long as the text holds its tags."""
    text = (root / path).read_bytes()
    fresh = {item.symbol: item for item in code.items if item.file == path}
    seen = Counter(edge.uri for edge in code.edges if edge.file == path)
    edges = [edge for edge in old.edges if edge.file == path and edge.verb in VERBS]
    for item in old.code_items:
        end = item.end_line or item.line
        if item.file != path or not any(first <= end and item.line <= last for first, last in gap.spans):
            continue
        if parsed := fresh.get(item.symbol):
            if parsed.end_line == end and parsed.line > item.line and covers(list(gap.spans), parsed.line - 1):
                parsed.line, parsed.fingerprint = item.line, item.fingerprint  # Its first attributes are in the gap.
            continue
        own = [edge for edge in edges if edge.from_symbol == item.symbol and item.line <= edge.line <= end]
        if all(text.count(edge.uri.encode()) > seen[edge.uri] for edge in own):
            code.items.append(item)
            code.edges += own
