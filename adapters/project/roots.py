"""Which folders a call over MCP may name as its root.

Hosts sometimes start a server in `/` or the home folder, so the launch folder opens nothing unless it is a project.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.project import paths
from rust_ai_native.supervisor.errors import Refusal

_MARKERS = ("Cargo.toml", paths.CONFORM_POLICY, paths.SPECMAP_CONFIG, "discipline/registry", "crates/*/Cargo.toml")


class ProjectRoots:
    def __init__(self, launch: Path, allowed: Sequence[Path] = ()) -> None:
        self.launch = Path(os.path.realpath(launch))
        self._allowed = [Path(os.path.realpath(folder)) for folder in allowed]

    def resolve(self, given: str | None) -> Path:
        root = self.launch if given is None else Path(os.path.realpath(self.launch / given))
        if not any(root.is_relative_to(folder) for folder in self._folders()):
            raise Refusal(self._why_not(root))
        if not root.is_dir():
            raise Refusal(f"{root} is not a folder; give the project's folder as `root`")
        if given is None and not _is_project(root):
            raise Refusal(self._why_not(root))
        return root

    def _folders(self) -> Iterator[Path]:
        yield from self._allowed
        if _is_project(self.launch):
            yield self.launch
            yield from _worktrees(self.launch)

    def _why_not(self, root: Path) -> str:
        folders = ", ".join(dict.fromkeys(map(str, self._folders())))
        fix = "restart the server with `--path PROJECT` or `--allow-root FOLDER`"
        fix = f"pass `root` with a project at or below {folders}, or {fix}" if folders else f"{fix}, then pass `root`"
        if root == self.launch:
            return f"the server was started in {root}, which is not a project (no Cargo.toml); {fix}"
        return f"{root} is not among this server's roots; {fix}"


def is_worktree(git: os.DirEntry[str] | None) -> bool:
    """Whether a folder's `.git` entry makes it a linked checkout. A submodule has a `.git` file too, and is not one."""
    return git is not None and git.is_file() and _follow(Path(git.path)).parent.name == "worktrees"


def _is_project(folder: Path) -> bool:
    return any(next(folder.glob(marker), None) for marker in _MARKERS)


def _worktrees(project: Path) -> list[Path]:
    """The same project in each checkout of its repository, from the files that gitrepository-layout(5) describes."""
    top = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), None)
    if top is None or not (common := _common_folder(top)):
        return []
    tops = [common.parent] if common.name == ".git" else []
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            tops.append(_follow(pointer).parent)
    # A checkout counts only if it points back, since git leaves the entry of a deleted one behind.
    return [other / project.relative_to(top) for other in tops if _common_folder(other) == common]


def _common_folder(top: Path) -> Path | None:
    try:
        folder = _follow(top / ".git") if (top / ".git").is_file() else (top / ".git").resolve(strict=True)
        return _follow(folder / "commondir") if (folder / "commondir").exists() else folder
    except OSError:
        return None


def _follow(pointer: Path) -> Path:
    return (pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
