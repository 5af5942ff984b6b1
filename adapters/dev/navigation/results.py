"""What the navigation tools return."""

from collections.abc import Iterator

from msgspec import UNSET, Struct, UnsetType

from rust_ai_native.supervisor.tools.results import Result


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
