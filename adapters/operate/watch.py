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
        return int(folder is not None)
    final = store.read_record(folder) if folder else None
    return int(not (final and final.status == "green"))


def _one_run(folder: Path) -> _Frames:
    while record := store.read_record(folder):
        yield [record]
        if record.ended is not None:
            return
        time.sleep(_POLL_SECS)


def _every_run(project: Path) -> _Frames:
    began, live, told = time.time(), set[str](), set[str]()
    while True:
        roots = roots_of(project)
        for _ in range(_POLLS_PER_SEARCH):
            found = records(roots)
            # An interrupted run ends at its last sign of life, which may lie before we began.
            live |= {each.id for each in found if each.ended is None or each.ended >= began}
            yield [each for each in reversed(found) if each.id in live and each.id not in told]
            told = {each.id for each in found if each.ended is not None}
            live -= told
            time.sleep(_POLL_SECS)


def _print_changes(frames: _Frames, as_json: bool) -> None:
    said: dict[str, str] = {}
    for frame in frames:
        lines = {each.id: msgspec.json.encode(each).decode() if as_json else _line(each) for each in frame}
        for run, line in lines.items():
            if said.get(run) != line:
                print(line, flush=True)
        said = lines


def _line(record: Record) -> str:
    return f"{record.id} {record.tool} {record.status}: {' '.join(record.verdict.split())}"
