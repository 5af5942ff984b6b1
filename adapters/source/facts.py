"""What one parse learns about a Rust file. Nothing here depends on the file's path or on a policy.

A baseline numbers a file's findings, and one that the reference wrote must keep its numbers although we see more than
it did. So some facts also say how the reference sees them, in fields that end in `in_reference`. Those decide keys, and
never verdicts.
"""

from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.source.tags.facts import FileTags

MARKERS = ("INVARIANT:", "WARNING:", "PANICS:", "MUST:", "NEVER:")
Lines = tuple[int, int]
"""A first and a last line."""


class Fact(Struct, array_like=True, gc=False):
    line: int
    order: int
    """Sorts the facts of one line: the outermost first."""


class ItemFact(Fact):
    kind: Literal["fn", "struct", "enum", "trait", "union"]
    name: str
    is_pub: bool
    attrs: tuple[str, ...]
    """Its `spec`, `cell` and `verifies` attributes, as in `cell(seam = "S" , variant = "v")`."""
    has_doctest: bool
    in_test: bool = False

    @property
    def cell(self) -> str | None:
        return next((attr for attr in self.attrs if attr.startswith("cell(")), None)

    @property
    def is_documented(self) -> bool:
        return self.has_doctest or self.has_edge("documents")

    def has_edge(self, verb: str) -> bool:
        return any(attr.startswith((f"spec({verb} ", f"spec({verb})")) for attr in self.attrs)


class Import(Fact):
    tree: str
    """The use tree, with no spaces but those around `as`."""
    within: tuple[str, ...]
    """The inline modules around it."""

    @property
    def path(self) -> str:
        return self.tree.replace(" ", "").replace(",{", ", {")

    def leaves(self) -> list[tuple[list[str], str]]:
        """Each imported path, with the name that it binds: `a::{b as c, d::*}` gives `a::b` as `c`, and `a::d::*`."""
        found = []
        prefixes = [""]
        for piece in self.tree.replace("{", "{,").replace("}", ",}").split(","):
            if piece.endswith("{"):
                prefixes.append(prefixes[-1] + piece[:-1])
            elif piece == "}":
                prefixes.pop()
            elif piece:
                path, _, alias = piece.partition(" as ")
                segments = (prefixes[-1] + path).removeprefix("::").removesuffix("::self").split("::")
                found.append((segments, alias or segments[-1]))
        return found


class Ctor(Fact):
    """A call of `Type::new`."""

    type_name: str


class Site(Fact):
    """A use of `unsafe`, of `unwrap` or `expect`, or of the environment."""

    name: str
    """The method or function; for unsafe code `block`, `fn NAME` or `impl`."""
    in_reference: bool
    in_test: bool = False
    test_in_reference: bool = False
    reason: str | None = None
    """That of the deviation around it; empty if the deviation gives none, which acknowledges nothing."""


class ErrorVariant(Fact):
    """An `#[error(...)]` on an enum's variant, or on a struct, whose `variant` is empty."""

    owner: str
    variant: str
    message: str
    owner_attrs: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.owner}::{self.variant}" if self.variant else self.owner

    @property
    def cites(self) -> bool:
        return any(attr.startswith("spec(") for attr in self.owner_attrs)


class CaseLoop(Fact):
    """A `for` loop that generates test cases."""

    kind: Literal["bitmask", "nested-loops"]
    detail: str
    in_test: bool


class Comment(Fact):
    """A line that starts with an invariant marker. It is not `real` if it lies in a string or in code."""

    marker: str
    real: bool
    in_reference: bool


class Module(Struct, array_like=True, gc=False):
    """A `mod name;` whose body is another file."""

    name: str
    path: str | None
    within: tuple[str, ...]
    test_in_reference: bool = False
    in_test: bool = False


class Damage(Struct, array_like=True, frozen=True):
    """Why a file was not read in full. A `gap` is valid Rust that the grammar cannot parse."""

    kind: Literal["unreadable", "syntax", "gap"]
    detail: str
    line: int = 0
    spans: tuple[Lines, ...] = ()
    """Of a gap: the lines that were only searched as text."""

    def describe(self, path: str) -> str:
        if self.kind == "unreadable":
            return f"{path} cannot be read: {self.detail}"
        if self.kind == "syntax":
            return f"{path}:{self.line} has a syntax error: {self.detail}"
        lines = ", ".join(f"{first}-{last}" if last > first else f"{first}" for first, last in self.spans)
        return f"{path} is valid Rust that our grammar cannot parse in full; line(s) {lines} were only searched as text"


class FileFacts(Struct, array_like=True):
    lines: int = 0
    damage: Damage | None = None
    edition: str | None = None
    """The edition that rustfmt judged it by, if rustfmt had to be asked."""
    tagged: FileTags | None = None
    """`None` if the file is unreadable or has a syntax error."""
    items: list[ItemFact] = []
    imports: list[Import] = []
    ctors: list[Ctor] = []
    built: dict[str, list[int]] = {}
    """The lines where each type is constructed other than by a plain call of `new`."""
    unsafes: list[Site] = []
    unwraps: list[Site] = []
    env_reads: list[Site] = []
    errors: list[ErrorVariant] = []
    sweeps: list[CaseLoop] = []
    comments: list[Comment] = []
    modules: list[Module] = []
    test_only: bool = False
    """The file starts with `#![cfg(test)]`."""
    test_spans: list[Lines] = []
    deviation_spans: list[Lines] = []

    @property
    def parsed(self) -> bool:
        return self.damage is None or self.damage.kind == "gap"


def covers(spans: list[Lines], line: int) -> bool:
    return any(first <= line <= last for first, last in spans)
