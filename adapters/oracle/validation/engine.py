"""A verdict on drafts: a compiler's diagnostics, and beside them the conform gate's findings."""

import math
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from functools import partial

import trio

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.oracle.errors import WorkspaceUnloadable
from rust_ai_native.adapters.oracle.validation.analysis import analyse_drafts
from rust_ai_native.adapters.oracle.validation.arguments import Engine, ValidateArgs
from rust_ai_native.adapters.oracle.validation.drafts import Drafts, drafts_of
from rust_ai_native.adapters.oracle.validation.enrichment import Enrichment, enrich
from rust_ai_native.adapters.oracle.validation.results import Validation
from rust_ai_native.adapters.oracle.validation.rustc import Compiled, compile_drafts
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.shadow.budget import BuildBudget
from rust_ai_native.adapters.shadow.first_build import StillBuilding
from rust_ai_native.adapters.shadow.session import Shadow, open_shadow
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.runs.run import MOST_PASSES
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile
from rust_ai_native.supervisor.tools.results import Status

WAIT_VARIABLE = "RUST_AI_NATIVE_RUSTC_WAIT_SECS"
_DEFAULT_WAIT_SECS = 45
"""Under the minute after which several hosts give up."""
_SHORTEST_WAIT_SECS = 5


async def validate_arguments(call: Call, args: ValidateArgs, overlays: Mapping[str, str]) -> Validation:
    # A command leaves no process behind to finish a build, so it waits however long that takes.
    wait = _wait_secs() if call.place.confined else math.inf
    return await validate(call, partial(drafts_of, call.root, args, overlays), args.engine, wait, args)


def _wait_secs() -> float:
    given = os.environ.get(WAIT_VARIABLE, str(_DEFAULT_WAIT_SECS))
    if not given.replace(".", "", 1).isdecimal():
        raise Refusal(f"{WAIT_VARIABLE} is `{given}`; set it to a number of seconds")
    return float(given)


async def validate(
    call: Call, make_drafts: Callable[[], Drafts], engine: Engine, wait: float, features: FeatureArguments | None = None
) -> Validation:
    """The verdict on the files as they are when it is given. Edits are applied anew if one changes meanwhile.

    `wait` is the seconds that a first build, or the analyzer's load, may take before the answer is `running`.
    """
    deadline = trio.current_time() + wait
    budget = BuildBudget()
    for _ in range(MOST_PASSES):
        drafts = await call.in_thread(make_drafts)
        # These are read before the shadow is ours. A stamp must come before the read, so the drafts are made again.
        early = [str(call.root / file) for file in (*drafts.judged, *configuration.OURS, *configuration.BASELINES)]
        tracker = Tracker()
        tracker.update(early)
        drafts = await call.in_thread(make_drafts)
        judge_by_gate = partial(call.in_thread, enrich, call, drafts.judged_texts(call.root), drafts.overlays)
        changed: list[str] = []
        if engine == "analyzer":
            async with meanwhile(call, judge_by_gate) as gate_result:
                compiled = await analyse_drafts(call, drafts, wait)
                gate = await gate_result()
        else:
            time_left = max(deadline - trio.current_time(), min(wait, _SHORTEST_WAIT_SECS))
            turn = open_shadow(call, features, time_left, budget=budget)
            compiled, gate, changed = await _by_rustc(call, turn, drafts, judge_by_gate, wait)
        changed = changed or sorted(tracker.update(early))
        if compiled.lacking == "running" or not changed:
            return _result(next(iter(drafts.judged)), compiled, gate)
    last = some_of([path.removeprefix(f"{call.root}/") for path in changed])
    raise Refusal(
        f"there is no current verdict: files changed during each of {MOST_PASSES} checks, last {last}; "
        "repeat the call once they are at rest"
    )


async def _by_rustc(
    call: Call,
    turn: AbstractAsyncContextManager[Shadow],
    drafts: Drafts,
    judge_by_gate: Callable[[], Awaitable[Enrichment]],
    wait: float,
) -> tuple[Compiled, Enrichment, list[str]]:
    """Also gives the saved files that changed during the check, which make its verdict one about other code."""
    try:
        async with turn as shadow:
            async with meanwhile(call, judge_by_gate) as gate_result:
                compiled = await compile_drafts(call, shadow, drafts)
                gate = await gate_result()
            return compiled, gate, await shadow.changed_files()
    except Unloadable as error:
        raise WorkspaceUnloadable(str(error)) from None
    except StillBuilding:
        reason = f"rustc has no answer after {wait:g} s, as a first build is still running; repeat the call"
        return Compiled("rustc", lacking="running", not_checked=[reason], degraded=True), await judge_by_gate(), []


def _result(file: str, compiled: Compiled, gate: Enrichment) -> Validation:
    new_findings = sum(not finding.baselined for finding in gate.findings)
    status: Status = "red" if compiled.errors or new_findings else compiled.lacking or "green"
    return Validation(
        status=status,
        verdict=f"{file}: {'; '.join(_clauses(file, compiled, gate, new_findings))}{compiled.verdict_suffix}",
        diagnostics=compiled.diagnostics,
        conform_findings=sorted(gate.findings, key=lambda finding: finding.baselined),
        advice=gate.advice,
        not_checked=compiled.not_checked + gate.not_checked,
        preexisting=compiled.preexisting,
        degraded=compiled.degraded,
        engine=compiled.engine,
        markers=[],
        facts=gate.facts,
    )


def _clauses(file: str, compiled: Compiled, gate: Enrichment, new_findings: int) -> list[str]:
    who, errors = "rustc" if compiled.engine == "rustc" else "rust-analyzer alone", compiled.errors
    clauses = []
    if errors:
        places = list(dict.fromkeys(each.file or file for each in errors if each.line))
        where = f" in {some_of(places)}" if places else ""
        clauses.append(f"{who} finds {len(errors)} error(s){where} {compiled.failed_build}".rstrip())
    elif not compiled.lacking:
        clauses.append(f"{who} finds no error")
    if warnings := len(compiled.diagnostics) - len(errors):
        clauses.append(f"{warnings} warning(s)")
    clauses += [f"judged as if {parent} had the `mod` that it still lacks" for parent in compiled.declared_in]
    if compiled.lacking:
        clauses.append(f"not checked: {compiled.not_checked[0]}")
    if gate.has_policy:
        clauses.append(f"{new_findings or 'no'} new conform finding(s)")
    else:
        clauses.append("no conform policy, so no rule ran")
    if compiled.preexisting:
        clauses.append(f"{len(compiled.preexisting)} old error(s) elsewhere")
    return clauses
