"""Dropping the baselines' entries that are paid off. Nothing is added, and in doubt an entry stays."""

from typing import Any

from rust_ai_native.adapters.cargo.freshness import review_builds
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun, name_of
from rust_ai_native.adapters.conform import gate as conform
from rust_ai_native.adapters.conform.baseline import load_baseline
from rust_ai_native.adapters.gates import lint_baseline
from rust_ai_native.adapters.gates.lints import lint, linted_selections
from rust_ai_native.adapters.gates.moved import renamed_baselines
from rust_ai_native.adapters.gates.testing.building import build_tests
from rust_ai_native.adapters.gates.testing.known import Known, load_known
from rust_ai_native.adapters.gates.testing.suite import Suite, run_suite
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.specmap import gate as specmap
from rust_ai_native.adapters.specmap.config import load_config
from rust_ai_native.adapters.unchecked.drafts import inactive_texts
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


def record_moves(call: Call, changes: Changes) -> None:
    written = []
    for original, content in renamed_baselines(call):
        original.write(content)
        written.append(original.path.relative_to(call.root).as_posix())
    changes.add("the entries of moved files renamed", *written)


def prune_conform(call: Call, changes: Changes) -> None:
    if load_baseline(call.path(paths.CONFORM_BASELINE)) and conform.check(call).stale:
        removed = conform.freeze(call, prune_only=True).removed
        changes.add(f"{len(removed)} paid-off finding(s) dropped", paths.CONFORM_BASELINE)


def prune_dispositions(call: Call, changes: Changes) -> None:
    original = read_for_edit(call.path(paths.SPECMAP_CONFIG))
    config = load_config(call)
    if not (config and config.dispositioned and (paid_off := specmap.paid_off_dispositions(call))):
        return
    import tomlkit

    document: Any = tomlkit.parse(original.text)
    for index in reversed(range(len(config.dispositioned))):
        if config.dispositioned[index].symbol in paid_off:
            del document["dispositioned"][index]
    original.rewrite(document.as_string())
    changes.add(f"{len(paid_off)} paid-off orphan(s) dropped", paths.SPECMAP_CONFIG)


async def prune_clippy(call: Call, selection: Selection, changes: Changes) -> None:
    """An entry for a warning that has shrunk is tightened to what is left of it."""
    original = read_for_edit(call.path(paths.CLIPPY_BASELINE))
    if not (baseline := lint_baseline.load_baseline(original.path)):
        return
    needed = lint_baseline.Baseline()
    with call.only_reading():
        await call.in_thread(review_builds, call, selection.workspace)
        for each in linted_selections(call, selection):
            linted = await lint(call, each, tolerant=True)
            if not linted.passed:
                raise Refusal("the code does not compile, so its warnings are unknown; `cargo_check` lists the errors")
            needed |= lint_baseline.still_needed(linted.diagnostics, baseline)
    unseen = baseline - needed
    files = {entry.file for entry in unseen}
    inactive = await call.in_thread(inactive_texts, call, linted_selections(call, selection), files) if files else {}
    # These may be of another platform or feature, where they still occur.
    needed.update({entry: count for entry, count in unseen.items() if entry.is_about(inactive)})
    if needed != baseline:
        original.write(lint_baseline.encoded(needed))
        gone = baseline.total() - needed.total()
        what = f"{gone} paid-off warning(s) dropped" if gone > 0 else "clippy baseline tightened"
        changes.add(what, paths.CLIPPY_BASELINE)


async def prune_tests(call: Call, selection: Selection, changes: Changes) -> None:
    """Those known to fail that now pass, under every configuration that runs them."""
    path = call.path(paths.TESTS_BASELINE)
    original = read_for_edit(path)
    known = load_known(path) if path.exists() else {}
    failing = {name for name, standing in known.items() if standing == "failing-known"}
    if not failing:
        return
    tested = [selection.under(each) for each in load_settings(call.root).configurations if each.run == "test"]
    with call.only_reading():
        await call.in_thread(review_builds, call, selection.workspace)
        # These tests alone are quick to run, and mostly still fail. One may also fail only beside the others.
        runs = [await _run_alone(call, each, known, failing) for each in (selection, *tested)]
        if _passing(runs) & failing:
            runs = [(await run_suite(call, each, known, doctests=False))[0] for each in (selection, *tested)]
    if paid_off := _passing(runs) & failing:
        registry = read_json(path, dict[str, Any])
        registry["entries"] = [entry for entry in registry["entries"] if entry["test"] not in paid_off]
        original.rewrite(pretty_json(registry).decode() + "\n")
        changes.add(f"{len(paid_off)} test(s) no longer listed as failing", paths.TESTS_BASELINE)


async def _run_alone(call: Call, selection: Selection, known: Known, tests: set[str]) -> TestRun:
    built = await build_tests(call, selection)
    if isinstance(built, TestRun):
        return built
    chosen = TestFilter(names=sorted(set(map(name_of, tests))), exact=True)
    run, _ = await Suite(call, selection, built, known, chosen=chosen).run()
    return run


def _passing(runs: list[TestRun]) -> set[str]:
    """The tests that passed in some run and failed in none."""
    if trouble := next((run.trouble for run in runs if run.trouble), None):
        raise Refusal(f"the tests did not run: {trouble}")
    passed = {test for run in runs for test in run.named("passed")}
    return passed - {test for run in runs for test in run.named("failed")}
