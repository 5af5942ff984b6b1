"""A repository's checkouts, from the files that gitrepository-layout(5) describes. This is quicker than running git."""

import os
from contextlib import suppress
from pathlib import Path


def top_of(folder: Path) -> Path | None:
    """The top of the checkout that holds `folder`."""
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def git_folder(top: Path) -> Path | None:
    """Where a checkout keeps its own `HEAD` and index."""
    try:
        return _follow(top / ".git") if (top / ".git").is_file() else (top / ".git").resolve(strict=True)
    except OSError:
        return None


def common_folder(top: Path) -> Path | None:
    """Where the objects and refs are, which all checkouts of a repository share."""
    folder = git_folder(top)
    try:
        return _follow(folder / "commondir") if folder and (folder / "commondir").exists() else folder
    except OSError:
        return None


def is_linked_worktree(top: str) -> bool:
    """A submodule has a `.git` file too, and is not one."""
    folder = git_folder(Path(top))
    return folder is not None and folder.parent.name == "worktrees"


def made_at(folder: Path) -> int:
    """When the linked worktree that holds `folder` was added, in nanoseconds. It is 0 for any other checkout."""
    top = top_of(folder)
    return (top / ".git").stat().st_mtime_ns if top and is_linked_worktree(str(top)) else 0


def in_each_checkout(project: Path) -> list[Path]:
    """The same project in each checkout of its repository."""
    top = top_of(project)
    if top is None or not (common := common_folder(top)):
        return []
    tops = [common.parent] if common.name == ".git" else []
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            tops.append(_follow(pointer).parent)
    # A checkout counts only if it points back, since git leaves the entry of a deleted one behind.
    return [other / project.relative_to(top) for other in tops if common_folder(other) == common]


def ignore_settings(folder: str) -> list[str]:
    """The files outside `folder` that decide what git ignores in it. What the index lists is never ignored."""
    top = top_of(Path(folder))
    if top is None:
        return []
    above = [f"{each}/.gitignore" for each in Path(folder).parents if each.is_relative_to(top)]
    return [*above, f"{git_folder(top)}/index", f"{common_folder(top)}/info/exclude"]


def _follow(pointer: Path) -> Path:
    return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
