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
    end_line: int | UnsetType = UNSET
    """Given by `find_symbol`."""
    body: str | UnsetType = UNSET
    """Its whole source, with its docs and attributes, if that was asked for."""
    import_path: str | UnsetType = UNSET
    """For an item from outside, a path by which the workspace can use it."""
    members: list[str] | UnsetType = UNSET
    """The signatures of what a type, trait, module or crate offers, if it is the only definition."""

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
            yield f"\n{each}" if each.end_line in (UNSET, each.line) else f"\n{each}, to line {each.end_line}"
            if each.import_path is not UNSET:
                yield f"    path: {each.import_path}"
            if each.body is UNSET:
                yield from (f"    {line}" for line in each.signature.splitlines())
                yield from (f"    /// {line}".rstrip() for line in each.docs.splitlines())
                yield from (f"      {member}" for member in each.members or ())
            else:
                yield each.body


class References(Navigation, kw_only=True):
    definition: Definition
    references: list[FileUses]
    implementations: list[FileUses]
    unresolved: list[FileUses]
    """The same word where the analyzer is blind: under a `cfg` that is off, in a macro's body, in an attribute."""

    def lines(self) -> Iterator[str]:
        yield from listed("", self.references)
        yield from listed("implemented in ", self.implementations)
        yield from listed("unresolved in ", self.unresolved)


class RenameReport(Navigation, kw_only=True):
    by_name: list[FileUses]
    """Renamed where the analyzer cannot see, because nothing else bears the name."""
    unresolved: list[FileUses]
    """Left as they are: the analyzer cannot see them, and the word may mean something else."""
    in_text: list[str]
    """Where the old name is left in strings, comments, other files and the names of files."""
    not_compiled: list[str]
    """The edits that rustc has not seen: in doc examples, and under a `cfg` that is off."""
    not_checked: list[str]
    """How the program may behave differently, although it compiles."""
    warnings: list[str]
    """Those of rustc's that are new."""

    def lines(self) -> Iterator[str]:
        yield from listed("renamed by name alone in ", self.by_name)
        yield from listed("not renamed in ", self.unresolved)
        yield from (f"left as text: {place}" for place in self.in_text)
        yield from (f"not compiled: {place}" for place in self.not_compiled)
        yield from (f"not checked: {doubt}" for doubt in self.not_checked)
        yield from (f"new warning: {warning}" for warning in self.warnings)


class RenamePreview(RenameReport, kw_only=True):
    diff: str

    def lines(self) -> Iterator[str]:
        """`git apply` skips what comes before the first header, so the whole text is a patch."""
        yield from super().lines()
        yield self.diff


class Renamed(RenameReport, kw_only=True):
    files: list[str]
    """Each file that was written, by its new path."""
    moved: list[str]
    """As `old -> new`."""

    def lines(self) -> Iterator[str]:
        yield from self.files
        yield from (f"moved {move}" for move in self.moved)
        yield from super().lines()


class Expanded(Navigation, kw_only=True):
    expansion: str

    def lines(self) -> Iterator[str]:
        yield self.expansion


class OutlineItem(Struct, frozen=True):
    line: int
    end_line: int
    depth: int
    """How many modules, types, traits or `impl` blocks hold it."""
    signature: str


class Outline(Navigation, kw_only=True):
    items: list[OutlineItem]

    def lines(self) -> Iterator[str]:
        for item in self.items:
            lines = str(item.line) if item.line == item.end_line else f"{item.line}-{item.end_line}"
            yield f"{'  ' * item.depth}{lines} {item.signature}"
