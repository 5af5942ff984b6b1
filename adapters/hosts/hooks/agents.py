"""What is remembered about one agent and its subagents, from one hook to the next."""

import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

T = TypeVar("T")
_KEPT_AGENTS = 100


class LastStop(Struct, frozen=True):
    """The last stop at which the work was checked."""

    at: int = 0
    folder: str = ""
    times_sent_back: int = 0
    """In a row, up to and with this stop."""
    sent_back_for: str = ""
    passed_in: list[bytes] = []
    """The projects in which its work made no step red, and every step gave a verdict."""


class AgentRecord(Struct):
    """Times are in nanoseconds."""

    began: int
    last_event: int = 0
    running_calls: dict[str, int] = {}
    """When each began, by its id."""
    unreported_call: tuple[str, int] | None = None
    """The turn and the start of a call that may end without an event. The next event of that turn ends it."""
    projects: list[bytes] = []
    """Where it has changed a file."""
    stops: dict[str, LastStop] = {}
    """By the subagent's id. The main agent's is empty."""
    loosenings_raised: set[str] = set()
    """Those for which it has been sent back."""

    def roots(self) -> list[Path]:
        return [Path(os.fsdecode(root)) for root in self.projects]

    def add_project(self, root: Path) -> None:
        if root not in self.roots():
            self.projects.append(os.fsencode(root))


@contextmanager
def agent_record(repository: Path, session: str) -> Iterator[AgentRecord]:
    """The record is saved after the block. Meanwhile no other hook reads or writes what is known of the repository.

    A failure to save must reach the caller: an agent whose stops cannot be counted could be sent back for ever.
    """
    stored = Stored(repository, "agents", session, AgentRecord, most=_KEPT_AGENTS)
    with open(locks.open_file(project_cache(repository, "hooks") / "lock"), "rb") as held:
        locks.lock(held.fileno())
        record = stored.load() or AgentRecord(time.time_ns())
        yield record
        stored.save_or_raise(record)


def run_in(root: Path, work: Callable[[Call], Awaitable[T]]) -> T:
    """Most events need no event loop, and are answered before one would have loaded."""
    from rust_ai_native.supervisor.runs.lifetime import supervise_to_end

    async def main(services: Services) -> T:
        return await work(Call(Place(root, confined=False), services, Journal("hook")))

    return supervise_to_end(main)
