"""Starts every process, through a keeper, and sees its whole tree ended."""

import importlib.util
import marshal
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import cache
from typing import cast

import trio
from msgspec.structs import replace
from trio.lowlevel import FdStream

from rust_ai_native.supervisor import logs, system
from rust_ai_native.supervisor.children import MARK, strays
from rust_ai_native.supervisor.children.capture import Capture, Lines
from rust_ai_native.supervisor.children.command import (
    Command,
    Ending,
    Exited,
    Finished,
    NotStarted,
    Signalled,
    TimedOut,
)

# Imported, and not run as a script, so that its compiled form is cached.
_KEEPER = ["-c", "import sys; sys.path.append(sys.argv[1]); import keeper; keeper.start()", os.path.dirname(__file__)]
_CHUNK = 64 * 1024
_DATA_LINE_BYTES = 256 * 1024 * 1024
_WAIT_SECS = 1.5
"""How long a keeper gets to end its tree. Hosts allow a server 2 s to stop."""


async def run(
    command: Command, output: Capture | None = None, pids: set[int] | None = None, leftovers: trio.Nursery | None = None
) -> Finished:
    """Run a child to its end, or stop it on cancellation. `pids` holds its keeper's for as long as it runs.

    What a command that `lingers` leaves running goes on until the nursery `leftovers` is cancelled.
    """
    output = output or Capture()
    pids = set() if pids is None else pids
    if not (command.lingers and leftovers):
        async with _run_to_exit(replace(command, lingers=False), output, pids) as (_, finished):
            return finished

    async def run_and_linger(task_status: trio.TaskStatus[Finished]) -> None:
        async with _run_to_exit(command, output, pids) as (child, finished):
            task_status.started(finished)
            await child.wait()

    return cast(Finished, await leftovers.start(run_and_linger))


@asynccontextmanager
async def _run_to_exit(command: Command, output: Capture, pids: set[int]) -> AsyncIterator[tuple["Child", Finished]]:
    """Leaving the block ends what the child left running."""
    kept = bytearray()
    data = Lines(command.stdout, _DATA_LINE_BYTES) if callable(command.stdout) else None
    started = time.monotonic()
    async with _open(command, output, stdin=command.stdin is not None, stdout=command.stdout != "output") as child:
        if command.stdout != "output":
            child.follow_stdout(data.write if data else kept.extend)
        if command.stdin is not None:
            child.feed(command.stdin)
        pids.add(child.pid)
        try:
            with trio.move_on_after(math.inf if command.timeout is None else command.timeout) as limit:
                await child.wait_for_exit()
        finally:
            pids.discard(child.pid)
        if limit.cancelled_caught:
            child.ending = TimedOut(command.timeout or 0)
        child.take_last_output()
        if data:
            data.close()
        assert child.ending
        yield child, Finished(child.ending, bytes(kept), output, time.monotonic() - started)


@asynccontextmanager
async def open_peer(command: Command) -> AsyncIterator["Child"]:
    """A child whose stdin and stdout carry a protocol. Its stderr is captured. Leaving the block ends its tree."""
    async with _open(command, Capture(), stdin=True, stdout=True) as child:
        yield child


