"""What a program decides about all its runs."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from rust_ai_native.supervisor.tools.call import Call


class Inputs(Protocol):
    """What a run's verdict depends on, as it was when the run began. Both methods block."""

    def settle(self) -> list[str]:
        """At the run's end: the inputs that someone else changed meanwhile."""

    def changed(self) -> list[str]:
        """The inputs that someone else has changed by now."""


Snapshot = Callable[[Call], Inputs]


class Rules(Struct, frozen=True, kw_only=True):
    deadline_secs: float = 1800
    snapshot: Snapshot | None = None
