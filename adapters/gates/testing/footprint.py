"""Whether tests wrote in the project while they ran.

Making or removing a file sets the ctime of its folder, so even a lock file that is gone again shows afterwards.
"""

import os
from collections.abc import Iterator

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project.changes import bare_stamp
from rust_ai_native.adapters.project.walk import Node, list_folder, walk

_MOST_PATHS = 20_000


def wrote_since(workspace: Workspace, moment_ns: int) -> bool:
    """Also true if an editor saved a file meanwhile, or the project is too large to look through quickly. It blocks."""
    for count, path in enumerate(_watched_paths(workspace)):
        if count > _MOST_PATHS or bare_stamp(path).changed >= moment_ns:
            return True
    return False


def _watched_paths(workspace: Workspace) -> Iterator[str]:
    """The project's tree. Of the target folder, only the top and `tmp`: clippy is writing in the rest."""
    target, scratch = workspace.target_directory, f"{workspace.built}/tmp"

    def enters(folder: Node) -> bool:
        is_cache = folder.path == target or os.path.exists(f"{folder.path}/CACHEDIR.TAG")
        return not is_cache and folder.name not in (".git", "node_modules")

    yield from (workspace.workspace_root, target, scratch)
    yield from (f"{target}/{name}" for name, kind in list_folder(target).items() if kind == "file" and name[0] != ".")
    yield from (node.path for node in walk(workspace.workspace_root, enters))
    yield from (node.path for node in walk(scratch))
