"""`ledger render`: writing or checking the Markdown views of the registries."""

from typing import Any

from rust_ai_native.adapters.gates import ledger_views
from rust_ai_native.adapters.upkeep.registries import read_registry
from rust_ai_native.adapters.upkeep.results import LedgerReport, View
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.tools.call import Call

DEBT = ledger_views.DEBT


def render_views(call: Call, debt: str, intent: str, *, check: bool) -> LedgerReport:
    registries = [(name, read_registry(call.path(name), dict[str, Any])) for name in (debt, intent)]
    views = [View(*view) for view in ledger_views.refresh(call, registries, check=check)]
    if behind := [f"{view.path} is {view.state}" for view in views if view.state in ("missing", "stale")]:
        verdict = f"ledger: {' and '.join(behind)}; run `{NAME} ledger render`"
        return LedgerReport(status="red", verdict=verdict, views=views)
    return LedgerReport(status="green", verdict="ledger: both views match their registries", views=views)
