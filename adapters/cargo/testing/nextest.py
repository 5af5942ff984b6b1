"""Running tests under nextest. Verdicts come from its JUnit report and its list, never from what it prints.

The build is a step of its own, so that other cargo commands can start while the tests run.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.parsers.expat import ExpatError

import msgspec
import trio
from msgspec import Struct

from rust_ai_native.adapters.cargo.output import CargoOutput
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.junit import Case, read_junit
from rust_ai_native.adapters.cargo.testing.nextest_config import Reporting, arrange_report
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

if TYPE_CHECKING:
    import psutil

_CONCLUSIVE = (0, 4, 100)
"""All passed; nothing to run; a test failed, or the run was interrupted."""
_BUILD_FAILED = 101
_STARTING = re.compile(r" +Starting (\d+) tests? across")
_FINISHED = re.compile(r" *((?:TRY \d+ )?[A-Z][A-Z0-9 +/-]*?) \[[ \d.]+s\] \( *(\d+)/\d+\) (.+)")
_PASSES = re.compile(rb"^ +PASS \[.*\n", re.MULTILINE)
# Variables that would change what nextest runs or prints, whatever our flags say.
_UNSET = dict.fromkeys(["NEXTEST_PROFILE", "NEXTEST_MESSAGE_FORMAT", "NEXTEST_SHOW_PROGRESS", "NEXTEST_NO_CAPTURE"])
# Our metadata has the members only, so nextest would warn of each other build script. Its link paths still count.
_BUILDING = _UNSET | {"NEXTEST_LOG": "error"}


class Plan(Struct, frozen=True, kw_only=True):
    profile: str | None = None
    partition: str | None = None


class Built(Struct, frozen=True):
    """nextest's list of test binaries."""

    document: dict[str, Any]

    @property
    def binaries(self) -> dict[str, Any]:
        binaries: dict[str, Any] = self.document["rust-binaries"]
        return binaries

    def without(self, ids: set[str]) -> "Built":
        return Built(self.document | {"rust-binaries": {k: v for k, v in self.binaries.items() if k not in ids}})


class _Match(Struct):
    status: str
    reason: str | None = None


class _Listed(Struct, rename="kebab"):
    filter_match: _Match


class _Suite(Struct):
    status: str = "listed"
    testcases: dict[str, _Listed] = {}


class _Listing(Struct, rename="kebab"):
    rust_suites: dict[str, _Suite]


async def build(call: Call, selection: Selection) -> Built | TestRun:
    """The binaries, or the run that stands for a failed build. Refuses if nextest is missing."""
    output = CargoOutput(call, selection.workspace)
    with scratch() as folder:
        metadata = folder / "cargo.json"
        metadata.write_bytes(selection.workspace.document)
        shown = ["cargo", "nextest", "list", *selection.flags()]
        listing = [f"--cargo-metadata={metadata}", "--list-type=binaries-only", "--message-format=json"]
        options: dict[str, Any] = {"stdout": "keep", "watch": output.watch, "shown": shown, "scrap": [folder]}
        finished = await call.run(toolchain.command(call.root, *shown, *listing, env=_BUILDING, **options))
    toolchain.require_present("cargo-nextest", finished)
    if finished.ok:
        return Built(msgspec.json.decode(finished.stdout))
    broken = finished.code == _BUILD_FAILED and not output.killed_or_out_of_space
    trouble = "the tests do not build" if broken else f"nextest {finished.ending} while building"
    return TestRun(errors=output.errors, trouble=trouble, broken=broken)


