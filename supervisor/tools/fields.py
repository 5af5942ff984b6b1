"""Declaring a tool's arguments: `name: Annotated[type, Field("What it is.")] = default`."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from rust_ai_native.supervisor.errors import Issue

SOURCE_BYTES = 4 * 1024 * 1024
TEXT_BYTES = 4096


class Place(Struct, frozen=True):
    """Where a call happens, for the rules that care."""

    root: Path
    confined: bool
    """Paths may not leave the root. That is so over MCP, and not on the command line."""
    start: Path | None = None
    """The folder that the caller named, from which the root was found."""

    def from_start(self, path: str) -> str:
        """`path` from the root. It is taken from `start` if it names a file there, or would be a new one only there."""
        if self.start is None or self.start == self.root or os.path.isabs(path):
            return path
        in_start, in_root = os.path.join(self.start, path), os.path.join(self.root, path)
        is_new_in_start = not os.path.exists(in_root) and os.path.isdir(os.path.dirname(in_start))
        return os.path.relpath(in_start, self.root) if os.path.exists(in_start) or is_new_in_start else path

    def holds(self, path: str) -> bool:
        """Whether a call here may use `path`."""
        return not self.confined or Path(os.path.realpath(self.root / path)).is_relative_to(self.root)


class Violation(Struct, frozen=True):
    """Why a rule refuses a value."""

    rule: str
    message: str
    parameters: dict[str, Any] = {}


Rule = Callable[[Any, Place], Violation | bool | None]
"""Accepts with `None` or `True`. A bare `False` has no detail to give, and becomes an issue of the whole form."""


RULES_FOR_FILES: set[Rule] = set()


def names_a_file(rule: Callable[[str, Place], Violation | None]) -> Callable[[str, Place], Violation | None]:
    """Marks a rule whose arguments are files that a caller in a subfolder may name from there."""
    RULES_FOR_FILES.add(rule)
    return rule


class Field(Struct, frozen=True):
    doc: str
    label: str | None = None
    aliases: tuple[str, ...] = ()
    """Further wire names. The main one is the attribute's, or `msgspec.field(name=...)`."""
    rules: tuple[Rule, ...] = ()
    """Domain rules. On a list they judge each element."""
    minimum: int = 0
    maximum: int = 2**32 - 1
    """The range of an integer, or of a list's length."""
    max_bytes: int = TEXT_BYTES
    """A larger limit marks a body of text, which may hold NUL."""
    normalise: Callable[[Any], Any] | None = None
    """Turns a second accepted form of the value into the advertised one."""
    guard: bool = False
    """It is checked first. If it is bad, no other argument is looked at."""
    only: Literal["mcp", "cli"] | None = None
    flags: tuple[str, ...] = ()
    """Command-line spellings, if not `--the-wire-name`."""
    positional: bool = False
    """Given as an operand; with `flags`, either way."""
    from_file: bool = False
    """The command line names a file (`-` is stdin) that holds the value."""
    excludes: str | None = None
    """An attribute that may not be given with this one on the command line."""


class Arguments(Struct, frozen=True, kw_only=True):
    """Base of every tool's arguments, and of the objects in their lists."""

    def issues(self) -> Iterable[Issue]:
        """Rules over several fields. Asked once every field is good."""
        return ()


class Parameter(Struct, frozen=True):
    """One declared argument, taken apart."""

    attribute: str
    name: str
    kind: Any
    """The type, less `None` and the annotation."""
    default: Any
    field: Field

    @property
    def required(self) -> bool:
        return self.default is msgspec.NODEFAULT

    @property
    def described(self) -> str:
        is_obvious = self.required or self.default is False or self.default in (None, "", [])
        return self.field.doc if is_obvious else f"{self.field.doc} Default: {self.default}."

    @property
    def label(self) -> str:
        return self.field.label or self.name.replace("_", " ")


@cache
def parameters_of(arguments: type[Arguments]) -> tuple[Parameter, ...]:
    return tuple(_parameter(info) for info in msgspec.structs.fields(arguments))


def _parameter(info: msgspec.structs.FieldInfo) -> Parameter:
    if get_origin(info.type) is not Annotated:
        raise TypeError(f"argument `{info.name}` needs a Field")
    kind, field = get_args(info.type)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (member for member in get_args(kind) if member is not NoneType)
    default = info.default if info.default_factory is msgspec.NODEFAULT else info.default_factory()
    return Parameter(info.name, info.encode_name, kind, default, field)


def not_blank(value: str, place: Place) -> Violation | None:
    return None if value.strip() else Violation("not_blank", "must not be blank")


def inside_root(value: str, place: Place) -> Violation | None:
    """A path relative to the root. Over MCP it may not leave it, symlinks resolved."""
    if place.holds(value):
        return not_blank(value, place)
    message = f"`{value}` leads outside the root {place.root}; give a path inside it"
    return Violation("inside_root", message, {"path": value, "root": str(place.root)})
