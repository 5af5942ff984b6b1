"""Running clippy and judging what it says, for the floor, `cargo_check`, `tidy` and adoption.

Cargo lints a crate again whenever the arguments after `--` change, so the same verdict is reached by whichever of three
command lines last filled the target folder, ours or the user's:

- *strict*, the project's `clippy_args`. Without a baseline this is the verdict itself.
- *plain*, the same less `-D warnings`. If it has nothing to say, neither has the strict one. If it passes, its warnings
  are complete, and a baseline can judge them.
- *capped*, with every lint a warning. A baseline needs it if a lint is an error even so, as `clippy::correctness` is,
  since that stops cargo before the crate's dependants.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import BuildResult, CargoBuild, run_build
from rust_ai_native.adapters.cargo.inputs import built_units
from rust_ai_native.adapters.cargo.messages import Diagnostic, Messages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.lint_baseline import (
    Baseline,
    Comparison,
    after_moves,
    compare,
    encoded,
    entries_for,
    load_baseline,
)
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE
from rust_ai_native.adapters.source.moves import moves_since
from rust_ai_native.adapters.workflows.programs import without_denied_warnings
from rust_ai_native.supervisor.tools.call import Call

CAP = "--cap-lints=warn"
_RECORDED_ARGUMENTS = re.compile(r"^# env-dep:CLIPPY_ARGS=(.*)$", re.MULTILINE)
_RECORDED_SEPARATOR = "__CLIPPY_HACKERY__"


class Linted(Struct, frozen=True):
    diagnostics: list[Diagnostic]
    """The errors, or else the members' warnings."""
    passed: bool
    messages: Messages
    is_capped: bool = False
    """Some of the warnings may be errors under the project's own arguments."""

    @property
    def failure(self) -> StepOutcome | None:
        return None if self.passed else _red(f"{len(self.diagnostics)} error(s)", self.diagnostics, self.messages)


async def check_lints(call: Call, selection: Selection, *, keep_going: bool) -> StepOutcome:
    """The floor's `clippy` step, and each configuration that runs clippy."""
    linted, comparison = await judge_lints(call, selection, keep_going=keep_going)
    if failure := linted.failure:
        call.say("".join(each.rendered for each in linted.diagnostics))
        return failure
    if comparison is None:
        note = f"no errors; {len(linted.diagnostics)} warning(s)" if linted.diagnostics else "no warnings"
        return StepOutcome("green", note, messages=linted.messages)
    if comparison.new:
        call.say("".join(each.rendered for each in comparison.new))
        note = f"{comparison.new_count} new warning(s), beyond those in {CLIPPY_BASELINE}"
        return _red(note, comparison.new, linted.messages)
    remarks = []
    if comparison.paid_off and _sees_every_warning(call, selection):
        remarks.append(f"{comparison.paid_off.total()} accepted clippy warning(s) are gone; `tidy` drops their entries")
    note = f"no new warnings; {comparison.covered.total()} accepted"
    return StepOutcome("green", note, remarks=remarks, messages=linted.messages)


async def judge_lints(call: Call, selection: Selection, *, keep_going: bool) -> tuple[Linted, Comparison | None]:
    """What clippy says, and how that compares with the baseline if there is one and the code compiles."""
    baseline = load_baseline(call.path(CLIPPY_BASELINE))
    linted = await lint(call, selection, tolerant=baseline is not None, keep_going=keep_going)
    if baseline is None or not linted.passed:
        return linted, None
    if not all((call.root / file).exists() for file in {entry.file for entry in baseline}):
        baseline = after_moves(baseline, await call.in_thread(moves_since, call, CLIPPY_BASELINE))
    return linted, await call.in_thread(compare, linted.diagnostics, baseline)


async def lint(call: Call, selection: Selection, *, tolerant: bool, keep_going: bool = False) -> Linted:
    """If `tolerant`, no lint fails it, and all are given as warnings."""
    strict = list(selection.build.clippy_args)
    plain, capped = without_denied_warnings(strict), strict if CAP in strict else [*strict, CAP]
    last = await call.in_thread(_last_arguments, selection.workspace)

    async def clippy(arguments: Sequence[str]) -> BuildResult:
        flags = [*selection.flags(), *selection.target_flags(), *(["--keep-going"] if keep_going else [])]
        return await run_build(call, selection.workspace, CargoBuild("clippy", flags, arguments))

    if tolerant:
        arguments = last if last in (strict, capped) else plain
        built = await clippy(arguments)
        if arguments != capped and any(map(is_lint, built.messages.errors)):
            arguments = capped
            built = await clippy(capped)
    else:
        arguments = plain if last == plain else strict
        built = await clippy(arguments)
        if arguments != strict and built.passed and built.messages.diagnostics:
            built = await clippy(strict)
    if not built.passed:
        return Linted(built.messages.errors, False, built.messages)
    members = set(selection.workspace.workspace_members)
    warnings = [each for each in built.messages.diagnostics if each.code and each.package in members]
    return Linted(warnings, True, built.messages, is_capped=arguments == capped)


def accept_warnings(call: Call, linted: Iterable[Linted]) -> int:
    """Write the baseline that accepts what these runs found, one for each configuration. Gives the count."""
    entries = Baseline()
    for each in linted:
        if each.passed:
            entries |= entries_for(each.diagnostics)
    path = call.path(CLIPPY_BASELINE)
    if entries or path.exists():
        read_for_edit(path).write(encoded(entries))
    return entries.total()


def linted_selections(call: Call, selection: Selection) -> list[Selection]:
    """All that the floor runs clippy on, and so all that the baseline is for."""
    configurations = load_settings(call.root).configurations
    return [selection, *(selection.under(each) for each in configurations if each.run == "clippy")]


def _sees_every_warning(call: Call, selection: Selection) -> bool:
    is_usual = selection.whole and selection.build == load_settings(call.root).build
    return is_usual and len(linted_selections(call, selection)) == 1


def is_lint(error: Diagnostic) -> bool:
    """A lint has a name where another error has a number, or nothing."""
    return bool(error.code) and not re.fullmatch(r"E\d+", error.code)


def _last_arguments(workspace: Workspace) -> list[str] | None:
    """What followed `--` in the last `cargo clippy`, as its dep-info has it. A wrong answer costs only time."""
    units = [built.unit for built in built_units(workspace) if built.is_clippy]
    with suppress(OSError):
        if units and (found := _RECORDED_ARGUMENTS.search(max(units, key=lambda unit: unit.started()).inputs())):
            return found[1].split(_RECORDED_SEPARATOR)[:-1]
    return None


def _red(note: str, diagnostics: list[Diagnostic], messages: Messages) -> StepOutcome:
    failed = [
        f"LINT {each.file}:{each.line} {each.code}: {each.message}" if each.file else f"ERROR {each.message}"
        for each in diagnostics
    ]
    errors = [each.whole for each in diagnostics]
    return StepOutcome("red", note, failed, errors, messages=messages)
