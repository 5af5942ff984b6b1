"""Pausing the hooks in one checkout. That is kept outside the project, so no commit pauses them for anyone else."""

from pathlib import Path

from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.kept import kept_folder, make_kept_folder


def is_paused(folder: Path) -> bool:
    return kept_folder(checkout_of(folder), "paused").exists()


def pause(folder: Path) -> None:
    make_kept_folder(checkout_of(folder), "paused")


def resume(folder: Path) -> None:
    remove(kept_folder(checkout_of(folder), "paused"))


def checkout_of(folder: Path) -> Path:
    return top_of(folder) or folder
