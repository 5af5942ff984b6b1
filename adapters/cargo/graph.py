"""Which packages depend on which, by name.

`Cargo.lock` is cargo's resolved graph for all features and platforms, patches included. The members' own manifests add
what it may not have caught up with, and tell which edges only tests follow. Packages of one name count as one, so an
answer can hold too much, and never too little.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project.changes import Stamp, bare_stamp
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor.errors import Refusal


class PackageGraph:
    def __init__(self, workspace: Workspace, lock: Path | None = None) -> None:
        """`lock` takes the place of the workspace's own lock file."""
        self.lock = lock or lock_file(Path(workspace.workspace_root))
        locked = _locked_packages(self.lock, bare_stamp(self.lock))
        members = {package.name for package in workspace.members}
        self.local = members | {entry.name for entry in locked if entry.source is None}
        self.fetched = {entry.name for entry in locked} - self.local
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._tests_need: dict[str, set[str]] = defaultdict(set)
        self._script_needs: dict[str, set[str]] = defaultdict(set)
        for entry in locked:
            if entry.source or entry.name not in members:
                needs = {dependency.partition(" ")[0] for dependency in entry.dependencies}
                self._needs[entry.name] |= needs
                self._script_needs[entry.name] |= needs  # The lock file does not say of which kind they are.
        for package in workspace.members:
            for dependency in package.dependencies:
                edges = self._tests_need if dependency.kind == "dev" else self._needs
                edges[package.name].add(dependency.name)
                if dependency.kind == "build":
                    self._script_needs[package.name].add(dependency.name)

    def dependencies(self, names: Iterable[str]) -> set[str]:
        """`names`, and all that their libraries are built from."""
        return _reached(names, self._needs)

    def script_dependencies(self, name: str) -> set[str]:
        """All that a package's build script is built from."""
        return self.dependencies(self._script_needs[name])

    def dependants(self, names: Iterable[str]) -> set[str]:
        """`names`, and each package of which some target is built from one of them."""
        users: dict[str, set[str]] = defaultdict(set)
        for name, needs in self._needs.items():
            for need in needs:
                users[need].add(name)
        libraries = _reached(names, users)
        return libraries | {name for name, needs in self._tests_need.items() if not needs.isdisjoint(libraries)}


def _reached(starts: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached = set(starts)
    pending = list(reached)
    while pending:
        further = edges.get(pending.pop(), set()) - reached
        reached |= further
        pending += further
    return reached


class _LockedPackage(Struct):
    name: str
    source: str | None = None
    dependencies: list[str] = []


class _LockFile(Struct):
    package: list[_LockedPackage] = []


@lru_cache(maxsize=8)
def _locked_packages(lock: Path, version: Stamp) -> list[_LockedPackage]:
    try:
        return read_toml(lock, _LockFile).package if lock.exists() else []
    except Refusal:
        return []  # Cargo will name the file's fault itself.
