"""Building the tests. One `cargo test` compiles all that it usually would, and tells us how it would run each part."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, Unloadable, run_build
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation, recording_rustdoc
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary, recording_binaries
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.supervisor.tools.call import Call

_DO_NOT_BUILD = "the tests do not build"


class BuiltTests(Struct, frozen=True):
    binaries: list[TestBinary]
    """Of the selected packages, in cargo's order."""
    doctests: list[Invocation] | None
    """`None` if other targets were named, since cargo then leaves the doctests out."""
    messages: Messages
    are_all: bool
    """No target was left out that the settings include."""


async def build_tests(call: Call, selection: Selection, targets: Sequence[str] = ()) -> BuiltTests | TestRun:
    """`targets` are cargo's flags, in place of the settings' own. A failed build gives the run that stands for it."""
    are_all = not targets
    targets = targets or selection.test_target_flags()
    has_doctests = list(targets) in ([], ["--doc"])
    with recording_binaries(call.root) as binaries, recording_rustdoc(call, selection) as rustdoc:
        flags = [*selection.flags(), *targets]
        build = CargoBuild("test", [*flags, *binaries.cargo_flags, *rustdoc.cargo_flags], rustdoc.harness_flags)
        try:
            result = await run_build(
                call,
                selection.workspace,
                build,
                env={**binaries.env, **rustdoc.env},
                scrap=[binaries.folder, rustdoc.folder],
                shown=["cargo", "test", "--no-run", *flags],
            )
        except Unloadable as refusal:
            return TestRun(errors=[str(refusal)], trouble=_DO_NOT_BUILD, broken=True)
        if not result.passed:
            failures = result.messages.errors[:KEPT_ERRORS]
            errors = [each.rendered.rstrip() or "\n".join([each.message, *each.notes]) for each in failures]
            call.say("\n".join(errors))
            return TestRun(errors=errors, trouble=_DO_NOT_BUILD, broken=True, messages=result.messages)

        selected = {package.id for package in selection.packages}
        built = [
            each for each in binaries.binaries(selection.workspace, result.messages) if each.package.id in selected
        ]
        doctests = {
            each.package.id: replace(
                each, arguments=binaries.users_rustdoc_arguments(each.arguments), env=binaries.users_env(each.env)
            )
            for each in rustdoc.invocations()
        }
    return BuiltTests(built, list(doctests.values()) if has_doctests else None, result.messages, are_all)
