"""Which steps were red when they last ran. It only orders the next floor's work, so losing it changes no verdict."""

from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.gates.floor.steps import PlannedStep
from rust_ai_native.supervisor.cache import project_cache, project_folder
from rust_ai_native.supervisor.files import write_atomic

_FOLDER, _FILE = "floor", "red-steps"


def last_red_steps(root: Path) -> set[str]:
    try:
        return set((project_folder(root) / _FOLDER / _FILE).read_text("utf-8", "replace").split())
    except OSError:
        return set()


def remember_red_steps(root: Path, before: set[str], plan: list[PlannedStep]) -> None:
    statuses = {step.name: step.outcome.status for step in plan if step.outcome and step.is_gate}
    red = (before - statuses.keys()) | {name for name, status in statuses.items() if status == "red"}
    if red != before:
        with suppress(OSError):
            write_atomic(project_cache(root, _FOLDER) / _FILE, "\n".join(sorted(red)), durable=False)
