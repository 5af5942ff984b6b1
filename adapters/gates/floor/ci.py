"""What `--ci` asks beyond its steps, and the line that names the CI jobs which a floor does not cover."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import ProjectSettings
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.workflows.coverage import summary, survey
from rust_ai_native.adapters.workflows.files import read_workflows
from rust_ai_native.supervisor.tools.call import Call

GREEN_UNDER_CI = "green under ci"
"""The mark of a tree on which the steps of `--ci` have passed too."""


async def under_ci(call: Call, selection: Selection) -> Selection:
    """A lock file that git does not ignore is built with `--locked`, or else cargo would mend a stale one unseen."""
    if states.GREEN_FLOOR in call.journal.marks_when_green:
        states.remember_when_green(call, GREEN_UNDER_CI)
    lock = lock_file(Path(selection.workspace.workspace_root))
    if not lock.exists() or str(lock) in await call.in_thread(git.ignored_paths, call, str(lock.parent)):
        return selection
    return replace(selection, build=replace(selection.build, locked=True))


async def name_other_jobs(
    call: Call, selection: Selection, settings: ProjectSettings, skipped: Collection[str], *, is_ci: bool
) -> StepOutcome:
    workflows = await call.in_thread(read_workflows, call.root)
    packages = [each for each in selection.workspace.members if each.name not in settings.build.exclude]
    main = Selection(selection.workspace, settings.build, packages)
    covered = await call.in_thread(survey, call, workflows, main, settings, skipped) if workflows.jobs else []
    left = [each.job for each in covered if each.has_ci_steps]
    left += [step.job or step.name for step in settings.steps if step.when == "ci"]
    lines = summary(covered, workflows.unread, [] if is_ci else list(dict.fromkeys(left)))
    return StepOutcome("green", "surveyed", not_checked=lines)
