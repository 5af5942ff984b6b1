"""The parts of `tidy`, in order. Code is changed first, since all else is derived from it."""

from collections.abc import Awaitable, Callable
from functools import partial

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates import ledger_views
from rust_ai_native.adapters.gates.disabled import disabled_steps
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


class _Part(Struct, frozen=True):
    name: str
    step: str | None
    """The floor's step that it serves. A project that disables the step does not want this part either."""
    run: Callable[[], Awaitable[None]]


async def tidy(call: Call, selection: Selection, *, clippy: bool = False) -> Tidied:
    """`selection` is the whole workspace, from `take_turn`. A part that cannot be done stops no other."""
    changes, not_done = Changes(), []
    fixes = [_Part("clippy's fixes", None, partial(apply_fixes, call, selection, changes))] if clippy else []
    parts = [
        # git tells a moved file by its likeness to the old one, which formatting could spoil.
        _Part("moved files", None, partial(call.in_thread, baselines.record_moves, call, changes)),
        *fixes,
        _Part("formatting", "fmt", partial(format_code, call, selection, changes)),
        _Part(paths.CONFORM_BASELINE, "conform", partial(call.in_thread, baselines.prune_conform, call, changes)),
        _Part(paths.SPECMAP_CONFIG, "specmap", partial(call.in_thread, baselines.prune_dispositions, call, changes)),
        _Part(paths.SPECMAP_INDEX, "specmap", partial(call.in_thread, _write_index, call, changes)),
        _Part("the ledger's views", None, partial(call.in_thread, _render_ledger, call, changes)),
        _Part(paths.CLIPPY_BASELINE, "clippy", partial(baselines.prune_clippy, call, selection, changes)),
        _Part(paths.TESTS_BASELINE, "test-gate", partial(baselines.prune_tests, call, selection, changes)),
    ]
    disabled = disabled_steps(call)
    for part in parts:
        if part.step in disabled:
            continue
        try:
            await part.run()
        except (Refusal, OSError) as error:
            not_done.append(f"{part.name}: {error}")
    files = sorted(changes.files)
    summary = f"changed {len(files)} file(s): {', '.join(changes.done)}" if files else "nothing to change"
    if "fmt" in disabled:
        summary += f"; formatting is disabled: {disabled['fmt']}"
    if changes.skipped:
        summary += f"; {len(changes.skipped)} fix(es) skipped"
    if not_done:
        summary += f"; {len(not_done)} part(s) could not be done"
    status: Status = "red" if not_done else "green"
    return Tidied(
        status=status,
        verdict=f"tidy: {summary}",
        files=files,
        done=changes.done,
        not_done=not_done,
        skipped=changes.skipped,
    )


def _write_index(call: Call, changes: Changes) -> None:
    path = call.path(paths.SPECMAP_INDEX)
    before = path.read_bytes() if path.exists() else None
    if before is None and not call.path(paths.SPECMAP_CONFIG).exists():
        return
    report = specmap.write(call)
    if path.exists() and path.read_bytes() != before:
        changes.add("trace index regenerated", paths.SPECMAP_INDEX)
    if report.status != "green":
        raise Refusal(report.summary)


def _render_ledger(call: Call, changes: Changes) -> None:
    changes.add("ledger rendered", *ledger_views.refresh_if_in_use(call))
