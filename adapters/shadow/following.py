"""Following the user's files: which to copy, and what cargo must do again after a change that it would not notice.

The methods block.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.cargo.inputs import BuildInputs, BuiltUnit, built_units
from rust_ai_native.adapters.cargo.macro_reads import MacroReads
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.shadow import traces
from rust_ai_native.adapters.shadow.budget import BuildBudget
from rust_ai_native.adapters.shadow.compiling import Compiler
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.redirects import read_redirects
from rust_ai_native.adapters.shadow.scanning import Found, is_too_large, scan
from rust_ai_native.adapters.shadow.state import ShadowState
from rust_ai_native.adapters.shadow.tree import ShadowTree, TreeChanges, TreeListing
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.text import decoded
from rust_ai_native.supervisor.tools.call import Call

Drafted = Mapping[str, bytes | None]
"""Texts by the user's absolute paths. `None` removes a file."""


class ShadowUpdater:
    """Made anew for each turn on the shadow."""

    def __init__(self, call: Call, home: Path, workspace: Workspace, budget: BuildBudget) -> None:
        self.home = home
        self.workspace = workspace
        self.ownership = Ownership(workspace)
        self._stored = Stored(call.root, "shadow", "state", ShadowState)
        self.state = self._stored.load() or ShadowState()
        self.tree = ShadowTree(home / "tree", workspace.workspace_root, self.state.listing)
        redirects = read_redirects(call.root, workspace.workspace_root)
        self.compiler = Compiler(self.tree, home / "target", redirects, workspace, budget)
        self._built_here = replace(workspace, build_directory=str(self.compiler.target))
        self.on_demand: set[str] = set()
        """As the latest scan found it."""
        self.has_lent_in_vain = False
        """Build code failed even with the rest of the checkout, so this turn does not try that again."""

    def save(self) -> None:
        self._stored.forget()  # If the new state cannot be saved, the old one must not pass for it.
        self._stored.save(self.state)

    def catch_up(self, call: Call) -> None:
        """Clean up after a caller that died, and make the copy equal to the saved files."""
        state, tree = self.state, self.tree
        traces.recover(self.home)
        is_reconfigured = bool(state.configuration.update(_configuration_files(call.root)))
        if is_reconfigured or not self.compiler.target.exists():
            state.expect_slow_build()
        if is_reconfigured:
            state.extra.too_large, state.extra.after_failure = set(), set()
        state.extra.lent = set()
        self._follow_settings(call, is_reconfigured=is_reconfigured)
        if not state.version or state.workspace != tree.workspace or not os.path.isdir(tree.folder):
            remove(tree.folder)
            state.workspace, state.listing = tree.workspace, TreeListing()
            tree.listing = state.listing
        self.copy_files(call)
        if state.originals.update(state.originals_read):
            self.invalidate_all()
            state.version = os.urandom(8)

    def copy_files(self, call: Call) -> bool:
        """Say whether a file of the project changed."""
        state, found = self.state, self._scan(call)
        if (outdated := self.tree.outdated(found)) is None:
            return False
        self._stored.forget()  # Should we die among the copies, the next caller starts afresh.
        version, state.version = state.version, b""
        is_fresh_copy = not state.listing.files
        changes = self.tree.update(found, outdated)
        if is_fresh_copy or changes.relinked:
            state.expect_slow_build()
            self.invalidate_all()
        else:
            self._react_to(call, changes)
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
            declared = [each for outcome in outcomes for each in outcome.declared.items()]
            watched = {path for _, inputs in declared for path in inputs.watched}
            whole = {folder for folder, inputs in declared if inputs.watches_package}
            named = tuple(f"{path}/" for path in watched | state.extra.needed)
            read = read.union(tree.listing.links, *self.macro_reads(call, {}).among(others).values())
            for path in others:
                if path in read or f"{path}/".startswith(named) or self.ownership.folder_of(path) in whole:
                    changed.add(path)
        return sorted(changed)

    def macro_reads(self, call: Call, drafts: Drafted, units: list[BuiltUnit] | None = None) -> MacroReads:
        texts = {path: decoded(content or b"") for path, content in drafts.items()}
        return MacroReads(call, self._built_here, units or self._built_units(), self.compiler.graph(), texts)

    def invalidate_readers(self, call: Call, paths: Collection[str], drafts: Drafted) -> set[str]:
        """Make cargo do again what it would not after a change to `paths`. Gives the packages concerned."""
        units = self._built_units()
        macros = self.macro_reads(call, drafts, units)
        # A symlink gives a file a second name, and a macro may know it by either.
        links = self.tree.listing.links.items()
        aliases = {
            link + path.removeprefix(to) for link, to in links for path in paths if f"{path}/".startswith(f"{to}/")
        }
        read = macros.among({*paths, *aliases} - self.tree.listing.folders)
        gone = [path for path in paths if (drafts[path] is None if path in drafts else not os.path.lexists(path))]
        have_lost_a_file = set(map(self.ownership.package_of, gone))
        concerned = set()
        for built in units:
            package = built.unit.package
            is_read = macros.may_expand(built) and bool(read.get(package, set()) - built.inputs.compiled)
            # Of a package that a script watches whole, cargo compares only the newest file.
            if is_read or (built.inputs.watches_package and package in have_lost_a_file):
                built.unit.invalidate()
                concerned.add(package)
        # A package's units may have gone with the last draft. What is built in their place reads these files too.
        return concerned | read.keys()

    def invalidate_all(self) -> None:
        """The cure for every change whose readers are not known. Fetched packages and incremental state are kept."""
        for unit in self.compiler.local_units():
            unit.invalidate()

    def _built_units(self) -> list[BuiltUnit]:
        """The shadow's, with the user's paths for what rustc read."""
        units = []
        for built in built_units(self._built_here):
            compiled = frozenset(map(self.tree.original, built.inputs.compiled))
            units.append(replace(built, inputs=BuildInputs(compiled, watches_package=built.inputs.watches_package)))
        return units

    def _react_to(self, call: Call, changes: TreeChanges) -> None:
        state, extra = self.state, self.state.extra
        if changes.paths:
            self.invalidate_readers(call, changes.paths, {})
        # A build script wrote over a file that has just been put back, and cargo would not know to run it again.
        if any(path not in self.compiler.lock_files for path in changes.restored):
            self.invalidate_all()
        # Nothing tells who reads these.
        needed = tuple(f"{path}/" for path in extra.after_failure | extra.lent | extra.configured)
        if any(f"{path}/".startswith(needed) and not path.endswith(".rs") for path in changes.paths):
            self.invalidate_all()
        targets = (target for package in self.workspace.members for target in package.targets)
        scripts = {target.src_path for target in targets if "custom-build" in target.kind}
        shaping = (*configuration.SHAPES_THE_BUILD, "build.rs")
        if any(path in scripts or configuration.is_one_of(path, shaping) for path in changes.paths):
            state.expect_slow_build()
            # What the old scripts generated in the copy would not be in the user's tree.
            if self._remove_generated():
                self.invalidate_all()

    def _remove_generated(self) -> bool:
        """Remove the files that a build made in the tree, and say whether there were any."""
        tree = self.tree
        made = (tree.original(path) for path in traces.files_written_since(tree.folder, 0))
        strays = [path for path in made if not tree.knows(path) and path not in self.compiler.lock_files]
        for path in strays:
            remove(tree.mirror(path))
        return bool(strays)

    def _scan(self, call: Call) -> Found:
        extra = self.state.extra
        projects = {self.tree.workspace, str(call.root), *extra.packages, *self.compiler.redirects.patches.values()}
        # Cargo finds packages and targets by their place, whether or not git ignores them.
        projects |= self.ownership.packages.keys()
        # A package outside the workspace may inherit from a manifest above it.
        outside = [Path(folder) for folder in self.ownership.packages if not Path(folder).is_relative_to(call.root)]
        manifests = {above / configuration.MANIFEST for folder in outside for above in folder.parents}
        projects |= {str(manifest) for manifest in manifests if manifest.is_file()}
        roots = {os.path.normpath(target.src_path) for member in self.workspace.members for target in member.targets}
        skipped = [self.workspace.target_directory, str(self.workspace.built)]
        found = scan(call, projects, {*extra.needed, *roots, *self.compiler.lock_files}, skipped)
        self.on_demand = found.on_demand
        return found

    def _follow_settings(self, call: Call, *, is_reconfigured: bool) -> None:
        """Copy our `inputs`, and what cargo's `[env]` names. Of the latter, a very large folder is read where it is."""
        extra, variables = self.state.extra, self.compiler.redirects.variables
        paths = {os.path.normpath(path) for path in variables.values()}
        paths = set(filter(self.tree.can_copy, paths))
        if is_reconfigured:
            extra.read_in_place = {path for path in paths if is_too_large([path])}
        for key in [key for key, path in variables.items() if os.path.normpath(path) in extra.read_in_place]:
            del variables[key]
        # A hidden file is likely a secret of the running program.
        hidden = {path for path in paths if os.path.basename(path).startswith(".") and os.path.isfile(path)}
        inputs = {os.path.normpath(call.root / path) for path in load_settings(call.root).build.inputs}
        extra.configured = (paths - extra.read_in_place - hidden) | inputs


def _configuration_files(root: Path) -> set[str]:
    return {*configuration.at_and_above(root, configuration.SHAPES_THE_BUILD), *config_files(root)}
