"""The blocks of the XML dialect, checked and rendered as Markdown. Stored hashes cover that rendering."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from rust_ai_native.adapters.source.tags.uri import is_id
from rust_ai_native.adapters.specmap.formats.xml_tree import DialectError, Element, XmlText
from rust_ai_native.adapters.specmap.units import trimmed

BLOCKS = ("p", "quote", "list", "facts", "table", "fence")
_RESERVED_NAMES = frozenset((*BLOCKS, "spec", "title", "section", "status", "item", "tr", "td", "fact"))
_EXTRAS = ("action", "actionstage", "audience", "comment", "ref")
_TASK_BOX = re.compile(r"\[[ xX]\](?:[ \t]+|\Z)")


class Leaf(Struct):
    """The text of a `p`, `quote`, `item` or `td`, or the fact that it holds."""

    text: str
    line: int
    end_line: int
    fact: str | None = None
    suffix: str = ""
    """The fact's status, as Markdown writes it."""
    marker: str = ""
    """Its list marker."""
    bound: bool = False
    """The next fence belongs to this fact, which makes it no unit."""

    def __str__(self) -> str:
        """As Markdown. A list item's task box, `[x]`, stays in front of the fact's label."""
        found = _TASK_BOX.match(self.text) if self.marker else None
        task_box = found[0] if found else ""
        keyword = "@fact/code" if self.bound else "@fact"
        label = "" if self.fact is None else f"{keyword}:{self.fact}"
        parts = (label, self.text.removeprefix(task_box), self.suffix)
        return self.marker + task_box + " ".join(part for part in parts if part)


class Block(Struct):
    name: str
    line: int
    leaves: list[Leaf] = []
    markdown: str = ""
    """The rendering of a table or fence."""

    def __str__(self) -> str:
        text = self.markdown or "\n".join(map(str, self.leaves))
        if self.name == "quote":
            return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))
        return text


def read_block(element: Element, previous: Block | None) -> Block:
    block = Block(element.name, element.line)
    if element.name == "table":
        block.markdown = _table(element)
    elif element.name == "fence":
        block.markdown = _fence(element, previous)
    elif element.name in ("list", "facts"):
        block.leaves = _list(element)
    else:
        block.leaves = [_leaf(element)]
    return block


def read_status(element: Element) -> str:
    allow_attributes(element, ("stage", "state", *_EXTRAS))
    if element.children:
        raise DialectError(element.children[0].line, "a <status> holds nothing; write <status ... />")
    return _status(element, required_attribute(element, "stage"), required_attribute(element, "state"))


def child_elements(parent: Element) -> Iterator[Element]:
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


def allow_attributes(element: Element, keys: Collection[str] = ()) -> None:
    for key in element.attributes:
        if key not in keys:
            closed = "the dialect's vocabulary is closed"
            raise DialectError(element.line, f"the <{element.name}> element has no `{key}` attribute — {closed}")


def required_attribute(element: Element, key: str) -> str:
    if key not in element.attributes:
        raise DialectError(element.line, f"<{element.name}> needs a `{key}` attribute")
    return element.attributes[key]


def may_name_an_element(name: str) -> bool:
    """Whether an element may be named after its id."""
    return name not in _RESERVED_NAMES and re.fullmatch(r"(?![xX][mM][lL])[A-Za-z_][A-Za-z0-9._-]*", name) is not None


def _leaf(element: Element) -> Leaf:
    allow_attributes(element)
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
    if name != "fact" and not (attributes.get("fact") == "true" and may_name_an_element(name) and is_id(name)):
        raise DialectError(element.line, f'<{name}> is not a fact; write <fact id="ID"> or <ID fact="true">')
    if attributes.get("fact", "true") != "true":
        raise DialectError(element.line, 'the `fact` attribute can only be "true"')
    allow_attributes(element, ("fact", "status", *_EXTRAS, *(["id"] if name == "fact" else [])))
    suffix = ""
    if "status" in attributes:
        stage, slash, state = attributes["status"].partition("/")
        if not slash:
            raise DialectError(element.line, 'write `status` as "stage/state"')
        suffix = _status(element, stage, state) if _extras(element) else f"@status:{stage}/{state}"
    if name == "fact" and not (in_cell and suffix):
        required_attribute(element, "id")
    fact = attributes.get("id") if name == "fact" else name
    return Leaf(trimmed(text_of(element)), element.line, element.end_line, fact, suffix)


def _status(element: Element, stage: str, state: str) -> str:
    return f'<status stage="{stage}" state="{state}"{_extras(element)}/>'


def _extras(element: Element) -> str:
    extras = {key: element.attributes[key] for key in _EXTRAS if key in element.attributes}
    for key in ("comment", "ref"):
        if re.search('["\r\n]', extras.get(key, "")):
            raise DialectError(element.line, f"`{key}` cannot hold a double quote or a line break")
    audiences = [trimmed(name) for name in extras.pop("audience", "").split(",") if trimmed(name)]
    if audiences:
        extras["audience"] = ",".join(audiences)
    return "".join(f' {key}="{extras[key]}"' for key in _EXTRAS if key in extras)


def _list(element: Element) -> list[Leaf]:
    allow_attributes(element, ("ordered",))
    ordered = required_attribute(element, "ordered")
    if ordered not in ("true", "false"):
        raise DialectError(element.line, 'write `ordered` as "true" or "false"')
    if element.name == "list":
        leaves = [_leaf(item) for item in _children_named(element, "item")]
    else:
        leaves = [_fact(fact) for fact in _children_named(element, None)]
    for number, leaf in enumerate(leaves, 1):
        leaf.marker = f"{number}. " if ordered == "true" else "- "
    return leaves


def _table(element: Element) -> str:
    rows = []
    for row in _children_named(element, "tr"):
        allow_attributes(row)
        rows.append([str(_leaf(cell)) for cell in _children_named(row, "td")])
    if len(rows) > 1:
        rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _fence(element: Element, previous: Block | None) -> str:
    allow_attributes(element, ("lang", "fact"))
    text = text_of(element)
    if "fact" in element.attributes:
        if not (previous and previous.leaves and previous.leaves[-1].fact == element.attributes["fact"]):
            raise DialectError(element.line, "a <fence> can be bound only to the fact just before it")
        for leaf in previous.leaves:
            leaf.bound = leaf.fact == element.attributes["fact"]
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    ticks = "`" * max(3, longest_inside + 1)
    opening = ticks + element.attributes.get("lang", "")
    return f"{opening}\n{text}\n{ticks}" if text else f"{opening}\n{ticks}"


def _children_named(parent: Element, name: str | None) -> Iterator[Element]:
    """At least one. With no `name`, any element will do."""
    child = None
    for child in child_elements(parent):
        if name and child.name != name:
            raise DialectError(child.line, f"<{parent.name}> holds only <{name}>, not <{child.name}>")
        yield child
    if child is None:
        raise DialectError(parent.line, f"<{parent.name}> is empty; fill or remove it")
