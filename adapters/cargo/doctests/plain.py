"""Running doctests with rustdoc, as cargo would. Its verdict is the one that counts."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio
from msgspec.structs import replace
from trio.lowlevel import wait_readable

from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.messages import from_first_error
from rust_ai_native.adapters.cargo.testing.outcomes import WHOLE_BINARY, Outcome, TestRun
from rust_ai_native.adapters.cargo.testing.printed import PROGRESS, PrintedReport
from rust_ai_native.adapters.cargo.testing.record import read_record
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.tools.call import Call


async def run_rustdoc(call: Call, invocation: Invocation, test_arguments: Sequence[str] = ()) -> TestRun:
    """`test_arguments` are libtest's flags and filters. rustdoc splits each at its spaces."""
    async with _record_pipe() as (pipe, record):
        # Under a runner, merged doctests and their harness may be on another machine.
        keeps_record = "--test-runtool" not in invocation.arguments and len(str(pipe).split()) == 1
        logfile = [f"--logfile={pipe}"] if keeps_record else []
        finished, printed = await _run(call, invocation, test_arguments, logfile)
    if keeps_record and not finished.ok and printed.due is None and "'logfile'" in finished.output.text():
        keeps_record = False  # The option is deprecated, and this harness no longer takes it.
        finished, printed = await _run(call, invocation, test_arguments, [])
    outcomes = read_record(bytes(record)) if keeps_record else _claimed(printed, finished)

    binary = invocation.binary_id
    run = TestRun(
        outcomes={f"{binary} {name}": outcome for name, outcome in outcomes.items()},
        outputs={f"{binary} {name}": output for name, output in printed.outputs.items() if name in outcomes},
        binaries={binary: "passed" if finished.ok else "failed"},
    )
    if finished.code is None:
        run.trouble = f"rustdoc {finished.ending}"
    elif not finished.ok and printed.due is None:
        run.errors = [from_first_error(finished.output.text())]
        run.trouble, run.broken = f"rustdoc cannot read the doctests of {invocation.package.name}", True
    elif not finished.ok and not run.count("failed"):
        run.fail(f"{binary} {WHOLE_BINARY}", f"rustdoc {finished.ending}\n{finished.output.text()}")
    return run


async def _run(
    call: Call, invocation: Invocation, test_arguments: Sequence[str], logfile: list[str]
) -> tuple[Finished, PrintedReport]:
    printed = PrintedReport()
    state = call.state

    def watch(line: str) -> None:
        printed.watch(line)
        state.activity = f"running {invocation.binary_id} {min(printed.slow, default='')}".strip()

    passed_on = [f"--test-args={each}" for each in (*test_arguments, *logfile)]
    shown = ["rustdoc", "--test", invocation.package.name, *test_arguments]
    argv = [invocation.rustdoc, *invocation.arguments, *passed_on]
    command = invocation.command(argv, watch=watch, omit=PROGRESS, shown=shown)
    finished = await call.run(replace(command, lingers=True))
    state.activity = None
    return finished, printed


def _claimed(printed: PrintedReport, finished: Finished) -> dict[str, Outcome]:
    """With no record, the exit code is the verdict, and the status lines only supply names."""
    return {name: outcome for name, outcome in printed.claimed.items() if outcome != "failed" or not finished.ok}


@asynccontextmanager
async def _record_pipe() -> AsyncIterator[tuple[Path, bytearray]]:
    """A path for `--logfile`, and all that has been written to it once the block ends.

    It is a named pipe because rustdoc may start several harnesses, and each would empty a file.
    """
    written = bytearray()

    def take_what_is_there() -> None:
        with suppress(BlockingIOError):
            while True:
                written.extend(os.read(descriptor, 64 * 1024))

    async def follow() -> None:
        while True:
            await wait_readable(descriptor)
            take_what_is_there()

    with scratch() as folder:
        os.mkfifo(folder / "record")
        descriptor = os.open(folder / "record", os.O_RDWR | os.O_NONBLOCK)  # As a writer too, so that it never ends.
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(follow)
                yield folder / "record", written
                nursery.cancel_scope.cancel()
            take_what_is_there()
        finally:
            os.close(descriptor)
