"""Stored runs as a client sees them: pages of a log, and MCP resources."""

import codecs
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs import store
from rust_ai_native.supervisor.runs.report import RUN_URI
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import Registry, Resources
from rust_ai_native.supervisor.tools.results import LogPage, Status

_VERDICT_URI = f"{NAME}://verdicts/"
_VERDICT_BYTES = 800
"""Kept free in a report for what surrounds the page."""
_LARGEST_PAGE = 1024 * 1024
"""Escaped as JSON, this stays below the 10 MiB that the TypeScript clients will read."""


class Roots(Protocol):
    launch: Path

    def resolve(self, given: str | None) -> Path:
        """The folder that a call names, or the default one. A `Refusal` if it is not allowed."""

    def follow_host(self, call: Call, folders: Sequence[Path]) -> None:
        """Learn where the host is working. It blocks."""


def log_page(roots: Roots, run: str, offset: int, budget: int) -> LogPage:
    folder = store.find(run)
    record = folder and store.read_record(folder)
    if not folder or not record:
        raise Refusal(f"no run `{run}` is stored; take the id from a result (the last {store.KEPT_RUNS} are kept)")
    roots.resolve(record.root)
    room = min(budget - _VERDICT_BYTES, _LARGEST_PAGE) if budget else _LARGEST_PAGE
    page, size = store.read_log(folder, offset, room)
    if offset > size:
        raise Refusal(f"offset {offset} is past the end of the log, which has {size} bytes")
    text, used = _text_that_fits(page, room, last=offset + len(page) == size)
    end = offset + used
    more = f"continue with offset={end}" if end < size else "that is all of it"
    if record.status == "running":
        more += "; offsets change until the run ends"
    statuses: dict[str, Status] = {"green": "green", "red": "red", "running": "running"}
    return LogPage(
        status=statuses.get(record.status, "refused"),
        verdict=f"log of {record.tool} run {run} ({record.status}), bytes {offset} to {end} of {size}; {more}",
        page=text,
        next_offset=end if end < size else None,
    )


def _text_that_fits(page: bytes, room: int, *, last: bool) -> tuple[str, int]:
    """The whole characters at the start of `page` that take at most `room` bytes as JSON, and their raw length."""
    import msgspec

    while True:
        text, used = codecs.utf_8_decode(page, "replace", last)
        if (size := len(msgspec.json.encode(text))) <= room:
            return text, used
        page, last = page[: len(page) * room // size - 1], False


def run_resources(roots: Roots) -> Registry:
    def read_log(call: Call, uri: str) -> str | None:
        run, _, offset = uri.removeprefix(RUN_URI).partition("?offset=")
        try:
            page = log_page(roots, run, int(offset) if offset.isdecimal() and len(offset) < 12 else 0, 0)
        except Refusal:
            return None
        more = f"\n[continued at {RUN_URI}{run}?offset={page.next_offset}]" if page.next_offset else ""
        return page.page + more

    logs = Resources(
        template=RUN_URI + "{run}",
        name="run-log",
        description="The complete log of a run: its verdict, then all that its children printed.",
        rooted=False,
        entries=lambda call: [(RUN_URI + run.id, f"{run.tool} {run.status}") for run in store.records(call.root)],
        read=read_log,
    )
    verdicts = Resources(
        template=_VERDICT_URI + "{tool}",
        name="latest-verdict",
        description="How a tool's last finished run on the project ended. Files may have changed since.",
        entries=_verdict_entries,
        read=_read_verdict,
    )
    return Registry(resources=[logs, verdicts])


def _latest(root: Path) -> dict[str, store.Record]:
    return {record.tool: record for record in reversed(store.records(root)) if record.ended}


def _verdict_entries(call: Call) -> Iterable[tuple[str, str]]:
    return [(_VERDICT_URI + tool, f"latest {tool} verdict") for tool in sorted(_latest(call.root))]


def _read_verdict(call: Call, uri: str) -> str | None:
    from datetime import UTC, datetime

    if not (record := _latest(call.root).get(uri.removeprefix(_VERDICT_URI))):
        return None
    when = datetime.fromtimestamp(record.started, UTC).isoformat(timespec="seconds")
    lines = [f"{record.status}, for {record.root} as it was at {when}: {record.verdict}"]
    return "\n".join([*lines, *(f"failed: {name}" for name in record.failures), f"log: {RUN_URI}{record.id}"])
