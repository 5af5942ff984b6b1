"""The declaration of `tcg_validate`."""

from rust_ai_native.adapters.oracle.validation.arguments import ValidateArgs
from rust_ai_native.adapters.oracle.validation.results import Validation
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.declare import BUILDS, tool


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
            *([result.verdict] if result.status == "green" and result.not_checked else []),
            totals + (" [degraded]" if result.degraded else ""),
        ]
    )


@tool("tcg validate", effects=BUILDS, example="src/lib.rs --content-from draft.rs", private=True, show=_show)
async def tcg_validate(call: Call, args: ValidateArgs) -> Validation:
    """Say whether a Rust file, or an unsaved draft of it, compiles and passes the conform gate.

    Give a small change as `edits`. rustc checks a private copy of the workspace, tests included, so errors that the
    change causes in other files count. A new file needs no `mod` yet. Nothing is saved.
    """
    from rust_ai_native.adapters.oracle.validation.engine import validate_arguments

    result = await validate_arguments(call, args, {})
    return result if args.facts or not call.place.confined else result.essentials()
