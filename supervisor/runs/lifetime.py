"""The root nursery, which owns every task and child of the process."""

import math
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Services

T = TypeVar("T")

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def supervise(main: Callable[[Services], Awaitable[T]]) -> T | None:
    """Run `main`, then end all that it left in the nursery. SIGTERM, SIGINT or SIGHUP cancels it and gives `None`."""
    outcome: list[T | Exception] = []

    async def root() -> None:
        # A tool's thread may wait for a child, and starting one takes a thread: with a limit, enough calls deadlock.
        trio.to_thread.current_default_thread_limiter().total_tokens = math.inf
        # The receiver outlives the nursery, so that a second signal cannot cut the clean-up short.
        with trio.open_signal_receiver(*_STOP_SIGNALS) as signals:

            async def stop_on_signal(scope: trio.CancelScope) -> None:
                number = await anext(signals)
                for each in _STOP_SIGNALS:
                    signal.signal(each, signal.SIG_IGN)
                logs.event("signal.received", signal=signal.Signals(number).name)
                scope.cancel()

            async with trio.open_nursery() as nursery:
                nursery.start_soon(stop_on_signal, nursery.cancel_scope)
                try:
                    outcome.append(await main(Services(nursery)))
                except Exception as error:
                    outcome.append(error)  # Raised below, so that the nursery does not wrap it in a group.
                nursery.cancel_scope.cancel()

    trio.run(root)
    if not outcome:
        return None
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def supervise_to_end(main: Callable[[Services], Awaitable[T]]) -> T:
    """`supervise`, for a caller that needs the answer. A signal is a refusal."""

    async def boxed(services: Services) -> list[T]:
        return [await main(services)]

    if (answer := supervise(boxed)) is None:
        raise Refusal("interrupted by a signal, so there is no verdict")
    return answer[0]
