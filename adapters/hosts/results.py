"""What `install` returns."""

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
