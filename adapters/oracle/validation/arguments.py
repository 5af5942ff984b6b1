"""The arguments of `tcg_validate`."""

from collections.abc import Iterator
from typing import Annotated, Literal

from rust_ai_native.adapters.oracle.arguments import Content, File, rust_source
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.supervisor.errors import Issue
from rust_ai_native.supervisor.tools.fields import SOURCE_BYTES, Arguments, Field, Place, Violation

Engine = Literal["rustc", "analyzer"]


class Draft(Arguments, frozen=True, kw_only=True):
    file: Annotated[str, Field("A Rust file, relative to the root.", rules=(rust_source,))]
    content: Annotated[str, Field("Its whole text.", max_bytes=SOURCE_BYTES)]


def _not_empty(value: str, place: Place) -> Violation | None:
    return None if value else Violation("not_empty", "must not be empty; to insert, repeat the text beside the place")


class TextEdit(Arguments, frozen=True, kw_only=True):
    old: Annotated[str, Field("Text that occurs exactly once.", rules=(_not_empty,), max_bytes=SOURCE_BYTES)]
    new: Annotated[str, Field("What replaces it.", max_bytes=SOURCE_BYTES)]
    file: Annotated[str | None, Field("If it is not the call's `file`.", rules=(rust_source,))] = None


class ValidateArgs(FeatureArguments, frozen=True, kw_only=True):
    file: File
    content: Content = None
    edits: Annotated[
        list[TextEdit],
        Field("A draft as replacements in the saved text, in order.", maximum=256),
    ] = []
    drafts: Annotated[list[Draft], Field("Drafts of further files, judged together.", maximum=256)] = []
    engine: Annotated[
        Engine, Field("`analyzer` asks rust-analyzer alone, which misses borrow, lifetime and trait errors.")
    ] = "rustc"
    facts: Annotated[bool, Field("Also give conform's facts and findings, and every warning.", only="mcp")] = False

    def issues(self) -> Iterator[Issue]:
        texts = [self.content or "", *(draft.content for draft in self.drafts)]
        texts += [text for edit in self.edits for text in (edit.old, edit.new)]
        size = sum(len(text.encode()) for text in texts)
        if size > SOURCE_BYTES:
            message = f"the drafts hold {size} bytes together, over the limit of {SOURCE_BYTES}; send fewer at once"
            yield Issue(scope="form", rule="max_bytes", message=message, parameters={"max_bytes": SOURCE_BYTES})
        if self.chooses_features and self.engine == "analyzer":
            message = "only rustc takes a call's features; set the analyzer's in rust-ai-native.toml"
            yield Issue(scope="field", rule="needs", message=message, field="features", label="features")
