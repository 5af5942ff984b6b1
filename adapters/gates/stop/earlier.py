"""How a step fails without the agent's work. It is run once more, on a copy of the project in our cache.

The copy has its own target folder, which starts with the dependencies that the user has built. If the step cannot be
run there, nothing is known to have failed before, and all its failures are the agent's.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.loosening.edits import Edits
from rust_ai_native.adapters.gates.loosening.mirror import whole_copy
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.stop.symptoms import symptoms_of
from rust_ai_native.adapters.shadow.seeding import seed
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

Planner = Callable[[Call, Selection], list[PlannedStep]]
_REMEMBERED_STEPS = 50


async def symptoms_before(
    call: Call, step: PlannedStep, selection: Selection, edits: Edits, plan: Planner
) -> list[str]:
    names = sorted(package.name for package in selection.packages)
    version = repr((edits.revision, names))
    stored = Stored(call.root, "earlier failures", step.name, list[str], version=version, most=_REMEMBERED_STEPS)
    if (known := stored.load()) is not None:
        return known
    call.state.activity = "checking whether it fails without the agent's work too"
    target = project_cache(call.root, "earlier") / step.activity.name.lower()
    with suppress(Refusal, OSError):
        async with whole_copy(call, selection.workspace, edits) as root:
            copy = _call_in_copy(call, Path(root), target)
            same = await select_workspace(copy)
            if not selection.whole:
                packages = [package for package in same.packages if package.name in names]
                same = replace(same, packages=packages, whole=False, builds_workspace=True)
            found = []
            for twin in plan(copy, same):
                if twin.name == step.name and twin.skip_reason is None:
                    await _seed(copy, twin, selection.workspace, target)
                    found = step_symptoms(twin, await twin.work(copy), same.workspace)
            stored.save(found)
            return found
    return []


def step_symptoms(step: PlannedStep, outcome: StepOutcome, workspace: Workspace) -> list[str]:
    target = workspace.target_directory
    folders = [target, os.path.relpath(target, workspace.workspace_root), workspace.workspace_root]
    return symptoms_of(outcome, folders, is_command=step.is_command)


def _call_in_copy(call: Call, root: Path, target: Path) -> Call:
    journal = Journal("stop")
    journal.held, journal.leftovers = call.journal.held, call.journal.leftovers
    journal.environment.update(CARGO_TARGET_DIR=str(target), CARGO_BUILD_BUILD_DIR=str(target))
    return Call(Place(root, confined=False), call.services, journal)


async def _seed(copy: Call, step: PlannedStep, users: Workspace, target: Path) -> None:
    if (selection := step.selection) is None:
        return

    async def start(on_line: Callable[[str], None]) -> None:
        build = CargoBuild("check", [*selection.flags(), *selection.target_flags()], on_line=on_line)
        if step.activity is Activity.RUNS_TESTS:
            build = CargoBuild("test", ["--no-run", *selection.flags()], on_line=on_line)
        await run_build(copy, selection.workspace, build)

    await seed(copy, target, users.built, PackageGraph(users).fetched, start)
