"""Other ways to build: `cargo check`, `cargo build`, and the build without dev-dependencies."""

from typing import Literal

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.dev_features import dev_dependencies_change_features, without_dev_dependencies
from rust_ai_native.adapters.cargo.messages import Diagnostic, Messages
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Verb
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.supervisor.tools.call import Call


async def needs_plain_build(call: Call, selection: Selection, verb: Verb) -> bool:
    """Whether `cargo VERB` can pass where `cargo build` fails."""
    # Without doctests, `cargo test` may build a library only with `cfg(test)`.
    if verb == "test" and any(each.library and not each.library.doctest for each in selection.packages):
        return True
    return await dev_dependencies_change_features(call, selection)


async def check_plain_build(call: Call, selection: Selection, *, keep_going: bool) -> StepOutcome:
    outcome = await check_compiles(call, without_dev_dependencies(selection), keep_going=keep_going)
    return replace(outcome, note=f"{outcome.note} without dev-dependencies")


async def check_compiles(
    call: Call, selection: Selection, *, keep_going: bool, verb: Literal["check", "build"] = "check"
) -> StepOutcome:
    flags = [*selection.flags(), *selection.target_flags(), *(["--keep-going"] if keep_going else [])]
    built = await run_build(call, selection.workspace, CargoBuild(verb, flags))
    if built.passed:
        return StepOutcome("green", "compiles", messages=built.messages)
    return _failure(call, built.messages.errors, "error", built.messages)


def with_warnings_denied(call: Call, outcome: StepOutcome) -> StepOutcome:
    """Cargo repeats the warnings of what is fresh, and gives none of a fetched package. Only a lint's has a code."""
    warnings = [each for each in outcome.messages.diagnostics if each.code] if outcome.messages else []
    if outcome.status != "green" or not warnings:
        return outcome
    return _failure(call, warnings, "denied warning", outcome.messages)


def _failure(call: Call, errors: list[Diagnostic], kind: str, messages: Messages | None) -> StepOutcome:
    call.say("".join(each.rendered for each in errors))
    failed = [f"ERROR {each.file}:{each.line} {each.message}" if each.file else each.message for each in errors]
    whole = [each.whole for each in errors]
    return StepOutcome("red", f"{len(errors)} {kind}(s)", failed, whole, messages=messages)
