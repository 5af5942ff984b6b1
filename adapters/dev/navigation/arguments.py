"""The arguments of the navigation tools."""

import re
from collections.abc import Iterator
from typing import Annotated

from rust_ai_native.adapters.oracle.arguments import File, Position, position_field, rust_source
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.source.keywords import KEYWORDS, UNRAWABLE
from rust_ai_native.supervisor.errors import Issue
from rust_ai_native.supervisor.tools.fields import Field, Place, Violation

_WITH_TRAIT = re.compile(r"<\s*(?P<type>[\w:#]+)\s+as\s+(?:\w*::)*(?P<trait>\w+)\s*>::(?P<name>[\w#()]+)")


def trait_in(name: str) -> str:
    """`T` for `<a as T>::b`, and otherwise nothing."""
    qualified = _WITH_TRAIT.fullmatch(name.strip())
    return qualified["trait"] if qualified else ""


def segments_of(name: str) -> list[str]:
    """`["a", "b"]` for `a::b`, however it is written: `::a::r#b`, `a::b!`, `a::b()` or `<a as T>::b`."""
    if qualified := _WITH_TRAIT.fullmatch(name.strip()):
        name = f"{qualified['type']}::{qualified['name']}"
    bare = name.strip().removeprefix("::").removesuffix("()").removesuffix("!")
    return [segment.removeprefix("r#") for segment in bare.split("::")]


def _item_path(name: str, place: Place) -> Violation | None:
    if all(map(str.isidentifier, segments_of(name))):
        return None
    message = f"`{name}` is not a Rust name; write one like `open`, `Account::open` or `<Account as Audit>::log`"
    return Violation("item_path", message, {"name": name})


def _identifier(name: str, place: Place) -> Violation | None:
    bare = name.removeprefix("'").removeprefix("r#")
    if not bare.isidentifier() or bare in UNRAWABLE:
        return Violation("identifier", f"`{name}` is not an identifier; use letters, digits and `_`", {"name": name})
    if name in KEYWORDS:
        return Violation(
            "identifier", f"`{name}` is a keyword; choose another name, or write `r#{name}`", {"name": name}
        )
    return None


_NAME = "Such as `Account::open`."


class SymbolArgs(RustArguments, frozen=True, kw_only=True):
    name: Annotated[str, Field(_NAME, rules=(_item_path,), positional=True)]
    body: Annotated[bool, Field("Give the whole source.")] = False
    everywhere: Annotated[bool, Field("Always search std and the dependencies too.")] = False
    max: Annotated[int, Field("The most definitions to give.", minimum=1, maximum=1000)] = 10


class ItemArgs(RustArguments, frozen=True, kw_only=True):
    name: Annotated[
        str | None, Field(f"{_NAME} Or give `file` and `position`.", rules=(_item_path,), positional=True)
    ] = None
    file: Annotated[str | None, Field("A file that names the item.", rules=(rust_source,))] = None
    position: Annotated[str | None, position_field("Where `file` names it.")] = None

    def issues(self) -> Iterator[Issue]:
        given = [field for field in ("name", "file", "position") if getattr(self, field) is not None]
        if given not in (["name"], ["file", "position"]):
            message = "give `name`, or else both `file` and `position`"
            yield Issue(scope="form", rule="name_or_place", message=message, parameters={"given": given})


class RenameArgs(ItemArgs, frozen=True, kw_only=True):
    new_name: Annotated[str, Field("The identifier to give it.", rules=(_identifier,))]
    force: Annotated[bool, Field("Rename even if behaviour may change.")] = False


class OutlineArgs(RustArguments, frozen=True, kw_only=True):
    file: File


class ExpandArgs(RustArguments, frozen=True, kw_only=True):
    file: File
    position: Position
