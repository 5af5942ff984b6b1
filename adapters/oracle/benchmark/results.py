"""What `tcg_bench` returns."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.supervisor.tools.results import Result


class CaseResult(Struct, frozen=True, kw_only=True):
    name: str
    passed: bool = msgspec.field(name="pass")
    known_gap: bool
    oracle_codes: list[str]
    mapped_codes: list[str]
    cargo_codes: list[str]
    conform_rules: list[str]
    warm_ms: list[int]
    detail: str


class Benched(Result, kw_only=True):
    engine: Engine
    agreement: str
    report: str
    cases: list[CaseResult]
    """Those that failed come first."""

    def details(self) -> Iterator[str]:
        return (f"bench: {case.name} — {'PASS' if case.passed else 'FAIL'} ({case.detail})" for case in self.cases)
