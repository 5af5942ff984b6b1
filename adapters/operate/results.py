"""What the operator's commands return.

Every command imports this module. So the supervisor's records are typed `Any` here: importing them would slow start-up.
"""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from rust_ai_native.supervisor.quantities import size
from rust_ai_native.supervisor.tools.results import Result


class RunList(Result, kw_only=True):
    project: str
    runs: list[Any]


class RunAccount(Result, kw_only=True):
    record: Any
    report: str = ""


class CacheReport(Result, kw_only=True):
    folder: str
    cap_bytes: int
    projects: list[Any]
    removed: list[Any] = []

    def answer(self) -> str:
        lines = [self.verdict]
        for entry in [*self.removed, *self.projects]:
            states = {"removed": entry in self.removed, "in use": entry.in_use, "project deleted": entry.root_deleted}
            state = ", ".join(name for name, holds in states.items() if holds)
            lines.append(f"{size(entry.bytes):>9}  {entry.root}" + (f"  ({state})" if state else ""))
        return "\n".join(lines)


class Check(Struct):
    name: str
    state: Literal["ok", "gap", "warning"]
    found: str
    fix: str | None = None


class Checkup(Result, kw_only=True):
    checks: list[Check]

    def answer(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        for check in self.checks:
            yield f"{check.state:8}{check.name:15}{check.found}"
            if check.fix:
                yield f"{'':23}fix: {check.fix}"
        if self.status == "green":
            yield self.verdict
