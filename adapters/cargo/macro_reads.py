"""The files that procedural macros may read, since they have no stable way to tell cargo.

A macro that can open files may read what a string in its code or in a macro call names, and whatever rustc does not
compile in the macro's package, in the package that uses it, and outside every package. Settings and prose count only
where they are named. The usual derives open no files, and so cost nothing.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property

from msgspec import Struct

from rust_ai_native.adapters.cargo import file_access
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import BuiltUnit
from rust_ai_native.adapters.cargo.macro_code import MacroCode
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.cargo.units import names_in
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.targets import DEV_TARGET_FOLDERS
from rust_ai_native.supervisor.tools.call import Call

_SETTINGS = tuple(f"/{name}" for name in (*configuration.ALL, paths.DEBT, paths.INTENT, paths.HEALTH))
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")


class _User(Struct, frozen=True):
    """A local package that uses such macros. A library can pass a macro on, so every dependant counts."""

    folders: set[str]
    """Of the package, and of the local ones among the macros."""
    named: set[str]
    in_script: bool
    """Whether its build script is built with one of them too."""


class MacroReads:
    """As far as the builds in the workspace's target folder show which packages are macros. Making one blocks.

    `units` say what rustc compiles. `drafts` stand in for the disk, by absolute path.
    """

    def __init__(
        self,
        call: Call,
        workspace: Workspace,
        units: Collection[BuiltUnit],
        graph: PackageGraph | None = None,
        drafts: Mapping[str, str] | None = None,
    ) -> None:
        self._call = call
        self._workspace = workspace
        self._units = units
        self._drafts = drafts or {}
        self._ownership = Ownership(workspace)
        self._names_in = cache(names_in)
        self.absolute: set[str] = set()
        """The named files that are given by an absolute path."""
        code = call.shared(MacroCode, call.root, workspace.built)
        with code.lock:
            self._users = self._find_users(code, graph or PackageGraph(workspace))
            code.save()

    def __bool__(self) -> bool:
        return bool(self._users)

    @property
    def named(self) -> set[str]:
        """The files and folders that strings name. They may be ignored, or lie outside the workspace."""
        return {path for user in self._users.values() for path in user.named if os.path.exists(path)}

    def may_expand(self, built: BuiltUnit) -> bool:
        """Whether one of the macros may have run for this unit."""
        user = self._users.get(built.unit.package)
        return user is not None and not built.is_script_run and (user.in_script or not built.is_script_code)

    def among(self, files: Iterable[str]) -> dict[str, set[str]]:
        """For each package, those of `files` that its macros may read, if there are any. They need not exist."""
        if not self._users:
            return {}
        ownership, given = self._ownership, set(files)
        compiled = {file for built in self._units for file in built.inputs.compiled if file.endswith(".rs")}
        roots = {target.src_path for package in self._workspace.members for target in package.targets}
        uncompiled = given - compiled - roots
        by_folder: dict[str, set[str]] = defaultdict(set)
        for path in uncompiled:
            folder = ownership.folder_of(path) or ownership.root
            is_manifest = path == f"{folder}/{configuration.MANIFEST}"
            if is_manifest or not (path.endswith(_SETTINGS) or ownership.is_prose(path)):
                by_folder[folder].add(path)
        # The root's package, if there is one, also holds the files that belong to none.
        of_no_package = {path for path in by_folder[ownership.root] if not path.endswith(".rs")}
        found = {}
        for package, user in self._users.items():
            below = tuple(f"{named}/" for named in user.named)
            read = (given & user.named) | {path for path in uncompiled if path.startswith(below)}
            if read := read.union(of_no_package, *(by_folder[folder] for folder in user.folders)):
                found[package] = read
        return found

    def _find_users(self, code: MacroCode, graph: PackageGraph) -> dict[str, _User]:
        macros = code.opening_files(self._workspace, graph, self._library_sources, self._drafts)
        used: dict[str, set[str]] = defaultdict(set)
        for macro in macros:
            for package in graph.dependants([macro]) & graph.local:
                used[package].add(macro)
        users = {}
        for package, names in used.items():
            sources = self._sources[package]
            given = code.of_files(file_access.as_macro_input, sources, self._drafts).paths
            folders = {folder for folder, name in self._ownership.packages.items() if name == package or name in names}
            named = self._places({path for name in names for path in macros[name].paths}, folders)
            named |= self._places(given, folders | set(map(os.path.dirname, sources)))
            named |= {os.path.normpath(self._call.root / path) for path in load_settings(self._call.root).build.inputs}
            absolute = {path for path in given if os.path.isabs(path) and not path.startswith(_SYSTEM_FOLDERS)}
            absolute = set(filter(os.path.isfile, absolute))
            self.absolute |= absolute
            in_script = not names.isdisjoint(graph.script_dependencies(package))
            users[package] = _User(folders, named | absolute, in_script)
        return users

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        """The Rust files of each local package: those in its folder, and those that its builds read elsewhere."""
        ownership = self._ownership
        found: dict[str, set[str]] = defaultdict(set)
        for file in (*ownership.contents(self._call).files, *self._drafts):
            if file.endswith(".rs") and (package := ownership.package_of(file)):
                found[package].add(file)
        for built in self._units:
            found[built.unit.package] |= {file for file in built.inputs.compiled if file.endswith(".rs")}
        return found

    def _library_sources(self, package: str) -> set[str]:
        folders = [folder for folder, name in self._ownership.packages.items() if name == package]
        others = tuple(f"{folder}/{name}/" for folder in folders for name in ("build.rs", *DEV_TARGET_FOLDERS))
        return {file for file in self._sources[package] if not f"{file}/".startswith(others)}

    def _places(self, spelled: Iterable[str], folders: set[str]) -> set[str]:
        """Where these paths lead from one of the folders, or from the root, where rustc runs."""
        root = self._ownership.root
        by_first_name: dict[str, list[str]] = defaultdict(list)
        for path in spelled:
            relative = path.lstrip("/").removeprefix("./")
            by_first_name[relative.partition("/")[0]].append(relative)
        found = set()
        for folder in {root, *folders}:
            for first in by_first_name.keys() & {"..", *self._names_in(folder)}:
                found |= {os.path.normpath(f"{folder}/{path}") for path in by_first_name[first]}
        # A path that only leads upward, such as `..`, names nothing in particular.
        above = [f"{folder}/" for folder in (root, *folders)]
        return {path for path in found if not any(each.startswith(f"{path.rstrip('/')}/") for each in above)}
