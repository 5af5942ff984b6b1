"""The floor's steps for other ways to build: each `[[configuration]]`, and the build without dev-dependencies."""

import zlib

import trio
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.dev_features import dev_dependencies_change_features, without_dev_dependencies
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Verb
from rust_ai_native.adapters.gates.lints import check_lints
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.known import Known
from rust_ai_native.adapters.gates.testing.steps import SharedTests
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile


async def run_configuration(
    call: Call,
    selection: Selection,
    verb: Verb,
    known: Known | None,
    *,
    keep_going: bool,
    may_run_tests: trio.Event | None,
) -> StepOutcome:
    """Each failure names the configuration."""
    compiled = trio.Event()

    async def plain_build() -> StepOutcome | None:
        await compiled.wait()
        is_needed = await needs_plain_build(call, selection, verb)
        return await check_plain_build(call, selection, keep_going=keep_going) if is_needed else None

    async with meanwhile(call, plain_build) as plain_built:
        if verb == "check":
            outcome = await check_compiles(call, selection, keep_going=keep_going)
        elif verb == "clippy":
            outcome = await check_lints(call, selection, keep_going=keep_going)
        else:
            tests = SharedTests(for_tests(selection), known, compiled.set)
            wait = trio.lowlevel.checkpoint if may_run_tests is None else may_run_tests.wait
            outcome = await tests.test(call, keep_going=keep_going, both_runners=False, before_running=wait)
        if outcome.status == "green":
            compiled.set()
            if (plain := await plain_built()) and plain.status != "green":
                outcome = plain
    label = f"[{selection.configuration}]"
    failed, errors = [f"{each} {label}" for each in outcome.failed], [f"{label} {each}" for each in outcome.errors]
    return replace(outcome, failed=failed, errors=errors)


def for_tests(selection: Selection) -> Selection:
    """A configuration's selection, kept apart from the main build where the two would compile over each other.

    Cargo keeps a library's builds apart by a hash in their names, but a shared library's name has none.
    """
    kinds = {kind for each in selection.built_packages if each.library for kind in each.library.kind}
    if selection.configuration is None or kinds.isdisjoint(("cdylib", "dylib")):
        return selection
    return replace(selection, profile=f"test-{zlib.crc32(selection.configuration.encode()):08x}")


def replaces_binaries(selection: Selection) -> bool:
    """Whether building its tests puts other programs in the place of those that another run's tests may start."""
    kinds = {kind for each in selection.built_packages for target in each.targets for kind in target.kind}
    return for_tests(selection).profile is None and not kinds.isdisjoint(("bin", "example"))


async def needs_plain_build(call: Call, selection: Selection, verb: Verb) -> bool:
    """Whether `cargo VERB` can pass where `cargo build` fails."""
    # Without doctests, `cargo test` may build a library only with `cfg(test)`.
    if verb == "test" and any(each.library and not each.library.doctest for each in selection.packages):
        return True
    return await dev_dependencies_change_features(call, selection)


async def check_plain_build(call: Call, selection: Selection, *, keep_going: bool) -> StepOutcome:
    outcome = await check_compiles(call, without_dev_dependencies(selection), keep_going=keep_going)
    return replace(outcome, note=f"{outcome.note} without dev-dependencies")


async def check_compiles(call: Call, selection: Selection, *, keep_going: bool) -> StepOutcome:
    flags = [*selection.flags(), *selection.target_flags(), *(["--keep-going"] if keep_going else [])]
    built = await run_build(call, selection.workspace, CargoBuild("check", flags))
    if built.passed:
        return StepOutcome("green", "compiles", messages=built.messages)
    errors = built.messages.errors
    call.say("".join(each.rendered for each in errors))
    failed = [f"ERROR {each.file}:{each.line} {each.message}" if each.file else each.message for each in errors]
    whole = [each.rendered.rstrip() or "\n".join([each.message, *each.notes]) for each in errors[:KEPT_ERRORS]]
    return StepOutcome("red", f"{len(errors)} error(s)", failed, whole, messages=built.messages)
