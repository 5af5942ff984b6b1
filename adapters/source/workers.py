"""Spreading a first scan over the cores. Threads cannot: most of it holds the interpreter's lock.

Workers only save time. What one gives is used only if the file still has that digest, and whatever is missing is
worked out as usual.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import msgspec

from rust_ai_native.supervisor import system
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.tools.call import Call

SHARE_BYTES = 750_000
"""The least that is worth a worker: about as long to parse as the worker and trio take to start."""
_MOST_WORKERS = 8


def in_workers(call: Call, store: type, paths: list[str]) -> Iterator[bytes]:
    """Each worker's `store(root).encoded(its share of paths)`. Nothing, if the job is too small to share."""
    sizes = {}
    for path in paths:
        with suppress(OSError):
            sizes[path] = os.stat(call.root / path).st_size
    count = min(system.usable_cores(), _MOST_WORKERS, sum(sizes.values()) // SHARE_BYTES)
    if count < 2:
        return
    # Dealt out in order of size, the shares come to about the same work.
    ranked = [os.fsencode(path) for path in sorted(sizes, key=sizes.__getitem__)]
    argv = [sys.executable, "-P", "-m", __name__, store.__module__, store.__name__]
    shares = [msgspec.msgpack.encode(ranked[first::count]) for first in range(count)]
    commands = [Command(argv, call.root, stdin=share, stdout="keep", quiet=True) for share in shares]
    yield from (finished.stdout for finished in call.run_together(commands) if finished.ok)


if __name__ == "__main__":
    store = getattr(import_module(sys.argv[1]), sys.argv[2])(Path.cwd())
    sys.stdout.buffer.write(store.encoded(map(os.fsdecode, msgspec.msgpack.decode(sys.stdin.buffer.read()))))
