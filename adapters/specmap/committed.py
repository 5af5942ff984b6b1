"""The index on disk, and comparing a fresh one with it."""

import re
from functools import cached_property

import msgspec
from msgspec.structs import replace

from rust_ai_native.adapters.project.documents import pretty_json
from rust_ai_native.adapters.project.paths import SPECMAP_INDEX
from rust_ai_native.adapters.specmap.index import LEXICAL_ERROR, WARNING_ORDER, Index, ScanMessage
from rust_ai_native.supervisor.text import normalised
from rust_ai_native.supervisor.tools.call import Call

# The XML warnings that the reference words exactly as we do.
_FIXED_XML = re.compile(r"vocabulary is closed|forbids entities|^content after")
_PARSER_WORDS = re.compile(r"[^:]*: (expected|unexpected end|invalid digit|number too large)")


class CommittedIndex:
    """Read and decoded only if asked: an index that is up to date is never decoded."""

    def __init__(self, call: Call) -> None:
        self.path = call.path(SPECMAP_INDEX)
        call.reads(self.path)

    @cached_property
    def content(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None

    @cached_property
    def index(self) -> Index | None:
        """`None` if there is none, or it does not parse."""
        try:
            return msgspec.json.decode(normalised(self.content or b""), type=Index)
        except (ValueError, RecursionError):
            return None

    def equals(self, fresh: Index) -> bool:
        """Whether it is `fresh`, line ends aside."""
        if self.content is None:
            return False
        content = encoded(fresh)
        if content == self.content:
            return True
        reworded = self.reworded(fresh)
        if reworded is not fresh:
            content = encoded(reworded)
        return normalised(self.content).rstrip() == content.rstrip()

    def reworded(self, fresh: Index) -> Index:
        """`fresh`, with the stored wording of each warning that only quotes a parser: the reference has other ones."""
        if not any(map(_key_without_wording, fresh.warnings)) or self.index is None:
            return fresh
        stored = {key: warning for warning in self.index.warnings if (key := _key_without_wording(warning))}
        warnings = [stored.get(key, each) if (key := _key_without_wording(each)) else each for each in fresh.warnings]
        return replace(fresh, warnings=sorted(warnings, key=WARNING_ORDER))


def encoded(index: Index) -> bytes:
    return pretty_json(index) + b"\n"


def _key_without_wording(warning: ScanMessage) -> tuple[str, str, int] | None:
    """What identifies a warning that quotes a parser, whose words differ from the reference's. `None` for others."""
    code = warning.code
    if code in ("invalid-spec-attr", "invalid-verifies-attr") and _PARSER_WORDS.match(warning.message):
        return code, warning.file, warning.line
    if code in ("unparseable-source", "invalid-schema-json") and warning.message != LEXICAL_ERROR:
        return code, warning.file, 0
    if code == "xml-dialect" and not _FIXED_XML.search(warning.message):
        return code, warning.file, 0
    return None
