"""Sparing the cargo calls that can tell nothing new.

A step that only compiles is not run again if it has passed in this process on these very files with this compiler, its
output is still there, and an earlier build of the same run had nothing to compile. The last condition is cargo's word
on all else, such as a build script that always runs.
"""

import os
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.gates.floor.steps import Activity, PlannedStep
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.staleness.inputs import input_files
from rust_ai_native.supervisor.tools.call import Call

_Outcomes = dict[Hashable, StepOutcome]


class _Passed:
    def __init__(self, root: Path) -> None:
        self._inputs = Tracker()
        self._compiler = b""
        self._outcomes: _Outcomes = {}

    def on_present_files(self, call: Call, compiler: bytes) -> _Outcomes:
        """What is added to it later counts only while the files stay as they are now. It blocks."""
        inputs = input_files(call)
        if self._inputs.update(inputs.in_tree | inputs.known_to_be_read) or compiler != self._compiler:
            self._compiler, self._outcomes = compiler, {}
        return self._outcomes


def spare_passed_steps(plan: list[PlannedStep]) -> None:
    passed: _Outcomes | None = None

    async def spared(step: PlannedStep, work: Callable[[Call], Awaitable[StepOutcome]], call: Call) -> StepOutcome:
        nonlocal passed
        assert step.selection
        if passed is None:
            compiler = await _compiler_version(call)
            passed = await call.in_thread(call.shared(_Passed, call.root).on_present_files, call, compiler)
        key = step.name, replace(step.selection.build, locked=False), *(each.id for each in step.selection.packages)
        if key in passed and _all_was_fresh(plan) and _output_is_there(passed[key]):
            call.say("not run again, since it has passed on these files")
            return passed[key]
        passed.pop(key, None)
        outcome = await work(call)
        # A `[[command]]` may run a program that the step puts in place.
        if outcome.status == "green" and outcome.messages and not any(a.executable for a in outcome.messages.artifacts):
            passed[key] = outcome
        return outcome

    for step in plan:
        if step.activity is Activity.COMPILES and step.selection:
            step.work = partial(spared, step, step.work)


async def _compiler_version(call: Call) -> bytes:
    rustc = CargoConfig(call.root).program("rustc") or "rustc"
    return (await call.run(toolchain.command(call.root, rustc, "-vV", stdout="keep", quiet=True))).stdout


def _output_is_there(outcome: StepOutcome) -> bool:
    artifacts = outcome.messages.artifacts if outcome.messages else []
    return all(os.path.exists(file) for artifact in artifacts for file in artifact.filenames)


def _all_was_fresh(plan: list[PlannedStep]) -> bool:
    """Of the tests' builds so far, of which there must be one."""
    outcomes = [step.outcome for step in plan if step.outcome and step.activity is Activity.RUNS_TESTS]
    artifacts = [artifact for each in outcomes if each.messages for artifact in each.messages.artifacts]
    return bool(artifacts) and all(artifact.fresh for artifact in artifacts)
