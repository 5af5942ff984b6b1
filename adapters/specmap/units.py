"""What a spec document holds, whatever its format or path. The wording of warnings is stored, so it is fixed."""

import hashlib
import re

from msgspec import Struct

from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.uri import ID, WHITESPACE, is_id, revision_number

_KIND_SPAN = re.compile(f"[{WHITESPACE}]*+`([^`]*+)`")
_WORD = re.compile(f"[^{WHITESPACE}]+")


class KindLine(Struct, frozen=True, array_like=True, gc=False):
    name: str
    revision: int
    status: str | None = None
    disputes: str | None = None


class ParsedUnit(Struct, array_like=True, gc=False):
    """A section or a fact."""

    anchor: str
    heading: str
    line: int
    end_line: int
    content_hash: str
    shape: str = "fact"
    """Or `leaf`, for a section without subsections, or `branch`."""
    kind: KindLine | None = None
    unstored_kind: KindLine | None = None
    """A kind line behind a fact marker in Markdown. Verdicts use it, but the index's format leaves it out."""


class SpecDocument(Struct, array_like=True):
    units: list[ParsedUnit] = []
    warnings: list[Remark] = []
    notes: list[Remark] = []

    def kind_of(self, text: str, line: int) -> KindLine | None:
        try:
            return kind_line(text)
        except BadKind as fault:
            self.warnings.append(Remark("malformed-kind-line", line, str(fault)))
            return None

    def accepts(self, anchor: str, line: int) -> bool:
        """Whether a section's anchor is an id. If not, that is a warning."""
        if not is_id(anchor):
            message = f"anchor `{{#{anchor}}}` is not an id `{ID}`; unit skipped"
            self.warnings.append(Remark("invalid-anchor", line, message))
        return is_id(anchor)

    def warn_of_duplicates(self) -> None:
        seen = set()
        for unit in self.units:
            if (anchor := unit.anchor) in seen:
                message = f"anchor `{{#{anchor}}}` already used earlier in this file — spec://…#{anchor} is ambiguous"
                self.warnings.append(Remark("duplicate-anchor", unit.line, message))
            seen.add(anchor)


class BadKind(ValueError):
    pass


def kind_line(text: str) -> KindLine | None:
    """What a line such as `` `req r2 planned` `` declares. `None` if it is no kind line."""
    span = _KIND_SPAN.match(text)
    if span is None:
        return None
    name, revision, status, *rest = [*_WORD.findall(span[1]), "", "", ""]
    if name not in ("prop", "req", "design", "guide"):
        return None
    subject = f"kind line `{span[1]}`"
    if not revision:
        raise BadKind(f"{subject} is missing the `r<N>` revision")
    number = revision_number(revision[1:]) if revision.startswith("r") else None
    if not number:
        raise BadKind(f"{subject} has a malformed revision `{revision}` (expected `r<N>`, N ≥ 1)")
    disputes = None
    if status.startswith("disputed(#") and status.endswith(")"):
        status, disputes = "disputed", status.removeprefix("disputed(#")[:-1]
        if not is_id(disputes):
            raise BadKind(f"{subject}: disputed(...) must name an anchor id `{ID}`, got `{disputes}`")
    elif status not in ("", "planned"):
        raise BadKind(f"{subject} has an unknown status `{status}` (expected `planned` or `disputed(#anchor)`)")
    if any(rest):
        raise BadKind(f"{subject} carries trailing tokens")
    return KindLine(name, number, status or None, disputes)


def content_hash(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.replace("\r\n", "\n").replace("\r", "\n").encode()).hexdigest()


def trimmed(text: str) -> str:
    return text.strip(WHITESPACE)
