"""Overlapping a second piece of work with a call's main one."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import trio

from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")


@asynccontextmanager
async def meanwhile(call: Call, work: Callable[[], Awaitable[T]]) -> AsyncIterator[Callable[[], Awaitable[T]]]:
    """Do `work` in the background while the block runs. The block gets a function that waits for the result.

    If `work` raises, only that function raises. Leaving the block cancels `work`.
    """
    send, receive = trio.open_memory_channel[T | Exception](1)
    scope = trio.CancelScope()

    async def run() -> None:
        with scope:
            try:
                send.send_nowait(await work())
            except Exception as error:
                send.send_nowait(error)

    async def result() -> T:
        if isinstance(outcome := await receive.receive(), Exception):
            raise outcome
        return outcome

    call.nursery.start_soon(run)
    try:
        yield result
    finally:
        scope.cancel()
