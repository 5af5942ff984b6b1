"""A user's mistake, as opposed to a red gate (a result) or a bug (any other exception)."""

from typing import Any, Literal

from msgspec import Struct


class Refusal(Exception):
    """The tool cannot give a verdict. The message names the cause and the fix."""


class Issue(Struct, frozen=True, kw_only=True):
    """One thing wrong with a call's arguments."""

    scope: Literal["form", "field", "element"]
    rule: str
    message: str
    field: str | None = None
    label: str | None = None
    index: int | None = None
    parameters: dict[str, Any] = {}

    def __str__(self) -> str:
        index = "" if self.index is None else f"[{self.index}]"
        subject = "arguments" if self.field is None else f"`{self.field}`{index}"
        return f"{subject}: {self.message} [{self.rule}]"


class InvalidArguments(Refusal):
    """Every issue with a call's arguments, found before any work."""

    def __init__(self, issues: list[Issue]) -> None:
        super().__init__(f"{len(issues)} issue(s) with the arguments; nothing ran")
        self.issues = issues
