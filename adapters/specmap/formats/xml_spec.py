"""Spec units in the XML dialect. A unit has the hash of its Markdown twin, so converting a document changes none."""

from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.uri import ID, is_id
from rust_ai_native.adapters.specmap.formats.xml_blocks import (
    BLOCKS,
    Block,
    allow,
    elements,
    is_free_name,
    read_block,
    read_status,
    required,
    text_of,
)
from rust_ai_native.adapters.specmap.formats.xml_tree import DialectError, Element, parse_tree
from rust_ai_native.adapters.specmap.units import Anchored, SpecDocument, content_hash, trimmed

NAMESPACE = "https://vibevm.org/spec/1"
_DEEPEST_HEADING = 6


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
    roots = elements(top)
    spec = next(roots, None)
    if spec is None:
        raise DialectError(0, "the file holds no element; write a <spec>, or remove the file")
    if spec.name != "spec":
        closed = "the dialect's vocabulary is closed"
        raise DialectError(spec.line, f"the document root must be <spec>, found <{spec.name}> — {closed}")
    allow(spec, ("xmlns",))
    if spec.attributes.get("xmlns") != NAMESPACE:
        raise DialectError(spec.line, f'<spec> needs xmlns="{NAMESPACE}"')
    _read_section(document, spec, 1)
    if not spec.end_line:
        raise DialectError(0, "the file ends before </spec>")
    if extra := next(roots, None):
        raise DialectError(extra.line, "content after </spec> — one document, one root")


def _read_section(document: SpecDocument, section: Element, level: int) -> str:
    """Add the units of a section, or at level 1 of the whole document, and return its Markdown."""
    title, anchor, line = _heading(section, level) if level > 1 else (None, None, 0)
    status = None
    blocks: list[Block] = []
    inner = SpecDocument()
    subsections: list[str] = []
    for child in elements(section):
        is_first = not blocks and not subsections
        if child.name == "title" and level == 1:
            _place(child, is_first and title is None, "once, before any block or section")
            allow(child, ("id",))
            title, anchor, line = trimmed(text_of(child)), child.attributes.get("id"), child.line
        elif child.name == "status":
            _place(child, is_first and status is None, "once, before any block or section")
            status = read_status(child)
        elif child.name in BLOCKS:
            _place(child, not subsections, "before any section")
            blocks.append(read_block(child, blocks[-1] if blocks else None))
        elif child.name == "section" or (is_free_name(child.name) and "title" in child.attributes):
            subsections.append(_read_section(inner, child, level + 1))
        else:
            where = f"inside <{'spec' if level == 1 else 'section'}>"
            raise DialectError(
                child.line, f"the dialect has no <{child.name}> element ({where}) — the vocabulary is closed"
            )

    heading = None if title is None else f"{'#' * level} {title}" + ("" if anchor is None else f" {{#{anchor}}}")
    markdown = "".join([*(f"{part}\n\n" for part in (heading, status, *blocks) if part is not None), *subsections])
    kind = None
    if (level > 1 or anchor is not None) and status is None and blocks and blocks[0].name == "p":
        kind = document.kind_of(blocks[0].leaves[0].text.partition("\n")[0], blocks[0].line)
    if title is not None and anchor is not None and document.accepts(anchor, line):
        shape = "branch" if subsections else "leaf"
        document.units.append(Anchored(anchor, title, line, section.end_line, content_hash(markdown[:-1]), shape, kind))
    _add_facts(document, blocks)
    document.units += inner.units
    document.warnings += inner.warnings
    return markdown


def _heading(section: Element, level: int) -> tuple[str | None, str | None, int]:
    if level > _DEEPEST_HEADING:
        raise DialectError(section.line, "sections nest five deep at most")
    is_named = section.name != "section"
    allow(section, ("title",) if is_named else ("title", "id"))
    return required(section, "title"), section.name if is_named else section.attributes.get("id"), section.line


def _place(element: Element, is_in_place: bool, where: str) -> None:
    if not is_in_place:
        raise DialectError(element.line, f"<{element.name}> is out of place; it comes {where}")


def _add_facts(document: SpecDocument, blocks: list[Block]) -> None:
    for leaf in (leaf for block in blocks if block.name != "quote" for leaf in block.leaves):
        if leaf.fact is None or leaf.bound:
            continue
        if is_id(leaf.fact):
            heading = " ".join(filter(None, (leaf.text, leaf.suffix)))
            document.units.append(Anchored(leaf.fact, heading, leaf.line, leaf.end_line, content_hash(str(leaf))))
        else:
            message = f"fact id `{leaf.fact}` is not a valid id `{ID}`; unit skipped"
            document.warnings.append(Remark("invalid-anchor", leaf.line, message))
