"""What `cargo_test` returns."""

from collections.abc import Iterable

from rust_ai_native.supervisor.tools.results import Result


class TestReport(Result, kw_only=True):
    passed: int
    ignored: int
    failed: list[str] = []
    errors: list[str] = []
    """Each failure's output, or the compiler's errors."""
    near: list[str] = []

    def details(self) -> Iterable[str]:
        yield from self.errors
        yield from (f"FAILED {name}" for name in self.failed[len(self.errors) :])
        yield from (f"did you mean: {name}" for name in self.near)
