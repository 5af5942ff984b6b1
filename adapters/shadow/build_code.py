"""The code that runs during a build, and the paths that it may read for each local package."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Artifact
from rust_ai_native.adapters.cargo.units import Packages
from rust_ai_native.adapters.project.changes import Stamp
from rust_ai_native.adapters.project.manifests import package_name
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.adapters.shadow.hints import (
    PathHints,
    Spelled,
    in_fetched_library,
    in_macro_calls,
    in_running_code,
    merged,
)
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.tree import ShadowTree
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import decoded, saved_text

_HintsByPackage = dict[str, list[PathHints]]


class HostLibrary(Struct):
    """A procedural macro, or a library that one or a build script uses."""

    package: str
    is_macro: bool
    files: list[str] = []
    """A local library's sources. A fetched one never changes, so only what it spells is kept."""
    hints: PathHints = PathHints()


class FileReader(Struct):
    """A package's build script, or the macros that the package uses."""

    package: str
    folder: str
    is_script: bool
    spelled: Spelled
    given_paths: list[str] = []
    """The values of the variables that it spells, taken as paths."""


class BuildCode(Struct):
    """What the builds so far have shown. It holds no text of a draft."""

    scripts: dict[str, list[str]] = {}
    """The sources of each build script, by its package's folder."""
    libraries: dict[str, HostLibrary] = {}
    """By package id."""
    hints: dict[tuple[str, bool], tuple[Stamp, PathHints]] = msgspec.field(default_factory=dict)
    """By saved file, and by whether it was read as code that runs."""

    def learn(self, outcome: Outcome) -> None:
        tree = outcome.tree
        for attempt, artifact in [(each, each.artifact) for each in outcome.attempts if each.artifact]:
            is_script = "custom-build" in artifact.target.kind
            if is_script or _runs_during_build(artifact):
                files = [file for file in outcome.files_of(attempt) if file.endswith(".rs") and tree.holds(file)]
                if is_script:
                    self.scripts[os.path.dirname(artifact.manifest_path)] = files
                else:
                    self.libraries[artifact.package_id] = HostLibrary(attempt.unit.package, _is_macro(artifact), files)
        for artifact in outcome.artifacts:
            if artifact.package_id not in self.libraries and _runs_during_build(artifact):
                self.libraries[artifact.package_id] = _fetched_library(artifact)
        if len(self.hints) > 2 * len(tree.listing.files):
            self.hints = {key: known for key, known in self.hints.items() if tree.holds(key[0])}

    def readers(self, tree: ShadowTree, packages: Packages, drafts: Mapping[str, bytes | None]) -> list[FileReader]:
        """Only those that can open files. The usual derives cannot, and so cost nothing."""
        hints_of = partial(self._hints_of, tree, drafts)
        for_scripts, for_macros = self._library_hints(packages, partial(hints_of, runs=True))
        if not self.scripts and not for_macros:
            return []
        readers = []
        for folder, files in _files_by_package(tree, drafts).items():
            package = _name_of(tree.mirror(folder))
            if folder in self.scripts:
                own = [hints_of(file, runs=True) for file in {*self.scripts[folder], f"{folder}/build.rs"}]
                if (hints := merged([*own, *for_scripts[package]])).opens_files:
                    readers.append(FileReader(package, folder, True, Spelled(hints)))
            if package in for_macros:
                own = [hints_of(file, runs=False) for file in files]
                hints = merged([*own, *for_macros[package]])
                readers.append(FileReader(package, folder, False, Spelled(hints, may_read_modules=True)))
        return readers

    def _library_hints(
        self, packages: Packages, hints_of: Callable[[str], PathHints]
    ) -> tuple[_HintsByPackage, _HintsByPackage]:
        """The hints of the libraries that can open files: for the scripts that use them, and for the macros' users."""
        hints: _HintsByPackage = defaultdict(list)
        for library in self.libraries.values():
            hints[library.package] += [library.hints, *map(hints_of, library.files)]
        macros = {library.package for library in self.libraries.values() if library.is_macro}
        host_graph = Packages([each for each in packages.package if each.name in hints])
        opening = [name for name, parts in hints.items() if any(part.opens_files for part in parts)]
        local = [each for each in packages.package if each.source is None]
        direct_needs = {each.name: {need.partition(" ")[0] for need in each.dependencies} for each in local}
        for_scripts: _HintsByPackage = defaultdict(list)
        for_macros: _HintsByPackage = defaultdict(list)
        for name in host_graph.dependants(opening):
            users = host_graph.dependants([name])
            # A library can pass a macro on, so every dependant counts as its user.
            for package in packages.dependants(users & macros):
                for_macros[package] += hints[name]
            for package, needs in direct_needs.items():
                if not needs.isdisjoint(users - macros):
                    for_scripts[package] += hints[name]
        return for_scripts, for_macros

    def _hints_of(self, tree: ShadowTree, drafts: Mapping[str, bytes | None], file: str, *, runs: bool) -> PathHints:
        extract = in_running_code if runs else in_macro_calls
        if file in drafts:
            return extract(decoded(drafts[file] or b""))
        if (held := tree.listing.files.get(file)) is None:
            return PathHints()
        known = self.hints.get((file, runs))
        if known is None or known[0] != held.original:
            known = self.hints[file, runs] = held.original, extract(decoded(tree.content(file) or b""))
        return known[1]


def _runs_during_build(artifact: Artifact) -> bool:
    """`cargo check` makes only metadata of a library, unless a build script or a macro needs its code."""
    return artifact.target.is_library and not all(name.endswith(".rmeta") for name in artifact.filenames)


def _is_macro(artifact: Artifact) -> bool:
    return "proc-macro" in artifact.target.kind


def _name_of(folder: str) -> str:
    """Empty for a manifest that is no package's, or is broken on purpose as a test's fixture."""
    try:
        return package_name(Path(folder)) or ""
    except Refusal:
        return ""


def _fetched_library(artifact: Artifact) -> HostLibrary:
    folder = os.path.dirname(artifact.manifest_path)
    others = tuple(f"{folder}/{name}" for name in ("build.rs", "tests/", "examples/", "benches/"))
    files = files_at(os.path.dirname(artifact.target.src_path))
    texts = [saved_text(file) or "" for file in files if file.endswith(".rs") and not file.startswith(others)]
    return HostLibrary(_name_of(folder), _is_macro(artifact), hints=in_fetched_library(texts))


def _files_by_package(tree: ShadowTree, drafts: Iterable[str]) -> dict[str, list[str]]:
    """The Rust files in each package's folder, less those of the packages inside it."""
    files = {*tree.listing.files, *drafts}
    found: dict[str, list[str]] = {os.path.dirname(path): [] for path in files if path.endswith("/Cargo.toml")}
    for path in files:
        if path.endswith(".rs"):
            folder = os.path.dirname(path)
            while folder not in found and folder != "/":
                folder = os.path.dirname(folder)
            found.get(folder, []).append(path)
    return found
