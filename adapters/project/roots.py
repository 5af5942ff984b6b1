"""Which folders a call over MCP may name as its root.

Hosts sometimes start a server in `/` or the home folder, so the launch folder opens nothing unless it is a project.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rust_ai_native.adapters.project import paths
from rust_ai_native.adapters.project.checkouts import in_each_checkout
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
            yield from in_each_checkout(self.launch)

    def _why_not(self, root: Path) -> str:
        folders = ", ".join(dict.fromkeys(map(str, self._folders())))
        fix = "restart the server with `--path PROJECT` or `--allow-root FOLDER`"
        fix = f"pass `root` with a project at or below {folders}, or {fix}" if folders else f"{fix}, then pass `root`"
        if root == self.launch:
            return f"the server was started in {root}, which is not a project (no Cargo.toml); {fix}"
        return f"{root} is not among this server's roots; {fix}"


def _is_project(folder: Path) -> bool:
    return any(next(folder.glob(marker), None) for marker in _MARKERS)
