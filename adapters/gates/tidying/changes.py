"""What the parts of `tidy` have done so far."""

from msgspec import Struct


class Changes(Struct):
    files: set[str] = set()
    done: list[str] = []
    skipped: list[str] = []

    def add(self, what: str, *files: str) -> None:
        if files:
            self.done.append(what)
            self.files.update(files)
