"""What the three tools answer."""

from collections.abc import Iterable
from typing import Literal

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.snippets.limits import Limit
from rust_ai_native.supervisor.tools.results import Result

Ending = Literal["exited", "panicked", "signalled", "limit", "not_compiled"]
Kind = Literal["error_code", "lint", "lint_group", "keyword", "std_item", "rule"]


class Explained(Result, kw_only=True):
    compiler: str
    kind: Kind | None = None
    text: str | None = None
    nearest: list[str] = []
    """Other topics: those of the same name, or the closest to one that is unknown."""

    def details(self) -> Iterable[str]:
        if self.nearest:
            yield f"{'See also' if self.text else 'Nearest'}: {', '.join(self.nearest)}"
        if self.text:
            yield from ("", *self.text.split("\n"))


class Checked(Result, kw_only=True):
    compiler: str
    limit: Limit | None = None
    diagnostics: list[Diagnostic]

    def details(self) -> Iterable[str]:
        return (each.rendered.rstrip() for each in self.diagnostics)


class Ran(Checked, kw_only=True):
    ending: Ending
    exit_code: int | None = None
    signal: str | None = None
    stdout: str = ""
    stderr: str = ""

    def details(self) -> Iterable[str]:
        for name, text in (("stderr", self.stderr), ("stdout", self.stdout)):
            if text:
                yield f"== {name} =="
                yield from text.removesuffix("\n").split("\n")
        if self.diagnostics:
            yield "== compiler =="
            yield from super().details()
