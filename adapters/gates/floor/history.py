"""Which steps were red when they last ran. It only orders the next floor's work, so losing it changes no verdict."""

from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.gates.floor.steps import STOPPED, PlannedStep
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import write_atomic

_FOLDER, _FILE = "floor", "red-steps"


def last_red_steps(root: Path) -> set[str]:
    try:
        return set((project_folder(root) / _FOLDER / _FILE).read_text("utf-8", "replace").split())
    except OSError:
        return set()


def remember_red_steps(root: Path, before: set[str], plan: list[PlannedStep]) -> None:
    """A step that was stopped stays as it was. One that the floor no longer runs is forgotten."""
    red = {step.name for step in plan if step.is_gate and step.outcome and step.outcome.status == "red"}
    red |= before & {step.name for step in plan if step.skip_reason == STOPPED}
    if red != before:
        with suppress(OSError):
            write_atomic(project_cache(root, _FOLDER) / _FILE, "\n".join(sorted(red)), durable=False)
