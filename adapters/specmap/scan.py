"""One scan of a project: its units, items and edges, with each edge resolved."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG
from rust_ai_native.adapters.source.tags.uri import VERBS
from rust_ai_native.adapters.specmap.code import FileFilter, ScannedCode, read_code
from rust_ai_native.adapters.specmap.committed import CommittedIndex
from rust_ai_native.adapters.specmap.config import DEFAULTS, Config, load_config
from rust_ai_native.adapters.specmap.documents import Specs, read_specs
from rust_ai_native.adapters.specmap.index import SCHEMA, WARNING_ORDER, CodeItem, Edge, Index, ScanMessage, Suspect
from rust_ai_native.adapters.specmap.messages import ScanMessages
from rust_ai_native.supervisor.tools.call import Call


class Scan(Struct):
    config: Config
    code: ScannedCode
    specs: Specs
    messages: ScanMessages
    index: Index
    suspects: list[Suspect]
    """Those of the index, and those whose unit's revision it does not store."""


def scan(
    call: Call, committed: CommittedIndex, *, root_crate: str | None = None, only: FileFilter | None = None
) -> Scan:
    """`root_crate` is another name for a crate at the root. With `only`, the other Rust files are left out."""
    config = load_config(call) or DEFAULTS
    messages = ScanMessages()
    if config is DEFAULTS:
        messages.note(
            "no-config", SPECMAP_CONFIG, 0, "no such file, so defaults apply; `rust-ai-native init` writes one"
        )
    code = read_code(call, config, committed, messages, root_crate=root_crate, only=only)
    specs = read_specs(call, config, messages)
    for link in dict.fromkeys(messages.links):
        messages.note("symlink", link, 0, "links below a root are not followed, so this was not read")

    items = _sorted_without_repeats(code.items)
    edges = sorted(code.edges, key=lambda e: (e.from_symbol, VERBS.index(e.verb), e.uri, e.file, e.line))
    suspects = [suspect for edge in edges if (suspect := _resolve(edge, specs, messages))]
    suspects.sort(key=attrgetter("uri", "from_symbol", "file", "line"))
    messages.warnings += _overloaded(edges, config.max_connections_per_item)
    stored = [suspect for suspect in suspects if specs.known[suspect.uri][0].revision]
    units = sorted(specs.units, key=attrgetter("doc_path", "line"))
    index = Index(items, edges, SCHEMA, units, stored, sorted(messages.warnings, key=WARNING_ORDER))
    return Scan(config, code, specs, messages, index, suspects)


def _sorted_without_repeats(items: list[CodeItem]) -> list[CodeItem]:
    """Roots that overlap give the same item twice."""
    place = attrgetter("symbol", "file", "line")
    return [next(repeats) for _, repeats in groupby(sorted(items, key=place), place)]


def _resolve(edge: Edge, specs: Specs, messages: ScanMessages) -> Suspect | None:
    """Compare an edge with its unit. Whatever is wrong, short of a suspect, goes to `messages`."""
    symbol, uri, pin = edge.from_symbol, edge.uri, edge.pinned_r
    if uri not in specs.known:
        message = f"edge `{symbol}` --{edge.verb}--> `{uri}`: no spec unit carries this anchor"
        messages.warn("dangling-edge", edge.file, edge.line, message)
        return None
    if pin is None:
        return None
    subject = f"edge `{symbol}` pins r{pin} but `{uri}`"
    kind, is_stored = specs.kind(uri), specs.known[uri][0].revision is not None
    if not is_stored:
        warning = ScanMessage(
            "pin-into-unmarked-unit", edge.file, edge.line, f"{subject} carries no kind/revision line yet"
        )
        messages.warnings.append(warning)
        if kind:
            messages.stored_only.add(warning)
    if kind and pin > kind.revision:
        message = f"{subject} is only at r{kind.revision} — a reverted spec or a typo'd pin"
        report = messages.warn if is_stored else messages.note
        report("pin-ahead-of-unit", edge.file, edge.line, message)
    if kind and pin < kind.revision:
        return Suspect(kind.revision, edge.file, symbol, edge.line, pin, uri)
    return None


def _overloaded(edges: list[Edge], limit: int) -> Iterator[ScanMessage]:
    advice = f"(threshold {limit}); it likely does too much, or the spec is sliced too fine"
    for symbol, group in groupby(edges, attrgetter("from_symbol")):
        own = list(group)
        count = len({edge.uri for edge in own})
        if 0 < limit <= count:
            file, line = min((edge.file, edge.line) for edge in own)
            yield ScanMessage(
                "overloaded-item", file, line, f"`{symbol}` realises {count} distinct spec points {advice}"
            )
