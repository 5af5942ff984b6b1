"""Where a new `pub mod` line goes in a library, so that rustfmt leaves it there and no attribute changes owner."""

import re
from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.adapters.project.editing import line_end
from rust_ai_native.adapters.source import nodes
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.supervisor.errors import Refusal

_TRAILING_COMMENT = re.compile(rb"[ \t]*//[^\r\n]*")


class _TopLevelItem(Struct, frozen=True):
    start: int
    """Of its first attribute or doc comment."""
    end: int
    module: str
    """Without `r#`. Empty for any other item."""
    sortable: bool
    """A `mod name;` that rustfmt orders among its neighbours, which `#[macro_use]` forbids."""
    public: bool


def insertion(source: bytes, name: str, file: str) -> tuple[int, bytes]:
    """The offset and the bytes to put there, with the file's own line ends."""
    items = list(_items(source))
    if any(item.module == name for item in items):
        raise Refusal(f"{file} already declares the module `{name}`; choose another name for the cell")
    line, newline = f"pub mod {name};".encode(), line_end(source)
    if not items:
        return len(source), newline * _newlines_before_appending(source) + line + newline
    group = next((group for group in _sorted_groups(source, items) if any(item.public for item in group)), None)
    if group is None:
        return items[0].start, line + newline * 2
    for item in group:
        if item.module > name:
            return item.start, line + newline
    comment = _TRAILING_COMMENT.match(source, group[-1].end)
    return comment.end() if comment else group[-1].end, newline + line


def _newlines_before_appending(source: bytes) -> int:
    """How many it takes to leave one blank line after what the file holds."""
    last_line = source.removesuffix(b"\n").rpartition(b"\n")[2]
    if not last_line.decode("utf-8-sig", errors="replace").strip():
        return 0
    return 1 if source.endswith(b"\n") else 2


def _items(source: bytes) -> Iterator[_TopLevelItem]:
    for node, before in nodes.members(parse(source).root_node):
        if node.type not in ("inner_attribute_item", "shebang"):
            module = nodes.field_text(node, "name", source) if node.type == "mod_item" else ""
            uses_macros = any(key == b"macro_use" for key, _, _ in nodes.attributes(before, source))
            yield _TopLevelItem(
                start=nodes.first_node(node, before, source).start_byte,
                end=node.end_byte,
                module=module.removeprefix("r#"),
                sortable=bool(module) and not node.child_by_field_name("body") and not uses_macros,
                public=source.startswith(b"pub ", node.start_byte),
            )


def _sorted_groups(source: bytes, items: list[_TopLevelItem]) -> Iterator[list[_TopLevelItem]]:
    """The groups that rustfmt sorts: declarations, public or not, with no line between them."""
    group: list[_TopLevelItem] = []
    for item in items:
        if group and not (item.sortable and source.count(b"\n", group[-1].end, item.start) <= 1):
            yield group
            group = []
        if item.sortable:
            group.append(item)
    yield group
