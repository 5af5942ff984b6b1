"""Never the wrong checkout: an entry that was copied from another clone names that clone with `--path`."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rust_ai_native.adapters.project import manifests, toolchain
from rust_ai_native.adapters.project.checkouts import common_folder, in_each_checkout, top_of
from rust_ai_native.adapters.project.roots import ProjectRoots, find_root
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class HostRoots:
    """The server's roots, corrected by the folders that the host says it is working in."""

    def __init__(self, launch: Path, allowed: Sequence[Path]) -> None:
        self._configured = self._roots = ProjectRoots(launch, allowed)
        self._allowed = allowed
        self._other_clone: Path | None = None
        self.launch = self._roots.launch
        self.used_at: dict[Path, float] = {}
        """When each root was last resolved, on the monotonic clock."""
        self._use_default()

    def resolve(self, given: str | None) -> Path:
        if self._other_clone and not os.path.isabs(given or ""):
            raise Refusal(
                f"the host works in {self._other_clone}, but this server was started for another checkout of that "
                f"project, {self.launch}. Run `{NAME} install HOST` in {self._other_clone}, or `{NAME} install HOST "
                "--shared` for an entry that fits every clone, and restart the host"
            )
        root = self._roots.resolve(given)
        self.used_at[root] = time.monotonic()
        return root

    def follow_host(self, call: Call, folders: Sequence[Path]) -> None:
        """It blocks, but starts git only if the host is in a namesake of our project."""
        roots, other_clone = self._configured, None
        ours = _project_in(roots.launch)
        theirs = [project for folder in folders if (project := _project_in(folder))]
        if ours and ours not in theirs:
            if worktree := next((each for each in theirs if each in in_each_checkout(ours)), None):
                roots = ProjectRoots(worktree, self._allowed)
            else:
                other_clone = next((each for each in theirs if _is_same_project(call, ours, each)), None)
        self._roots, self._other_clone, self.launch = roots, other_clone, roots.launch
        self.used_at = {}
        self._use_default()

    def _use_default(self) -> None:
        with suppress(Refusal, OSError):
            self.resolve(None)


def _project_in(folder: Path) -> Path | None:
    with suppress(Refusal, OSError):
        root = find_root(Path(os.path.realpath(folder)))
        return root if (root / "Cargo.toml").is_file() else None
    return None


def _is_same_project(call: Call, one: Path, other: Path) -> bool:
    """They share a package's name, unless git shows that they are neighbours or strangers."""
    if _package_names(one).isdisjoint(_package_names(other)):
        return False
    if top_of(one) is not None and top_of(one) == top_of(other):
        return False
    first, second = _first_commits(call, one), _first_commits(call, other)
    return not first or not second or not first.isdisjoint(second)


def _package_names(root: Path) -> set[str]:
    with suppress(Refusal):
        return {name for folder in manifests.member_folders(root) if (name := manifests.package_name(root / folder))}
    return set()


def _first_commits(call: Call, root: Path) -> set[bytes]:
    """Empty if they are not known, as in a shallow clone."""
    top = top_of(root)
    if top is None or os.path.exists(f"{common_folder(top)}/shallow"):
        return set()
    command = toolchain.command(root, "git", "rev-list", "--max-parents=0", "HEAD", stdout="keep", quiet=True)
    return set(call.run_blocking(command).stdout.split())
