"""From one parsed file to all of its facts."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from rust_ai_native.adapters.source.ancestry import Ancestry
from rust_ai_native.adapters.source.comments import marked_comments
from rust_ai_native.adapters.source.context import SiteContext
from rust_ai_native.adapters.source.facts import MARKERS, Damage, Fact, FileFacts, Lines
from rust_ai_native.adapters.source.grammar import damaged
from rust_ai_native.adapters.source.items import ItemReader
from rust_ai_native.adapters.source.sites import SiteFinder
from rust_ai_native.adapters.source.tags.reading import read_tags
from rust_ai_native.adapters.source.text import MaskedSource, Span, Spans


def extract(root: Node, source: bytes) -> FileFacts:
    text = MaskedSource(source)
    last_line_is_open = bool(source) and not source.endswith(b"\n")
    facts = FileFacts(source.count(b"\n") + last_line_is_open, tagged=read_tags(root, source))
    items = ItemReader(root, text, facts)
    facts.damage = _gap(text, damaged(root) + items.statements)

    context = SiteContext(text, items.members)
    for item in facts.items:
        item.in_test = item.order in context.tests
    for start, module in items.modules:
        module.in_test = start in context.tests
        module.test_in_reference = start in context.tests_in_reference and items.members[start].node.parent == root
        facts.modules.append(module)
    facts.test_only = context.test_only
    facts.test_spans = _lines(text, context.tests.merged)
    facts.deviation_spans = _lines(text, ((start, end) for start, end, reason in context.deviations if reason))

    sites = SiteFinder(root, text, context, items.members)
    facts.unwraps = list(sites.unwraps())
    facts.unsafes = list(sites.unsafes())
    facts.env_reads = list(sites.env_reads(facts.imports))
    facts.sweeps = list(sites.sweeps())
    sites.constructions(facts, items.code)
    facts.comments = marked_comments(text, MARKERS)
    _put_in_order(root, facts)
    return facts


def _gap(text: MaskedSource, unparsed: list[Span]) -> Damage | None:
    """The lines of these ranges, joined where they overlap."""
    joined = Spans((first, last + 1) for first, last in _lines(text, unparsed)).merged
    lines = tuple((first, end - 1) for first, end in joined)
    return Damage("gap", "", lines[0][0], lines) if lines else None


def _lines(text: MaskedSource, spans: Iterable[Span]) -> list[Lines]:
    return [(text.line(start), text.line(max(start, end - 1))) for start, end in spans]


def _put_in_order(root: Node, facts: FileFacts) -> None:
    """By line, and within a line the outermost first. Until here, a fact's `order` is its offset."""
    calls: Sequence[Fact] = [*facts.unwraps, *facts.env_reads, *facts.ctors]
    others: Sequence[Fact] = [*facts.items, *facts.imports, *facts.unsafes, *facts.errors, *facts.sweeps]
    facts_on_line = Counter(fact.line for fact in (*calls, *others))
    # The sort key is the line, the start, and the end negated: of two that start together, the longer is the outer.
    places = [((fact.line, fact.order, -root.end_byte), fact) for fact in others]
    ancestry = Ancestry(root)
    for fact in sorted(calls, key=lambda fact: fact.order):
        is_alone_on_line = facts_on_line[fact.line] == 1  # Then the tree need not be asked.
        start, end = (fact.order, 0) if is_alone_on_line else _callee(ancestry, fact.order)
        places.append(((fact.line, start, -end), fact))
    for order, (_, fact) in enumerate(sorted(places, key=lambda place: place[0])):
        fact.order = order
    lists = (facts.items, facts.imports, facts.ctors, facts.unsafes, facts.unwraps, facts.env_reads, facts.errors)
    for each in lists:
        each.sort(key=lambda fact: fact.order)


def _callee(ancestry: Ancestry, name: int) -> Span:
    """From the receiver's or path's start to the function's name."""
    path = ancestry.at(name)
    holder = path[-2] if len(path) > 1 else path[0]
    return holder.byte_range if holder.type in ("field_expression", "scoped_identifier") else (name, name)
