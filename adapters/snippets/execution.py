"""Running one job in a sandbox, under the limits that the kernel cannot enforce.

The kernel limits each process by itself. Wall time, the size of the output, and totals over all of the program's
processes are enforced here.

The script inside the sandbox prints a random separator on stdout before each stage. That splits stdout into parts: what
the set-up printed, the compiler's messages, the program's output, and whether a signal ended the program. So the number
of parts tells how far the job got.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct

from rust_ai_native.adapters.snippets import bubblewrap, limits
from rust_ai_native.adapters.snippets.bubblewrap import Job
from rust_ai_native.adapters.snippets.compiler import NEUTRAL_FOLDER
from rust_ai_native.adapters.snippets.limits import Limit
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.command import Command, Ending

_SAMPLE_EVERY_SECS = 0.02
_PART_COUNT = 4
_SETUP, _COMPILER, _PROGRAM, _SIGNAL_REPORT = range(_PART_COUNT)


class JobOutcome(Struct, frozen=True, kw_only=True):
    ending: Ending | None
    """bubblewrap's, which gives a signal inside as the code 128 + signal."""
    limit: Limit | None
    """The limit for which we stopped it."""
    sandbox_started: bool
    """If not, `stderr` says why."""
    program_started: bool
    signalled: bool
    messages: bytes
    stdout: bytes
    stderr: bytes


async def execute(bwrap: str, sysroot: Path, job: Job, **options: Any) -> JobOutcome:
    """`options` are those of `Command`."""
    separator = f"mark{os.urandom(12).hex()}"
    argv = bubblewrap.command_line(bwrap, sysroot, job, separator)
    shown = ["bwrap", os.path.basename(job.compilations[0][0])]
    async with runner.open_peer(Command(argv, NEUTRAL_FOLDER, clear_env=True, shown=shown, **options)) as child:
        monitor = _JobMonitor(child, separator.encode())
        child.follow_stdout(monitor.receive)
        child.feed(job.source + job.stdin)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(monitor.sample_usage)
            with monitor.scope:
                await child.wait()
            nursery.cancel_scope.cancel()
        if monitor.scope.cancelled_caught:
            monitor.stop("wall_time")
    return monitor.outcome()


class _JobMonitor:
    def __init__(self, child: runner.Child, separator: bytes) -> None:
        self.scope = trio.CancelScope(relative_deadline=limits.COMPILER.wall_secs)
        self._child = child
        self._separator = separator
        self._parts = [bytearray()]
        self._program_started = trio.Event()
        self._limit: Limit | None = None

    def receive(self, chunk: bytes) -> None:
        """Add a chunk of stdout to the parts."""
        if self._limit == "output":
            return
        # The previous chunk may have ended in the middle of a separator, so its end is searched again.
        current, overlap = self._parts[-1], len(self._separator)
        separators_left = _PART_COUNT - len(self._parts)
        rest_of_current, *new_parts = (current[-overlap:] + chunk).split(self._separator, separators_left)
        current[-overlap:] = rest_of_current
        self._parts += new_parts
        if self._has_reached(_PROGRAM) and not self._program_started.is_set():
            self.scope.deadline = trio.current_time() + limits.PROGRAM.wall_secs
            self._program_started.set()
        if self._has_too_much_output(slack=overlap):
            self.stop("output")

    async def sample_usage(self) -> None:
        """Only the program needs this: the compiler runs none of the snippet's code."""
        await self._program_started.wait()
        while self._limit is None:
            await trio.sleep(_SAMPLE_EVERY_SECS)
            if self._has_too_much_output(slack=len(self._separator)):
                self.stop("output")
            elif limit := await trio.to_thread.run_sync(_exceeded_limit, self._child.pid, abandon_on_cancel=True):
                self.stop(limit)

    def stop(self, limit: Limit) -> None:
        self._limit = self._limit or limit
        self.scope.cancel()

    def outcome(self) -> JobOutcome:
        limit = self._limit
        if limit is None and self._has_too_much_output(slack=0):
            limit = "output"
        # If there is no report, the signal that killed the program killed the script too.
        signalled = not self._has_reached(_SIGNAL_REPORT) or self._part(_SIGNAL_REPORT).startswith(b"signal")
        return JobOutcome(
            ending=self._child.ending,
            limit=limit,
            sandbox_started=self._has_reached(_COMPILER),
            program_started=self._has_reached(_PROGRAM),
            signalled=signalled,
            messages=self._part(_COMPILER)[: limits.COMPILER.output_bytes],
            stdout=self._part(_PROGRAM)[: limits.PROGRAM.output_bytes],
            stderr=b"".join(self._child.output.chunks())[: limits.PROGRAM.output_bytes],
        )

    def _has_too_much_output(self, slack: int) -> bool:
        """`slack` allows for a separator that has arrived only in part."""
        compiler_bytes = sum(map(len, self._parts[:_PROGRAM])) - slack
        stdout_bytes = sum(map(len, self._parts[_PROGRAM:])) - slack
        stderr_bytes = self._child.output.size
        return (
            compiler_bytes > limits.COMPILER.output_bytes
            or max(stdout_bytes, stderr_bytes) > limits.PROGRAM.output_bytes
        )

    def _has_reached(self, part: int) -> bool:
        return part < len(self._parts)

    def _part(self, part: int) -> bytes:
        return bytes(self._parts[part]) if self._has_reached(part) else b""


def _exceeded_limit(keeper: int) -> Limit | None:
    """Add up all processes below `keeper`. An rlimit applies to one process, and root is exempt from RLIMIT_NPROC."""
    import psutil

    tree, threads, memory, cpu = [], 0, 0, 0.0
    with suppress(Exception):  # psutil can raise anything about another process.
        tree = psutil.Process(keeper).children(recursive=True)
    if len(tree) - bubblewrap.OWN_PROCESSES > limits.PROCESSES:
        return "processes"
    for process in tree:
        with suppress(Exception), process.oneshot():
            threads += process.num_threads()
            memory += process.memory_info().rss
            times = process.cpu_times()
            cpu += times.user + times.system
    if threads - bubblewrap.OWN_PROCESSES > limits.THREADS:
        return "threads"
    if memory > limits.PROGRAM.memory_bytes:
        return "memory"
    return "cpu_time" if cpu > limits.PROGRAM.cpu_secs else None
