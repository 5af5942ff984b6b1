"""`conform_check`, `conform_freeze`, and each rule's explanation as a resource."""

from typing import Annotated

from rust_ai_native.adapters.conform.results import ConformReport, FreezeReport
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.adapters.project.paths import CONFORM_BASELINE
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import OVERWRITES, Effects, Registry, Resources, tool
from rust_ai_native.supervisor.tools.fields import Field, inside_root

RULE_URI = f"{NAME}://rules/"

_Baseline = Annotated[str, Field("File of frozen findings.", rules=(inside_root,))]


class ConformCheckArguments(RustArguments, frozen=True, kw_only=True):
    scope: Annotated[
        str | None, Field("Report only on this crate, or on this folder or file.", rules=(inside_root,))
    ] = None
    baseline: _Baseline = CONFORM_BASELINE


class FreezeArguments(RustArguments, frozen=True, kw_only=True):
    baseline: _Baseline = CONFORM_BASELINE
    prune_only: Annotated[bool, Field("Only remove entries that no longer occur; accept nothing new.")] = False


@tool("conform check", effects=Effects(read_only=False), example="--scope my-crate")
def conform_check(call: Call, args: ConformCheckArguments) -> ConformReport:
    """Check the Rust source against the structural rules of conform.toml (unwraps, unsafe code, doctests, file length,
    cells), without compiling. Red on any finding that the baseline does not hold, or a file that cannot be parsed.
    Writes a SARIF report under target/.
    """
    from rust_ai_native.adapters.conform import gate

    return gate.check(call, args.scope, args.baseline)


@tool("conform freeze", effects=OVERWRITES, example="--prune-only")
def conform_freeze(call: Call, args: FreezeArguments) -> FreezeReport:
    """Rewrite the baseline to hold today's conform findings, and list what that adds and removes. This accepts them
    without fixing them: to tidy up after a fix, use `prune_only`.
    """
    from rust_ai_native.adapters.conform import gate

    return gate.freeze(call, args.baseline, args.prune_only)


def _rules(call: Call) -> list[tuple[str, str]]:
    from rust_ai_native.adapters.conform.rules import RULES

    return [(RULE_URI + name, name) for name in RULES]


def _explanation(call: Call, uri: str) -> str | None:
    from rust_ai_native.adapters.conform.pages import explain

    return explain(uri.removeprefix(RULE_URI))


_RULE_PAGES = Resources(
    template=RULE_URI + "{rule}",
    name="rules",
    description="What a conform rule flags, why, and how to fix it.",
    mime_type="text/markdown",
    rooted=False,
    entries=_rules,
    read=_explanation,
)

REGISTRY = Registry([conform_check, conform_freeze], [_RULE_PAGES])
