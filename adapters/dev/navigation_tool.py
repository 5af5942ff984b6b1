"""The arguments and results of the navigation tools."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import UNSET, Struct, UnsetType

from rust_ai_native.adapters.oracle.arguments import File, position_field, rust_source
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.project.keywords import KEYWORDS, UNRAWABLE
from rust_ai_native.supervisor.errors import Issue
from rust_ai_native.supervisor.tools.fields import Breach, Field, Place
from rust_ai_native.supervisor.tools.results import Result


def segments_of(name: str) -> list[str]:
    """`["a", "b"]` for `a::b`, however it is dressed: `::a::r#b`, `a::b!` or `a::b()`."""
    bare = name.strip().removeprefix("::").removesuffix("()").removesuffix("!")
    return [segment.removeprefix("r#") for segment in bare.split("::")]


def _item_path(name: str, place: Place) -> Breach | None:
    if all(map(str.isidentifier, segments_of(name))):
        return None
    message = f"`{name}` is not a Rust name; write one like `open`, `account::open` or `Account::open`"
    return Breach("item_path", message, {"name": name})


def _identifier(name: str, place: Place) -> Breach | None:
    bare = name.removeprefix("'").removeprefix("r#")
    if not bare.isidentifier() or bare in UNRAWABLE:
        return Breach("identifier", f"`{name}` is not an identifier; use letters, digits and `_`", {"name": name})
    if name in KEYWORDS:
        return Breach("identifier", f"`{name}` is a keyword; choose another name, or write `r#{name}`", {"name": name})
    return None


_NAME = "An item, such as `open`, `account::open` or `Account::open`."


class SymbolArgs(RustArguments, frozen=True, kw_only=True):
    name: Annotated[str, Field(_NAME, rules=(_item_path,), positional=True)]
    max: Annotated[int, Field("The most definitions to give.", minimum=1, maximum=1000)] = 10


class ItemArgs(RustArguments, frozen=True, kw_only=True):
    name: Annotated[
        str | None, Field(f"{_NAME} Or give `file` and `position`.", rules=(_item_path,), positional=True)
    ] = None
    file: Annotated[
        str | None, Field("A Rust file that names the item, relative to the root.", rules=(rust_source,))
    ] = None
    position: Annotated[str | None, position_field("Where `file` names it.")] = None

    def issues(self) -> Iterator[Issue]:
        given = [field for field in ("name", "file", "position") if getattr(self, field) is not None]
        if given not in (["name"], ["file", "position"]):
            message = "give `name`, or else both `file` and `position`"
            yield Issue(scope="form", rule="name_or_place", message=message, parameters={"given": given})


class RenameArgs(ItemArgs, frozen=True, kw_only=True):
    new_name: Annotated[str, Field("The identifier to give it.", rules=(_identifier,))]


class OutlineArgs(RustArguments, frozen=True, kw_only=True):
    file: File


class Definition(Struct, frozen=True):
    name: str
    """The full path, where it is defined."""
    file: str
    """Relative to the root; absolute for a dependency or std."""
    line: int
    character: int
    signature: str
    docs: str

    def __str__(self) -> str:
        return f"{self.name} at {self.file}:{self.line}:{self.character}"


class Use(Struct, frozen=True, order=True):
    line: int
    character: int
    source: str


class FileUses(Struct, frozen=True):
    file: str
    uses: list[Use]


def listed(title: str, files: list[FileUses]) -> Iterator[str]:
    for each in files:
        yield f"{title}{each.file}"
        yield from (f"  {use.line}:{use.character} {use.source}" for use in each.uses)


class Navigation(Result, kw_only=True):
    degraded: bool | UnsetType = UNSET
    """Present if the answer may be partial. The verdict says why."""

    def answer(self) -> str:
        """A red result's text gets its verdict from whoever renders it."""
        return "\n".join([self.verdict, *self.lines()] if self.status == "green" else self.lines())

    def lines(self) -> Iterator[str]:
        """What follows the verdict."""
        yield from ()


class Symbols(Navigation, kw_only=True):
    definitions: list[Definition]
    total: int

    def lines(self) -> Iterator[str]:
        for each in self.definitions:
            yield f"\n{each}"
            yield from (f"    {line}" for line in each.signature.splitlines())
            yield from (f"    /// {line}".rstrip() for line in each.docs.splitlines())


class References(Navigation, kw_only=True):
    definition: Definition
    references: list[FileUses]
    implementations: list[FileUses]
    unresolved: list[FileUses]
    """The same word where the analyzer is blind: under a `cfg` that is off, after a `$variable`, in a doc example."""

    def lines(self) -> Iterator[str]:
        yield from listed("", self.references)
        yield from listed("implemented in ", self.implementations)
        yield from listed("unresolved in ", self.unresolved)


class Rename(Navigation, kw_only=True):
    diff: str
    by_name: list[FileUses]
    """Where the analyzer is blind, but nothing else bears the name. The diff renames these."""
    unresolved: list[FileUses]
    """Where the analyzer is blind, and the word may mean something else. The diff leaves these."""

    def lines(self) -> Iterator[str]:
        """`git apply` skips what comes before the first header, so the whole text is a patch."""
        yield from listed("renamed by name alone in ", self.by_name)
        yield from listed("not renamed in ", self.unresolved)
        yield self.diff


class Item(Struct, frozen=True):
    line: int
    end_line: int
    depth: int
    """How many modules, types, traits or `impl` blocks hold it."""
    signature: str


class Outline(Navigation, kw_only=True):
    items: list[Item]

    def lines(self) -> Iterator[str]:
        for item in self.items:
            lines = str(item.line) if item.line == item.end_line else f"{item.line}-{item.end_line}"
            yield f"{'  ' * item.depth}{lines} {item.signature}"
