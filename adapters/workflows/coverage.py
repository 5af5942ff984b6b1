"""How much of each CI job the floor covers, from the workflows, the settings and the machine as they are now."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import ProjectSettings
from rust_ai_native.adapters.workflows.covering import depth_that_covers
from rust_ai_native.adapters.workflows.files import Workflows
from rust_ai_native.adapters.workflows.machine import Machine, Need
from rust_ai_native.adapters.workflows.model import Cause, Gap, Job
from rust_ai_native.adapters.workflows.steps import Translator, Wanted
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

CAUSES: dict[Cause, str] = {
    "script": "script or action",
    "expression": "unknown expression",
    "setup": "special setup",
    "system": "other system",
    "optional": "not required",
    "nothing": "no check",
}
"""The first that a job has is the one that the floor gives."""
_NOT_RECORDED = "not recorded by `init --adopt`"
_JOBS_NAMED = 30


class Coverage(Struct):
    """A job is covered if it has no need, no gap and nothing unrecorded."""

    job: str
    gaps: list[Gap]
    needs: list[Need] = []
    unrecorded: list[Wanted] = []
    """They can run here, and no step does as much."""
    has_ci_steps: bool = False
    """Some of it runs only under `--ci`."""

    @property
    def is_unrecorded(self) -> bool:
        return any(not each.stands_in_for for each in self.unrecorded)

    @property
    def obstacle(self) -> str | None:
        if self.is_unrecorded:
            return _NOT_RECORDED
        if self.needs:
            return f"no {self.needs[0].name}"
        return next((words for cause, words in CAUSES.items() if any(gap.cause == cause for gap in self.gaps)), None)


def survey(
    call: Call, workflows: Workflows, main: Selection, settings: ProjectSettings, skipped: Collection[str]
) -> list[Coverage]:
    """`main` is all that the settings include, and `skipped` the floor's own steps that never run. It blocks."""
    machine = Machine(call, main.workspace)
    translator = Translator(main, settings, machine)

    def coverage_of(job: Job) -> Coverage:
        found = Coverage(job.name, list(job.gaps))
        for check in (each for each in job.checks if each.can_run):
            if (wanted := translator.wanted(check)) is None:
                found.gaps.append(Gap("setup", "cargo-hack would edit manifests or install toolchains"))
                continue
            lacking = machine.lacks(wanted.step)
            found.needs += [need for need in (wanted.stands_in_for, lacking) if need and need not in found.needs]
            if lacking:
                continue
            if depth := depth_that_covers(wanted, main, settings, skipped):
                found.has_ci_steps |= depth == "ci"
            elif wanted not in found.unrecorded:
                found.unrecorded.append(wanted)
        return found

    return [coverage_of(job) for job in workflows.jobs]


def summary(covered: list[Coverage], unread: list[str], left_to_ci: list[str]) -> list[str]:
    """One line for `not_checked`, or none."""
    jobs: dict[str, list[str]] = {}
    for each in covered:
        if each.obstacle:
            jobs.setdefault(each.obstacle, []).append(each.job)

    def parts() -> Iterator[str]:
        if left_to_ci:
            yield f"left to `--ci`: {some_of(left_to_ci, _JOBS_NAMED)}"
        if jobs:
            groups = (f"{some_of(names, _JOBS_NAMED)} ({obstacle})" for obstacle, names in jobs.items())
            yield f"not run in full here: {'; '.join(groups)}"
        if unread:
            yield f"unread: {some_of(unread, _JOBS_NAMED)}"

    return [f"CI jobs {line}"] if (line := ". ".join(parts())) else []
