"""Where the few files live that cannot be made again. They are outside the projects' caches, and never evicted."""

import os
import shutil
from pathlib import Path
from typing import Literal, get_args

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.cache import CACHE_VARIABLE, cache_home, project_folder

Part = Literal["allowed", "rename", "paused"]
"""The loosenings that a person has allowed, the record that undoes an unfinished rename, and a pause of the hooks."""


def kept_folder(root: Path, part: Part) -> Path:
    """The folder may not exist yet."""
    cached = project_folder(root)
    move_out_of(cached)
    return _home() / cached.name / part


def make_kept_folder(root: Path, part: Part) -> Path:
    _home().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = kept_folder(root, part)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def move_out_of(cached: Path) -> None:
    """Earlier releases kept these files in a project's cache folder."""
    for part in get_args(Part):
        if (cached / part).is_dir():
            _home().mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copytree(cached / part, _home() / cached.name / part, dirs_exist_ok=True)
            shutil.rmtree(cached / part, ignore_errors=True)


def _home() -> Path:
    if os.environ.get(CACHE_VARIABLE):
        return cache_home() / "kept"
    import platformdirs

    return platformdirs.user_state_path(NAME)
