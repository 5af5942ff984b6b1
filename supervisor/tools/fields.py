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
    start: Path | None = None
    """The folder that the caller named, from which the root was found."""

    def from_start(self, path: str) -> str:
        """`path` from the root. It is taken from `start` if it names a file there, or would be a new one only there."""
        if self.start in (None, self.root) or os.path.isabs(path):
            return path
        near, far = os.path.join(self.start or "", path), os.path.join(self.root, path)
        is_new_there = not os.path.exists(far) and os.path.isdir(os.path.dirname(near))
        return os.path.relpath(near, self.root) if os.path.exists(near) or is_new_there else path

    def holds(self, path: str) -> bool:
        return not self.confined or Path(os.path.realpath(self.root / path)).is_relative_to(self.root)


class Violation(Struct, frozen=True):
    """A rule's account of a value that it refuses."""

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
    """Judged before all others, and its refusal stands alone."""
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
        silent = self.required or self.default is False or self.default in (None, "", [])
        return self.field.doc if silent else f"{self.field.doc} Default: {self.default}."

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
