"""What a program decides about all its runs."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status


class Inputs(Protocol):
    """The files that one run's verdict depends on. Every method blocks, and gives paths as a result spells them."""

    def begin(self) -> None:
        """Watch them from now on: a pass begins, or its tool has finished writing."""

    def edited_sources(self) -> list[str]:
        """While the pass lasts: the changes that make it certain to be repeated."""

    def finish(self, status: Status | None, is_last: bool) -> list[str]:
        """The changes that make the pass's result out of date. `status` is `None` if it ended without one."""

    def remarks(self) -> list[str]:
        """Lines for the result, which name every file that changed during the run."""

    def changed_since_finish(self) -> list[str]:
        """The changes that keep a result from being handed to a later call."""


Snapshot = Callable[[Call], Inputs]


class Rules(Struct, frozen=True, kw_only=True):
    deadline_secs: float = 1800
    snapshot: Snapshot | None = None
