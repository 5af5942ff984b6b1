"""A slow build of the saved files, which goes on when its caller can wait no longer."""

from collections.abc import Awaitable, Callable

import trio

from rust_ai_native.adapters.shadow.lock import ShadowLock
from rust_ai_native.supervisor.tools.call import Call


class StillBuilding(Exception):
    """The caller's wait limit ran out. The build goes on."""


async def run_first_build(
    call: Call, lock: ShadowLock, build: Callable[[Call], Awaitable[object]], deadline: float
) -> None:
    """Run `build` with a share of the caller's lock. It stops if the caller is cancelled before `deadline`."""
    scope, done = trio.CancelScope(), trio.Event()
    failures: list[Exception] = []

    async def work() -> None:
        try:
            with scope:
                await build(call.detached("shadow"))
        except Exception as error:
            failures.append(error)
        finally:
            lock.release()
            done.set()

    lock.share()
    call.nursery.start_soon(work)
    try:
        with trio.move_on_at(deadline):
            await done.wait()
    except BaseException:
        scope.cancel()
        with trio.CancelScope(shield=True):
            await done.wait()
        raise
    if not done.is_set():
        raise StillBuilding
    if failures:
        raise failures[0]
