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


class _TopLevelItem(Struct, frozen=True):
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
    line, newline = f"pub mod {name};".encode(), line_end(source)
    if not items:
        return len(source), newline * _newlines_before_appending(text) + line + newline
    group = next((group for group in _sorted_groups(items) if any(item.public for item in group)), None)
    if group is None:
        return _offset(source, items[0].start), line + newline * 2
    for item in group:
        if (item.module or "").removeprefix("r#") > name:
            return _offset(source, item.start), line + newline
    return _offset(source, _end_with_comment(text, group[-1].node)), newline + line


def _newlines_before_appending(text: bytes) -> int:
    """How many it takes to leave one blank line after what the file holds."""
    last_line = text.removesuffix(b"\n").rpartition(b"\n")[2]
    if not last_line.strip():
        return 0
    return 1 if text.endswith(b"\n") else 2


def _end_with_comment(text: bytes, node: Node) -> Point:
    """Where `node` ends, or the comment that follows it on its line."""
    row, column = node.end_point
    line = text.split(b"\n")[row]
    return Point(row, len(line) if line[column:].lstrip().startswith(b"//") else column)


def _items(text: bytes) -> Iterator[_TopLevelItem]:
    leading: list[Node] = []
    for node in parse(text).root_node.children:
        if node.type == "attribute_item" or (node.type in _COMMENTS and node.child_by_field_name("outer")):
            leading.append(node)
        elif node.type not in (*_COMMENTS, "inner_attribute_item", "shebang"):
            name = node.child_by_field_name("name") if node.type == "mod_item" else None
            attributes = [_text(text, each) for each in leading if each.type == "attribute_item"]
            yield _TopLevelItem(
                start=(leading or [node])[0].start_point,
                node=node,
                module=_text(text, name) if name else None,
                sortable=bool(name) and not node.child_by_field_name("body") and "#[macro_use]" not in attributes,
                public=_text(text, node.children[0]) == "pub" if name else False,
            )
            leading = []


def _sorted_groups(items: list[_TopLevelItem]) -> Iterator[list[_TopLevelItem]]:
    """The groups that rustfmt sorts: declarations, public or not, with no line between them."""
    group: list[_TopLevelItem] = []
    for item in items:
        if group and not (item.sortable and item.start.row <= group[-1].node.end_point.row + 1):
            yield group
            group = []
        if item.sortable:
            group.append(item)
    yield group


def _offset(source: bytes, point: Point) -> int:
    """A place in the normalised text, as an offset into the file."""
    if point.row == 0:
        line_start = len(codecs.BOM_UTF8) if source.startswith(codecs.BOM_UTF8) else 0
    else:
        from_that_line = source.split(b"\n", point.row)[-1]
        line_start = len(source) - len(from_that_line)
    return line_start + point.column


def _text(text: bytes, node: Node) -> str:
    return text[node.start_byte : node.end_byte].decode(errors="replace")