async def run(call: Call, selection: Selection, built: Built, plan: Plan) -> TestRun:
    with scratch() as folder:
        reporting = arrange_report(Path(selection.workspace.workspace_root), folder, plan.profile)
        document = await _graph(call) if reporting.needs_graph else selection.workspace.document
        (folder / "cargo.json").write_bytes(document)
        (folder / "binaries.json").write_bytes(msgspec.json.encode(built.document))
        ended: dict[str, Finished] = {}
        call.state.name_tests = _running

        async def nextest(action: str, *flags: str, **options: Any) -> None:
            shard = [f"--partition={plan.partition}"] if plan.partition else []
            inputs = [f"--cargo-metadata={folder}/cargo.json", f"--binaries-metadata={folder}/binaries.json"]
            shown = ["cargo", "nextest", action, *shard, *flags[:1]]
            argv = [*shown, *flags[1:], *inputs, *reporting.flags, "--color=never"]
            ended[action] = await call.run(toolchain.command(call.root, *argv, env=_UNSET, shown=shown, **options))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: nextest("list", "--message-format=json", stdout="keep", quiet=True))
            printing = ("--status-level=pass", "--failure-output=immediate", "--success-output=never")
            await nextest("run", "--no-fail-fast", *printing, watch=_progress(call), omit=_PASSES, scrap=[folder])
        return await call.in_thread(_conclude, call, ended["run"], ended["list"], reporting)


def _conclude(call: Call, ran: Finished, listed: Finished, reporting: Reporting) -> TestRun:
    cases: dict[str, Case] = {}
    with suppress(FileNotFoundError, ExpatError):  # No report, or half of one: the missing results are found below.
        cases = read_junit(reporting.junit)
    result = TestRun()
    for name, case in cases.items():
        if case.failed:
            result.outputs[name] = case.reason if "panicked at" in case.reason else f"{case.reason}\n{case.printed}"
        if not name.startswith("@setup-script:") and not case.skipped:
            result.outcomes[name] = "failed" if case.failed else "passed"
            call.state.timings[name] = case.seconds
    if failed := next((each for each in (ran, listed) if each.code not in _CONCLUSIVE), None):
        scripts = [name for name in result.outputs if name.startswith("@setup-script:")]
        result.errors = [result.failure(name) for name in scripts] or [failed.output.text().strip()[-4000:]]
        result.trouble = "a setup script of nextest failed" if scripts else f"nextest {failed.ending}"
        return result
    if unrun := _add_skips(result, msgspec.json.decode(listed.stdout, type=_Listing)):
        result.trouble = f"nextest stopped before {len(unrun)} test(s) had a result, such as {unrun[0]}"
    elif ran.code == 100 and not result.count("failed"):
        result.trouble = "nextest failed, or was interrupted, without naming a failed test"
        result.errors = [ran.output.text().strip()[-4000:]]
    return result


def _add_skips(result: TestRun, listing: _Listing) -> list[str]:
    """JUnit omits skipped tests. Gives the tests that were due to run and have no result."""
    unrun = []
    for binary, suite in listing.rust_suites.items():
        result.filtered += suite.status != "listed"
        for name, test in suite.testcases.items():
            test_id, match = f"{binary} {name}", test.filter_match
            if match.status == "matches":
                unrun += [] if test_id in result.outcomes else [test_id]
            elif match.reason == "partition":
                result.elsewhere.add(test_id)
            else:
                result.outcomes[test_id] = "skipped"
                result.filtered += match.reason != "ignored"
    return unrun


def _progress(call: Call) -> Callable[[str], None]:
    state = call.state
    count = 0

    def watch(line: str) -> None:
        nonlocal count
        # A failed test's output may look like a status line, but hardly with the next number.
        if (found := _FINISHED.match(line)) and int(found[2]) == count + 1:
            count += 1
            state.done = (state.done or 0) + 1
            if not found[1].endswith(("PASS", "LEAK")) or "FAIL" in found[1]:
                state.failures.append(found[3])
        elif not count and (found := _STARTING.match(line)):
            state.done, state.total = state.done or 0, (state.total or 0) + int(found[1])

    return watch


def _running(processes: "list[psutil.Process]") -> list[str]:
    import psutil

    names = set()
    for process in processes:
        with suppress(psutil.Error):
            environment = process.environ()
            if "NEXTEST_TEST_NAME" in environment:
                names.add(f"{environment.get('NEXTEST_BINARY_ID')} {environment['NEXTEST_TEST_NAME']}")
    return sorted(names)


async def _graph(call: Call) -> bytes:
    argv = ("cargo", "metadata", "--format-version=1", "--all-features")
    finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
    if not finished.ok:
        raise Refusal(f"cargo cannot resolve the graph that nextest's filtersets need:\n{finished.output.text()}")
    return finished.stdout
