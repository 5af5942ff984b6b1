"""The files that a build may have read without telling cargo.

A procedural macro has no stable way to say what it reads, and a build script can leave a file out. A clean build would
see such a file's new content, so the packages that could have read it must be built again. Those are the packages with
a build script that can open files, and the users of a macro that can. The usual derives cannot, and so cost nothing.

Such a package may have read any file of its own, any file of no other package, and whatever its code names. Settings, a
README and a changelog count only where they are named.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo import file_access
from rust_ai_native.adapters.cargo.config_files import lock_file
from rust_ai_native.adapters.cargo.file_access import CodeFacts, CodeMemory, combined
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import BuiltUnit, local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.cargo.units import Unit, files_listed, names_in, profiles, units_in
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.changes import digest_of
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.supervisor.tools.call import Call

_SETTINGS = tuple(f"/{name}" for name in (*configuration.ALL, paths.DEBT, paths.INTENT, paths.HEALTH))
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")


class HiddenReader(Struct, frozen=True):
    """The build script of a package, or the macros that it uses."""

    package: str
    is_script: bool
    folders: frozenset[str]
    """Of the package, and of the local macros."""
    named: frozenset[str]
    """The files and folders that the code spells out, as far as they exist."""


class UnlistedFiles:
    """Files that rustc does not list, sorted by who may read them. What it lists is left to cargo."""

    def __init__(self, files: set[str], workspace: Workspace, ownership: Ownership) -> None:
        self._root = ownership.root
        self._paths = files - {target.src_path for package in workspace.members for target in package.targets}
        self._data: dict[str, set[str]] = defaultdict(set)
        self._for_macros: dict[str, set[str]] = defaultdict(set)
        for path in self._paths:
            owner = ownership.folder_of(path) or self._root
            if path.endswith(".rs") or path == f"{owner}/{configuration.MANIFEST}":
                self._for_macros[owner].add(path)  # Some list a folder of modules, or read the manifest.
            elif not path.endswith(_SETTINGS) and not ownership.is_prose(path):
                self._data[owner].add(path)

    def read_by(self, reader: HiddenReader) -> set[str]:
        near = {self._root, *reader.folders}
        found = self._paths & reader.named
        found.update(*(self._data[folder] for folder in near))
        if not reader.is_script:
            found.update(*(self._for_macros[folder] for folder in reader.folders))
        below = tuple(f"{named}/" for named in reader.named)
        for folder in self._data.keys() - near if below else ():
            found |= {path for path in self._data[folder] if path.startswith(below)}
        return found


def hidden_readers(call: Call, workspace: Workspace, units: list[BuiltUnit]) -> list[HiddenReader]:
    """As far as the builds in the target folder show. It blocks."""
    memory = call.shared(CodeMemory, call.root)
    with memory.lock:
        search = _ReaderSearch(workspace, units, memory)
        found = [*search.scripts(), *search.macro_users()]
        memory.save()
    return found


class _ReaderSearch:
    def __init__(self, workspace: Workspace, units: list[BuiltUnit], memory: CodeMemory) -> None:
        self._workspace = workspace
        self._memory = memory
        self._graph = PackageGraph(workspace)
        self._folders: dict[str, set[str]] = {}
        for folder, name in local_packages(workspace).items():
            self._folders.setdefault(name, set()).add(folder)
        self._units: dict[str, list[BuiltUnit]] = {}
        for built in units:
            self._units.setdefault(built.unit.package, []).append(built)
        lock = digest_of(lock_file(Path(workspace.workspace_root)))
        self._is_fetched_macro, self._fetched_facts = memory.about_fetched(lock)
        self._listings: dict[str, set[str]] = {}

    def scripts(self) -> Iterable[HiddenReader]:
        """A script with dependencies of its own, such as `cc`, nearly always has them for the sake of some files."""
        members = {package.name: package for package in self._workspace.members}
        for name, units in self._units.items():
            if any(built.is_script_run for built in units):
                facts = self._memory.of_files(file_access.as_program, self._compiled(name, "build-script-"))
                has_helpers = name not in members or any(each.kind == "build" for each in members[name].dependencies)
                if facts.opens_files or has_helpers:
                    folders = frozenset(self._folders[name])
                    yield HiddenReader(name, True, folders, self._existing(facts.paths, folders))

    def macro_users(self) -> Iterable[HiddenReader]:
        """A library can pass a macro on, so every dependant counts as a user."""
        used: dict[str, dict[str, CodeFacts]] = {}
        for macro in self._macros():
            helpers = self._graph.dependencies([macro]) - {macro}
            facts = combined([self._facts(macro, is_macro=True), *(self._facts(name) for name in helpers)])
            if facts.opens_files:
                for user in self._graph.dependants([macro]) & self._units.keys():
                    used.setdefault(user, {})[macro] = facts
        for user, macros in used.items():
            sources = self._compiled(user)
            given = self._memory.of_files(file_access.as_macro_input, sources)
            folders = frozenset(folder for name in (user, *macros) for folder in self._folders.get(name, ()))
            named = self._existing(combined(macros.values()).paths, folders)
            named |= self._existing(given.paths, folders | {os.path.dirname(file) for file in sources})
            absolute = (path for path in given.paths if os.path.isabs(path) and not path.startswith(_SYSTEM_FOLDERS))
            yield HiddenReader(user, False, folders, named.union(filter(os.path.isfile, absolute)))

    def _macros(self) -> set[str]:
        for unit in self._fetched_units(self._graph.fetched - self._is_fetched_macro.keys()):
            if any(file.endswith((".rlib", ".rmeta")) for file in unit.files()):
                self._is_fetched_macro.setdefault(unit.package, False)
            elif _is_macro(unit):
                self._is_fetched_macro[unit.package] = True
        kinds = {package.name: package.library.kind for package in self._workspace.members if package.library}
        local = {name for name, kind in kinds.items() if "proc-macro" in kind}
        for name in self._units.keys() - {package.name for package in self._workspace.members}:
            if any(_is_macro(built.unit) for built in self._units[name]):
                local.add(name)
        return local | {name for name, is_macro in self._is_fetched_macro.items() if is_macro}

    def _facts(self, name: str, *, is_macro: bool = False) -> CodeFacts:
        """Of a package's library. A fetched one never changes, so it is read once, whole, whatever its features."""
        if name in self._units:
            question = file_access.as_program if is_macro else file_access.as_helper
            return self._memory.of_files(question, self._compiled(name, "lib-"))
        if name not in self._fetched_facts and name in self._is_fetched_macro:
            libraries = (unit for unit in self._fetched_units({name}) if (unit.role() or "").startswith("lib-"))
            roots = {root for unit in libraries for root in files_listed(unit.inputs())[:1]}
            files = [file for root in roots for file in files_at(os.path.dirname(root))]
            if files:
                self._fetched_facts[name] = file_access.of_fetched(files)
        return self._fetched_facts.get(name, CodeFacts())

    def _fetched_units(self, names: set[str]) -> list[Unit]:
        return [unit for profile in profiles(self._workspace.built) for unit in units_in(profile, names)]

    def _compiled(self, name: str, role: str = "") -> set[str]:
        units = (built for built in self._units[name] if not role or (built.unit.role() or "").startswith(role))
        return {file for built in units for file in built.inputs.compiled}

    def _existing(self, spelled: Iterable[str], folders: Iterable[str]) -> frozenset[str]:
        """What these paths lead to from one of the folders, or from the root, where rustc runs."""
        root = self._workspace.workspace_root
        by_first_name: dict[str, list[str]] = {}
        for path in spelled:
            relative = path.lstrip("/").removeprefix("./")
            by_first_name.setdefault(relative.partition("/")[0], []).append(relative)
        found = set()
        for folder in {root, *folders}:
            if folder not in self._listings:
                self._listings[folder] = {"..", *names_in(folder)}
            for first in self._listings[folder] & by_first_name.keys():
                found |= {os.path.normpath(f"{folder}/{path}") for path in by_first_name[first]}
        return frozenset(path for path in found if os.path.exists(path) and not f"{root}/".startswith(f"{path}/"))


def _is_macro(unit: Unit) -> bool:
    return not unit.is_script_run() and any(file.endswith((".so", ".dylib")) for file in unit.files())
