"""What reading a workflow takes and gives."""

from typing import Literal

from msgspec import Struct

MOST_BYTES = 256 * 1024
UNKNOWN = "\0"
"""Stands in a text for a part that only the real run could work out. No argument or variable can hold it."""

Cause = Literal["script", "expression", "system", "setup", "optional", "nothing"]


class Context(Struct, frozen=True):
    """What a workflow's meaning depends on, apart from its text."""

    root: str = "."
    """The project's folder, from the top of the repository."""
    system: str = "Linux"
    """As GitHub names it."""
    aliases: dict[str, list[str]] = {}
    pins_toolchain: bool = False
    """The project has a toolchain file, which outranks rustup's default."""


class Gap(Struct, frozen=True):
    """Why a part of a job cannot be run here."""

    cause: Cause
    detail: str = ""


class Check(Struct, frozen=True):
    """One run of cargo or of a known checker."""

    argv: tuple[str, ...]
    folder: str = "."
    """From the project's root."""
    toolchain: str | None = None
    """`None` for the project's own."""
    env: dict[str, str] = {}
    denies_warnings: bool = False
    """`RUSTFLAGS` does so and nothing else, and is not in `env`."""
    can_run: bool = True
    """Otherwise it only shows the project's standards, and its job has a gap that says why."""


class Job(Struct):
    """All the runs of its matrix together."""

    name: str
    checks: list[Check] = []
    gaps: list[Gap] = []


class Unreadable(Exception):
    """A workflow is not valid, or is past a limit."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"{line}: {problem}")
