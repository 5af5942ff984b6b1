"""`tcg_bench`: its arguments, and its result, which is also the report that it writes."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.oracle.validate_tool import Engine
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import Field, inside_root
from rust_ai_native.supervisor.tools.results import Result

_WHERE = "Relative to the root; on the command line, to the working folder."


class BenchArgs(RustArguments, frozen=True, kw_only=True):
    corpus: Annotated[str, Field(f"The folder that holds `cases/*.json`. {_WHERE}", rules=(inside_root,))]
    report: Annotated[str, Field(f"The JSON file to write. {_WHERE}", rules=(inside_root,))]
    engine: Annotated[Engine, Field("The engine of `tcg_validate` to measure.")] = "analyzer"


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


@tool("tcg bench", effects=BUILDS, pace="heavy", example="--corpus corpus --report bench.json")
async def tcg_bench(call: Call, args: BenchArgs) -> Benched:
    """Compare the oracle with cargo on a corpus of drafts, time it, and write a report.

    It fails if any case disagrees. Cargo checks every case, so expect minutes.
    """
    from rust_ai_native.adapters.oracle.bench import bench

    return await bench(call, args)
