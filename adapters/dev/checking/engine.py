"""`cargo check` or clippy in the user's own target folder, where the work also serves their next build."""

from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import BuildResult, CargoBuild, run_build
from rust_ai_native.adapters.cargo.dev_features import dev_dependencies_change_features, without_dev_dependencies
from rust_ai_native.adapters.cargo.messages import Diagnostic, Messages
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.turns import Need, take_turn
from rust_ai_native.adapters.dev.checking.arguments import CargoCheckArgs
from rust_ai_native.adapters.dev.checking.results import CheckReport
from rust_ai_native.adapters.gates.lints import judge_lints
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.adapters.unchecked.gaps import find_gaps
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile


class _Compiled(Struct, frozen=True):
    passed: bool
    shown: list[Diagnostic]
    messages: Messages
    remark: str = ""


async def check(call: Call, args: CargoCheckArgs) -> CheckReport:
    needs: Need = "lints" if args.clippy and not args.package else "other"
    selection = await take_turn(call, await select_workspace(call, args), needs)
    if args.package:
        selection = selection.only([selection.workspace.member(args.package)])
    call.journal.brief = True
    selections = [selection]
    async with (
        meanwhile(call, partial(dev_dependencies_change_features, call, selection)) as features_differ,
        # Reading the sources and asking git need not wait for the build. The answer below then takes little time.
        meanwhile(call, partial(find_gaps, call, [selection])) as early_gaps,
    ):
        compiled = await (_clippy(call, selection) if args.clippy else _check(call, selection))
        if compiled.passed and await features_differ():
            selections.append(without_dev_dependencies(selection))
            plain = await _cargo_check(call, selections[-1])
            if not plain.passed:
                remark = "; it builds only with the features that dev-dependencies turn on"
                compiled = _Compiled(False, plain.messages.errors, compiled.messages, remark)
        await early_gaps()
    gaps = await find_gaps(call, selections, messages=[compiled.messages])
    spelling = Spelling(call.root, selection.workspace.workspace_root)
    errors = sum(each.is_error for each in compiled.shown)
    subject = f"cargo {'clippy' if args.clippy else 'check'}{f' of {args.package}' if args.package else ''}"
    counts = f"{errors} error(s), {len(compiled.shown) - errors} warning(s)"
    return CheckReport(
        status="green" if compiled.passed else "red",
        verdict=f"{subject}: {counts}{compiled.remark}{gaps.verdict_suffix}",
        diagnostics=[replace(spelling.of(each), end_line=None, end_character=None) for each in compiled.shown],
        not_checked=gaps.lines,
    )


async def _check(call: Call, selection: Selection) -> _Compiled:
    built = await _cargo_check(call, selection)
    return _Compiled(built.passed, built.messages.diagnostics, built.messages)


async def _clippy(call: Call, selection: Selection) -> _Compiled:
    linted, comparison = await judge_lints(call, selection, keep_going=True)
    if comparison is not None:
        remark = f" beyond the {comparison.covered.total()} that the baseline accepts"
        return _Compiled(not comparison.new, comparison.new, linted.messages, remark)
    shown = linted.messages.diagnostics if linted.passed else linted.messages.errors
    return _Compiled(linted.passed, shown, linted.messages)


async def _cargo_check(call: Call, selection: Selection) -> BuildResult:
    flags = [*selection.flags(), *selection.target_flags(), "--keep-going"]
    return await run_build(call, selection.workspace, CargoBuild("check", flags))
