"""Accepting a project's failing tests and clippy warnings as they are today, and recording what else it checks.

It runs the floor's own plan, so the first floor compiles nothing. Nothing is written until the builds are over.
"""

from contextlib import suppress
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.cargo.settings import TARGET_KINDS, ProjectSettings, load_settings
from rust_ai_native.adapters.cargo.turns import take_turn
from rust_ai_native.adapters.gates import lints
from rust_ai_native.adapters.gates.adoption.accepting import AcceptingChecks
from rust_ai_native.adapters.gates.adoption.recording import record_settings
from rust_ai_native.adapters.gates.adoption.standards import builds_here, clippy_args_of, formats_with_nightly
from rust_ai_native.adapters.gates.adoption.targets import buildable_targets
from rust_ai_native.adapters.gates.adoption.trials import FurtherStep, Trials
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.plan import plan_floor, standing_skip_reasons
from rust_ai_native.adapters.gates.floor.steps import run_steps
from rust_ai_native.adapters.gates.formatting import uses_rustfmt
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.known import load_known
from rust_ai_native.adapters.gates.tidying.formatting import count_unformatted
from rust_ai_native.adapters.project.documents import pretty_json, read_json
from rust_ai_native.adapters.project.editing import read_for_edit
from rust_ai_native.adapters.project.paths import CLIPPY_BASELINE, SETTINGS, TESTS_BASELINE
from rust_ai_native.adapters.workflows.coverage import Coverage, summary, survey
from rust_ai_native.adapters.workflows.files import Workflows, read_workflows
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_ERRORS_SHOWN = 3
_DECIDED = ("clippy_args", "targets")
"""The keys of `[build]` that adoption may set."""
_ADOPTED_EARLIER = ("conform", "specmap")


class Accepted(Struct):
    failing_tests: int = 0
    """Newly recorded in the tests baseline."""
    clippy_warnings: int = 0
    configurations: list[str] = []
    not_accepted: list[str] = []
    """What keeps the floor red all the same, each with its errors."""
    notes: list[str] = []


async def accept_today(call: Call, search_secs: float, *, discipline: bool) -> Accepted:
    """The entries of a tests baseline are all kept."""
    with call.only_reading():
        workflows = await call.in_thread(read_workflows, call.root)
        adoption = _Adoption(call, await take_turn(call, await select_workspace(call)), workflows)
        if not discipline:
            await adoption.leave_out_unused_rustfmt()
            adoption.lint_as_ci_does()
        await adoption.leave_out_unbuildable_targets()
        if await adoption.run_the_floor() and search_secs:
            await adoption.try_further_steps(search_secs)
        await adoption.name_the_jobs()
    return adoption.record()


