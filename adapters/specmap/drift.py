"""How a fresh index differs from the committed one, in words."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from rust_ai_native.adapters.specmap.index import SCHEMA, CodeItem, Edge, Index, SpecUnit
from rust_ai_native.adapters.specmap.scan import Scan
from rust_ai_native.adapters.specmap.units import BadKind, kind_line
from rust_ai_native.supervisor.quantities import some_of

_NAMED = 8


def drift(old: Index, scan: Scan) -> list[str]:
    new = scan.index
    before = {unit.uri: unit for unit in old.spec_units}
    after = {unit.uri: unit for unit in new.spec_units}
    lines = list(_revisions(old, scan, before, after))
    old_edges, new_edges = _edge_names(old), _edge_names(new)
    counts = {
        "units added": len(after.keys() - before.keys()),
        "units removed": len(before.keys() - after.keys()),
        "edges added": len(new_edges - old_edges),
        "edges removed": len(old_edges - new_edges),
    }
    lines += [f"{what}: {count}" for what, count in counts.items() if count]
    if old.schema != SCHEMA:
        return [*lines, f"the index has schema {old.schema}, and is now written with schema {SCHEMA}"]
    lines += _items(old, new)
    changed_units = [unit for uri, unit in after.items() if uri in before and before[uri] != unit]
    lines += _by_file("units changed or moved", [(unit.file, unit.anchor) for unit in changed_units])
    if not lines:  # These two mostly follow from the changes above, and would only repeat them.
        lines += _by_file("tags changed", [(edge.file, edge.from_symbol) for edge in _changed(old.edges, new.edges)])
        changed_warnings = set(old.warnings) ^ set(new.warnings)
        lines += _by_file("warnings changed", sorted((warning.file, warning.code) for warning in changed_warnings))
    return lines


def _edge_names(index: Index) -> set[tuple[str, str, str]]:
    return {(edge.from_symbol, edge.verb, edge.uri) for edge in index.edges}


def _revisions(old: Index, scan: Scan, before: dict[str, SpecUnit], after: dict[str, SpecUnit]) -> Iterator[str]:
    was, now = _revision_of(old, scan), _revision_of(scan.index, scan)
    suspects = defaultdict(list)
    for suspect in scan.suspects:
        suspects[suspect.uri].append(suspect)
    for uri in sorted(was.keys() & now.keys()):
        if was[uri] != now[uri]:
            yield f"revision bump: `{uri}` r{was[uri]} → r{now[uri]}"
            yield from (f"  now SUSPECT: {suspect}" for suspect in suspects[uri])
        elif before[uri].content_hash != after[uri].content_hash:
            yield (
                f"unbumped-hash: `{uri}` changed and is still at r{now[uri]}; bump its revision, "
                f"or put `spec-editorial: {after[uri].anchor}` in the commit's body"
            )


def _revision_of(index: Index, scan: Scan) -> dict[str, int]:
    """A revision behind a fact marker is not stored as such, but it is the heading of the next unit."""
    revisions: dict[str, int | None] = {}
    for unit, following in zip_longest(index.spec_units, index.spec_units[1:]):
        revisions[unit.uri] = unit.revision
        if not unit.revision and following and following.file == unit.file and scan.specs.kind(unit.uri):
            with suppress(BadKind):
                revisions[unit.uri] = kind.revision if (kind := kind_line(following.heading)) else None
    return {uri: revision for uri, revision in revisions.items() if revision}


def _items(old: Index, new: Index) -> Iterator[str]:
    before, after = _items_by_name(old), _items_by_name(new)
    changes = defaultdict(list)
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if was is None or now is None:
            changes["removed" if was else "added"].append(name)
        elif was != now:
            same = [item.fingerprint for item in was] == [item.fingerprint for item in now]
            changes["moved" if same else "changed"].append(name)
    for how in ("changed", "added", "removed", "moved"):
        yield from _by_file(f"items {how}", changes[how])


def _items_by_name(index: Index) -> dict[tuple[str, str], list[CodeItem]]:
    items = defaultdict(list)
    for item in index.code_items:
        items[item.file, item.symbol].append(item)
    return items


def _changed(old: list[Edge], new: list[Edge]) -> list[Edge]:
    return [after or before for before, after in zip_longest(old, new) if before != after]


def _by_file(what: str, places: list[tuple[str, str]]) -> Iterator[str]:
    files: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for file, name in places:
        files[file][f"`{name}`"] = None
    for file, names in files.items():
        yield f"{what} in {file}: {some_of(list(names), _NAMED)}"
