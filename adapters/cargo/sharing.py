"""Whether another checkout may have built in a target folder.

Cargo gives a member the same unit in every checkout, and records its sources by relative paths. So it takes another
checkout's build for this one's, whenever that build is later than our files. Nothing in cargo's records says who built.
"""

import mmap
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import BuiltUnit
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project.checkouts import in_each_checkout


def may_be_shared(workspace: Workspace, unexplained: Iterable[BuiltUnit]) -> bool:
    """`unexplained` are the units that no run of ours built. Mostly the user's own cargo did, and they can be kept."""
    root, built = Path(workspace.workspace_root).resolve(), workspace.built.resolve()
    if not built.is_relative_to(root):
        return True
    for other in (each.resolve() for each in in_each_checkout(root)):
        own = (other / built.relative_to(root)).resolve()
        if other != root and other.is_dir() and (own == built or not (own / "debug").is_dir()):
            return True
    return any(_was_built_elsewhere(unit, workspace.workspace_root) for unit in unexplained)


def _was_built_elsewhere(built: BuiltUnit, root: str) -> bool:
    """A library's metadata has its sources' absolute paths, and a program's debug information rustc's folder."""
    sources = [file for file in built.inputs.compiled if file.startswith(f"{root}/") and file.endswith(".rs")]
    # A build script is compiled without debug information of its own, and yet carries that of std.
    if not sources or built.is_script_code:
        return False
    source = min(sources, key=lambda file: (os.path.basename(file) != "lib.rs", file))
    for file in built.unit.files():
        if file.endswith(".rmeta") and _has_without(file, source.removeprefix(root), source):
            return True
        if "." not in os.path.basename(file) and _has_without(file, ".debug_str\0", f"{root}\0"):
            return True
    return False


def _has_without(file: str, present: str, absent: str) -> bool:
    # An empty file cannot be mapped, which is a ValueError.
    with (
        suppress(OSError, ValueError),
        open(file, "rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.rfind(os.fsencode(absent)) < 0 and content.rfind(os.fsencode(present)) >= 0
    return False
