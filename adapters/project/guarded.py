"""Editing the project's files so that the edit is either finished or taken back, however the server ends."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import trio

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor import locks
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children import runner
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


def writing_lock(call: Call) -> AbstractAsyncContextManager[None]:
    """One edit at a time across servers: each would compile, and might undo, the other's half-made edit."""
    return locks.holding(locks.open_file(project_cache(call.root, "locks") / "writing"))


@asynccontextmanager
async def undone_unless_finished(
    call: Call, undo_command: Sequence[str], undo: Callable[[], object]
) -> AsyncIterator[None]:
    """`undo` runs if the block raises. A waiting child spans it, whose keeper runs `undo_command` if we are killed."""
    # If the server dies, stdin closes and `read` returns. Sleep, so that the keeper sees the death first and runs the
    # undo; a clean exit would skip it.
    waiter = toolchain.command(call.root, "sh", "-c", "echo; read -r _ || exec sleep 60", undo=undo_command)
    async with runner.open_peer(waiter) as guard:
        if not await guard.stdout.receive_some():
            raise Refusal(f"`sh` {await guard.wait()}, and the edit needs it to be undone safely")
        try:
            yield
            with suppress(trio.BrokenResourceError):
                await guard.stdin.send_all(b"\n")
            if (ending := await guard.wait()) != Exited(0):
                raise Refusal(f"the edit's guard {ending}, so the edit was undone; run it again")
        except BaseException:
            undo()
            raise
