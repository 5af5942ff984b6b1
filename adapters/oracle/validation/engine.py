"""A verdict on drafts: a compiler's diagnostics, then the conform gate's findings."""

import math
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import msgspec
import trio

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.oracle import analyzer
from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.oracle.diagnostic import Diagnostic
from rust_ai_native.adapters.oracle.errors import NotReady, OracleError, WorkspaceUnloadable
from rust_ai_native.adapters.oracle.validation import rustc
from rust_ai_native.adapters.oracle.validation.arguments import Engine, ValidateArgs
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.enrichment import Enrichment, enrich
from rust_ai_native.adapters.oracle.validation.results import Validation
from rust_ai_native.adapters.oracle.validation.rustc import Compiled
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.shadow.session import StillBuilding
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile
from rust_ai_native.supervisor.tools.results import Status

WAIT_VARIABLE = "RUST_AI_NATIVE_RUSTC_WAIT_SECS"
_WAIT_SECS = 45
_ANALYZER_SECS = 45
_LOOKS_SLOW_SECS = 10
"""The analyzer takes a core for seconds as it loads, so it starts after rustc's answer unless that is this late."""
_STAND_IN_SECS = 10
"""With rustc's wait before it, just under the minute after which several hosts give up."""


async def validate_arguments(call: Call, args: ValidateArgs, overlays: Mapping[str, str]) -> Validation:
    file = relative_file(call.root, args.file)
    drafts = {file: args.content}
    for draft in args.drafts:
        if drafts.get(other := relative_file(call.root, draft.file)) is not None:
            raise Refusal(f"`{other}` has two drafts; give each file once")
        drafts[other] = draft.content
    if drafts[file] is None:
        drafts[file] = overlays.get(file)
    others = {name: text for name, text in overlays.items() if name not in drafts}
    # A command has nobody to finish a first build for, so it waits; and nobody to warm the analyzer for.
    served = call.place.confined
    wait_limit = None if served else math.inf
    return await validate(call, Drafts(drafts, others), args.engine, args, wait_limit, warm_up=served)


async def validate(
    call: Call,
    drafts: Drafts,
    engine: Engine = "rustc",
    features: FeatureArguments | None = None,
    wait_limit: float | None = None,
    *,
    warm_up: bool = True,
) -> Validation:
    """After `wait_limit` seconds of a first build, the analyzer stands in for rustc."""
    for file in [*drafts.judged, *drafts.overlays]:
        if (call.root / file).is_dir() or any(map(os.path.isfile, (call.root / file).parents)):
            raise Refusal(f"`{file}` cannot be a file, as it is a folder or lies under a file; correct the path")
    texts = {file: text_of(call.root, file, text) for file, text in drafts.judged.items()}
    wait_limit = _wait_limit() if wait_limit is None else wait_limit
    async with meanwhile(call, partial(call.in_thread, enrich, call, texts, drafts.overlays)) as gate:
        if engine == "analyzer":
            compiled = await _by_analyzer(call, drafts, _ANALYZER_SECS if wait_limit < math.inf else None)
        else:
            compiled = await _by_rustc(call, drafts, features, wait_limit)
        validation = _verdict(next(iter(drafts.judged)), compiled, await gate())
    if warm_up and call.root not in (warmed := call.shared(_warmed_roots)):
        warmed.add(call.root)
        analyzer.warm_up(call)
    return validation


async def _by_rustc(call: Call, drafts: Drafts, features: FeatureArguments | None, wait_limit: float) -> Compiled:
    async def prepare_stand_in() -> None:
        await trio.sleep(min(_LOOKS_SLOW_SECS, wait_limit) if wait_limit < math.inf else wait_limit)
        analyzer.warm_up(call)

    try:
        async with meanwhile(call, prepare_stand_in):
            compiled = await rustc.compile_drafts(call, drafts, features, wait_limit)
    except Unloadable as error:
        raise WorkspaceUnloadable(str(error)) from None
    except StillBuilding:
        reason = f"rustc has no answer after {wait_limit:g} s, as a first build is still running; repeat the call"
        compiled = Compiled("rustc", [], lacking="running", not_checked=[reason], hidden=True)
    if not compiled.hidden:
        return compiled
    try:
        stand_in = await _by_analyzer(call, drafts, _STAND_IN_SECS if wait_limit < math.inf else None)
    except OracleError as error:
        stand_in = Compiled("rustc", [], not_checked=[f"the analyzer cannot stand in: {error.kind} ({error.detail})"])
    return msgspec.structs.replace(
        compiled,
        engine=stand_in.engine,
        diagnostics=stand_in.diagnostics,
        not_checked=compiled.not_checked + stand_in.not_checked,
        degraded=True,
    )


async def _by_analyzer(call: Call, drafts: Drafts, wait_secs: float | None) -> Compiled:
    found: list[Diagnostic] = []
    gaps: dict[str, None] = {}
    for index, file in enumerate(drafts.judged):
        try:
            analysis = await analyzer.diagnostics(call, file, drafts.texts, wait_secs)
        except NotReady as error:
            return Compiled("analyzer", found, lacking="running", not_checked=[str(error)], degraded=True)
        found += [msgspec.structs.replace(each, file=file if index else None) for each in analysis.diagnostics]
        gaps |= dict.fromkeys(filter(None, [analysis.unchecked, analysis.unhealthy]))
    return Compiled("analyzer", found, lacking="refused" if gaps else None, not_checked=list(gaps), degraded=bool(gaps))


def _verdict(file: str, compiled: Compiled, gate: Enrichment) -> Validation:
    errors, new = compiled.errors, sum(not finding.baselined for finding in gate.findings)
    status: Status = "red" if errors or new else compiled.lacking or "green"
    who = "rustc" if compiled.engine == "rustc" else "rust-analyzer alone"
    if errors:
        places = ", ".join(list(dict.fromkeys(each.file or file for each in errors if each.line))[:5])
        parts = [f"{who} finds {len(errors)} error(s){places and f' in {places}'}"]
    else:
        parts = [] if compiled.lacking else [f"{who} finds no error"]
    parts += [f"judged as if {parent} had the `mod` that it still lacks" for parent in compiled.declared_in]
    parts += [f"not checked: {compiled.not_checked[0]}"] if compiled.lacking else []
    parts += [f"{new or 'no'} new conform finding(s)" if gate.judged else "there is no conform policy, so no rule ran"]
    parts += [f"{len(compiled.preexisting)} old error(s) elsewhere"] if compiled.preexisting else []
    return Validation(
        status=status,
        verdict=f"{file}: {'; '.join(parts)}",
        diagnostics=compiled.diagnostics,
        facts=gate.facts,
        markers=[],
        conform_findings=gate.findings,
        advice=gate.advice,
        degraded=compiled.degraded,
        engine=compiled.engine,
        not_checked=compiled.not_checked,
        preexisting=compiled.preexisting,
    )


def _warmed_roots() -> set[Path]:
    """Once is enough: an analyzer that stopped for want of use, or is missing, should not be tried after each call."""
    return set()


def _wait_limit() -> float:
    given = os.environ.get(WAIT_VARIABLE, str(_WAIT_SECS))
    if not given.replace(".", "", 1).isdecimal():
        raise Refusal(f"{WAIT_VARIABLE} is `{given}`; set it to a number of seconds")
    return float(given)
