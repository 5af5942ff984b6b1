"""Building the tests. One `cargo test` compiles all that it usually would, and tells us how it would run each part."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import BuildResult, CargoBuild, Unloadable, run_build
from rust_ai_native.adapters.cargo.doctests.invocation import (
    Invocation,
    documented_packages,
    record_invocations,
    recording_rustdoc,
)
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary, recording_binaries, without_recorder
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.cargo.testing.target_runners import find_runners, may_have_runner
from rust_ai_native.supervisor.tools.call import Call

_DO_NOT_BUILD = "the tests do not build"


class BuiltTests(Struct, frozen=True):
    binaries: list[TestBinary]
    """Of the selected packages, in cargo's order."""
    doctests: list[Invocation]
    messages: Messages
    targets: Sequence[str]
    """The flags that chose some targets. Empty if all were built that the settings include."""


async def build_tests(
    call: Call, selection: Selection, targets: Sequence[str] = (), *, doctests: bool = False
) -> BuiltTests | TestRun:
    """`targets` are cargo's flags, in place of the settings' own. A failed build gives the run that stands for it.

    Once this has returned, running the binaries and the `doctests` needs no cargo.
    """
    try:
        built, invocations = await _build_binaries(call, selection, targets)
        if doctests and invocations is None and documented_packages(selection):
            libraries, invocations = await record_invocations(call, selection)
            _require_built(libraries)
    except Unloadable as refusal:
        return TestRun(errors=[str(refusal)], trouble=_DO_NOT_BUILD, broken=True)
    except _DoesNotBuild as failure:
        diagnostics = failure.messages.errors
        errors = [each.whole for each in diagnostics]
        call.say("\n".join(errors))
        return TestRun(errors=errors, trouble=_DO_NOT_BUILD, broken=True, messages=failure.messages)
    return replace(built, doctests=invocations) if doctests and invocations else built


async def _build_binaries(
    call: Call, selection: Selection, targets: Sequence[str]
) -> tuple[BuiltTests, list[Invocation] | None]:
    """Also how cargo would run the doctests, if this build tells."""
    workspace, target_flags = selection.workspace, list(targets or selection.test_target_flags())
    flags = [*selection.flags(), *target_flags]
    if target_flags == ["--doc"] and may_have_runner(call.root):
        return BuiltTests([], [], Messages(), targets), None
    runners = await find_runners(call, workspace, flags)
    with recording_binaries(runners) as recording, recording_rustdoc(call, selection) as rustdoc:
        result = await run_build(
            call,
            workspace,
            CargoBuild("test", [*flags, *recording.cargo_flags, *rustdoc.cargo_flags], rustdoc.harness_flags),
            env={**recording.env, **rustdoc.env},
            scrap=[recording.folder, rustdoc.folder],
            shown=["cargo", "test", "--no-run", *flags],
        )
        _require_built(result)
        selected = {package.id for package in selection.packages}
        binaries = [each for each in recording.binaries(workspace, result.messages) if each.package.id in selected]
        built = BuiltTests(binaries, [], result.messages, targets)
        if runners or target_flags not in ([], ["--doc"]):
            return built, None
        doctests = {each.package.id: each for each in rustdoc.invocations()}  # Cargo may have been asked twice.
    return built, [
        replace(each, arguments=without_recorder(each.arguments), env=recording.users_env(each.env))
        for each in doctests.values()
    ]


class _DoesNotBuild(Exception):
    def __init__(self, messages: Messages) -> None:
        self.messages = messages


def _require_built(result: BuildResult) -> None:
    if not result.passed:
        raise _DoesNotBuild(result.messages)


def as_tested(selection: Selection) -> Selection:
    """The selection with only the targets that `cargo test` compiles, for saying what was left unchecked."""
    targets = tuple(each for each in selection.build.targets if not each.startswith("bench"))
    return replace(selection, build=replace(selection.build, targets=targets))
