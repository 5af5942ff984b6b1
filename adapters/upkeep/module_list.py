"""Where a new `pub mod` line goes in a library, so that rustfmt leaves it there and no attribute changes owner."""

import codecs
from collections.abc import Iterator

from msgspec import Struct
from tree_sitter import Node, Point

from rust_ai_native.adapters.project.editing import line_end
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import normalised

_COMMENTS = ("line_comment", "block_comment")


class _Item(Struct, frozen=True):
    start: Point
    """Of its first attribute or doc comment."""
    node: Node
    module: str | None
    sortable: bool
    """A `mod name;` that rustfmt orders among its neighbours, which `#[macro_use]` forbids."""
    public: bool


def insertion(source: bytes, name: str, file: str) -> tuple[int, bytes]:
    """The offset and the bytes to put there, with the file's own line ends."""
    text = normalised(source)
    items = list(_items(text))
    if any(item.module in (name, f"r#{name}") for item in items):
        raise Refusal(f"{file} already declares the module `{name}`; choose another name for the cell")
    line, end = f"pub mod {name};".encode(), line_end(source)
    block = next((run for run in _runs(items) if any(item.public for item in run)), None)
    if block is None:
        if items:
            return _offset(source, items[0].start), line + end * 2
        last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
        gap = 0 if not last_line.strip() else 1 if text.endswith(b"\n") else 2
        return len(source), end * gap + line + end
    if later := next((item for item in block if (item.module or "").removeprefix("r#") > name), None):
        return _offset(source, later.start), line + end
    row, column = block[-1].node.end_point
    rest = text.split(b"\n")[row][column:]
    return _offset(source, Point(row, column + len(rest) * rest.lstrip().startswith(b"//"))), end + line


def _items(text: bytes) -> Iterator[_Item]:
    leading: list[Node] = []
    for node in parse(text).root_node.children:
        if node.type == "attribute_item" or (node.type in _COMMENTS and node.child_by_field_name("outer")):
            leading.append(node)
        elif node.type not in (*_COMMENTS, "inner_attribute_item", "shebang"):
            name = node.child_by_field_name("name") if node.type == "mod_item" else None
            attributes = [_text(text, each) for each in leading if each.type == "attribute_item"]
            yield _Item(
                start=(leading or [node])[0].start_point,
                node=node,
                module=_text(text, name) if name else None,
                sortable=bool(name) and not node.child_by_field_name("body") and "#[macro_use]" not in attributes,
                public=_text(text, node.children[0]) == "pub" if name else False,
            )
            leading = []


def _runs(items: list[_Item]) -> Iterator[list[_Item]]:
    """The groups that rustfmt sorts: declarations, public or not, with no line between them."""
    run: list[_Item] = []
    for item in items:
        if run and not (item.sortable and item.start.row <= run[-1].node.end_point.row + 1):
            yield run
            run = []
        if item.sortable:
            run.append(item)
    yield run


def _offset(source: bytes, point: Point) -> int:
    """A place in the normalised text, as an offset into the file."""
    if point.row == 0:
        return point.column + len(codecs.BOM_UTF8) * source.startswith(codecs.BOM_UTF8)
    return len(source) - len(source.split(b"\n", point.row)[-1]) + point.column


def _text(text: bytes, node: Node) -> str:
    return text[node.start_byte : node.end_byte].decode(errors="replace")
