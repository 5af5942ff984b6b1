"""Measuring an engine of `tcg_validate` against cargo, over a corpus of drafts."""

import math
import re
import time
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.oracle.benchmark.arguments import BenchArgs
from rust_ai_native.adapters.oracle.benchmark.results import Benched, CaseResult
from rust_ai_native.adapters.oracle.errors import WorkspaceUnloadable
from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.engine import validate
from rust_ai_native.adapters.oracle.validation.results import Validation
from rust_ai_native.adapters.oracle.validation.rustc import check_declared
from rust_ai_native.adapters.project.documents import pretty_json, read_json, read_text
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.session import open_shadow
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.fields import SOURCE_BYTES

# The analyzer's code, then rustc's for the same fault.
_CODE_MAP = {"E0308": "E0308", "E0425": "E0425", "E0107": "E0061", "E0559": "E0609", "E0063": "E0063", "E0599": "E0599"}
_ROUNDS = 3
_REPORT = re.compile(rb'\s*\{.*"cold_init_ms":', re.DOTALL)


class _Expected(Struct, frozen=True):
    cargo_codes: list[str] = []
    conform_rules: list[str] = []
    known_gap: bool = False
    compiles: bool | None = None
    """Needed only for a draft that rustc rejects without a code."""


class _Case(Struct, frozen=True):
    name: str
    file: str
    content_from: str | None = None
    expect: _Expected = _Expected()


class _Draft(Struct, frozen=True):
    case: _Case
    file: str
    text: str | None


async def bench(call: Call, args: BenchArgs) -> Benched:
    report = _located(call, args.report)
    if report.is_dir():
        raise Refusal(f"`{args.report}` is a folder; name the file to write the report to")
    if report.is_file() and report.stat().st_size and not _is_a_report(report):
        raise Refusal(f"`{args.report}` is not a bench report, so it was not replaced; name another file, or delete it")
    drafts = _load_corpus(call, _located(call, args.corpus))
    cold, _ = await _timed(call, drafts[0].file, drafts[0].text, args.engine)
    cases: list[CaseResult] = []
    for draft in drafts:
        call.state.activity = f"case {len(cases) + 1} of {len(drafts)}, {draft.case.name}"
        cases.append(await _run(call, draft, args.engine))
    failed = [case for case in cases if not case.passed]
    times = sorted(each for case in cases for each in case.warm_ms)
    median, tail = (times[math.floor((len(times) - 1) * share + 0.5)] for share in (0.5, 0.95))
    agreement = f"{len(cases) - len(failed)}/{len(cases)}"
    written = {
        "cold_init_ms": cold,
        "validate_p50_ms": median,
        "validate_p95_ms": tail,
        "agreement": agreement,
        "code_map": list(_CODE_MAP.items()) if args.engine == "analyzer" else [],
        "cases": cases,
        "engine": args.engine,
    }
    call.wrote(report)
    write_atomic(report, pretty_json(written))
    speed = f"cold {cold} ms, warm p50 {median} ms / p95 {tail} ms"
    return Benched(
        status="red" if failed else "green",
        verdict=f"bench: agreement {agreement} — {speed}; report at {args.report}",
        engine=args.engine,
        agreement=agreement,
        report=str(report),
        cases=sorted(cases, key=lambda case: case.passed),
    )


def _located(call: Call, path: str) -> Path:
    return call.path(path) if call.place.confined else Path(path).absolute()


def _is_a_report(path: Path) -> bool:
    with open(path, "rb") as file:
        return _REPORT.match(file.read(100)) is not None


def _load_corpus(call: Call, corpus: Path) -> list[_Draft]:
    """All of it, so that a bad case is refused before any is run."""
    drafts = []
    for path in sorted((corpus / "cases").glob("*.json")):
        case = read_json(call.path(str(path)), _Case)
        file, text = relative_file(call.root, case.file), None
        if case.content_from is not None:
            source = call.path(str(corpus / case.content_from))
            if source.is_file() and source.stat().st_size > SOURCE_BYTES:
                raise Refusal(f"{source} is over the limit of {SOURCE_BYTES} bytes; use a smaller draft")
            text = read_text(source)
        if not file.endswith(".rs"):
            raise Refusal(f"{path}: `{case.file}` is not a Rust source file; give a `file` that ends in .rs")
        text_of(call.root, file, text)
        drafts.append(_Draft(case, file, text))
    if not drafts:
        raise Refusal(f"{corpus} holds no cases/*.json; name a corpus with at least one case")
    return drafts


async def _run(call: Call, draft: _Draft, engine: Engine) -> CaseResult:
    times = []
    for _ in range(_ROUNDS):
        if engine == "analyzer" and draft.text is not None:
            # Asked about the same text again, it would answer from memory. The shadow forgets a draft by itself.
            await _timed(call, draft.file, None if (call.root / draft.file).exists() else "", engine)
        took, answer = await _timed(call, draft.file, draft.text, engine)
        times.append(took)
    try:
        async with open_shadow(call) as shadow:
            outcome, _ = await check_declared(call, shadow, Drafts({draft.file: draft.text}))
    except Unloadable as error:
        raise WorkspaceUnloadable(str(error)) from None
    return _compared(draft.case, answer, outcome, times)


async def _timed(call: Call, file: str, text: str | None, engine: Engine) -> tuple[int, Validation]:
    started = time.perf_counter()
    drafts = Drafts({file: text})
    while (answer := await validate(call, lambda: drafts, engine, math.inf)).status == "running":
        pass  # The analyzer is loading, and each call has waited for it.
    return round(1000 * (time.perf_counter() - started)), answer


def _compared(case: _Case, answer: Validation, outcome: Outcome, times: list[int]) -> CaseResult:
    expect = case.expect
    oracle = {each.code for each in answer.diagnostics if each.category == "error"}
    mapped = {_CODE_MAP.get(code, code) for code in oracle} if answer.engine == "analyzer" else oracle
    cargo, expected = _numbered({each.code for each in outcome.errors}), set(expect.cargo_codes)
    rules = {finding.rule for finding in answer.conform_findings if not finding.baselined}
    compiles = not expected if expect.compiles is None else expect.compiles
    as_expected = cargo == expected and outcome.passed == compiles
    agrees = _numbered(mapped) == cargo and outcome.passed == (not oracle)
    sets = f"oracle {sorted(mapped)}, cargo {sorted(cargo)}, expected {sorted(expected)}"
    if not outcome.passed and not cargo:
        sets += f"; cargo fails with no code: {outcome.errors[0].message}"
    if answer.status == "refused" or answer.degraded:
        passed, detail = False, f"not checked: {answer.not_checked[0]}"
    elif not expect.known_gap:
        missing = sorted(set(expect.conform_rules) - rules)
        passed = agrees and as_expected and not missing
        detail = "existence-grain agreement" if passed else sets + (f"; rules not found: {missing}" if missing else "")
    elif as_expected and not compiles and not oracle:
        passed, detail = True, "documented gap holds: oracle silent, cargo speaks"
    elif as_expected and not compiles and agrees and answer.engine == "rustc":
        passed, detail = True, "documented gap closed by rustc"
    else:
        passed, detail = False, f"GAP MOVED: {sets}"
    return CaseResult(
        name=case.name,
        passed=passed,
        known_gap=expect.known_gap,
        oracle_codes=sorted(oracle),
        mapped_codes=sorted(mapped),
        cargo_codes=sorted(cargo),
        conform_rules=sorted(rules),
        warm_ms=times,
        detail=detail,
    )


def _numbered(codes: set[str]) -> set[str]:
    return {code for code in codes if re.fullmatch(r"E\d+", code)}
