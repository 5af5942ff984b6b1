"""How long an analyzer may take or idle, and how many may run."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import trio
from msgspec import Struct

from rust_ai_native.supervisor.errors import Refusal


class Limits(Struct, frozen=True):
    max_analyzers: int = 2
    analyzer_idle_secs: int = 600
    analyzer_load_secs: int = 600
    analyzer_answer_secs: int = 120
    """For one request to a ready analyzer, or the handshake."""


class Overdue(Exception):
    """The analyzer ran past a limit, and is stopped."""

    def __init__(self, awaited: str, seconds: int, variable: str) -> None:
        super().__init__(f"no {awaited} in {seconds * 1000} ms")
        self.variable = variable


class WaitBudget:
    """Times one analyzer's waits. Abandoned ones add up, or a host's short limit would hide a hang forever."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._spent: dict[str, float] = {}

    def load(self, awaited: str) -> AbstractContextManager[None]:
        return self._within(awaited, "analyzer_load_secs")

    def answer(self, method: str) -> AbstractContextManager[None]:
        return self._within(f"answer to {method}", "analyzer_answer_secs")

    @contextmanager
    def _within(self, awaited: str, name: str) -> Iterator[None]:
        seconds = getattr(self._limits, name)
        began = trio.current_time() - self._spent.pop(awaited, 0)
        try:
            with trio.move_on_at(began + seconds) as limit:
                yield
        except trio.Cancelled:
            self._spent[awaited] = trio.current_time() - began
            raise
        if limit.cancelled_caught:
            raise Overdue(awaited, seconds, _variable(name))


def limits_from_environment() -> Limits:
    chosen = {}
    for name in Limits.__struct_fields__:
        if given := os.environ.get(_variable(name)):
            if not given.isdecimal() or len(given) > 9 or int(given) < 1:
                raise Refusal(f"{_variable(name)} is `{given}`; set it to a whole number from 1, or unset it")
            chosen[name] = int(given)
    return Limits(**chosen)


def _variable(name: str) -> str:
    return f"RUST_AI_NATIVE_{name.upper()}"
