"""Spec units in the XML dialect. A unit has the hash of its Markdown twin, so converting a document changes none."""

from msgspec import Struct

from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.uri import ID, is_id
from rust_ai_native.adapters.specmap.formats.xml_blocks import (
    BLOCKS,
    Block,
    allow_attributes,
    child_elements,
    may_name_an_element,
    read_block,
    read_status,
    required_attribute,
    text_of,
)
from rust_ai_native.adapters.specmap.formats.xml_tree import DialectError, Element, parse_tree
from rust_ai_native.adapters.specmap.units import KindLine, ParsedUnit, SpecDocument, content_hash, trimmed

NAMESPACE = "https://vibevm.org/spec/1"
_DEEPEST_HEADING = 6


class _Section(Struct):
    """A section, or at level 1 the whole document, as far as it has been read."""

    level: int
    title: str | None = None
    anchor: str | None = None
    line: int = 0
    status: str | None = None
    blocks: list[Block] = []
    subsections: list[str] = []
    """The Markdown of each."""

    def markdown(self) -> str:
        heading = None
        if self.title is not None:
            heading = f"{'#' * self.level} {self.title}"
            if self.anchor is not None:
                heading += f" {{#{self.anchor}}}"
        own = "".join(f"{part}\n\n" for part in (heading, self.status, *self.blocks) if part is not None)
        return own + "".join(self.subsections)


def parse_xml(text: str) -> SpecDocument:
    """The first violation of the dialect drops the whole document."""
    document = SpecDocument()
    try:
        _read_top(document, parse_tree(text))
    except DialectError as violation:
        return SpecDocument(warnings=[Remark("xml-dialect", violation.line, str(violation))])
    document.warn_of_duplicates()
    return document


def _read_top(document: SpecDocument, top: Element) -> None:
    roots = child_elements(top)
    spec = next(roots, None)
    if spec is None:
        raise DialectError(0, "the file holds no element; write a <spec>, or remove the file")
    if spec.name != "spec":
        closed = "the dialect's vocabulary is closed"
        raise DialectError(spec.line, f"the document root must be <spec>, found <{spec.name}> — {closed}")
    allow_attributes(spec, ("xmlns",))
    if spec.attributes.get("xmlns") != NAMESPACE:
        raise DialectError(spec.line, f'<spec> needs xmlns="{NAMESPACE}"')
    _read_section(document, spec, 1)
    if not spec.end_line:
        raise DialectError(0, "the file ends before </spec>")
    if extra := next(roots, None):
        raise DialectError(extra.line, "content after </spec> — one document, one root")


def _read_section(document: SpecDocument, element: Element, level: int) -> str:
    """Add the units of a section, or at level 1 of the whole document, and return its Markdown."""
    section = _start_section(element, level)
    # A section's hash covers its subsections, so they are read first. Their units must still come after its own.
    inner = SpecDocument()
    for child in child_elements(element):
        _read_child(section, child, inner)
    markdown = section.markdown()
    kind = _kind_line_of(section, document)
    title, anchor, line = section.title, section.anchor, section.line
    if title is not None and anchor is not None and document.accepts(anchor, line):
        shape = "branch" if section.subsections else "leaf"
        digest = content_hash(markdown.removesuffix("\n"))
        document.units.append(ParsedUnit(anchor, title, line, element.end_line, digest, shape, kind))
    _add_facts(document, section.blocks)
    document.units += inner.units
    document.warnings += inner.warnings
    return markdown


def _start_section(element: Element, level: int) -> _Section:
    if level == 1:
        return _Section(level)  # The document's title is one of its children.
    if level > _DEEPEST_HEADING:
        raise DialectError(element.line, "sections nest five deep at most")
    is_named_after_anchor = element.name != "section"
    allow_attributes(element, ("title",) if is_named_after_anchor else ("title", "id"))
    anchor = element.name if is_named_after_anchor else element.attributes.get("id")
    return _Section(level, required_attribute(element, "title"), anchor, element.line)


def _read_child(section: _Section, child: Element, inner: SpecDocument) -> None:
    """Add `child` to `section`. The units of a subsection go to `inner`."""
    is_first = not section.blocks and not section.subsections
    if child.name == "title" and section.level == 1:
        _require_place(child, is_first and section.title is None, "once, before any block or section")
        allow_attributes(child, ("id",))
        section.title, section.anchor, section.line = trimmed(text_of(child)), child.attributes.get("id"), child.line
    elif child.name == "status":
        _require_place(child, is_first and section.status is None, "once, before any block or section")
        section.status = read_status(child)
    elif child.name in BLOCKS:
        _require_place(child, not section.subsections, "before any section")
        section.blocks.append(read_block(child, section.blocks[-1] if section.blocks else None))
    elif child.name == "section" or (may_name_an_element(child.name) and "title" in child.attributes):
        section.subsections.append(_read_section(inner, child, section.level + 1))
    else:
        where = "inside <spec>" if section.level == 1 else "inside <section>"
        message = f"the dialect has no <{child.name}> element ({where}) — the vocabulary is closed"
        raise DialectError(child.line, message)


def _kind_line_of(section: _Section, document: SpecDocument) -> KindLine | None:
    """As in Markdown, it is the first line below the heading, so a status rules it out."""
    is_unanchored_document = section.level == 1 and section.anchor is None
    if is_unanchored_document or section.status is not None or not section.blocks:
        return None
    first = section.blocks[0]
    return document.kind_of(first.leaves[0].text.partition("\n")[0], first.line) if first.name == "p" else None


def _require_place(element: Element, is_in_place: bool, where: str) -> None:
    if not is_in_place:
        raise DialectError(element.line, f"<{element.name}> is out of place; it comes {where}")


def _add_facts(document: SpecDocument, blocks: list[Block]) -> None:
    for leaf in (leaf for block in blocks if block.name != "quote" for leaf in block.leaves):
        if leaf.fact is None or leaf.bound:
            continue
        if is_id(leaf.fact):
            heading = " ".join(filter(None, (leaf.text, leaf.suffix)))
            document.units.append(ParsedUnit(leaf.fact, heading, leaf.line, leaf.end_line, content_hash(str(leaf))))
        else:
            message = f"fact id `{leaf.fact}` is not a valid id `{ID}`; unit skipped"
            document.warnings.append(Remark("invalid-anchor", leaf.line, message))
