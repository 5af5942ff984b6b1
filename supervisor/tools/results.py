"""What a tool returns. Engines build results; only the transport and the command line write them."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal

from msgspec import Struct

from rust_ai_native.supervisor.errors import Issue

Status = Literal["green", "red", "refused", "running"]


class Brevity(Struct, frozen=True):
    """A result's own budget, which is smaller than the host's. Nothing but what it names is left out for it."""

    least: dict[str, int]
    """The lists that may lose their last entries, in that order, with how many each must keep."""
    bytes: int = 0
    """Room for further entries and the children's output. With 0, only the host's budget limits the output."""


class Result(Struct, kw_only=True):
    """Base of every result.

    A host shows the model either the fields or the text, so each must hold the verdict and the findings by itself.
    What matters most comes first, among the fields and in each list: a result that is too long is cut from its end.
    """

    complete_lists: ClassVar[tuple[str, ...]] = ()
    """Lists that keep every entry when the result is shortened."""

    status: Status
    verdict: str

    def brevity(self) -> Brevity | None:
        return None

    def details(self) -> Iterable[str]:
        """The report's lines after the verdict. The children's output follows them."""
        return ()

    def excerpts(self) -> Iterable[str]:
        """The first errors, which stand in for the children's output when that does not fit."""
        return ()

    def answer(self) -> str | None:
        """Text that is the product itself, such as a trace: it replaces the report, and goes to stdout."""
        return None


class JsonResult(Result, kw_only=True):
    """A result whose text over MCP is its own JSON."""


class Refused(Result, kw_only=True):
    status: Status = "refused"
    issues: list[Issue] | None = None

    def details(self) -> Iterable[str]:
        return (f"- {issue}" for issue in self.issues or ())


class NextCall(Struct):
    name: str
    arguments: dict[str, Any]


class Running(Result, kw_only=True):
    status: Status = "running"
    next_call: NextCall
    run: str | None = None
    step: str | None = None
    tests_done: int | None = None
    tests_total: int | None = None
    failures_so_far: list[str] = []
    waiting_for: str | None = None

    def details(self) -> Iterable[str]:
        return (f"failed so far: {name}" for name in self.failures_so_far)


class LogPage(Result, kw_only=True):
    page: str
    next_offset: int | None = None

    def details(self) -> Iterable[str]:
        return (self.page,)


class Omission(Struct):
    field: str
    count: int
    unit: Literal["entries", "bytes"]


class CommonFields(Struct, kw_only=True):
    """What the supervisor adds to every result."""

    root: str
    remarks: list[str] | None = None
    run: str | None = None
    log: str | None = None
    log_uri: str | None = None
    omitted: list[Omission] | None = None
