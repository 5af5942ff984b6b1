"""What is known about one rename, as it passes from the analyzer to rustc."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite, Spot
from rust_ai_native.adapters.dev.navigation.results import Definition
from rust_ai_native.adapters.dev.navigation.spellings import Context
from rust_ai_native.adapters.source.crate_files import ModuleFile
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import token_after
from rust_ai_native.supervisor.errors import Refusal


class RenamePlan(Struct, kw_only=True, dict=True):
    root: Path
    definition: Definition
    old_name: str
    """Without `r#`."""
    new_name: str
    is_local: bool
    """A variable, a label or a generic parameter."""
    definitions: list[Spot]
    """Where the item is declared: once, or once for each `cfg`. For a trait's method, in the trait."""
    rewrite: Rewrite
    old_spots: dict[Spot, Context]
    new_spots: dict[Spot, Context]
    """Where the new name is spelled already."""
    modules: dict[Path, list[ModuleFile]]
    """The places in crates of each file with a spot. A Markdown file has those of the file that includes it."""
    by_name: list[Spot] = []
    unresolved: list[Spot] = []
    has_namesakes: bool = False
    """The old name also stands for something else."""
    analyzer_warning: str | None = None
    is_in_doubt: bool = False
    """The analyzer could not resolve every spot that matters, so rustc is asked for the item's uses."""

    @cached_property
    def spots(self) -> dict[Spot, Context]:
        return self.old_spots | self.new_spots

    def declaration(self, spot: Spot) -> Node:
        """The item, field or pattern whose name stands at one of the `definitions`."""
        saved = self.rewrite.saved[spot.path]
        name = token_after(parse(saved.encode()).root_node, saved[: spot.start])
        return name.parent or name

    def file(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def point(self, spot: Spot) -> tuple[int, int]:
        """A line from 1 and a character from 0."""
        saved = self.rewrite.saved[spot.path]
        return saved.count("\n", 0, spot.start) + 1, spot.start - (saved.rfind("\n", 0, spot.start) + 1)

    def where(self, spot: Spot) -> str:
        line, character = self.point(spot)
        return f"{self.file(spot.path)}:{line}:{character}"

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"`{self.definition.name}` is not renamed to `{self.new_name}`: {reason}")

    def changed_meaning(self, spot: Spot, what: str) -> Refusal:
        word = self.rewrite.saved[spot.path][spot.start : spot.end]
        reason = f"`{word}` at {self.where(spot)} would change its meaning, {what}; give another `new_name`"
        return self.refusal(reason)
