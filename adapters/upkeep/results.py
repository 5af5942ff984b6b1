"""What the upkeep tools return."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rust_ai_native.supervisor.tools.results import Result


class FileAction(Struct):
    path: str
    action: Literal["wrote", "kept", "replaced", "updated"]
    backup: str | None = None

    def __str__(self) -> str:
        return f"{self.action} {self.path}" + (f" (the old one is {self.backup})" if self.backup else "")


class Adopted(Struct):
    gated_crates: int = 0
    conform_findings: int = 0
    orphans: int = 0
    failing_tests: int = 0
    clippy_warnings: int = 0

    def __str__(self) -> str:
        return (
            f"gated {self.gated_crates} crate(s) and accepted {self.conform_findings} conform finding(s), "
            f"{self.orphans} orphan(s), {self.failing_tests} failing test(s), {self.clippy_warnings} clippy warning(s)"
        )


class InitReport(Result, kw_only=True):
    namespace: str
    roots: list[str]
    not_accepted: list[str] = []
    adopted: Adopted | None = None
    files: list[FileAction]
    notes: list[str]

    def details(self) -> Iterator[str]:
        yield from (f"not accepted: {fault}" for fault in self.not_accepted)
        yield from (f"  {file}" for file in self.files)
        yield from self.notes


class Wire(Struct):
    wire: str
    paths: list[str]


class FiredDebt(Struct):
    id: str
    severity: str
    title: str
    disposition: str
    matched: list[Wire]
    not_evaluated: list[str]


class TripwireReport(Result, kw_only=True):
    changed_paths: int
    fired: list[FiredDebt]

    def details(self) -> Iterator[str]:
        for debt in self.fired:
            yield f"[{debt.severity}] {debt.id}: {debt.title} ({debt.disposition})"
            yield from (f"  {wire.wire} matches {path}" for wire in debt.matched for path in wire.paths)
            yield from (f"  {wire} (not evaluated)" for wire in debt.not_evaluated)


class View(Struct):
    path: str
    state: Literal["written", "current", "missing", "stale"]
    entries: int
    note: str | None = None


class LedgerReport(Result, kw_only=True):
    views: list[View]

    def details(self) -> Iterator[str]:
        for view in self.views:
            yield f"  {view.path}: {view.state}, {view.entries} entr(ies)" + (f"; {view.note}" if view.note else "")


class CodemodReport(Result, kw_only=True):
    package: str
    type_name: str
    files: list[str]
    """What the tree now has that it did not have: after a failure, only files that someone edited meanwhile."""
    errors: list[str] = []

    def details(self) -> Iterator[str]:
        yield from (f"  {'wrote' if self.status == 'green' else 'kept, as it was edited:'} {f}" for f in self.files)
        yield from self.errors
