"""Waking up when something happens in some folders. An event is only a reason to look: stamps say what has changed."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing, suppress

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
    bursts = watchfiles.awatch(
        *watched,
        watch_filter=None,
        recursive=not USES_LINUX,
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # It fails on a folder that has just gone, and on the name of a file that is not UTF-8.
    with suppress(FileNotFoundError):
        try:
            async with aclosing(bursts):
                async for burst in bursts:
                    yield {path for _, path in burst}
        except* WatchfilesRustInternalError:
            pass


def _is_text(path: str) -> bool:
    return path == path.encode(errors="replace").decode()
