"""Which procedural macros can open files, and which paths they are given. What was read of the code is remembered."""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo import file_access
from rust_ai_native.adapters.cargo.file_access import CodeFacts, combined
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.units import Unit, all_profiles, files_listed, units_in
from rust_ai_native.adapters.project.changes import Stamp, differs, digest_of, stamp
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.text import saved_text


class _Known(Struct):
    files: dict[str, tuple[Stamp, CodeFacts]] = {}
    """By the question and the file's path."""
    locked: bytes = b""
    """The digest of the lock file for which the next two hold."""
    is_macro: dict[str, bool] = {}
    fetched: dict[str, CodeFacts] = {}


class MacroCode:
    """One for each root and target folder. Hold `lock` while using it, and `save` it afterwards."""

    def __init__(self, root: Path, built: Path) -> None:
        self.lock = threading.Lock()
        self._stored = Stored(root, "builds", f"macros in {built}", _Known)
        self._known = self._stored.load() or _Known()
        self._has_learnt = False

    def opening_files(
        self, workspace: Workspace, graph: PackageGraph, library: Callable[[str], set[str]], drafts: Mapping[str, str]
    ) -> dict[str, CodeFacts]:
        """The macros that can, each with the facts of all its code. `library` gives a local library's sources."""
        if self._known.locked != (locked := digest_of(graph.lock)):
            files = {key: known for key, known in self._known.files.items() if os.path.exists(key.partition(":")[2])}
            self._known = _Known(files, locked)
        found = {}
        for macro in self._macros(workspace, graph):
            parts = []
            for name in graph.dependencies([macro]):
                if name in graph.local:
                    question = file_access.as_macro if name == macro else file_access.as_helper
                    parts.append(self.of_files(question, library(name), drafts))
                else:
                    parts.append(self._of_fetched(name, workspace))
            if (facts := combined(parts)).opens_files:
                found[macro] = facts
        return found

    def of_files(self, question: Callable[[str], CodeFacts], files: set[str], drafts: Mapping[str, str]) -> CodeFacts:
        """Nothing is remembered of `drafts`, which stand in for the disk."""
        answers = [question(drafts[file]) for file in files & drafts.keys()]
        for file in files - drafts.keys():
            key, now = f"{question.__name__}:{file}", stamp(file)
            known = self._known.files.get(key)
            answer = known[1] if known and not differs(file, known[0], now) else question(saved_text(Path(file)) or "")
            self._has_learnt |= known != (now, answer)
            self._known.files[key] = now, answer
            answers.append(answer)
        return combined(answers)

    def save(self) -> None:
        if self._has_learnt:
            self._stored.save(self._known)
            self._has_learnt = False

    def _macros(self, workspace: Workspace, graph: PackageGraph) -> set[str]:
        """Cargo describes only the members. Any other macro shows by what was built of it."""
        is_macro = self._known.is_macro
        for unit in _units(workspace.built, graph.fetched - is_macro.keys()):
            if _is_macro(unit) or any(file.endswith((".rlib", ".rmeta")) for file in unit.files()):
                is_macro[unit.package] = is_macro.get(unit.package) or _is_macro(unit)
                self._has_learnt = True
        kinds = {each.name: each.library.kind if each.library else [] for each in workspace.members}
        macros = {name for name, kind in kinds.items() if "proc-macro" in kind}
        macros |= {unit.package for unit in _units(workspace.built, graph.local - kinds.keys()) if _is_macro(unit)}
        return macros | {name for name in is_macro if is_macro[name]}

    def _of_fetched(self, name: str, workspace: Workspace) -> CodeFacts:
        """A fetched library never changes, so it is read once, whole, whatever its features."""
        if name not in self._known.fetched and name in self._known.is_macro:
            # rustc's list says where the source is. That of a seeded unit may be only in the user's own folder.
            units = (
                unit
                for folder in {workspace.built, Path(workspace.target_directory)}
                for unit in _units(folder, {name})
            )
            libraries = (unit for unit in units if (unit.role() or "").startswith("lib-"))
            roots = {root for unit in libraries for root in files_listed(unit.inputs())[:1]}
            if not (files := [file for root in roots for file in files_at(os.path.dirname(root))]):
                return CodeFacts(opens_files=True)  # Code that cannot be read may do anything.
            sources = (file for file in files if file.endswith(".rs") and not file.endswith("/build.rs"))
            self._known.fetched[name] = combined(
                file_access.as_helper(saved_text(Path(file)) or "") for file in sources
            )
            self._has_learnt = True
        return self._known.fetched.get(name, CodeFacts())


def _units(built: Path, names: set[str]) -> list[Unit]:
    return [unit for profile in all_profiles(built) for unit in units_in(profile, names)] if names else []


def _is_macro(unit: Unit) -> bool:
    return not unit.is_script_run() and any(file.endswith((".so", ".dylib")) for file in unit.files())
