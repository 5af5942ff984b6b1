"""The arguments that the oracle's tools share: a file, a draft of it, and a position in it."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from rust_ai_native.adapters.oracle.errors import ProtocolFault
from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.fields import SOURCE_BYTES, Field, Place, Violation, inside_root, names_a_file

_POSITION = re.compile(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*")


@names_a_file
def rust_source(value: str, place: Place) -> Violation | None:
    """A `.rs` file under the root. The command line is held to that too, as nothing outside is part of the project."""
    if violation := inside_root(value, Place(place.root, confined=True)):
        return violation
    if value.endswith(".rs"):
        return None
    return Violation(
        "rust_source", f"`{value}` is not a Rust source file; give a path that ends in .rs", {"path": value}
    )


def _line_and_character(value: str, place: Place) -> Violation | None:
    if _POSITION.fullmatch(value):
        return None
    message = f"`{value}` is not a position; write `L:C`, a line from 1 and a character from 0, such as `12:4`"
    return Violation("position", message, {"found": value})


def _from_object(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"line", "character"} and {type(n) for n in value.values()} == {int}:
        return f"{value['line']}:{value['character']}"
    return value


def position_field(doc: str = "") -> Field:
    doc = f"`L:C`: a line from 1 and a character from 0. {doc}".strip()
    return Field(doc, rules=(_line_and_character,), normalise=_from_object, max_bytes=100)


File = Annotated[str, Field("A Rust file, relative to the root.", rules=(rust_source,), positional=True)]
Content = Annotated[
    str | None,
    Field(
        "A draft of the whole file.",
        max_bytes=SOURCE_BYTES,
        flags=("--content-from",),
        from_file=True,
    ),
]
Position = Annotated[str, position_field()]


def parse_position(position: str) -> tuple[int, int]:
    """The line and character of a checked `Position`. Line 0 acts as 1."""
    line, character = map(int, position.split(":"))
    return max(line, 1), character


def relative_file(root: Path, file: str) -> str:
    """The one spelling of `file`: relative to the root, with forward slashes, no `.` or `..`, and symlinks resolved."""
    path = Path(os.path.realpath(root / file))
    if not path.is_relative_to(root):
        raise Refusal(f"`{file}` leads outside the root {root}; give a path inside it")
    return path.relative_to(root).as_posix()


def text_of(root: Path, file: str, content: str | None) -> str:
    """The draft, else the saved text; either way as rustc reads it, without a BOM and with LF line ends."""
    if content is not None:
        return decoded(content.encode())
    if not (root / file).is_file():
        detail = f"`{file}`: no content and no disk state: there is no such file in {root}"
        raise ProtocolFault(detail, "correct the path, or give the file's text as `content`")
    return read_text(root / file)
