"""What `tidy` returns."""

from collections.abc import Iterator

from rust_ai_native.supervisor.tools.results import Result


class Tidied(Result, kw_only=True):
    files: list[str] = []
    """Those that it changed, from the root."""
    done: list[str] = []
    not_done: list[str] = []
    """Each part that could not be done, and why. Any of them makes the result red."""
    skipped: list[str] = []
    """The fixes that are left to you, such as one that would drop a comment."""

    def details(self) -> Iterator[str]:
        yield from (f"not done: {line}" for line in self.not_done)
        yield from (f"skipped {line}" for line in self.skipped)
        yield from (f"changed {file}" for file in self.files)
