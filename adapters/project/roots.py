"""Which project a folder stands for, and which folders a call over MCP may name as its root.

Hosts sometimes start a server in `/` or the home folder, so nothing is ever looked for above or below those.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.project import configuration, manifests
from rust_ai_native.adapters.project.checkouts import in_each_checkout
from rust_ai_native.adapters.project.walk import Node, list_folder, walk
from rust_ai_native.supervisor.errors import Refusal

_POLICIES = (*configuration.OURS, "discipline/registry")
_DEEPEST_WORKSPACE = 4
"""How many folders below a repository's top a workspace is looked for."""


def find_root(folder: Path) -> Path:
    """The project that a command in `folder` is about; `folder` itself if there is none.

    As for cargo, that is the workspace of the nearest package at or above it. A folder with a policy of its own stays
    a root. At the top of a repository that is no project, it is the one workspace below.
    """
    if root := _project_at_or_above(folder):
        return root
    below = workspaces_below(folder)
    if len(below) > 1:
        raise Refusal(
            f"{folder} holds several Cargo workspaces; name one as `root` (or --path): {_names(below, folder)}"
        )
    return below[0] if below else folder


def workspaces_below(top: Path) -> list[Path]:
    """Those of the repository whose top this is."""
    if _is_too_wide(top) or not os.path.lexists(top / ".git"):
        return []
    packages = []

    def enters(folder: Node) -> bool:
        if folder.name.startswith(".") or folder.name in ("node_modules", "target"):
            return False
        with suppress(OSError):
            listing = list_folder(folder.path)
            if configuration.MANIFEST in listing:
                packages.append(Path(folder.path))
            elif ".git" not in listing and "CACHEDIR.TAG" not in listing:
                return len(Path(folder.path).relative_to(top).parts) < _DEEPEST_WORKSPACE
        return False

    for _ in walk(str(top), enters):
        pass
    roots = {_workspace_of(package) for package in packages}
    return sorted(root for root in roots if root.is_relative_to(top))


class ProjectRoots:
    def __init__(self, launch: Path, allowed: Sequence[Path] = ()) -> None:
        self.launch = Path(os.path.realpath(launch))
        self._allowed = [Path(os.path.realpath(folder)) for folder in allowed]
        self._below: list[Path] = []

    def resolve(self, given: str | None) -> Path:
        projects = self._projects()
        named = self.launch if given is None else Path(os.path.realpath(self.launch / given))
        if named == self.launch and len(projects) == 1:
            return projects[0]
        if named == self.launch and projects:
            names = _names(projects, self.launch)
            raise Refusal(f"{self.launch} holds several Cargo workspaces; pass one as `root`: {names}")
        folders = list(self._folders(projects))
        # A worktree of a repository that keeps its workspace in a subfolder may be named by its top.
        is_a_checkout = bool(self._below) and named in in_each_checkout(self.launch)
        if given is None or not (is_a_checkout or _is_within(named, folders)):
            raise Refusal(self._why_not(named, folders))
        if not named.is_dir():
            raise Refusal(f"{named} is not a folder; give the project's folder as `root`")
        root = find_root(named)
        return root if _is_within(root, folders) else named

    def _projects(self) -> list[Path]:
        """What the launch folder stands for."""
        if root := _project_at_or_above(self.launch):
            return [root]
        if not self._below or not all(map(_has_manifest, self._below)):
            self._below = workspaces_below(self.launch)
        return self._below

    def _folders(self, projects: list[Path]) -> Iterator[Path]:
        yield from self._allowed
        for project in projects:
            yield project
            yield from in_each_checkout(project)

    def _why_not(self, root: Path, folders: list[Path]) -> str:
        listed = ", ".join(dict.fromkeys(map(str, folders)))
        fix = "restart the server with `--path PROJECT` or `--allow-root FOLDER`"
        fix = f"pass `root` with a project at or below {listed}, or {fix}" if folders else f"{fix}, then pass `root`"
        if root == self.launch:
            return f"the server was started in {root}, which is not a project (no Cargo.toml); {fix}"
        return f"{root} is not among this server's roots; {fix}"


def _project_at_or_above(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if folder != start and _is_too_wide(folder):
            break
        if any(os.path.lexists(folder / name) for name in _POLICIES):
            return folder
        if _has_manifest(folder):
            return _workspace_of(folder)
        if folder == start and not _is_too_wide(folder) and next(folder.glob("crates/*/Cargo.toml"), None):
            return folder
        if os.path.lexists(folder / ".git"):
            break
    return None


def _workspace_of(package: Path) -> Path:
    """A manifest that cannot be read leaves the package as the root, where cargo will say what is wrong."""
    above = [folder for folder in package.parents if not _is_too_wide(folder) and _has_manifest(folder)]
    if not above or manifests.declares_workspace(package):
        return package
    with suppress(Refusal):
        for folder in above:
            if os.path.relpath(package, folder) in manifests.member_folders(folder):
                return folder
    return package


def _has_manifest(folder: Path) -> bool:
    return os.path.isfile(folder / configuration.MANIFEST)


def _is_too_wide(folder: Path) -> bool:
    return folder == folder.parent or str(folder) == os.path.realpath(os.path.expanduser("~"))


def _is_within(folder: Path, allowed: list[Path]) -> bool:
    return any(folder.is_relative_to(each) for each in allowed)


def _names(workspaces: list[Path], top: Path) -> str:
    return ", ".join(str(each.relative_to(top)) for each in workspaces)