class _Adoption:
    def __init__(self, call: Call, selection: Selection, workflows: Workflows) -> None:
        self._call = call
        self._workflows = workflows
        self._ci_checks = [check for job in workflows.jobs for check in job.checks]
        self._is_first = not any(call.path(name).exists() for name in (SETTINGS, CLIPPY_BASELINE))
        self._main = selection
        self._settings = load_settings(call.root)
        self._further = self._settings
        """With the steps that adoption adds."""
        self._skipped = standing_skip_reasons(call)
        self._checks = AcceptingChecks(load_known(baseline) if (baseline := call.path(TESTS_BASELINE)).exists() else {})
        self._accepted = Accepted()
        self._found: list[FurtherStep] = []
        self._no_rustfmt: str | None = None

    async def leave_out_unused_rustfmt(self) -> None:
        if "fmt" in self._skipped:
            return
        with suppress(Refusal):  # The floor will report it.
            files, unformatted = await count_unformatted(self._call, self._main)
            if not uses_rustfmt(self._call.root, files, unformatted):
                self._no_rustfmt = "the project does not use rustfmt"
            elif unformatted and formats_with_nightly(self._ci_checks):
                self._no_rustfmt = "the project uses a nightly rustfmt"
            if self._no_rustfmt:
                self._accepted.notes.append(
                    f"the `fmt` step is off, as {self._no_rustfmt}: it would change {unformatted} of {files} file(s). "
                    f"To turn it on, run `cargo fmt --all` and remove `fmt` under [disabled] in {SETTINGS}"
                )

    def lint_as_ci_does(self) -> None:
        if not self._is_first:
            return
        self._lint_with(clippy_args_of(self._ci_checks))
        if not self._denies_lints():
            self._accepted.notes.append(
                "warnings are counted and are not red, as the project's CI lets them pass. "
                f"To make new ones red, remove `clippy_args` from {SETTINGS} and adopt again"
            )

    async def leave_out_unbuildable_targets(self) -> None:
        """Clippy builds every target, and the floor's run of it then has nothing left to do."""
        if "clippy" in self._skipped or self._main.build.targets != TARGET_KINDS:
            return  # A user who has listed the targets has made that choice.
        with suppress(Refusal), self._call.step("find the targets that build") as step:  # The floor will report it.
            is_red = (await self._checks.lint(step, self._main)).status == "red"
            if is_red and (buildable := await buildable_targets(step, self._main)):
                self._main = replace(self._main, build=replace(self._main.build, targets=buildable.targets))
                self._accepted.notes.append(buildable.explanation)
            step.state.status = "green"

    async def run_the_floor(self) -> bool:
        """Says whether the main build is sound enough to try others."""
        plan = plan_floor(self._call, FloorArgs(keep_going=True, ci=True), self._settings, self._main, self._checks)
        left_out = (*_ADOPTED_EARLIER, "fmt") if self._no_rustfmt else _ADOPTED_EARLIER
        steps = [step for step in plan if step.is_gate and step.name not in left_out]
        await run_steps(self._call, steps, self._checks.scans_done, keep_going=True)
        for step in steps:
            if step.outcome and step.has_failed:
                self._cannot_accept(step.name, step.outcome)
        is_sound = not any(step.has_failed for step in steps if step.selection is self._main)
        if self._is_first and not self._denies_lints() and any(each.is_capped for each in self._checks.linted.values()):
            # A baseline would make every new warning red.
            self._lint_with((*self._main.build.clippy_args, lints.CAP))
            self._accepted.notes.append(f"a lint is an error today, so `clippy_args` has `{lints.CAP}`")
        return is_sound

    def _lint_with(self, clippy_args: tuple[str, ...]) -> None:
        self._main = replace(self._main, build=replace(self._main.build, clippy_args=clippy_args))

    async def try_further_steps(self, seconds: float) -> None:
        call, notes = self._call, self._accepted.notes
        trials = Trials(self._main, self._settings, self._checks, self._skipped)
        self._found = trials.kept
        with trio.move_on_after(seconds) as limit:
            await trials.of_workflows(call, await self._survey(trials.settings))
            if not builds_here(self._ci_checks):
                await trials.of_feature_sets(call)
        notes += trials.notes
        if limit.cancelled_caught:
            advice = "adopt again with a larger `search_secs` to go on"
            notes.append(f"trying further steps stopped after {seconds:g} s; {advice}")
        self._further = trials.settings

    async def name_the_jobs(self) -> None:
        notes, jobs = self._accepted.notes, await self._survey(self._further)
        if covered := [each.job for each in jobs if not each.obstacle]:
            notes.append(f"CI jobs covered: {', '.join(covered)}")
        notes += summary(jobs, self._workflows.unread, [])

    async def _survey(self, settings: ProjectSettings) -> list[Coverage]:
        skipped = {*self._skipped, *(["fmt"] if self._no_rustfmt else [])}
        return await self._call.in_thread(survey, self._call, self._workflows, self._main, settings, skipped)

    def record(self) -> Accepted:
        accepted, call, checks = self._accepted, self._call, self._checks
        build, given = self._main.build, self._settings.build
        changed = {key: getattr(build, key) for key in _DECIDED if getattr(build, key) != getattr(given, key)}
        record_settings(call.path(SETTINGS), changed, self._found, self._no_rustfmt)
        accepted.configurations = [each.name + (" (ci)" if each.when == "ci" else "") for each in self._found]
        if checks.failing:
            accepted.failing_tests = len(checks.failing)
            original = read_for_edit(call.path(TESTS_BASELINE))
            empty: dict[str, Any] = {"schema": 1, "entries": []}
            registry = read_json(original.path, dict[str, Any]) if original.content else empty
            # Of two entries for one test the last wins, so a `passing` one can stay.
            registry["entries"] += [{"test": name, "status": checks.known[name]} for name in checks.failing]
            original.write(pretty_json(registry) + b"\n")
        if checks.linted and all(each.passed for each in checks.linted.values()) and self._needs_a_baseline():
            accepted.clippy_warnings = lints.accept_warnings(call, checks.linted.values())
        return accepted

    def _needs_a_baseline(self) -> bool:
        """One would make every new warning red. Where warnings pass, only a lint that is an error calls for that."""
        is_strict = self._denies_lints() or self._call.path(CLIPPY_BASELINE).exists()
        has_errors = any(each.is_capped for each in self._checks.linted.values())
        return is_strict or (has_errors and lints.CAP not in self._main.build.clippy_args)

    def _denies_lints(self) -> bool:
        return any(each.startswith(("-D", "--deny", "-F", "--forbid")) for each in self._main.build.clippy_args)

    def _cannot_accept(self, step: str, outcome: StepOutcome) -> None:
        """Steps fail alike when the code does not compile, so each error is given once."""
        if step == "fmt" and outcome.failed:
            self._accepted.notes.append(
                "adoption formats nothing: run `cargo fmt --all`, or else turn the step off with "
                f'`fmt = "your reason"` under [disabled] in {SETTINGS}'
            )
        said = "\n".join(self._accepted.not_accepted)
        errors = [error.removeprefix(f"[{step}] ") for error in outcome.errors or outcome.failed]
        shown = [error for error in errors if error not in said]
        if errors and not shown:
            return
        if len(shown) > _ERRORS_SHOWN:
            shown[_ERRORS_SHOWN:] = [f"[the log has {len(shown) - _ERRORS_SHOWN} more]"]
        self._accepted.not_accepted.append("\n".join([f"{step}: {outcome.note}", *shown]))
