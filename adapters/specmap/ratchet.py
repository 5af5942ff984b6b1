"""The orphan ratchet: every `pub` item of a gated crate must lead to a spec unit, or be a recorded debt."""

from collections import defaultdict
from collections.abc import Iterator

from rust_ai_native.adapters.project.paths import SPECMAP_CONFIG
from rust_ai_native.adapters.source.layout import Crate
from rust_ai_native.adapters.source.moves import Moves, moves_since
from rust_ai_native.adapters.source.tags.facts import PublicItem
from rust_ai_native.adapters.source.test_files import test_files
from rust_ai_native.adapters.specmap.code import SourceFile
from rust_ai_native.adapters.specmap.config import Disposition
from rust_ai_native.adapters.specmap.results import Orphan
from rust_ai_native.adapters.specmap.scan import Scan
from rust_ai_native.supervisor.tools.call import Call


def orphans(call: Call, scan: Scan) -> list[Orphan]:
    """In scan order, with its debt if it has one. What does not block is added to the scan's notes."""
    crates = {source.crate for source in scan.code.sources}
    untraced = list(_untraced(scan))
    dispositions = _Dispositions(scan.config.dispositioned, crates, Moves(call.root))
    in_use = {dispositions.find(source.module + public.path, source.crate) for source, public in untraced}
    if not in_use.issuperset(scan.config.dispositioned):
        dispositions = _Dispositions(scan.config.dispositioned, crates, moves_since(call, SPECMAP_CONFIG))
    found = []
    used = set()
    for source, public in untraced:
        symbol = source.module + public.path
        entry = dispositions.find(symbol, source.crate)
        if entry:
            used.add(entry.symbol)
        if public.blocking:
            found.append(Orphan(symbol, public.kind, source.path, public.line, entry.debt if entry else None))
        elif not entry:
            message = f"the {public.kind} `{symbol}` is public and has no edge, but is of a kind that is not gated"
            scan.messages.note("ungated-orphan", source.path, public.line, message)
    _note_unused_settings(scan, used, crates)
    return found


class _Dispositions:
    """A crate at the root has had several names (its package's, its folder's, none), and an entry may use any."""

    def __init__(self, entries: list[Disposition], crates: set[Crate], moves: Moves) -> None:
        # Of two for a symbol, the first wins.
        self._by_symbol = {moves.symbol(entry.symbol): entry for entry in reversed(entries)}
        self._by_path_in_root_crate = {}
        other_crates = {crate.name.replace("-", "_") for crate in crates if crate.prefix}
        for symbol, entry in self._by_symbol.items():
            crate_name, _, path = symbol.partition("::")
            if crate_name not in other_crates:
                self._by_path_in_root_crate[path] = entry

    def find(self, symbol: str, crate: Crate) -> Disposition | None:
        entry = self._by_symbol.get(symbol)
        if entry is None and not crate.prefix:
            return self._by_path_in_root_crate.get(symbol.partition("::")[2])
        return entry


def _note_unused_settings(scan: Scan, used_dispositions: set[str], crates: set[Crate]) -> None:
    messages = scan.messages
    if not messages.unread:  # Otherwise its orphan may be in a file that was not read.
        for entry in scan.config.dispositioned:
            if entry.symbol not in used_dispositions:
                messages.unused_dispositions.add(entry.symbol)
                message = f"`{entry.symbol}` is not an orphan; remove it from `dispositioned`, or run `tidy`"
                messages.note("unused-disposition", SPECMAP_CONFIG, 0, message)
    for name in scan.config.exempt:
        if not any(name in crate.names for crate in crates):
            message = f"`{name}` is not a scanned crate; remove it from `exempt`"
            messages.note("unused-exempt", SPECMAP_CONFIG, 0, message)


def _untraced(scan: Scan) -> Iterator[tuple[SourceFile, PublicItem]]:
    sources = {source.path: source for source in scan.code.sources}
    tagged_in: defaultdict[str, set[str]] = defaultdict(set)
    for edge in scan.code.edges:
        tagged_in[edge.from_symbol].add(edge.file)

    def is_traced(source: SourceFile, path: str) -> bool:
        """main.rs and lib.rs share a module name, but are different modules: neither's tags cover the other."""
        return any(
            file == source.path or file not in sources or sources[file].module != source.module
            for file in tagged_in.get(source.module + path, ())
        )

    exempt = set(scan.config.exempt)
    gated = [each for each in sources.values() if each.in_src and exempt.isdisjoint(each.crate.names)]
    untraced = [
        (source, public)
        for source in gated
        if source.facts.tagged and not is_traced(source, "")
        for public in source.facts.tagged.publics
        if not any(is_traced(source, path) for path in _enclosing(public.path))
    ]
    tests = test_files({path: source.facts for path, source in sources.items()}) if untraced else set()
    return ((source, public) for source, public in untraced if source.path not in tests)


def _enclosing(path: str) -> Iterator[str]:
    """`::a::f`, then `::a`."""
    while path:
        yield path
        path = path.rpartition("::")[0]
