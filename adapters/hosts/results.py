"""What `install` and `uninstall` return."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result


class Placement(Struct):
    file: str
    state: Literal["written", "current", "printed", "left alone"]
    entry: str
    reason: str | None = None


class Installation(Result, kw_only=True):
    files: list[Placement]
    notes: list[str] = []

    def details(self) -> Iterator[str]:
        yield from (f"  {placement.file}: {placement.state}" for placement in self.files)
        yield from self.notes

    def answer(self) -> str | None:
        return "\n".join(each.entry for each in self.files if each.state in ("printed", "left alone")) or None


class Removal(Struct):
    file: str
    removed: list[str] = []
    is_deleted: bool = False
    kept: list[str] = []
    """The person's own commands that run our hook among other things."""
    reason: str | None = None
    """Why the file was left alone."""


class Uninstallation(Result, kw_only=True):
    files: list[Removal]

    def details(self) -> Iterator[str]:
        for each in self.files:
            if each.removed:
                deleted = ", and the file, which held nothing else" if each.is_deleted else ""
                yield f"  {each.file}: removed {' and '.join(each.removed)}{deleted}"
            yield from (f"left to you: {each.file} still runs the hook in your own `{kept}`." for kept in each.kept)
