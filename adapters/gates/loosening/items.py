"""The items of a file, each with its attributes and its place among the others."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from rust_ai_native.adapters.gates.loosening.syntax import (
    Group,
    Statement,
    Tree,
    Words,
    parse,
    spelled,
    statements,
    words_of,
)

_CONTAINERS = ("file", "mod", "impl", "trait", "block")


class SourceItem:
    """A file, an item, or a field or statement that has attributes."""

    def __init__(self, file: str, statement: Statement, parent: "SourceItem | None") -> None:
        self.file = file
        self.kind = statement.kind
        self.name = statement.name
        self.trees = statement.trees
        self.body = statement.body
        self.annotations = list(statement.annotations)
        self.parent = parent
        self.is_nested: bool = parent is not None and (parent.is_nested or not parent.holds_items)
        """It is inside a function or a type, where the test harness finds nothing."""
        self.scope: tuple[str, ...] = (*parent.scope, parent.name) if parent and parent.parent else ()

    @cached_property
    def words(self) -> Words:
        return words_of(self.trees)

    @cached_property
    def holds_items(self) -> bool:
        """A macro call may, as those of `proptest!` and `cfg_if!` do."""
        if self.kind != "macro":
            return self.kind in _CONTAINERS
        return any(each.kind in ("fn", "mod", "impl", "block") for each in statements(self.body)[1])

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        """The `cfg` predicates on it and around it in its file. A macro around it is one that nobody can evaluate."""
        found = list(self.parent.conditions) if self.parent else []
        if self.parent and self.parent.kind == "macro":
            found.append(f"{self.parent.name}!")
        for annotation in self.annotations:
            if annotation.name == "cfg":
                predicate = spelled(words_of(annotation.arguments)).removesuffix(",")
                applies = ", ".join(annotation.conditions)
                found.append(f"any(not(all({applies})), {predicate})" if applies else predicate)
        return tuple(found)

    @property
    def title(self) -> str:
        """Such as `fn parse`. A statement is known by the item that it is in."""
        if self.is_nested and self.parent:
            return self.parent.title
        return f"{self.name}!" if self.kind == "macro" else f"{self.kind} {self.name}".strip()

    def with_ancestors(self) -> list["SourceItem"]:
        """The file comes first."""
        return [*(self.parent.with_ancestors() if self.parent else []), self]


@lru_cache(maxsize=128)
def items_of(file: str, text: str) -> list[SourceItem]:
    """The first is the file itself."""
    whole = Statement([], [Group("{", parse(_with_deviations_as_attributes(text)))], "file")
    return list(_with_descendants(SourceItem(file, whole, None)))


def _with_deviations_as_attributes(text: str) -> str:
    """A tag may be written as a comment. Few files have one that deviates, so the others need no parser."""
    if "@spec" not in text or "deviates" not in text:
        return text
    from rust_ai_native.adapters.source import grammar
    from rust_ai_native.adapters.source.tags.comments import with_tags_as_code

    source = text.encode()
    return with_tags_as_code(grammar.parse(source).root_node, source)[0].decode()


def _with_descendants(item: SourceItem) -> Iterator[SourceItem]:
    inner, children = statements(item.body)
    item.annotations += inner
    yield item
    if item.holds_items:
        for child in children:
            yield from _with_descendants(SourceItem(item.file, child, item))
    else:
        for statement in _annotated(item.trees, item.body):
            yield SourceItem(item.file, statement, item)


def _annotated(trees: list[Tree], own_body: list[Tree]) -> Iterator[Statement]:
    """All that has attributes in these trees, however deep. An item's body gives its inner ones to the item."""
    for group in trees:
        if isinstance(group, Group):
            if "#" in group.trees:
                inner, found = statements(group.trees)
                if inner and group.trees is not own_body:
                    yield Statement(inner, [group])
                yield from (statement for statement in found if statement.annotations)
            yield from _annotated(group.trees, own_body)
