"""What a program decides about all its runs."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from rust_ai_native.supervisor.tools.call import Call


class Inputs(Protocol):
    """What the verdict of one pass depends on, watched from the moment that the pass began. Every method blocks."""

    def changed_so_far(self) -> list[str]:
        """While the pass lasts: the changes for which it should be stopped now."""

    def finish(self, is_green: bool) -> list[str]:
        """Once the pass has a result: the changes that make it out of date."""

    def changed_since_finish(self) -> list[str]:
        """The changes that keep a result from being handed to a later call."""

    def close(self) -> None:
        """The pass is over, however it ended."""


Snapshot = Callable[[Call], Inputs]


class Rules(Struct, frozen=True, kw_only=True):
    deadline_secs: float = 1800
    snapshot: Snapshot | None = None
