"""The arguments and results of `tcg_type`, `tcg_complete` and `tcg_scope`."""

from typing import Annotated

from msgspec import UNSET, Struct, UnsetType

from rust_ai_native.adapters.oracle.arguments import Content, File, Position, position_field
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.supervisor.tools.fields import Field
from rust_ai_native.supervisor.tools.results import JsonResult

WHOLE_FILE = "1:0"


class TypeArgs(RustArguments, frozen=True, kw_only=True):
    file: File
    position: Position
    content: Content = None


class CompleteArgs(TypeArgs, frozen=True, kw_only=True):
    prefix: Annotated[str | None, Field("Keep only the names that start with this, in the same case.")] = None
    max: Annotated[int, Field("The most entries to give; 0 acts as 1.")] = 50


class ScopeArgs(RustArguments, frozen=True, kw_only=True):
    file: File
    position: Annotated[str, position_field("`1:0` asks for the file's own items and imports.")] = WHOLE_FILE
    content: Content = None


class Answer(JsonResult, kw_only=True):
    degraded: bool | UnsetType = UNSET
    """Present if the analyzer lacks something, so that the answer may be partial. The verdict says what."""


class TypeAnswer(Answer, kw_only=True):
    display: str
    documentation: str


class CompletionEntry(Struct):
    name: str
    kind: int | None
    """LSP's `CompletionItemKind`."""
    type_text: str | None
    unsafe: bool = False
    """The conform gate would flag a call of it here."""
    reason: str | UnsetType = UNSET


class CompleteAnswer(Answer, kw_only=True):
    entries: list[CompletionEntry]


class Brand(Struct):
    """A newtype that only its own module can construct."""

    name: str
    seam: str
    heuristic: bool = True


class ScopeAnswer(Answer, kw_only=True):
    symbols: list[CompletionEntry]
    cell: str
    seam_file: str
    branded: list[Brand]
