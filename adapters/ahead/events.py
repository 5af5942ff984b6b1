"""Waking up when something happens in some folders. An event is only a reason to look: stamps say what has changed."""

import threading
from collections.abc import AsyncGenerator, Collection
from contextlib import closing, suppress

import trio
import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from rust_ai_native.supervisor.system import USES_LINUX

_QUIET_MS = 25
"""Events are handed on once there has been none for so long."""
_LONGEST_BURST_MS = 300
_TICK_MS = 1000


async def touched_paths(tops: Collection[str], folders: Collection[str]) -> AsyncGenerator[set[str], None]:
    """The paths of each burst of events, or none after a second without any. `folders` are all that matter in `tops`.

    The watch is in place by the first yield. It ends early if events may have been lost. `OSError` means that the
    system has no watches left.
    """
    # Linux needs a watch for each folder, so it is spared those of build output. macOS watches a tree at no cost.
    watched = [folder for folder in (folders if USES_LINUX else tops) if _is_text(folder)]
    stop = threading.Event()
    bursts = watchfiles.watch(
        *watched,
        stop_event=stop,
        watch_filter=None,
        recursive=not USES_LINUX,
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )

    def next_burst() -> set[str] | None:
        # It fails on a folder that has just gone, and on the name of a file that is not UTF-8.
        with suppress(StopIteration, FileNotFoundError, WatchfilesRustInternalError):
            return {path for _, path in next(bursts)}
        return None

    async def stop_if_cancelled() -> None:
        try:
            await has_returned.wait()
        except trio.Cancelled:
            stop.set()
            raise

    with closing(bursts):
        while True:
            has_returned = trio.Event()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stop_if_cancelled)
                paths = await trio.to_thread.run_sync(next_burst)
                has_returned.set()
            if paths is None:
                return
            yield paths


def _is_text(path: str) -> bool:
    return path == path.encode(errors="replace").decode()
