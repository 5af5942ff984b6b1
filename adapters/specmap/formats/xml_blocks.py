"""The blocks of the XML dialect, checked and rendered as Markdown. Stored hashes cover that rendering."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from rust_ai_native.adapters.source.tags.uri import is_id
from rust_ai_native.adapters.specmap.formats.xml_tree import DialectError, Element, XmlText
from rust_ai_native.adapters.specmap.units import trimmed

BLOCKS = ("p", "quote", "list", "facts", "table", "fence")
_WORDS = frozenset((*BLOCKS, "spec", "title", "section", "status", "item", "tr", "td", "fact"))
_EXTRAS = ("action", "actionstage", "audience", "comment", "ref")
_TASK_BOX = re.compile(r"\[[ xX]\](?:[ \t]+|\Z)")


class Leaf(Struct):
    """The text of a `p`, `quote`, `item` or `td`, or the fact that it holds."""

    text: str
    line: int
    end_line: int
    fact: str | None = None
    suffix: str = ""
    marker: str = ""
    """Its list marker."""
    bound: bool = False
    """The next fence belongs to this fact, which makes it no unit."""

    def __str__(self) -> str:
        box = found[0] if self.marker and (found := _TASK_BOX.match(self.text)) else ""
        keyword = "@fact/code" if self.bound else "@fact"
        label = "" if self.fact is None else f"{keyword}:{self.fact}"
        return self.marker + box + " ".join(filter(None, (label, self.text[len(box) :], self.suffix)))


class Block(Struct):
    name: str
    line: int
    leaves: list[Leaf] = []
    fixed: str = ""
    """The rendering of a table or fence."""

    def __str__(self) -> str:
        text = self.fixed or "\n".join(map(str, self.leaves))
        if self.name == "quote":
            return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))
        return text


def read_block(element: Element, previous: Block | None) -> Block:
    block = Block(element.name, element.line)
    if element.name == "table":
        block.fixed = _table(element)
    elif element.name == "fence":
        block.fixed = _fence(element, previous)
    elif element.name in ("list", "facts"):
        block.leaves = _list(element)
    else:
        block.leaves = [_leaf(element)]
    return block


def read_status(element: Element) -> str:
    allow(element, ("stage", "state", *_EXTRAS))
    if element.children:
        raise DialectError(element.children[0].line, "a <status> holds nothing; write <status ... />")
    return _status(element, required(element, "stage"), required(element, "state"))


def elements(parent: Element) -> Iterator[Element]:
    for child in parent.children:
        if isinstance(child, Element):
            yield child
        elif child.is_cdata or trimmed(child.text):
            raise DialectError(child.line, "text cannot stand between elements; put it in a <p>")


def text_of(element: Element) -> str:
    pieces = []
    for child in element.children:
        if isinstance(child, Element):
            raise DialectError(child.line, f"<{element.name}> holds only text, not <{child.name}>")
        if child.is_cdata and element.name != "fence":
            raise DialectError(child.line, "only a <fence> may hold CDATA")
        pieces.append(child.text)
    return "".join(pieces)


def allow(element: Element, keys: Collection[str] = ()) -> None:
    for key in element.attributes:
        if key not in keys:
            closed = "the dialect's vocabulary is closed"
            raise DialectError(element.line, f"the <{element.name}> element has no `{key}` attribute — {closed}")


def required(element: Element, key: str) -> str:
    if key not in element.attributes:
        raise DialectError(element.line, f"<{element.name}> needs a `{key}` attribute")
    return element.attributes[key]


def is_free_name(name: str) -> bool:
    """Whether an element may be named after its id."""
    return name not in _WORDS and re.fullmatch(r"(?![xX][mM][lL])[A-Za-z_][A-Za-z0-9._-]*", name) is not None


def _leaf(element: Element) -> Leaf:
    allow(element)
    in_cell = element.name == "td"
    inner = [child for child in element.children if isinstance(child, Element)]
    if not inner:
        leaf = Leaf(trimmed(text_of(element)), element.line, element.end_line)
        if not leaf.text and not in_cell:
            raise DialectError(element.end_line, f"<{element.name}> is empty; fill or remove it")
    else:
        leaf = _fact(inner[0], in_cell=in_cell)
        for child in element.children:
            is_blank = isinstance(child, XmlText) and not child.is_cdata and not trimmed(child.text)
            if child is not inner[0] and not is_blank:
                raise DialectError(max(child.line, leaf.line), f"<{element.name}> holds either text or one fact")
    if in_cell and ("|" in leaf.text or "\n" in leaf.text):
        raise DialectError(element.end_line, "a <td> holds one line, with no `|`")
    return leaf


def _fact(element: Element, *, in_cell: bool = False) -> Leaf:
    name, attributes = element.name, element.attributes
    if name != "fact" and not (attributes.get("fact") == "true" and is_free_name(name) and is_id(name)):
        raise DialectError(element.line, f'<{name}> is not a fact; write <fact id="ID"> or <ID fact="true">')
    if attributes.get("fact", "true") != "true":
        raise DialectError(element.line, 'the `fact` attribute can only be "true"')
    allow(element, ("fact", "status", *_EXTRAS, *(["id"] if name == "fact" else [])))
    suffix = ""
    if "status" in attributes:
        stage, slash, state = attributes["status"].partition("/")
        if not slash:
            raise DialectError(element.line, 'write `status` as "stage/state"')
        suffix = _status(element, stage, state) if _extras(element) else f"@status:{stage}/{state}"
    if name == "fact" and not (in_cell and suffix):
        required(element, "id")
    fact = attributes.get("id") if name == "fact" else name
    return Leaf(trimmed(text_of(element)), element.line, element.end_line, fact, suffix)


def _status(element: Element, stage: str, state: str) -> str:
    return f'<status stage="{stage}" state="{state}"{_extras(element)}/>'


def _extras(element: Element) -> str:
    extras = {key: element.attributes[key] for key in _EXTRAS if key in element.attributes}
    for key in ("comment", "ref"):
        if re.search('["\r\n]', extras.get(key, "")):
            raise DialectError(element.line, f"`{key}` cannot hold a double quote or a line break")
    if audience := ",".join(filter(None, map(trimmed, extras.pop("audience", "").split(",")))):
        extras["audience"] = audience
    return "".join(f' {key}="{extras[key]}"' for key in _EXTRAS if key in extras)


def _list(element: Element) -> list[Leaf]:
    allow(element, ("ordered",))
    ordered = required(element, "ordered")
    if ordered not in ("true", "false"):
        raise DialectError(element.line, 'write `ordered` as "true" or "false"')
    if element.name == "list":
        leaves = [_leaf(item) for item in _members(element, "item")]
    else:
        leaves = [_fact(fact) for fact in _members(element, None)]
    for number, leaf in enumerate(leaves, 1):
        leaf.marker = f"{number}. " if ordered == "true" else "- "
    return leaves


def _table(element: Element) -> str:
    rows = []
    for row in _members(element, "tr"):
        allow(row)
        rows.append([str(_leaf(cell)) for cell in _members(row, "td")])
    if len(rows) > 1:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _fence(element: Element, previous: Block | None) -> str:
    allow(element, ("lang", "fact"))
    text = text_of(element)
    if "fact" in element.attributes:
        if not (previous and previous.leaves and previous.leaves[-1].fact == element.attributes["fact"]):
            raise DialectError(element.line, "a <fence> can be bound only to the fact just before it")
        for leaf in previous.leaves:
            leaf.bound = leaf.fact == element.attributes["fact"]
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([ticks + element.attributes.get("lang", ""), *([text] if text else []), ticks])


def _members(parent: Element, name: str | None) -> Iterator[Element]:
    child = None
    for child in elements(parent):
        if name and child.name != name:
            raise DialectError(child.line, f"<{parent.name}> holds only <{name}>, not <{child.name}>")
        yield child
    if child is None:
        raise DialectError(parent.line, f"<{parent.name}> is empty; fill or remove it")
