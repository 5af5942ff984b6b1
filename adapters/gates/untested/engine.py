"""`untested`, as a tool and as a step of the floor."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.gates.changed import select_affected
from rust_ai_native.adapters.gates.loosening.edits import read_edits
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.adapters.gates.testing.known import Known, load_known, new_failures
from rust_ai_native.adapters.gates.untested.arguments import UntestedArgs
from rust_ai_native.adapters.gates.untested.judging import ChangedFile, Fate, JudgedLines, judge_file
from rust_ai_native.adapters.gates.untested.llvm import find_llvm
from rust_ai_native.adapters.gates.untested.measuring import Counts, Measured, as_lcov, measure
from rust_ai_native.adapters.gates.untested.results import Gap, UntestedReport
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.paths import TESTS_BASELINE
from rust_ai_native.adapters.unchecked.gaps import inactive_in
from rust_ai_native.adapters.unchecked.modules import module_tree
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status

_GAPS_IN_A_FLOOR = 8


async def untested(call: Call, args: UntestedArgs) -> UntestedReport:
    call.journal.brief = True
    everything = await select_workspace(call, args)
    edits = await read_edits(call, everything.workspace, args.base)
    return await _report(call, everything, edits.texts, lcov=call.path(args.lcov) if args.lcov else None)


async def check_untested(
    call: Call, selection: Selection, base: str | None = None, before: Mapping[str, str | None] | None = None
) -> StepOutcome:
    """The floor's step. `before` has the earlier texts of the changed files, if they are not those of a commit."""
    before = (await read_edits(call, selection.workspace, base)).texts if before is None else before
    everything = replace(selection, packages=selection.built_packages, whole=True, builds_workspace=False)
    report = await _report(call, everything, before)
    gaps = report.gaps()
    if gaps[_GAPS_IN_A_FLOOR:]:
        gaps[_GAPS_IN_A_FLOOR:] = [f"{len(gaps) - _GAPS_IN_A_FLOOR} more gap(s), which `untested` lists"]
    if report.status == "green":
        return StepOutcome("green", report.summary, not_checked=gaps)
    failed = [*(f"FAILED {name}" for name in report.failed), *(f"UNTESTED {each}" for each in gaps)]
    return StepOutcome(report.status, report.summary, failed, report.errors)


async def _report(
    call: Call, everything: Selection, before: Mapping[str, str | None], lcov: Path | None = None
) -> UntestedReport:
    old = {name: text for name, text in before.items() if name.endswith(".rs")}
    new = {name: saved_text(call.root / name) for name in old if call.place.holds(name)}
    changed = await git.changed_lines(call, old, new)
    if not changed and not lcov:
        summary = "no line of Rust was added or changed"
        return UntestedReport(status="green", verdict=f"untested: {summary}", summary=summary)
    llvm = await find_llvm(call)
    paths = {os.path.normpath(call.root / name) for name in changed}
    selection = await take_turn(call, everything if lcov else await select_affected(call, everything, paths))
    known = load_known(baseline) if (baseline := call.path(TESTS_BASELINE)).exists() else {}
    measured = await measure(call, selection, llvm, known)
    run = measured.run
    if run.trouble:
        status: Status = "red" if run.broken else "refused"
        return UntestedReport(status=status, verdict=f"untested: {run.trouble}", summary=run.trouble, errors=run.errors)
    if lcov:
        write_atomic(lcov, as_lcov(_of_the_project(call, selection, measured.counts)))
    texts = {name: new[name] or "" for name in changed}
    judged = await call.in_thread(_judge, call, selection, measured, texts, changed)
    return _summed_up(judged, measured, known, is_gate=load_settings(call.root).test.untested == "red")


def _judge(
    call: Call, selection: Selection, measured: Measured, texts: dict[str, str], changed: dict[str, list[int]]
) -> list[JudgedLines]:
    assert measured.run.messages
    inactive = inactive_in(call, as_tested(selection), measured.run.messages)
    routes = module_tree(call, selection.packages).routes
    judged: list[JudgedLines] = []
    for name, lines in changed.items():
        path = os.path.normpath(call.root / name)
        kinds = {kind for route in routes.get(path, ()) for kind in route.target.kind}
        counts = measured.counts.get(os.path.realpath(path), {})
        parts = [each for each in inactive if each.file == path and (each.lines or not counts)]
        is_build_code = bool(kinds) and kinds <= {"custom-build", "proc-macro"}
        judged += judge_file(ChangedFile(name, texts[name], lines, counts, parts, is_build_code))
    return sorted(judged, key=lambda each: -each.count)


def _summed_up(judged: list[JudgedLines], measured: Measured, known: Known, *, is_gate: bool) -> UntestedReport:
    def count(fate: Fate) -> int:
        return sum(each.count for each in judged if each.fate == fate)

    def gaps(fate: Fate) -> list[Gap]:
        return [each.gap for each in judged if each.fate == fate]

    ran, changed, failed = count("ran"), count("ran") + count("not run"), new_failures(measured.run, known)
    parts = [f"{ran} of {changed} changed lines ran"]
    parts += [f"{count(fate)} more {fate}" for fate in ("not compiled", "not measured") if count(fate)]
    parts += [f"{len(failed)} test(s) failed"] if failed else []
    return UntestedReport(
        status="red" if failed or (is_gate and ran < changed) else "green",
        verdict=f"untested: {'; '.join(parts)}",
        summary="; ".join(parts),
        changed=changed,
        ran=ran,
        not_run=gaps("not run"),
        not_compiled=gaps("not compiled"),
        not_measured=gaps("not measured"),
        failed=failed,
        errors=measured.run.failures(failed),
    )


def _of_the_project(call: Call, selection: Selection, counts: Counts) -> Counts:
    """Macros bring in lines of std and of dependencies, and build scripts generate some."""
    workspace = selection.workspace
    generated = tuple(f"{os.path.realpath(each)}/" for each in (workspace.built, workspace.target_directory))
    files = (file for file in counts if file.startswith(f"{call.root}/") and not file.startswith(generated))
    return {file: counts[file] for file in files}
