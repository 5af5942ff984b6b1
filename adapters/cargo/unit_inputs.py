"""Every file on which a unit's freshness depends: those that cargo watches, and those that it does not know of."""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from rust_ai_native.adapters.cargo.hidden_reads import HiddenReader, UnlistedFiles, hidden_readers
from rust_ai_native.adapters.cargo.inputs import BuiltUnit
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.tree import Contents, contents_of
from rust_ai_native.adapters.project.walk import walk
from rust_ai_native.adapters.source.module_files import rival_of
from rust_ai_native.supervisor.tools.call import Call

_MOST_IGNORED_FILES = 2000
"""A larger ignored folder is not what a macro reads, whatever word in the code happens to name it."""


class UnitInputs:
    """`listed` and `hidden` go by each unit's fingerprint folder. `earlier` are the `paths` of the last review."""

    def __init__(self, call: Call, workspace: Workspace, units: list[BuiltUnit], earlier: set[str]) -> None:
        self._call = call
        self._workspace = workspace
        self._earlier = earlier
        self._generated = (f"{workspace.built}/", f"{workspace.target_directory}/")
        self._below = cache(self._find_below)
        self._clippy_settings = cache(self._find_clippy_settings)
        self._compiled = {file for built in units for file in built.inputs.compiled}
        # rustc rejects `a.rs` beside `a/mod.rs`, but lists only the one that it found.
        self._rivals = {file: rival for file in self._compiled if os.path.exists(rival := rival_of(file))}
        readers = hidden_readers(call, workspace, units)
        self._unlisted = {(reader.package, reader.is_script): self._files_for(reader) for reader in readers}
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
        further = {rival for file, rival in self._rivals.items() if file in built.inputs.compiled} - self._compiled
        if built.is_clippy:
            # Clippy lists its configuration only if there is one, so cargo misses a new file.
            further |= self._clippy_settings(built.unit.package) - built.inputs.compiled
        if built.inputs.watches_package:
            # Cargo compares only the package's newest file, so it misses the removal of any other.
            further |= self._of_package(built.unit.package, self._gone)
        paths = self._unlisted.get((built.unit.package, built.is_script_run), set())
        return paths | further if further else paths

    def _files_for(self, reader: HiddenReader) -> set[str]:
        """A build script often names the ignored folders that it fills, so only a macro's are taken for inputs."""
        files = self._candidates.read_by(reader)
        if reader.is_script:
            return files
        for named in reader.named - self._files - self._tree.folders - self._compiled:
            found = list(islice(self._walk(named), _MOST_IGNORED_FILES + 1))
            if found and len(found) <= _MOST_IGNORED_FILES:
                self._call.reads(Path(named))
                files.update(path for path in found if not os.path.isdir(path))
        return files

    def _of_package(self, name: str, files: set[str]) -> set[str]:
        ownership = self._ownership
        return {file for file in files if ownership.packages.get(ownership.folder_of(file) or "") == name}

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
            folders.append(Path(self._workspace.workspace_root, chosen))
        places = (place for folder in folders for place in configuration.at_and_above(folder, configuration.CLIPPY))
        return set(filter(os.path.exists, places))

    @cached_property
    def _ownership(self) -> Ownership:
        return Ownership(self._workspace)

    @cached_property
    def _tree(self) -> Contents:
        """Looked at only if some build may read what it has not listed."""
        root, skipped = self._workspace.workspace_root, {str(self._workspace.built), self._workspace.target_directory}
        tree = contents_of(self._call, [root], skipped)
        outside = self._ownership.packages.keys() - tree.folders
        return contents_of(self._call, [root, *outside], skipped) if outside else tree

    @cached_property
    def _files(self) -> set[str]:
        return self._tree.files | self._tree.links.keys()

    @cached_property
    def _gone(self) -> set[str]:
        return {path for path in self._earlier - self._files if not os.path.lexists(path)}

    @cached_property
    def _candidates(self) -> UnlistedFiles:
        return UnlistedFiles((self._files | self._gone) - self._compiled, self._workspace, self._ownership)
