"""Following runs from another process, by their stored records."""

import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rust_ai_native.adapters.operate.runs import find_run, records, roots_of
from rust_ai_native.supervisor.runs import store
from rust_ai_native.supervisor.runs.store import Record

_POLL_SECS = 0.2
_POLLS_PER_SEARCH = 10
_Frames = Iterator[list[Record]]
"""At each moment, the live runs and those that have just ended."""


def watch(root: Path, name: str | None, *, as_json: bool) -> int:
    folder = find_run(root, name)[0] if name else None
    frames = _one_run(folder) if folder else _every_run(root)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)  # So that the terminal gets its cursor back.
    try:
        if as_json or not sys.stdout.isatty():
            _print_changes(frames, as_json)
        else:
            from rust_ai_native.supervisor.views.following import follow

            follow(frames, f"watching {root}: no live run")
    except KeyboardInterrupt:
        # This is the normal way to stop watching all runs. A single run was left before its verdict.
        return 1 if folder else 0
    final = store.read_record(folder) if folder else None
    return 0 if final and final.status == "green" else 1


def _one_run(folder: Path) -> _Frames:
    while record := store.read_record(folder):
        yield [record]
        if record.ended is not None:
            return
        time.sleep(_POLL_SECS)


def _every_run(project: Path) -> _Frames:
    began = time.time()
    followed: set[str] = set()
    already_ended: set[str] = set()
    while True:
        roots = roots_of(project)
        for _ in range(_POLLS_PER_SEARCH):
            found = records(roots)
            # Runs seen live are remembered, since an interrupted one ends at its last write, perhaps before `began`.
            followed |= {run.id for run in found if run.ended is None or run.ended >= began}
            yield [run for run in reversed(found) if run.id in followed and run.id not in already_ended]
            already_ended = {run.id for run in found if run.ended is not None}
            followed -= already_ended
            time.sleep(_POLL_SECS)


def _print_changes(frames: _Frames, as_json: bool) -> None:
    printed: dict[str, str] = {}
    for frame in frames:
        lines = {each.id: msgspec.json.encode(each).decode() if as_json else _line(each) for each in frame}
        for run, line in lines.items():
            if printed.get(run) != line:
                print(line, flush=True)
        printed = lines


def _line(record: Record) -> str:
    return f"{record.id} {record.tool} {record.status}: {' '.join(record.verdict.split())}"
