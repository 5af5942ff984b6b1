"""The parts of `tidy`, in order. Code is changed first, since all else is derived from it."""

from collections.abc import Awaitable, Callable
from functools import partial

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates import ledger_views
from rust_ai_native.adapters.gates.tidying import baselines
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.gates.tidying.fixes import apply_fixes
from rust_ai_native.adapters.gates.tidying.formatting import format_code
from rust_ai_native.adapters.gates.tidying.results import Tidied
from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.specmap import gate as specmap
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.results import Status

_Part = Callable[[], Awaitable[None]]


async def tidy(call: Call, selection: Selection, *, clippy: bool = False) -> Tidied:
    """`selection` is the whole workspace, as the settings have it. A part that cannot be done stops no other."""
    changes, not_done = Changes(), []
    parts: dict[str, _Part] = {"clippy's fixes": partial(apply_fixes, call, selection, changes)} if clippy else {}
    parts |= {
        "formatting": partial(format_code, call, selection, changes),
        paths.CONFORM_BASELINE: partial(call.in_thread, baselines.prune_conform, call, changes),
        paths.SPECMAP_CONFIG: partial(call.in_thread, baselines.prune_dispositions, call, changes),
        paths.SPECMAP_INDEX: partial(call.in_thread, _write_index, call, changes),
        "the ledger's views": partial(call.in_thread, _render_ledger, call, changes),
        paths.CLIPPY_BASELINE: partial(baselines.prune_clippy, call, selection, changes),
        paths.TESTS_BASELINE: partial(baselines.prune_tests, call, selection, changes),
    }
    for name, part in parts.items():
        try:
            await part()
        except Refusal as refusal:
            not_done.append(f"{name}: {refusal}")
    files = sorted(changes.files)
    summary = f"changed {len(files)} file(s): {', '.join(changes.done)}" if files else "nothing to change"
    if not_done:
        summary += f"; {len(not_done)} part(s) could not be done"
    status: Status = "red" if not_done else "green"
    return Tidied(status=status, verdict=f"tidy: {summary}", files=files, done=changes.done, not_done=not_done)


def _write_index(call: Call, changes: Changes) -> None:
    """A project that commits no index gets none."""
    path = call.path(paths.SPECMAP_INDEX)
    if not path.exists():
        return
    before = path.read_bytes()
    report = specmap.write(call)
    if path.read_bytes() != before:
        changes.add("trace index regenerated", paths.SPECMAP_INDEX)
    if report.status != "green":
        raise Refusal(report.summary)


def _render_ledger(call: Call, changes: Changes) -> None:
    changes.add("ledger rendered", *ledger_views.refresh_if_in_use(call))
