"""What a server does with `--ahead`: it works ahead in the projects that it serves, and answers their hooks."""

from functools import partial
from pathlib import Path

import trio

from rust_ai_native.adapters.ahead.worker import Worker
from rust_ai_native.adapters.hosts.checkouts import HostRoots
from rust_ai_native.adapters.hosts.hooks.answering import Answering
from rust_ai_native.adapters.hosts.hooks.mailbox import has_server, open_servers_lock
from rust_ai_native.adapters.hosts.hooks.pausing import is_paused
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.supervisor import locks, logs
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

_MOST_PROJECTS = 4
"""The default one and those that calls have named, of which the last used are taken."""
_POLL_SECS = 0.5


async def work_ahead(services: Services, roots: HostRoots, since: int, deadline_secs: float) -> None:
    """Edits count from the time `since`, in nanoseconds."""
    working: dict[Path, trio.CancelScope] = {}
    async with trio.open_nursery() as nursery:
        while True:
            last_used = sorted(roots.used_at.copy().items(), key=lambda item: item[1])[-_MOST_PROJECTS:]
            wanted = {root for root, _ in last_used if (root / MANIFEST).exists()}
            for root in working.keys() - wanted:
                working.pop(root).cancel()
            for root in wanted - working.keys():
                working[root] = trio.CancelScope()
                call = Call(Place(root, confined=True), services, Journal("ahead"))
                nursery.start_soon(_work_in, call, since, deadline_secs, working[root])
            await trio.sleep(_POLL_SECS)


async def _work_in(call: Call, since: int, deadline_secs: float, scope: trio.CancelScope) -> None:
    """One server at a time works in a project. If this one cannot, calls and hooks go on without work ahead."""
    try:
        with scope:
            while True:
                await _work_while_locked(call, since, deadline_secs)
                await trio.sleep(_POLL_SECS)
    except Exception as error:
        logs.event("ahead.failed", "warning", root=str(call.root), reason=refused(error).verdict)


async def _work_while_locked(call: Call, since: int, deadline_secs: float) -> None:
    """It returns if another server has the lock, or once the cache has been removed, and the lock with it."""
    with locks.attempt(open_servers_lock(call.root)) as is_ours:
        if not is_ours:
            return
        logs.event("ahead.started", root=str(call.root))
        worker = Worker(call, since, deadline_secs, partial(is_paused, call.root))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(Answering(call, worker, deadline_secs).serve, since)
            nursery.start_soon(worker.work)
            while has_server(call.root):
                await trio.sleep(_POLL_SECS)
            nursery.cancel_scope.cancel()
