"""What is known about one rename, as it passes from the analyzer to rustc."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from tree_sitter import Node

from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite, Spot
from rust_ai_native.adapters.dev.navigation.results import Definition
from rust_ai_native.adapters.dev.navigation.spellings import Context
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import token_after
from rust_ai_native.supervisor.errors import Refusal


class RenamePlan(Struct, kw_only=True, dict=True):
    root: Path
    definition: Definition
    old_name: str
    """Without `r#`."""
    new_name: str
    scope: Spot | None
    """For a variable, a label or a generic parameter: the item that holds it."""
    definitions: list[Spot]
    """Where the item is declared: once, or once for each `cfg`. For a trait's method, in the trait."""
    rewrite: Rewrite
    old_spots: dict[Spot, Context]
    new_spots: dict[Spot, Context]
    """Where the new name is spelled already."""
    by_name: list[Spot] = []
    unresolved: list[Spot] = []
    """The mentions that the analyzer cannot resolve. Some may be renamed all the same."""
    inactive: dict[Spot, str] = {}
    """The spots in code that the usual build leaves out, each with the cause. There the analyzer only guesses."""
    unseen_new_spots: list[Spot] = []
    """The `new_spots` for which the analyzer cannot say whether they keep their meaning."""
    analyzer_warning: str | None = None

    @cached_property
    def spots(self) -> dict[Spot, Context]:
        return self.old_spots | self.new_spots

    def declaration(self, spot: Spot) -> Node:
        """The item, field or pattern whose name stands at a spot."""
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
