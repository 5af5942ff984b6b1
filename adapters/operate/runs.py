"""The stored runs of a project: listing, reading and stopping them."""

import time
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.operate.results import RunAccount, RunList
from rust_ai_native.adapters.project.roots import ProjectRoots
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.cache import cache_home
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.eviction import root_of
from rust_ai_native.supervisor.runs import store
from rust_ai_native.supervisor.runs.store import Record

_REPORT_BYTES = 24_000
_CANCEL_SECS = 30


def list_runs(root: Path, limit: int) -> RunList:
    found = records(roots_of(root))
    live = [record for record in found if record.ended is None]
    ended = [record for record in found if record.ended is not None]
    shown = [*live, *ended][: max(limit, len(live))]
    verdict = f"{len(found)} stored run(s) of {root}, {len(live)} of them live"
    return RunList(status="green", verdict=verdict, project=str(root), runs=shown)


def show_run(root: Path, name: str) -> RunAccount:
    folder, record = find_run(root, name)
    page, size = store.read_log(folder, 0, _REPORT_BYTES)
    report = page.decode(errors="replace")
    if size > len(page):
        files = ", ".join(map(str, store.log_files(folder)))
        report += f"\n[{size - len(page)} more bytes: the whole log is {files}]"
    return RunAccount(status="green", verdict=f"run {record.id} is {record.status}", record=record, report=report)


def cancel_run(root: Path, name: str) -> RunAccount:
    folder, record = find_run(root, name)
    if record.ended is not None:
        raise Refusal(f"run {record.id} is not live: it ended as {record.status}; `{NAME} runs` lists the live ones")
    store.request_cancel(folder)
    give_up = time.monotonic() + _CANCEL_SECS
    while store.is_live(folder):
        if time.monotonic() > give_up:
            raise Refusal(f"run {record.id} has not stopped after {_CANCEL_SECS} s; is process {record.pid} suspended?")
        time.sleep(0.05)
    record = store.read_record(folder) or record
    return RunAccount(status="green", verdict=f"run {record.id} ended as {record.status}", record=record)


def find_run(root: Path, name: str) -> tuple[Path, Record]:
    """A whole id is found in any project, since results and logs give ids without their roots."""
    folder = store.find(name) or _find_by_short_name(root, name)
    record = store.read_record(folder) if folder else None
    if not (folder and record):
        raise Refusal(f"there is no run `{name}`; `{NAME} runs` lists the last {store.KEPT_RUNS} of a project")
    return folder, record


def _find_by_short_name(root: Path, name: str) -> Path | None:
    """`name` is `last`, or the end of an id."""
    ids = [record.id for record in records(roots_of(root))]
    matches = ids[:1] if name == "last" else [run_id for run_id in ids if run_id.endswith(name)]
    if len(matches) > 1:
        raise Refusal(f"`{name}` ends the ids of {len(matches)} runs; give more of one: {', '.join(matches[:5])}")
    return store.find(matches[0]) if matches else None


def records(roots: list[Path]) -> list[Record]:
    return sorted((record for root in roots for record in store.records(root)), key=lambda record: -record.started)


def roots_of(project: Path) -> list[Path]:
    """The project, and the other roots that its servers have served: worktrees, and folders below."""
    served, roots = ProjectRoots(project), {project}
    for folder in cache_home().glob("projects/*/runs"):
        with suppress(Refusal):
            if root := root_of(folder.parent):
                roots.add(served.resolve(str(root)))
    return sorted(roots)
