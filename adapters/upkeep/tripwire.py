"""Which recorded debts watch a file that has changed."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.globs import BadGlob, compile_glob
from rust_ai_native.adapters.upkeep.ledger import read_registry
from rust_ai_native.adapters.upkeep.results import FiredDebt, TripwireReport, Wire
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_TOUCH = "touch:"
_Matchers = dict[str, Callable[[str], bool]]


class _Debt(Struct):
    id: str
    severity: str
    title: str
    disposition: str
    tripwires: list[str] = []


class _Debts(Struct):
    entries: list[_Debt]


async def find_fired(call: Call, registry: str, base: str | None) -> TripwireReport:
    debts, matchers = await call.in_thread(_load, call.path(registry))
    changed = await git.changed_files(call, base)
    fired = await call.in_thread(_fired, call, debts, matchers, changed)
    verdict = f"tripwire: {len(fired)} of {len(debts)} unfixed debt(s) fire on {len(changed)} changed path(s)"
    return TripwireReport(status="green", verdict=verdict, changed_paths=len(changed), fired=fired)


def _load(path: Path) -> tuple[list[_Debt], _Matchers]:
    debts = [debt for debt in read_registry(path, _Debts).entries if debt.disposition != "fixed"]
    matchers: _Matchers = {}
    for debt in debts:
        for wire in debt.tripwires:
            try:
                if wire.startswith(_TOUCH) and wire not in matchers:
                    matchers[wire] = compile_glob(wire.removeprefix(_TOUCH))
            except BadGlob as error:
                raise Refusal(f"{path}: `{wire}` of {debt.id} is not a valid glob ({error}); correct it") from None
    return debts, matchers


def _fired(call: Call, debts: list[_Debt], matchers: _Matchers, changed: list[str]) -> list[FiredDebt]:
    touched = {}
    for wire, matches in matchers.items():
        call.checkpoint()
        touched[wire] = list(filter(matches, changed))
    fired = []
    for debt in debts:
        if matched := [Wire(wire, touched[wire]) for wire in debt.tripwires if touched.get(wire)]:
            others = [wire for wire in debt.tripwires if wire not in touched]
            fired.append(FiredDebt(debt.id, debt.severity, debt.title, debt.disposition, matched, others))
    return fired
