"""`cargo_test`: the verdict of `cargo test` on the chosen tests, reported without the noise."""

from functools import partial

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.run import run_doctests
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, TestRun, name_of
from rust_ai_native.adapters.cargo.turns import Need, take_turn
from rust_ai_native.adapters.dev.testing import snapshots
from rust_ai_native.adapters.dev.testing.arguments import TestArgs
from rust_ai_native.adapters.dev.testing.choice import TestChoice, choose
from rust_ai_native.adapters.dev.testing.results import TestReport
from rust_ai_native.adapters.dev.testing.unmatched import near_names, places_turned_off
from rust_ai_native.adapters.gates.testing.building import BuiltTests, build_tests
from rust_ai_native.adapters.gates.testing.remarks import remarks
from rust_ai_native.adapters.gates.testing.suite import Suite, run_binary
from rust_ai_native.adapters.unchecked.gaps import Gaps, find_gaps
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile
from rust_ai_native.supervisor.tools.results import Status


async def run_tests(call: Call, args: TestArgs) -> TestReport:
    call.journal.brief = True
    needs: Need = "other" if args.package or args.test or args.lib or args.doc else "tests"
    choice = choose(call, await take_turn(call, await select_workspace(call, args), needs), args)
    updated = None
    if args.update_snapshots and not _looks_like_a_flag(choice.words):
        async with call.writing():
            updated = await snapshots.update_snapshots(call, choice.selection, partial(_run_updating, call, choice))
        updated = call.with_earlier_writes(updated)
    report = await _run_chosen(call, choice)
    report.updated = updated
    if updated == []:
        report.notes.append("no snapshot changed")
    if snapshots.uses_insta(choice.selection):
        report.pending_snapshots = await call.in_thread(snapshots.pending_snapshots, call, choice.selection) or None
    if any("UPDATE_EXPECT=1" in error for error in report.errors):
        report.notes.append("expect-test has new snapshots; `update_snapshots` accepts them")
    return report


async def _run_chosen(call: Call, choice: TestChoice) -> TestReport:
    selection = choice.selection
    async with meanwhile(call, partial(find_gaps, call, [selection])) as gaps:
        built = await build_tests(call, selection, choice.targets, doctests=choice.doctests)
        if isinstance(built, TestRun):
            return _report(built, choice, Gaps())
        built = choice.part_of(built)
        if _looks_like_a_flag(choice.words):
            return await _nothing_matches(call, choice, built)
        found_gaps = await gaps()  # It asks cargo, which a test may want for itself.
        tested, documented = await Suite(call, selection, built, {}, chosen=choice.filter).run()
        run = tested + documented
        # A target with its own harness passes whatever the filter is, so that shows no match.
        has_match = any(name_of(each) != WHOLE_BINARY for each in run.outcomes) or run.count("failed")
        only_own_harnesses = run.outcomes and not any(binary.has_harness for binary in built.binaries)
        if choice.words and not (has_match or only_own_harnesses or run.trouble):
            return await _nothing_matches(call, choice, built)
        return _report(run, choice, found_gaps)


async def _run_updating(call: Call, choice: TestChoice) -> None:
    """A build that fails is left to the run that follows."""
    built = await build_tests(call, choice.selection, choice.targets, doctests=choice.doctests)
    if isinstance(built, TestRun):
        return
    built = choice.part_of(built)
    for env in snapshots.updating_runs(choice.selection):
        for binary in built.binaries:
            await run_binary(call, replace(binary, env=binary.env | env), choice.filter, {})
        invocations = [replace(each, env=each.env | env) for each in built.doctests]
        await run_doctests(call, invocations, choice.filter.names, choice.filter.flags())
    call.state.failures.clear()


def _looks_like_a_flag(words: str) -> bool:
    """A harness would take such a filter for an option, and no test's name starts that way."""
    return words.startswith("-")


def _report(run: TestRun, choice: TestChoice, gaps: Gaps) -> TestReport:
    failed, passed, ignored = run.named("failed"), run.count("passed"), run.count("skipped")
    status: Status = "red" if failed or run.broken else "refused" if run.trouble else "green"
    summary = run.trouble or f"{passed} passed, {len(failed)} failed, {ignored} ignored"
    if status == "green" and choice.words and not passed:
        status = "red"
        summary = f"nothing ran: all {ignored} test(s) that match `{choice.words}` are ignored; `ignored` runs them"
    return TestReport(
        status=status,
        verdict=f"cargo test: {status}: {summary}{gaps.verdict_suffix}",
        summary=summary,
        passed=passed,
        ignored=ignored,
        failed=failed,
        errors=[*run.failures(failed), *run.errors],
        output=_outputs_of_passes(run) if choice.filter.show_output else None,
        notes=remarks(run),
        not_checked=gaps.lines,
    )


def _outputs_of_passes(run: TestRun) -> list[str]:
    printed = [test_id for test_id in run.named("passed") if run.outputs.get(test_id, "").strip()]
    return [f"{test_id} printed:\n{run.output(test_id)}" for test_id in printed]


async def _nothing_matches(call: Call, choice: TestChoice, built: BuiltTests) -> TestReport:
    words = choice.words
    summary = f"no {'ignored ' if choice.filter.ignored == 'only' else ''}test matches `{words}`"
    near = []
    if places := await call.in_thread(places_turned_off, call, choice.selection, words):
        summary += f" in this build, but may in code that needs other `features`: {', '.join(places)}"
    else:
        near = await near_names(call, built.binaries, words)
    return TestReport(status="red", verdict=f"cargo test: red: {summary}", summary=summary, near=near)
