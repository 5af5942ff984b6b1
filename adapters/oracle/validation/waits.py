"""How long a validation waits for each engine, which depends on who is asking."""

import math
import os

from msgspec import Struct

from rust_ai_native.supervisor.errors import Refusal

WAIT_VARIABLE = "RUST_AI_NATIVE_RUSTC_WAIT_SECS"
_RUSTC_SECS = 45
_ANALYZER_SECS = 45
_STAND_IN_SECS = 10
"""With rustc's wait before it, just under the minute after which several hosts give up."""
_LOOKS_SLOW_SECS = 10
"""The analyzer takes a core for seconds as it loads, so it starts after rustc's answer unless that is this late."""


class Waits(Struct, frozen=True):
    """In seconds. `None` leaves the analyzer as long as it takes."""

    rustc: float
    """For a first build. After it, the analyzer stands in."""
    analyzer: float | None
    stand_in: float | None
    before_warm_up: float
    """When to start loading the analyzer if rustc has not answered. Infinite if no later call could use it."""


UNLIMITED = Waits(math.inf, None, None, math.inf)
"""For a command, which leaves no process behind to finish a build."""


def of_a_server() -> Waits:
    given = os.environ.get(WAIT_VARIABLE, str(_RUSTC_SECS))
    if not given.replace(".", "", 1).isdecimal():
        raise Refusal(f"{WAIT_VARIABLE} is `{given}`; set it to a number of seconds")
    return Waits(float(given), _ANALYZER_SECS, _STAND_IN_SECS, min(_LOOKS_SLOW_SECS, float(given)))
