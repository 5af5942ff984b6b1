"""Following the user's files: which to copy, and what cargo must do again after a change that it would not notice.

The methods block.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.shadow import needs, traces
from rust_ai_native.adapters.shadow.build_code import FileReader
from rust_ai_native.adapters.shadow.compiling import Compiler
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.redirects import read_redirects
from rust_ai_native.adapters.shadow.scanning import Found, scan
from rust_ai_native.adapters.shadow.state import StateFile
from rust_ai_native.adapters.shadow.tree import ShadowTree, TreeChanges, TreeListing
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.tools.call import Call

Drafted = Mapping[str, bytes | None]
"""Texts by the user's absolute paths. `None` removes a file."""


class ShadowUpdater:
    """Made anew for each turn on the shadow."""

    def __init__(self, call: Call, home: Path, workspace: Workspace) -> None:
        self.home = home
        self.workspace = workspace
        self.file = call.shared(StateFile, call.root)
        self.state = self.file.load(home)
        self.tree = ShadowTree(home / "tree", workspace.workspace_root, self.state.listing)
        self.compiler = Compiler(self.tree, home / "target", read_redirects(call.root, workspace.workspace_root))
        self.on_demand: set[str] = set()
        """As the latest scan found it."""

    def catch_up(self, call: Call) -> None:
        """Clean up after a caller that died, and make the copy equal to the saved files."""
        state, tree = self.state, self.tree
        traces.recover(self.home)
        is_reconfigured = bool(state.configuration.update(_configuration_files(call.root)))
        if is_reconfigured or not self.compiler.target.exists():
            state.expect_slow_build()
        if is_reconfigured:
            state.extra.too_large, state.extra.after_failure = set(), set()
        self._follow_variables(is_reconfigured=is_reconfigured)
        if not state.version or state.workspace != tree.workspace or not os.path.isdir(tree.folder):
            remove(tree.folder)
            state.workspace, state.listing = tree.workspace, TreeListing()
            tree.listing = state.listing
        self.copy_files(call)
        changed = state.originals.update(state.original_readers)
        if stale := {package for path in changed for package in state.original_readers.get(path, ())}:
            self.invalidate(compiled=stale)
            state.version = os.urandom(8)

    def copy_files(self, call: Call) -> bool:
        """Say whether a file of the project changed."""
        state, found = self.state, self._scan(call)
        if (outdated := self.tree.outdated(found)) is None:
            return False
        self.file.withdraw()
        version, state.version = state.version, b""
        is_fresh_copy = not state.listing.files
        changes = self.tree.update(found, outdated)
        if is_fresh_copy or changes.relinked:
            state.expect_slow_build()
            for unit in self.compiler.local_units():
                unit.invalidate()
        else:
            self._react_to(changes)
        state.version = os.urandom(8) if changes.paths or not version else version
        return bool(changes.paths)

    def changed_by_user(self, call: Call, outcomes: list[Outcome]) -> list[str]:
        """The files that changed since they were copied, and that one of these builds may depend on."""
        state, tree = self.state, self.tree
        changed = Tracker(state.configuration.stamps).update(_configuration_files(call.root))
        changed |= Tracker(state.originals.stamps).update(list(state.originals.stamps))
        copies = tree.changed_by_user(self._scan(call))
        changed |= {path for path in copies if path.endswith(".rs") or configuration.is_one_of(path, configuration.ALL)}
        if others := copies - changed:
            read = {file for outcome in outcomes for each in outcome.attempts for file in outcome.files_of(each)}
            watched = {path for outcome in outcomes for path in needs.watched_paths(outcome)}
            readers, named = self.readers({}), tuple(f"{path}/" for path in watched | state.extra.needed)
            for path in others:
                is_named = f"{path}/".startswith(named) or any(needs.may_read(tree, each, [path]) for each in readers)
                if path in read or path in tree.listing.links or is_named:
                    changed.add(path)
        return sorted(changed)

    def invalidate_readers(self, paths: Collection[str]) -> set[str]:
        """Cargo is not told what a macro reads, nor always what a build script does. Gives the packages concerned."""
        paths = [path for path in paths if not configuration.is_one_of(path, configuration.SHAPES_THE_BUILD)]
        if not paths or not (readers := self.readers({})):
            return set()
        owners = self._owners_of_data(paths)
        concerned = []
        for reader in readers:
            # A name can be computed, so any data file of the reader's package, or of none, may be one that it reads.
            if owners & {reader.folder, self.tree.workspace} or needs.may_read(self.tree, reader, paths):
                concerned.append(reader)
        scripts = {each.package for each in concerned if each.is_script}
        compiled = {each.package for each in concerned if not each.is_script}
        self.invalidate(scripts, compiled)
        return scripts | compiled

    def _owners_of_data(self, paths: Iterable[str]) -> set[str]:
        """The package's folder, or else the workspace's, of each file that is not Rust, settings or prose."""
        data = [path for path in paths if not configuration.is_one_of(path, configuration.ALL)]
        data = [path for path in data if not path.endswith(".rs") and path not in self.tree.listing.folders]
        if not data:
            return set()
        ownership = Ownership(self.workspace)
        return {ownership.folder_of(path) or ownership.root for path in data if not ownership.is_prose(path)}

    def _react_to(self, changes: TreeChanges) -> None:
        state, local = self.state, self.compiler.packages.local
        has_new_inputs = bool(self.invalidate_readers(changes.paths))
        self.invalidate_readers(changes.restored)
        # A build script wrote over a file that has just been put back, and cargo would not know to run it again.
        if any(path not in self.compiler.lock_files for path in changes.restored):
            self.invalidate(scripts=local)
        # Nothing tells who reads these.
        needed = tuple(f"{path}/" for path in state.extra.after_failure | state.extra.configured)
        if any(f"{path}/".startswith(needed) and not path.endswith(".rs") for path in changes.paths):
            self.invalidate(local, local)
        sources = {file for files in state.build_code.scripts.values() for file in files}
        shaping = (*configuration.SHAPES_THE_BUILD, "build.rs")
        is_reshaped = any(path in sources or configuration.is_one_of(path, shaping) for path in changes.paths)
        if is_reshaped:
            state.expect_slow_build()
        # What the old scripts or the old inputs generated in the tree would not be in a clean copy.
        if (is_reshaped or has_new_inputs) and self._remove_generated():
            self.invalidate(local, local)

    def _remove_generated(self) -> bool:
        """Remove the files that a build made in the tree, and say whether there were any."""
        tree = self.tree
        made = (tree.original(path) for path in traces.files_written_since(tree.folder, 0))
        strays = [path for path in made if not tree.knows(path) and path not in self.compiler.lock_files]
        for path in strays:
            remove(tree.mirror(path))
        return bool(strays)

    def invalidate(self, scripts: Collection[str] = (), compiled: Collection[str] = ()) -> None:
        """Make cargo run the build scripts of some packages again, and compile others again."""
        for unit in self.compiler.local_units() if scripts or compiled else ():
            if unit.is_script_run():
                is_stale = unit.package in scripts
            else:
                is_stale = unit.package in compiled and not (unit.role() or "").startswith("build-script")
            if is_stale:
                unit.invalidate()

    def readers(self, drafts: Drafted) -> list[FileReader]:
        readers = self.state.build_code.readers(self.tree, self.compiler.packages, drafts)
        variables = self.compiler.redirects.paths_by_variable(self.tree) if readers else {}
        for reader in readers:
            values = (value for name, value in variables.items() if name in reader.spelled.hints.paths)
            reader.given_paths = [os.path.normpath(os.path.join(reader.folder, value)) for value in values]
        return readers

    def _scan(self, call: Call) -> Found:
        extra = self.state.extra
        projects = {self.tree.workspace, str(call.root), *extra.packages, *self.compiler.redirects.patches.values()}
        # Cargo finds members and targets by their place, whether or not git ignores them.
        projects |= {str(member.folder) for member in self.workspace.members}
        roots = {os.path.normpath(target.src_path) for member in self.workspace.members for target in member.targets}
        skipped = [self.workspace.target_directory, str(self.workspace.built)]
        found = scan(call, projects, {*extra.needed, *roots, *self.compiler.lock_files}, skipped)
        self.on_demand = found.on_demand
        return found

    def _follow_variables(self, *, is_reconfigured: bool) -> None:
        """Copy what cargo's `[env]` names. A folder that is too large, such as a library's, is read where it is."""
        extra, variables = self.state.extra, self.compiler.redirects.variables
        paths = {os.path.normpath(path) for path in variables.values()}
        paths = {path for path in paths if needs.can_be_copied(self.tree, path)}
        if is_reconfigured:
            extra.read_in_place = set(filter(needs.is_too_large, paths))
        for key in [key for key, path in variables.items() if os.path.normpath(path) in extra.read_in_place]:
            del variables[key]
        # A hidden file is likely a secret of the running program. It is copied if the build spells the variable.
        hidden = {path for path in paths if os.path.basename(path).startswith(".") and os.path.isfile(path)}
        extra.configured = paths - extra.read_in_place - hidden


def _configuration_files(root: Path) -> set[str]:
    return {*configuration.at_and_above(root, configuration.SHAPES_THE_BUILD), *config_files(root)}
