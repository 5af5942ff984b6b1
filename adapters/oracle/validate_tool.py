"""`tcg_validate`: its arguments, its result and how the command line shows it."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Struct

from rust_ai_native.adapters.oracle.arguments import Content, File, rust_source
from rust_ai_native.adapters.oracle.diagnostic import Diagnostic
from rust_ai_native.adapters.project.arguments import Features, RustArguments
from rust_ai_native.supervisor.errors import Issue
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool
from rust_ai_native.supervisor.tools.fields import SOURCE_BYTES, Arguments, Field
from rust_ai_native.supervisor.tools.results import JsonResult

Engine = Literal["rustc", "analyzer"]


class Draft(Arguments, frozen=True, kw_only=True):
    file: Annotated[str, Field("A Rust file, relative to the root.", rules=(rust_source,))]
    content: Annotated[str, Field("Its whole text.", max_bytes=SOURCE_BYTES)]


class ValidateArgs(RustArguments, frozen=True, kw_only=True):
    file: File
    content: Content = None
    drafts: Annotated[
        list[Draft], Field("Drafts of further files, such as a function's callers, judged together.", maximum=256)
    ] = []
    engine: Annotated[
        Engine, Field("`analyzer` asks rust-analyzer alone, which misses borrow, lifetime and trait errors.")
    ] = "rustc"
    features: Features = None

    def issues(self) -> Iterator[Issue]:
        size = sum(len(text.encode()) for text in [self.content or "", *(draft.content for draft in self.drafts)])
        if size > SOURCE_BYTES:
            message = f"the drafts hold {size} bytes together, over the limit of {SOURCE_BYTES}; send fewer at once"
            yield Issue(scope="form", rule="max_bytes", message=message, parameters={"max_bytes": SOURCE_BYTES})
        if self.features is not None and self.engine == "analyzer":
            message = "only rustc takes a call's features; set the analyzer's in rust-ai-native.toml"
            yield Issue(scope="field", rule="needs", message=message, field="features", label="features")


class Finding(Struct, frozen=True, omit_defaults=True):
    rule: str
    message: str
    line: int
    baselined: bool
    file: str | None = None
    """Absent where it is the validated file."""

    def describe(self, file: str) -> str:
        frozen = " [baselined]" if self.baselined else ""
        return f"finding {self.file or file}:{self.line} {self.rule}{frozen} — {self.message}"


class Validation(JsonResult, kw_only=True):
    diagnostics: list[Diagnostic]
    facts: list[dict[str, Any]]
    markers: list[str]
    conform_findings: list[Finding]
    advice: list[str]
    degraded: bool
    engine: Engine
    not_checked: list[str]
    """What this answer does not cover, each with its cause."""
    preexisting: list[Diagnostic]
    """Errors in other files that the saved project has too. They do not count."""


def _show(result: Validation, args: ValidateArgs) -> str:
    findings = result.conform_findings
    new = sum(not finding.baselined for finding in findings)
    totals = f"validate: {len(result.diagnostics)} diagnostic(s), {len(findings)} finding(s) ({new} new)"
    return "\n".join(
        [
            *(line for each in result.diagnostics for line in each.lines(args.file)),
            *(finding.describe(args.file) for finding in findings),
            *(f"advice: {advice}" for advice in result.advice),
            *(f"preexisting: {each.lines()[0]}" for each in result.preexisting),
            *(f"not checked: {reason}" for reason in result.not_checked),
            totals + (" [degraded]" if result.degraded else ""),
        ]
    )


@tool("tcg validate", effects=BUILDS, example="src/lib.rs --content-from draft.rs", private=True, show=_show)
async def tcg_validate(call: Call, args: ValidateArgs) -> Validation:
    """Say whether a Rust file, or an unsaved draft of it, compiles and passes the conform gate.

    rustc checks it in a private copy of the workspace, with test code and dependent crates, so errors that the draft
    causes in other files count. A new file needs no `mod` yet. Nothing is written to the project.
    """
    from rust_ai_native.adapters.oracle.validate import validate_arguments

    return await validate_arguments(call, args, {})
