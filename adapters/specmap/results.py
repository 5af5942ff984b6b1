"""What the traceability tools return."""

from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.adapters.specmap.index import ScanMessage, Suspect
from rust_ai_native.supervisor.tools.results import Result


class Orphan(Struct):
    symbol: str
    kind: str
    file: str
    line: int
    debt: str | None = None

    def __str__(self) -> str:
        return f"`{self.symbol}` ({self.kind}) at {self.file}:{self.line}"


class Counts(Struct):
    units: int
    items: int
    edges: int
    suspects: int
    warnings: int

    def __str__(self) -> str:
        return (
            f"{self.units} spec units, {self.items} tagged code items, {self.edges} edges, "
            f"{self.suspects} suspects, {self.warnings} warnings"
        )


class Ratchet(Struct):
    blocking: int
    dispositioned: int
    exempt: int

    def __str__(self) -> str:
        return f"{self.blocking} gated orphan(s), {self.dispositioned} dispositioned ({self.exempt} crate(s) exempt)"


class SpecmapReport(Result, kw_only=True):
    summary: str = ""
    """The verdict without the command and the counts."""
    counts: Counts
    ratchet: Ratchet | None = None
    """`None` where the ratchet did not run."""
    unread: list[str] = []
    bad_tags: list[ScanMessage] = []
    """Those that are new since `HEAD` or `base`."""
    suspects: list[Suspect] = []
    orphans: list[Orphan] = []
    drift: list[str] = []
    not_checked: list[str] = []
    warnings: list[ScanMessage] = []
    notes: list[ScanMessage] = []
    dispositioned: list[Orphan] = []
    unlisted: dict[str, int] = {}
    """How many of each kind of advice a check left out."""

    def details(self) -> Iterator[str]:
        yield from (f"  unread: {each}" for each in self.unread)
        yield from (f"  BAD TAG {each}" for each in self.bad_tags)
        for each in self.suspects:
            yield f"  SUSPECT: {each}: `{each.uri}` is now at r{each.current_r}"
        yield from (f"  ratchet: ORPHAN {each}" for each in self.orphans)
        if self.orphans:
            yield (
                '  Put `// @spec(implements = "URI")` above each one or `// @scope("URI")` in its module, or list it '
                "with a debt under `dispositioned` in specmap.toml. A URI is spec://NAMESPACE/DOC#ANCHOR."
            )
        if self.bad_tags or self.suspects or self.orphans:
            yield "  After changing a tag or the spec, run `rust-ai-native tidy`, which writes the index again."
        yield from (f"  drift: {each}" for each in self.drift)
        yield from (f"not checked: {line}" for line in self.not_checked)
        if self.ratchet:
            yield f"ratchet: {self.ratchet}"
        yield from (f"  warning {each}" for each in self.warnings)
        yield from (f"  note {each}" for each in self.notes)
        yield from (f"  ratchet: dispositioned ({each.debt}): {each}" for each in self.dispositioned)
        if self.unlisted:
            kinds = ", ".join(f"{count} {kind}" for kind, count in self.unlisted.items())
            yield f"  Not listed: {kinds}. `rust-ai-native specmap` (specmap_write) lists them all."


class TracedItem(Struct):
    symbol: str
    item_kind: str
    crate_name: str
    file: str
    line: int


class TracedEdge(Struct):
    from_symbol: str
    verb: str
    uri: str
    pinned_r: int | None
    reason: str | None
    file: str
    line: int


class TracedUnit(Struct):
    uri: str
    heading: str
    revision: int | None
    content_hash: str
    file: str
    line: int


class TracedSuspect(Struct):
    from_symbol: str
    uri: str
    pinned_r: int
    current_r: int


class Subgraph(Struct):
    """The JSON form of a trace. Cached prose is keyed by its hash, so the fields' order is fixed."""

    target: str
    items: list[TracedItem]
    edges: list[TracedEdge]
    units: list[TracedUnit]
    suspects: list[TracedSuspect]


class Trace(Result, kw_only=True):
    target: str
    unread: list[str] = []
    items: list[TracedItem]
    edges: list[TracedEdge]
    units: list[TracedUnit]
    suspects: list[TracedSuspect]
    explanation: str

    def answer(self) -> str:
        return self.explanation
