"""Which steps were red when they last ran. It only orders the next floor's work, so losing it changes no verdict."""

from pathlib import Path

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


def _stored(root: Path) -> Stored[set[str]]:
    return Stored(root, "floor", "red steps", set[str])
