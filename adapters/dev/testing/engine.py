"""`cargo_test`: plain `cargo test`, reported without the noise."""

import difflib
import re

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.testing.libtest import cargo_test
from rust_ai_native.adapters.dev.testing.arguments import TestArgs
from rust_ai_native.adapters.dev.testing.results import TestReport
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


async def run_tests(call: Call, args: TestArgs) -> TestReport:
    call.journal.brief = True
    selection = await select_workspace(call, args)
    if args.package:
        selection = selection.only([selection.workspace.member(args.package)])
    # A doctest is named `src/lib.rs - item (line 3)`, but rustdoc splits a filter at spaces: its item must do.
    words = re.sub(r"^\S+\.rs - (\S+).*", r"\1", (args.filter or "").strip())
    # A binary's own harness, and rustdoc, would take such a filter for a flag, and no test's name starts that way.
    if any(word.startswith("-") for word in words.split()):
        return await _nothing_matches(call, selection, words)
    run = await cargo_test(call, selection, [*selection.flags(), "--no-fail-fast", *(["--", words] if words else [])])
    if words and not run.outcomes and not run.trouble:
        return await _nothing_matches(call, selection, words)
    failed, passed, ignored = run.named("failed"), run.count("passed"), run.count("skipped")
    status: Status = "red" if failed or run.broken else "refused" if run.trouble else "green"
    outcome = run.trouble or f"{passed} passed, {len(failed)} failed, {ignored} ignored"
    if status == "green" and words and not passed:
        status, outcome = "red", f"nothing ran: all {ignored} test(s) that match `{words}` are ignored"
    return TestReport(
        status=status,
        verdict=f"cargo test: {status}: {outcome}",
        passed=passed,
        ignored=ignored,
        failed=failed,
        errors=[*map(run.failure, failed), *run.errors],
    )


async def _nothing_matches(call: Call, selection: Selection, words: str) -> TestReport:
    argv = ("cargo", "test", *selection.flags(), "--", "--list", "--format=terse")
    listed = await call.run(toolchain.command(call.root, *argv, stdout="keep"))
    lines = listed.stdout.decode(errors="replace").splitlines()
    names = {line.removesuffix(": test") for line in lines if line.endswith(": test")}

    def likeness(name: str) -> float:
        return max(difflib.SequenceMatcher(None, words, part).ratio() for part in (name, name.rpartition("::")[2]))

    near = await call.in_thread(lambda: sorted(sorted(names), key=likeness, reverse=True)[:5])
    return TestReport(
        status="red", verdict=f"cargo test: red: no test matches `{words}`", passed=0, ignored=0, near=near
    )
