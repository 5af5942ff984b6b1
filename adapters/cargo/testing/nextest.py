"""Running tests under nextest, from binaries that are already built, so that it takes no lock of cargo's."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack
from xml.parsers.expat import ExpatError

import msgspec
import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.output import CargoOutput
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing import nextest_results
from rust_ai_native.adapters.cargo.testing.junit import JunitCase, read_junit
from rust_ai_native.adapters.cargo.testing.nextest_config import arrange_report, filterset_of
from rust_ai_native.adapters.cargo.testing.nextest_results import SETUP_SCRIPT, TESTS_FAILED, NextestOutput
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

if TYPE_CHECKING:
    import psutil

_NO_TESTS = 4
_CONCLUSIVE = (0, _NO_TESTS, TESTS_FAILED)
_PASSES = re.compile(rb"^ +PASS \[.*\n", re.MULTILINE)
_PRINTING = (
    "--status-level=pass",
    "--final-status-level=flaky",
    "--failure-output=immediate",
    "--success-output=never",
)
# Variables that would change what nextest runs or prints, whatever our flags say.
_UNSET = dict.fromkeys(["NEXTEST_PROFILE", "NEXTEST_MESSAGE_FORMAT", "NEXTEST_SHOW_PROGRESS", "NEXTEST_NO_CAPTURE"])
# Our metadata has the members only, so nextest would warn of each other build script. Its link paths still count.
_BUILDING = _UNSET | {"NEXTEST_LOG": "error"}


class Plan(Struct, frozen=True, kw_only=True):
    """What to ask of nextest."""

    profile: str | None = None
    partition: str | None = None
    """Such as `hash:1/4`."""
    only: Sequence[str] = ()
    """Run just the tests with these names."""
    first: Sequence[str] = ()
    """Start the tests with these names before the others."""
    max_failures: int | None = None
    """Start no test once this many have failed."""

    @property
    def is_first_shard(self) -> bool:
        return self.partition is None or self.partition.partition(":")[2].startswith("1/")


async def describe_binaries(
    call: Call, selection: Selection, targets: Sequence[str], binary_ids: Collection[str]
) -> bytes:
    """nextest's own account of these binaries, for `run`. Refuses if nextest is missing."""
    output = CargoOutput(call, selection.workspace)
    shown = ["cargo", "nextest", "list", *selection.flags(), *(targets or selection.test_target_flags())]
    with scratch() as folder:
        metadata = folder / "cargo.json"
        metadata.write_bytes(selection.workspace.document)
        argv = [*shown, f"--cargo-metadata={metadata}", "--list-type=binaries-only", "--message-format=json"]
        command = toolchain.command(
            call.root, *argv, env=_BUILDING, stdout="keep", watch=output.watch, shown=shown, scrap=[folder]
        )
        finished = await call.run(command)
    toolchain.require_present("cargo-nextest", finished)
    if not finished.ok:
        raise Refusal(f"nextest {finished.ending} while listing the test binaries:\n{_words_of(finished)}")
    document = msgspec.json.decode(finished.stdout, type=dict[str, Any])
    document["rust-binaries"] = {key: each for key, each in document["rust-binaries"].items() if key in binary_ids}
    return msgspec.json.encode(document)


async def run(call: Call, selection: Selection, binaries: bytes, plan: Plan) -> TestRun:
    with scratch() as folder:
        reporting = arrange_report(Path(selection.workspace.workspace_root), folder, plan.profile, plan.first)
        document = await _graph(call) if reporting.needs_graph else selection.workspace.document
        (folder / "cargo.json").write_bytes(document)
        (folder / "binaries.json").write_bytes(binaries)
        inputs = [f"--cargo-metadata={folder}/cargo.json", f"--binaries-metadata={folder}/binaries.json"]
        inputs += [f"--filterset={filterset_of(plan.only)}"] if plan.only else []
        shard = [f"--partition={plan.partition}"] if plan.partition else []
        ended: dict[str, Finished] = {}
        output = NextestOutput()
        call.state.name_tests = _running_tests

        async def nextest(action: str, flags: Sequence[str], **options: Unpack[toolchain.Options]) -> None:
            options["shown"] = shown = ["cargo", "nextest", action, *shard]
            options["env"] = _UNSET
            argv = [*shown, *flags, *inputs, *reporting.flags, "--color=never"]
            ended[action] = await call.run(replace(toolchain.command(call.root, *argv, **options), lingers=True))

        async with trio.open_nursery() as nursery:
            if not plan.only:
                nursery.start_soon(partial(nextest, "list", ["--message-format=json"], stdout="keep", quiet=True))
            stopping = f"--max-fail={plan.max_failures}" if plan.max_failures else "--no-fail-fast"
            watch = partial(_follow, call, output)
            await nextest("run", [stopping, *_PRINTING], watch=watch, omit=_PASSES, scrap=[folder])
        cases = await call.in_thread(_read_report, reporting.junit)
    call.state.timings |= {test_id: case.seconds for test_id, case in cases.items() if not case.skipped}
    return _conclude(cases, output, ended["run"], ended.get("list"), plan)


def _read_report(path: Path) -> dict[str, JunitCase]:
    try:
        with path.open("rb") as file:
            return read_junit(iter(partial(file.read, 1024 * 1024), b""))
    except (FileNotFoundError, ExpatError):
        return {}  # No report, or half of one. The list of tests then shows what is missing.


def _conclude(
    cases: dict[str, JunitCase], output: NextestOutput, ran: Finished, listed: Finished | None, plan: Plan
) -> TestRun:
    result = nextest_results.results_of(cases, output)
    if failed := next((each for each in (ran, listed) if each and each.code not in _CONCLUSIVE), None):
        scripts = {name: case for name, case in cases.items() if name.startswith(SETUP_SCRIPT) and case.failed}
        result.errors = [f"{name} failed:\n{case.output}" for name, case in scripts.items()] or [_words_of(failed)]
        result.trouble = "a setup script of nextest failed" if scripts else f"nextest {failed.ending}"
        return result
    missing = nextest_results.add_skipped(result, listed.stdout) if listed else []
    if missing and plan.max_failures and result.count("failed") >= plan.max_failures:
        result.not_run = [f"{len(missing)} test(s)"]
    elif missing:
        result.trouble = f"nextest stopped before {len(missing)} test(s) had a result, such as {missing[0]}"
    elif nextest_results.has_unnamed_failure(result, output, ran.code):
        result.trouble = "nextest was interrupted, or counted a failure that its report does not name"
        result.errors = [_words_of(ran)]
    return result


def _words_of(finished: Finished) -> str:
    return finished.output.text().strip()


def _follow(call: Call, output: NextestOutput, line: str) -> None:
    state, was_due, was_done, had_failed = call.state, output.due, output.done, len(output.failures)
    output.watch(line)
    if output.due is not None:
        state.total = (state.total or 0) + output.due - (was_due or 0)
        state.done = (state.done or 0) + output.done - was_done
        state.failures += output.failures[had_failed:]


def _running_tests(processes: "list[psutil.Process]") -> list[str]:
    names = set()
    for process in processes:
        with suppress(Exception):  # psutil can raise anything about another process.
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
