"""What a tool is handed: its root, and its only ways to start a process, report and share state.

trio is imported only where it is used, so that a scanning command never pays for it.
"""

import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar, TypeVarTuple

from msgspec.structs import replace

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.children.command import Command, Finished
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal, Step

if TYPE_CHECKING:
    import trio

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Services:
    """What outlives a call: the root nursery, if an event loop runs, and the objects that calls share."""

    def __init__(self, nursery: "trio.Nursery | None" = None) -> None:
        self.nursery = nursery
        self._shared: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def shared(self, factory: Callable[[*Ts], T], *arguments: *Ts) -> T:
        with self._lock:
            key = (factory, arguments)
            if key not in self._shared:
                self._shared[key] = factory(*arguments)
            found: T = self._shared[key]
            return found


class Call:
    def __init__(self, place: Place, services: Services, journal: Journal, step: Step | None = None) -> None:
        self.place = place
        self.root = place.root
        self.services = services
        self.journal = journal
        self.state = step or journal.main
        """This step's progress, for the tool to keep up to date."""

    def path(self, relative: str) -> Path:
        """A path under the root. Over MCP, one that leads outside it is refused."""
        if not self.place.holds(relative):
            raise Refusal(f"`{relative}` leads outside the root {self.root}; use a path inside it")
        return self.root / relative

    def shared(self, factory: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """`factory(*arguments)`, made once per process: `call.shared(SourceIndex, call.root)`."""
        return self.services.shared(factory, *arguments)

    @property
    def nursery(self) -> "trio.Nursery":
        """The root nursery, for work that outlives this call. It is cancelled when the process ends."""
        assert self.services.nursery, "only an async tool has a nursery"
        return self.services.nursery

    def say(self, text: str) -> None:
        """Add our own words to the log, between the children's output. Findings belong in the result."""
        self.state.entries.append(text)

    def wrote(self, path: Path) -> None:
        """Note that a child of ours has just written `path`, which is no edit. `write_atomic` does this by itself."""
        self.journal.written[path] = time.time_ns()

    def reads(self, path: Path) -> None:
        """Note that the verdict depends on a file, or on all in a folder, even if git ignores it or it is elsewhere."""
        self.journal.inputs.add(str(self.root / path))

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """For a tool that changes the project before it judges it: its verdict is about the files after the block."""
        self.journal.stop_if_outdated = None
        yield
        if self.journal.watch_again:
            await self.journal.watch_again()

    def with_earlier_writes(self, files: Iterable[str]) -> list[str]:
        """`files`, which the tool has written, and those that it wrote in passes that were repeated."""
        self.journal.listed_writes.update(files)
        return sorted(self.journal.listed_writes)

    async def before_tests(self) -> None:
        """Call this once tests are built. If a source was edited, the pass ends here, since no test is ever stopped."""
        stop_if_outdated, self.journal.stop_if_outdated = self.journal.stop_if_outdated, None
        if stop_if_outdated:
            await stop_if_outdated()

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """For a tool that writes: in this block it does not, so quick reads that came after it need not wait."""
        self.journal.is_only_reading = True
        try:
            yield
        finally:
            self.journal.is_only_reading = False

    async def until_end(self, manager: AbstractAsyncContextManager[T]) -> T:
        """Enter `manager`, which may hold no nursery or cancel scope, and leave it when this pass of the run ends."""
        assert self.journal.held, "only a supervised run has an end"
        return await self.journal.held.enter_async_context(manager)

    def step(self, name: str, *, on_stdout: bool = False) -> "Call":
        """A named part of the run, to enter with `with`. Steps are reported in the order they are made."""
        step = Step(name, on_stdout=on_stdout)
        self.journal.steps.append(step)
        return Call(self.place, self.services, self.journal, step)

    def detached(self, name: str) -> "Call":
        """For work on the same root that is no part of this run's report, and may outlive it."""
        return Call(self.place, self.services, Journal(name))

    def __enter__(self) -> Self:
        self.state.started = time.time()
        logs.event("step.started", step=self.state.name)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        step = self.state
        step.ended = time.time()
        if kind is not None:
            step.status = "refused" if issubclass(kind, Exception) else "stopped"
        logs.event("step.ended", step=step.name, status=step.status, seconds=step.seconds)

    async def run(self, command: Command) -> Finished:
        """Run a child to its end. Its output joins this step's part of the report, unless it is `quiet`."""
        from rust_ai_native.supervisor.children import runner

        if self.journal.environment:
            command = replace(command, env={**self.journal.environment, **command.env})
        if self.journal.low_priority:
            command = replace(command, low_priority=True)
        with logs.bound(step=self.state.name):
            output = self.journal.capture(self.state, command)
            return await runner.run(command, output, self.state.pids, self.journal.leftovers)

    def run_blocking(self, command: Command) -> Finished:
        """`run`, for a tool that is a plain function. Call it from the thread that the tool was given."""
        return self.run_together([command])[0]

    def run_together(self, commands: Sequence[Command]) -> list[Finished]:
        """`run_blocking` for several children at once."""
        import trio

        finished: dict[int, Finished] = {}

        async def run_one(index: int) -> None:
            finished[index] = await self.run(commands[index])

        async def run_all() -> None:
            async with trio.open_nursery() as nursery:
                for index in range(len(commands)):
                    nursery.start_soon(run_one, index)

        if self.services.nursery is None:
            trio.run(run_all)
        else:
            trio.from_thread.run(run_all)
        return [finished[index] for index in range(len(commands))]

    async def in_thread(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Do blocking or CPU-bound work, in which `run_blocking` and `checkpoint` may be used."""
        import trio

        return await trio.to_thread.run_sync(partial(function, *arguments))

    def checkpoint(self) -> None:
        """In a tool's thread: stop here if the call was cancelled."""
        if self.services.nursery is not None:
            import trio

            trio.from_thread.check_cancelled()
