"""The crates of a workspace, as the source pass walks them."""

import os

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.source.module_walk import CrateRoot


def crate_roots(workspace: Workspace) -> list[CrateRoot]:
    """Libraries come first, so that a file which several crates share is known by its library's path."""
    targets = [(package, target) for package in workspace.members for target in package.targets]
    targets.sort(key=lambda pair: not pair[1].is_library)
    return [
        CrateRoot(target.name.replace("-", "_"), os.path.normpath(target.src_path), str(package.folder))
        for package, target in targets
    ]
