"""Every file on which a unit's freshness depends: those that cargo watches, and those that it does not know of."""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from rust_ai_native.adapters.cargo.inputs import BuiltUnit
from rust_ai_native.adapters.cargo.macro_reads import MacroReads
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.tree import Contents
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.adapters.source.module_files import rival_of
from rust_ai_native.supervisor.tools.call import Call


class UnitInputs:
    """`listed` and `hidden` go by each unit's fingerprint folder. `earlier` are the `paths` of the last review."""

    def __init__(self, call: Call, workspace: Workspace, units: list[BuiltUnit], earlier: set[str]) -> None:
        self._call = call
        self._ownership = Ownership(workspace)
        self._macros = macros = MacroReads(call, workspace, units)
        self._earlier = earlier
        self._generated = (f"{workspace.built}/", f"{workspace.target_directory}/")
        self._below = cache(self._find_below)
        self._clippy_settings = cache(self._find_clippy_settings)
        self._compiled = {file for built in units for file in built.inputs.compiled}
        # rustc rejects `a.rs` beside `a/mod.rs`, but lists only the one that it found.
        self._rivals = {file: rival for file in self._compiled if os.path.exists(rival := rival_of(file))}
        self._read_by_macros = macros.among(self._files | self._gone | self._named_files()) if macros else {}
        self.listed = {built.unit.fingerprint: self._listed(built) for built in units}
        self.hidden = {built.unit.fingerprint: self._hidden(built) for built in units}
        self.paths: set[str] = set().union(*self.listed.values(), *self.hidden.values())

    def _listed(self, built: BuiltUnit) -> set[str]:
        paths = set(built.inputs.paths)
        for watched in built.inputs.watched:
            paths |= self._below(watched)
        if built.inputs.watches_package:
            paths |= self._of_package(built.unit.package, self._files)
        return paths

    def _hidden(self, built: BuiltUnit) -> set[str]:
        paths = {rival for file, rival in self._rivals.items() if file in built.inputs.compiled} - self._compiled
        if built.is_clippy:
            # Clippy lists its configuration only if there is one, so cargo misses a new file.
            paths |= self._clippy_settings(built.unit.package)
        if built.inputs.watches_package:
            # Cargo compares only the package's newest file, so it misses the removal of any other.
            paths |= self._of_package(built.unit.package, self._gone)
        if self._macros.may_expand(built):
            paths |= self._read_by_macros.get(built.unit.package, set())
        return paths - built.inputs.compiled

    def _named_files(self) -> set[str]:
        """The ignored or outside files that macros are told of. The run's verdict depends on them too."""
        files: set[str] = set()
        for named in self._macros.named - self._files - self._tree.folders:
            if found := {path for path in self._walk(named) if not os.path.isdir(path)}:
                self._call.reads(Path(named))
                files |= found
        return files

    def _of_package(self, name: str, files: set[str]) -> set[str]:
        return {file for file in files if self._ownership.package_of(file) == name}

    def _find_below(self, watched: str) -> set[str]:
        return set(self._walk(watched))

    def _walk(self, path: str) -> Iterator[str]:
        """`path` and all below it, less what cargo and git write there."""

        def is_wanted(place: str) -> bool:
            return not place.endswith("/.git") and not f"{place}/".startswith(self._generated)

        if is_wanted(path):
            yield path
            if os.path.isdir(path):
                yield from (node.path for node in walk(path, lambda folder: is_wanted(folder.path)))

    def _find_clippy_settings(self, package: str) -> set[str]:
        folders = [Path(folder) for folder, name in self._ownership.packages.items() if name == package]
        if chosen := os.environ.get("CLIPPY_CONF_DIR"):
            folders.append(Path(self._ownership.root, chosen))
        places = (place for folder in folders for place in configuration.at_and_above(folder, configuration.CLIPPY))
        return set(filter(os.path.exists, places))

    @cached_property
    def _tree(self) -> Contents:
        """Looked at only if some build may read what it has not listed."""
        return self._ownership.contents(self._call)

    @cached_property
    def _files(self) -> set[str]:
        return self._tree.files | self._tree.links.keys()

    @cached_property
    def _gone(self) -> set[str]:
        return {path for path in self._earlier - self._files if not os.path.lexists(path)}