class Child:
    stdin: FdStream
    stdout: FdStream

    def __init__(self, command: Command, output: Capture, nursery: trio.Nursery, held: ExitStack) -> None:
        self.output = output
        self.ending: Ending | None = None
        self.pid = 0
        """The keeper's. The command is its child."""
        self._command = command
        self._nursery = nursery
        self._held = held
        self._mark = os.urandom(8).hex()
        self._keeper: trio.Process | None = None
        self._followed: dict[FdStream, Callable[[bytes], object]] = {}
        self._unended = b""
        self._watched = Lines(self._watch, _CHUNK)

    async def wait(self) -> Ending:
        """Wait until the command and all its descendants are gone."""
        if self._keeper:
            await self._keeper.wait()
        if self.ending is None:
            self.ending = self._read_ending()
        return self.ending

    async def wait_for_exit(self) -> None:
        """Wait until the keeper says how the command ended. Its descendants are gone by then, unless it `lingers`."""
        if self._keeper:
            await trio.lowlevel.wait_readable(self._report.fileno())
            self.ending = self._read_ending()

    def take_last_output(self) -> None:
        """Take what is in the pipes. A daemon may hold one open for good, and what it writes from now on is dropped."""
        for stream, take in self._followed.items():
            self._drain(stream, take, chunks=32)
        self._followed.clear()
        self.output.write(self._unended)
        self._unended = b""
        self._watched.close()

    def follow_stdout(self, take: Callable[[bytes], object]) -> None:
        self._follow(self.stdout, take)

    def feed(self, data: bytes) -> None:
        async def send() -> None:
            with suppress(trio.BrokenResourceError):
                await self.stdin.send_all(data)
            self.stdin.close()

        self._nursery.start_soon(send)

    async def _start(self, *, stdin: bool, stdout: bool) -> None:
        if abandoned := strays.abandoned():
            await trio.to_thread.run_sync(strays.end_strays, abandoned)
        registration = self._held.enter_context(strays.registered(self._mark, self._command.spare))
        with ExitStack() as theirs:

            def pipe(*, we_read: bool) -> tuple[FdStream, int]:
                ours, other = os.pipe() if we_read else reversed(os.pipe())
                theirs.callback(os.close, other)
                stream = FdStream(ours)
                self._held.callback(stream.close)
                return stream, other

            self._lifeline, lifeline = pipe(we_read=False)
            self._report, report = pipe(we_read=True)
            output, their_stderr = pipe(we_read=True)
            their_stdin, their_stdout = subprocess.DEVNULL, their_stderr
            if stdin:
                self.stdin, their_stdin = pipe(we_read=False)
            if stdout:
                self.stdout, their_stdout = pipe(we_read=True)
            self._follow(output, self._take_output)
            passed = [lifeline, report] if registration is None else [lifeline, report, registration]
            try:
                self._keeper = await trio.lowlevel.open_process(
                    [sys.executable, "-I", "-S", *_KEEPER, *map(str, passed)],
                    stdin=their_stdin,
                    stdout=their_stdout,
                    stderr=their_stderr,
                    pass_fds=passed,
                    start_new_session=True,
                    env={**os.environ, MARK: self._mark},
                )
            except OSError as error:
                self.ending = NotStarted(str(error))
                return
        self.pid = self._keeper.pid
        with suppress(trio.BrokenResourceError):
            await self._lifeline.send_all(self._orders())

    def _orders(self) -> bytes:
        command = self._command
        env = {**({} if command.clear_env else {**os.environ, MARK: self._mark}), **command.env}
        present = {name: value for name, value in env.items() if value is not None}
        scrap = [str(path) for path in command.scrap]
        sweeping = None if system.USES_LINUX else (_folder_of_psutil(), MARK, self._mark)
        spare = [] if command.low_priority else list(command.spare)
        cleanup = (spare, scrap, list(command.undo), command.lingers, sweeping)
        return marshal.dumps((list(command.argv), str(command.cwd), present, command.low_priority, *cleanup))

    async def _stop(self) -> None:
        """End what is left of the tree, then take the output that is still in the pipes."""
        if self._keeper:
            self._lifeline.close()
            with trio.move_on_after(_WAIT_SECS):
                await self._keeper.wait()
            if self._keeper.returncode != 0:
                from rust_ai_native.supervisor.children.sweep import sweep

                self._keeper.kill()
                await trio.to_thread.run_sync(sweep, MARK, self._mark, (), self.pid)
            await self.wait()
        self.take_last_output()

    def _read_ending(self) -> Ending:
        said = bytearray()
        self._drain(self._report, said.extend)
        if not said:
            return Signalled(signal.SIGKILL)
        outcome = marshal.loads(said)
        if isinstance(outcome, str):
            return NotStarted(outcome)
        return Exited(outcome) if outcome >= 0 else Signalled(-outcome)

    def _follow(self, stream: FdStream, take: Callable[[bytes], object]) -> None:
        async def pump() -> None:
            while True:
                await trio.lowlevel.wait_readable(stream.fileno())
                if self._drain(stream, self._followed.get(stream, _drop)):
                    return

        self._followed[stream] = take
        self._nursery.start_soon(pump)

    @staticmethod
    def _drain(stream: FdStream, take: Callable[[bytes], object], chunks: int = 1) -> bool:
        """Take what can be read at once, and say whether the pipe has ended."""
        with suppress(BlockingIOError):
            for _ in range(chunks):
                if not (chunk := os.read(stream.fileno(), _CHUNK)):
                    return True
                take(chunk)
        return False

    def _take_output(self, chunk: bytes) -> None:
        if self._command.watch:
            self._watched.write(chunk)
        if omit := self._command.omit:
            lines, end, self._unended = (self._unended + chunk).rpartition(b"\n")
            chunk = omit.sub(b"", lines + end)
            if len(self._unended) > _CHUNK:
                chunk, self._unended = chunk + self._unended, b""
        self.output.write(chunk)

    def _watch(self, line: bytes) -> None:
        if self._command.watch:
            self._command.watch(line.decode(errors="replace"))


def _drop(chunk: bytes) -> None:
    pass


@cache
def _folder_of_psutil() -> str:
    found = importlib.util.find_spec("psutil")
    assert found and found.origin
    return os.path.dirname(os.path.dirname(found.origin))


@asynccontextmanager
async def _open(command: Command, output: Capture, *, stdin: bool, stdout: bool) -> AsyncIterator[Child]:
    await trio.lowlevel.checkpoint_if_cancelled()
    name = " ".join(command.shown or command.argv)
    started = time.monotonic()
    failure: Exception | None = None
    with ExitStack() as held:
        async with trio.open_nursery() as nursery:
            child = Child(command, output, nursery, held)
            try:
                with trio.CancelScope(shield=True):
                    await child._start(stdin=stdin, stdout=stdout)
                logs.event("child.started", command=name, pid=child.pid)
                yield child
            except Exception as error:
                failure = error  # Raised outside the nursery, so that callers do not get it in a group.
            finally:
                stopped = child.ending is None
                with trio.CancelScope(shield=True):
                    await child._stop()
                nursery.cancel_scope.cancel()
                logs.event(
                    "child.ended",
                    command=name,
                    pid=child.pid,
                    exit=child.ending.code if isinstance(child.ending, Exited) else None,
                    ending="was stopped" if stopped else str(child.ending),
                    seconds=round(time.monotonic() - started, 3),
                )
    if failure:
        raise failure
