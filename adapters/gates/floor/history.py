"""Which steps were red when they last ran, and how long the tests took. Losing either never makes a run green."""

from pathlib import Path

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.floor.steps import STOPPED, PlannedStep
from rust_ai_native.supervisor.stored import Stored


def last_red_steps(root: Path) -> set[str]:
    return _stored(root).load() or set()


def remember_red_steps(root: Path, before: set[str], plan: list[PlannedStep]) -> None:
    """A step that was stopped stays as it was. One that the floor no longer runs is forgotten."""
    red = {step.name for step in plan if step.is_gate and step.outcome and step.outcome.status == "red"}
    red |= before & {step.name for step in plan if step.skip_reason == STOPPED}
    if red != before:
        _stored(root).save(red)


def last_test_seconds(root: Path, selection: Selection) -> float | None:
    """Of the last run that had all these packages in it, without the build."""
    names = frozenset(package.name for package in selection.packages)
    runs = _stored_times(root, selection).load() or []
    return next((seconds for packages, seconds in runs if names <= packages), None)


def remember_test_seconds(root: Path, selection: Selection, seconds: float) -> None:
    names, stored = frozenset(package.name for package in selection.packages), _stored_times(root, selection)
    wider = [(packages, took) for packages, took in stored.load() or [] if not packages <= names]
    stored.save([(names, seconds), *wider])


def _stored_times(root: Path, selection: Selection) -> Stored[list[tuple[frozenset[str], float]]]:
    """The newest first."""
    return Stored(root, "floor", f"test times {selection.configuration}", list[tuple[frozenset[str], float]])


def _stored(root: Path) -> Stored[set[str]]:
    return Stored(root, "floor", "red steps", set[str])
