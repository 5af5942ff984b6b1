"""The parts of LSP's messages that we read, and decoding them without I/O."""

import os
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote_to_bytes

import msgspec
from msgspec import Raw, Struct

from rust_ai_native.lsp.framing import BadFrame


def decode(data: bytes | Raw, shape: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=shape)
    except (ValueError, RecursionError) as error:
        raise BadFrame(f"a message is malformed: {error}") from None


def path_of(uri: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))


class Shape(Struct, frozen=True, rename="camel"):
    """LSP spells its keys in camel case."""


class Failure(Shape, frozen=True):
    code: int
    message: str


class Message(Shape, frozen=True):
    """A request, a notification or a response. The payload is decoded by whoever knows its shape."""

    id: int | str | None = None
    method: str | None = None
    params: Raw = Raw(b"null")
    result: Raw = Raw()
    error: Failure | None = None


class Status(Shape, frozen=True):
    health: Literal["ok", "warning", "error"] = "ok"
    quiescent: bool = False
    message: str | None = None


class Capabilities(Shape, frozen=True):
    position_encoding: Literal["utf-8", "utf-16"] = "utf-16"
    diagnostic_provider: dict[str, Any] | None = None


class ServerInfo(Shape, frozen=True):
    version: str = ""


class Greeting(Shape, frozen=True):
    capabilities: Capabilities = Capabilities()
    server_info: ServerInfo = ServerInfo()


class Position(Shape, frozen=True, order=True):
    """A line from 0, and an offset in units of the agreed encoding."""

    line: int
    character: int


class Range(Shape, frozen=True, order=True):
    start: Position
    end: Position


class Location(Shape, frozen=True, order=True):
    uri: str
    range: Range

    @property
    def path(self) -> Path:
        return path_of(self.uri)


class Link(Shape, frozen=True):
    target_uri: str
    target_selection_range: Range

    @property
    def location(self) -> Location:
        return Location(self.target_uri, self.target_selection_range)


class Problem(Shape, frozen=True):
    range: Range
    message: str
    severity: int | None = None
    code: str | int = ""


class Problems(Shape, frozen=True):
    items: list[Problem]


class Markup(Shape, frozen=True):
    value: str


class Hover(Shape, frozen=True):
    contents: Markup


class LabelDetails(Shape, frozen=True):
    detail: str | None = None
    description: str | None = None


class Completion(Shape, frozen=True):
    label: str
    kind: int | None = None
    detail: str | None = None
    label_details: LabelDetails = LabelDetails()
    sort_text: str = ""


class Completions(Shape, frozen=True):
    items: list[Completion]


class Expansion(Shape, frozen=True):
    name: str
    expansion: str


class Symbol(Shape, frozen=True):
    name: str
    kind: int
    location: Location
    container_name: str | None = None


class RangeEdit(Shape, frozen=True):
    range: Range
    new_text: str


class Document(Shape, frozen=True):
    uri: str


class Change(Shape, frozen=True):
    """Edits to one document, or the move of a file or folder."""

    text_document: Document | None = None
    edits: list[RangeEdit] = []
    old_uri: str | None = None
    new_uri: str | None = None


class WorkspaceEdit(Shape, frozen=True):
    document_changes: list[Change] = []
