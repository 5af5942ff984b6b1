"""Sees one sandbox to its end, and keeps the limits that the kernel cannot: wall time, output, and sums over a tree."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct

from rust_ai_native.adapters.snippets import jail, limits
from rust_ai_native.adapters.snippets.compiler import NEUTRAL
from rust_ai_native.adapters.snippets.jail import Job
from rust_ai_native.adapters.snippets.limits import Limit
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.command import Command, Ending

_COUNT_EVERY_SECS = 0.02
_SETUP, _COMPILER, _PROGRAM, _REMARK = range(4)


class Outcome(Struct, frozen=True, kw_only=True):
    ending: Ending | None
    """bubblewrap's, which gives a signal inside as the code 128 + signal."""
    limit: Limit | None
    """The limit for which we stopped it."""
    entered: bool
    """The sandbox came up. If not, `stderr` says why."""
    ran: bool
    """The program was started."""
    signalled: bool
    messages: bytes
    stdout: bytes
    stderr: bytes


async def execute(bwrap: str, sysroot: Path, job: Job, **options: Any) -> Outcome:
    """`options` are those of `Command`."""
    mark = f"mark{os.urandom(12).hex()}"
    argv = jail.command_line(bwrap, sysroot, job, mark)
    shown = ["bwrap", os.path.basename(job.compilations[0][0])]
    async with runner.open_peer(Command(argv, NEUTRAL, clear_env=True, shown=shown, **options)) as child:
        watch = _Watch(child, mark.encode())
        child.follow_stdout(watch.take)
        child.feed(job.source + job.stdin)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch.count)
            with watch.scope:
                await child.wait()
            nursery.cancel_scope.cancel()
        if watch.scope.cancelled_caught:
            watch.stop("wall_time")
    return watch.outcome()


class _Watch:
    def __init__(self, child: runner.Child, mark: bytes) -> None:
        self.scope = trio.CancelScope(relative_deadline=limits.COMPILER.wall_secs)
        self._child = child
        self._mark = mark
        self._parts = [bytearray()]
        self._running = trio.Event()
        self._limit: Limit | None = None

    def take(self, chunk: bytes) -> None:
        """Split stdout at the script's marks, which the end of a chunk may cut in two."""
        if self._limit == "output":
            return
        last = self._parts[-1]
        pieces = (last[-len(self._mark) :] + chunk).split(self._mark, _REMARK + 1 - len(self._parts))
        last[-len(self._mark) :] = pieces[0]
        self._parts += pieces[1:]
        if len(self._parts) > _PROGRAM and not self._running.is_set():
            self.scope.deadline = trio.current_time() + limits.PROGRAM.wall_secs
            self._running.set()
        if self._flooded(slack=len(self._mark)):
            self.stop("output")

    async def count(self) -> None:
        """Only the program needs counting: the compiler runs none of the snippet's code."""
        await self._running.wait()
        while self._limit is None:
            await trio.sleep(_COUNT_EVERY_SECS)
            if self._flooded(slack=len(self._mark)):
                self.stop("output")
            elif limit := await trio.to_thread.run_sync(_exceeded, self._child.pid, abandon_on_cancel=True):
                self.stop(limit)

    def stop(self, limit: Limit) -> None:
        self._limit = self._limit or limit
        self.scope.cancel()

    def outcome(self) -> Outcome:
        most = limits.PROGRAM.output_bytes
        return Outcome(
            ending=self._child.ending,
            limit=self._limit or ("output" if self._flooded(slack=0) else None),
            entered=len(self._parts) > _COMPILER,
            ran=len(self._parts) > _PROGRAM,
            # With no last part, the program's signal took the script too.
            signalled=len(self._parts) <= _REMARK or self._part(_REMARK).startswith(b"signal"),
            messages=self._part(_COMPILER)[: limits.COMPILER.output_bytes],
            stdout=self._part(_PROGRAM)[:most],
            stderr=b"".join(self._child.output.chunks())[:most],
        )

    def _flooded(self, slack: int) -> bool:
        printed = sum(map(len, self._parts[_PROGRAM:]))
        return (
            sum(map(len, self._parts[:_PROGRAM])) > limits.COMPILER.output_bytes + slack
            or max(printed - slack, self._child.output.size) > limits.PROGRAM.output_bytes
        )

    def _part(self, index: int) -> bytes:
        return b"".join(self._parts[index : index + 1])


def _exceeded(keeper: int) -> Limit | None:
    """Count the whole tree. Resource limits bind each process alone, and the one on their number spares root."""
    import psutil

    tree, threads, memory, cpu = [], 0, 0, 0.0
    with suppress(psutil.NoSuchProcess):
        tree = psutil.Process(keeper).children(recursive=True)
    if len(tree) - jail.OWN_PROCESSES > limits.PROCESSES:
        return "processes"
    for process in tree:
        with suppress(psutil.NoSuchProcess), process.oneshot():
            threads += process.num_threads()
            memory += process.memory_info().rss
            cpu += sum(process.cpu_times()[:2])
    if threads - jail.OWN_PROCESSES > limits.THREADS:
        return "threads"
    if memory > limits.PROGRAM.memory_bytes:
        return "memory"
    return "cpu_time" if cpu > limits.PROGRAM.cpu_secs else None
