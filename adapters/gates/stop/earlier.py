"""How a step fails without the agent's work. It is run once more, on a copy of the project in our cache.

The copy has its own target folder, which starts with the dependencies that the user has built. If the step cannot be
run there, nothing is known to have failed before, and all its failures are the agent's.
"""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.seeding import seed, start_build
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.loosening.edits import Edits, edits_of_work
from rust_ai_native.adapters.gates.loosening.mirror import whole_copy
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.stop.symptoms import steady, symptoms_of
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.staleness import states
from rust_ai_native.adapters.staleness.inputs import input_files
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

Planner = Callable[[Call, Selection], list[PlannedStep]]
_PART = "earlier failures"
_REMEMBERED = 50


class EarlierFailures:
    """Of one step on one choice of packages. `before` has what the agent's files would hold without its work."""

    def __init__(self, call: Call, step: PlannedStep, selection: Selection, before: dict[str, bytes | None]) -> None:
        self._call = call
        self._step = step
        self._selection = selection
        self._before = before
        self._packages = sorted(package.name for package in selection.packages)
        self._name = f"failures of {step.name} in {self._packages}"
        self._at_last_stop = Stored(call.root, _PART, self._name, list[str], most=_REMEMBERED)

    async def symptoms(self, edits: Edits | None, plan: Planner) -> list[str]:
        """Without `edits`, some of the work cannot be taken out of a copy, which would then prove nothing."""
        call = self._call
        is_as_at_last_stop = await call.in_thread(states.changed_since, call, self._name, self._before) == []
        if is_as_at_last_stop and (known := self._at_last_stop.load()) is not None:
            return known
        if edits is None:
            return []
        edits = await call.in_thread(_with_all_inputs, call, self._selection.workspace, edits)
        in_copy = Stored(call.root, _PART, f"{self._name}, copied", list[str], version=edits.revision, most=_REMEMBERED)
        if (known := in_copy.load()) is None:
            call.state.activity = "checking whether it fails without the agent's work too"
            with suppress(Refusal, OSError):
                known = await self._run_in_copy(edits, plan)
                in_copy.save(known)
        return known or []

    def remember(self, symptoms: list[str]) -> None:
        """The files as they are now will be the project without the agent's next work. It blocks."""
        self._at_last_stop.forget()
        states.advance(self._call, self._name, input_files(self._call))
        self._at_last_stop.save(symptoms)

    async def _run_in_copy(self, edits: Edits, plan: Planner) -> list[str]:
        call, workspace = self._call, self._selection.workspace
        target = project_cache(call.root, "earlier") / self._step.activity.name.lower()
        async with whole_copy(call, workspace, edits) as root:
            copy = _call_in_copy(call, Path(root), target)
            same = await select_workspace(copy)
            if not self._selection.whole:
                packages = [package for package in same.packages if package.name in self._packages]
                same = replace(same, packages=packages, whole=False, builds_workspace=True)
            for twin in plan(copy, same):
                if twin.name == self._step.name and twin.skip_reason is None:
                    if twin.selection:
                        tests = twin.activity is Activity.RUNS_TESTS
                        await seed(copy, target, workspace, partial(start_build, copy, twin.selection, tests))
                    return step_symptoms(twin, await twin.work(copy), same.workspace)
        return []


async def is_refused_anyway(
    call: Call, before: dict[str, bytes | None], load: Callable[[Call], Awaitable[object]], refusal: Refusal
) -> bool:
    """Whether `load` refuses a copy without the agent's work in the same words."""
    unknown = Workspace([], [], str(call.root), str(call.root / "target"))
    edits = await call.in_thread(_with_all_inputs, call, unknown, await edits_of_work(call, unknown, before))
    async with whole_copy(call, unknown, edits) as root:
        try:
            await load(_call_in_copy(call, Path(root), project_cache(call.root, "earlier") / "loading"))
        except Refusal as earlier:
            return steady(root, str(earlier)) == steady(str(call.root), str(refusal))
    return False


def step_symptoms(step: PlannedStep, outcome: StepOutcome, workspace: Workspace) -> list[str]:
    return symptoms_of(outcome, workspace.workspace_root, is_command=step.is_command)


def _with_all_inputs(call: Call, workspace: Workspace, edits: Edits) -> Edits:
    """A build also reads files that git ignores, and configuration above the root. It blocks."""
    top, present = top_of(call.root) or call.root, edits.contents
    generated = (f"{workspace.target_directory}/", f"{workspace.built}/")
    further = {
        path
        for path in input_files(call).known_to_be_read - present.files
        if path.startswith(f"{top}/") and not path.startswith(generated) and os.path.basename(path) != MANIFEST
        if os.path.isfile(path) and os.path.realpath(path) == path
    }
    revision = repr((edits.revision, [bare_stamp(path) for path in sorted(further)]))
    return replace(edits, revision=revision, contents=replace(present, files=present.files | further))


def _call_in_copy(call: Call, root: Path, target: Path) -> Call:
    journal = Journal("stop")
    journal.held, journal.leftovers = call.journal.held, call.journal.leftovers
    journal.environment.update(CARGO_TARGET_DIR=str(target), CARGO_BUILD_BUILD_DIR=str(target))
    return Call(Place(root, confined=False), call.services, journal)
