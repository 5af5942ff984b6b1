"""The format of `specmap.json`. It is committed and compared as bytes, so fields stand in their stored order."""

from operator import attrgetter

from msgspec import Struct

SCHEMA = 3
LEXICAL_ERROR = "syn cannot parse: cannot parse string into token stream"
WARNING_ORDER = attrgetter("file", "line", "code", "message")


class CodeItem(Struct, omit_defaults=True, gc=False):
    crate_name: str
    file: str
    item_kind: str
    line: int
    symbol: str
    end_line: int | None = None
    fingerprint: str | None = None


class Edge(Struct, omit_defaults=True, gc=False):
    file: str
    from_symbol: str
    line: int
    provenance: str
    uri: str
    verb: str
    pinned_r: int | None = None
    reason: str | None = None


class SpecUnit(Struct, omit_defaults=True, gc=False):
    anchor: str
    content_hash: str
    doc_path: str
    file: str
    heading: str
    line: int
    uri: str
    disputes: str | None = None
    kind: str | None = None
    revision: int | None = None
    status: str | None = None


class Suspect(Struct, gc=False):
    """An edge pinned to an older revision than its unit's."""

    current_r: int
    file: str
    from_symbol: str
    line: int
    pinned_r: int
    uri: str

    def __str__(self) -> str:
        return f"`{self.from_symbol}` (pinned r{self.pinned_r}) at {self.file}:{self.line}"


class ScanMessage(Struct, frozen=True, gc=False):
    """A warning, which is stored, or a note, which is not. Line 0 means the whole file."""

    code: str
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"[{self.code}] {self.file}{f':{self.line}' if self.line else ''}: {self.message}"


class Index(Struct):
    code_items: list[CodeItem]
    edges: list[Edge]
    schema: int
    spec_units: list[SpecUnit]
    suspects: list[Suspect]
    warnings: list[ScanMessage]
