"""Which packages depend on which, by name.

`Cargo.lock` is cargo's resolved graph for all features and platforms, patches included. The members' own manifests add
what it may not have caught up with, and tell which edges only tests follow. Packages of one name count as one, so an
answer can hold too much, and never too little.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import locked_packages


class PackageGraph:
    def __init__(self, workspace: Workspace) -> None:
        locked = locked_packages(lock_file(Path(workspace.workspace_root)))
        self.fetched = locked.fetched
        members = {package.name for package in workspace.members}
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._tests_need: dict[str, set[str]] = defaultdict(set)
        for entry in locked.package:
            if entry.source or entry.name not in members:
                self._needs[entry.name] |= {dependency.partition(" ")[0] for dependency in entry.dependencies}
        for package in workspace.members:
            for dependency in package.dependencies:
                edges = self._tests_need if dependency.kind == "dev" else self._needs
                edges[package.name].add(dependency.name)

    def dependencies(self, names: Iterable[str]) -> set[str]:
        """`names`, and all that their libraries are built from."""
        return _reached(names, self._needs)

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
