"""Building the tests. One `cargo test` compiles all that it usually would, and tells us how it would run each part."""

from collections.abc import Sequence
from typing import Unpack

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, Unloadable, run_build
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation, recording_rustdoc
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.metadata import Target
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary, recording_binaries, without_recorder
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.cargo.testing.target_runners import find_runners, may_have_runner
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.tools.call import Call

_DO_NOT_BUILD = "the tests do not build"


class BuiltTests(Struct, frozen=True):
    binaries: list[TestBinary]
    """Of the selected packages, in cargo's order."""
    doctests: list[Invocation] | None
    """`None` if this build did not tell, so that running them must ask cargo again."""
    messages: Messages
    targets: Sequence[str]
    """The flags that chose some targets. Empty if all were built that the settings include."""


async def build_tests(call: Call, selection: Selection, targets: Sequence[str] = ()) -> BuiltTests | TestRun:
    """`targets` are cargo's flags, in place of the settings' own. A failed build gives the run that stands for it."""
    workspace, target_flags = selection.workspace, list(targets or selection.test_target_flags())
    flags = [*selection.flags(), *target_flags]
    if target_flags == ["--doc"] and may_have_runner(call.root):
        return BuiltTests([], None, Messages(), targets)
    runners = await find_runners(call, workspace, flags)
    with recording_binaries(call.root, runners) as recording, recording_rustdoc(call, selection) as rustdoc:
        messages = await _compile(
            call,
            selection,
            CargoBuild("test", [*flags, *recording.cargo_flags, *rustdoc.cargo_flags], rustdoc.harness_flags),
            env={**recording.env, **rustdoc.env},
            scrap=[recording.folder, rustdoc.folder],
            shown=["cargo", "test", "--no-run", *flags],
        )
        if isinstance(messages, TestRun):
            return messages
        selected = {package.id for package in selection.packages}
        binaries = [each for each in recording.binaries(workspace, messages) if each.package.id in selected]
        if runners or target_flags not in ([], ["--doc"]):
            return BuiltTests(binaries, None, messages, targets)
        doctests = {each.package.id: each for each in rustdoc.invocations()}  # Cargo may have been asked twice.
    as_the_users = [
        replace(each, arguments=without_recorder(each.arguments), env=recording.users_env(each.env))
        for each in doctests.values()
    ]
    return BuiltTests(binaries, as_the_users, messages, targets)


async def _compile(
    call: Call, selection: Selection, build: CargoBuild, **options: Unpack[toolchain.Options]
) -> Messages | TestRun:
    try:
        result = await run_build(call, selection.workspace, build, **options)
    except Unloadable as refusal:
        return TestRun(errors=[str(refusal)], trouble=_DO_NOT_BUILD, broken=True)
    if result.passed:
        return result.messages
    failures = result.messages.errors[:KEPT_ERRORS]
    errors = [each.rendered.rstrip() or "\n".join([each.message, *each.notes]) for each in failures]
    call.say("\n".join(errors))
    return TestRun(errors=errors, trouble=_DO_NOT_BUILD, broken=True, messages=result.messages)


def flag_for(target: Target) -> str:
    """It also chooses the like targets of the other selected packages."""
    return "--lib" if target.is_library else f"--{target.kind[0]}={target.name}"


def as_tested(selection: Selection) -> Selection:
    """The selection with only the targets that `cargo test` compiles, for saying what was left unchecked."""
    targets = tuple(each for each in selection.build.targets if not each.startswith("bench"))
    return replace(selection, build=replace(selection.build, targets=targets))
