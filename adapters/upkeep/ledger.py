"""The registries of debt and intent, which people edit and may extend with keys of their own, and their views."""

from pathlib import Path
from typing import Any, TypeVar

from rust_ai_native.adapters.gates import ledger_views
from rust_ai_native.adapters.project.documents import read_json
from rust_ai_native.adapters.upkeep.results import LedgerReport, View
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")


def render_views(call: Call, debt: str, intent: str, *, check: bool) -> LedgerReport:
    registries = [(name, read_registry(call.path(name), dict[str, Any])) for name in (debt, intent)]
    views = [View(*view) for view in ledger_views.refresh(call, registries, check=check)]
    if behind := [f"{view.path} is {view.state}" for view in views if view.state in ("missing", "stale")]:
        verdict = f"ledger: {' and '.join(behind)}; run `{NAME} ledger render`"
        return LedgerReport(status="red", verdict=verdict, views=views)
    return LedgerReport(status="green", verdict="ledger: both views match their registries", views=views)


def read_registry(path: Path, shape: type[T]) -> T:
    if not path.exists():
        raise Refusal(f"there is no registry at {path}; `{NAME} init` writes an empty one")
    return read_json(path, shape)
