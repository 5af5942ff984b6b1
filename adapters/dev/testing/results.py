"""What `cargo_test` returns."""

from collections.abc import Iterable

from rust_ai_native.adapters.gates.results import ERRORS_SHOWN
from rust_ai_native.supervisor.tools.results import Brevity, Result


class TestReport(Result, kw_only=True):
    summary: str
    """The verdict without its title and status."""
    passed: int = 0
    ignored: int = 0
    failed: list[str] = []
    errors: list[str] = []
    """The compiler's errors, or the first failures' outputs."""
    output: list[str] | None = None
    """With `show_output`: what each passing test printed."""
    near: list[str] = []
    updated: list[str] | None = None
    """The files that `update_snapshots` changed."""
    pending_snapshots: list[str] | None = None
    notes: list[str] = []
    not_checked: list[str] = []

    def brevity(self) -> Brevity:
        return Brevity({"errors": ERRORS_SHOWN})

    def details(self) -> Iterable[str]:
        yield from (f"did you mean: {name}" for name in self.near)
        yield from (f"updated: {file}" for file in self.updated or ())
        if self.pending_snapshots:
            yield f"pending snapshots (`update_snapshots` accepts them): {', '.join(self.pending_snapshots)}"
        yield from self.notes
        if len(self.failed) > 1:
            yield from (f"FAILED {name}" for name in self.failed)
        yield from self.output or ()
        yield from (f"not checked: {each}" for each in self.not_checked)

    def excerpts(self) -> Iterable[str]:
        return self.errors
