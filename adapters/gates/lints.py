"""The floor's `clippy` step, and the baseline of warnings that a project had when it adopted the floor.

A warning is keyed by its lint, file, message and the source line that it is on, but by no line number: code can move
without turning red. The baseline counts each key, so a copy of an accepted warning is new.
"""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call


class LintBaseline(Struct):
    schema: Literal[1]
    warnings: dict[str, int]


class Linted(Struct, frozen=True):
    diagnostics: list[Diagnostic]
    """The errors, or else the members' warnings."""
    failure: StepOutcome | None


async def check_lints(call: Call, selection: Selection, *, keep_going: bool) -> StepOutcome:
    path = call.path(CLIPPY_BASELINE)
    accepted = read_json(path, LintBaseline).warnings if path.exists() else None
    linted = await lint(call, selection, tolerant=accepted is not None, keep_going=keep_going)
    if linted.failure or accepted is None:
        return linted.failure or StepOutcome("green", "no warnings" if not linted.diagnostics else "no errors")
    counts = Counter(map(key_of, linted.diagnostics))
    if new := [each for each in linted.diagnostics if counts[key_of(each)] > accepted.get(key_of(each), 0)]:
        extra = sum((counts - Counter(accepted)).values())
        return _red(call, f"{extra} new warning(s), beyond those in {CLIPPY_BASELINE}", new)
    fixed = sum((Counter(accepted) - counts).values()) if selection.whole else 0
    remarks = [f"{fixed} accepted clippy warning(s) are gone; remove them from {CLIPPY_BASELINE}"] if fixed else []
    return StepOutcome("green", f"no new warnings; {counts.total()} accepted", remarks=remarks)


async def lint(call: Call, selection: Selection, *, tolerant: bool, keep_going: bool = False) -> Linted:
    """`tolerant` caps every lint at a warning, so that one crate's accepted warnings do not hide its dependants'."""
    lints = [*selection.build.clippy_args, *(["--cap-lints=warn"] if tolerant else [])]
    flags = [*selection.flags(), "--all-targets", *(["--keep-going"] if keep_going else [])]
    built = await run_build(call, selection.workspace, CargoBuild("clippy", flags, lints))
    messages = built.messages
    if built.passed:
        ours = set(selection.workspace.workspace_members)
        return Linted([each for each in messages.diagnostics if each.code and each.package in ours], None)
    return Linted(messages.errors, _red(call, f"{len(messages.errors)} error(s)", messages.errors))


def key_of(warning: Diagnostic) -> str:
    return "|".join([warning.code, warning.file or "", warning.message, " ".join(warning.source_line.split())])


def write_baseline(path: Path, counts: Mapping[str, int]) -> None:
    write_atomic(path, pretty_json(LintBaseline(1, dict(sorted(counts.items())))) + b"\n")


def _red(call: Call, note: str, diagnostics: list[Diagnostic]) -> StepOutcome:
    call.say("".join(each.rendered for each in diagnostics))
    failed = [f"LINT {each.file}:{each.line} {each.code}: {each.message}" for each in diagnostics]
    return StepOutcome("red", note, failed, [each.rendered.rstrip() for each in diagnostics[:KEPT_ERRORS]])
