"""The code that runs during a build, and the paths that it may read for each local package."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Artifact
from rust_ai_native.adapters.cargo.units import Packages
from rust_ai_native.adapters.project.changes import Stamp
from rust_ai_native.adapters.project.manifests import package_name
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.adapters.shadow import hints
from rust_ai_native.adapters.shadow.hints import PathHints, Spelled
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.tree import Tree
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import decoded, saved_text


class HostLibrary(Struct):
    """A procedural macro, or a library that one or a build script uses."""

    package: str
    is_macro: bool
    files: list[str] = []
    """A local library's sources. A fetched one never changes, so only what it spells is kept."""
    hints: PathHints = PathHints()
    opens_files: bool = False


class FileReader(Struct):
    """A package's build script, or the macros that the package uses."""

    package: str
    folder: str
    is_script: bool
    spelled: Spelled
    given_paths: list[str] = []
    """The values of the variables that it spells, where those are paths."""


class BuildCode(Struct):
    """What the builds so far have shown. It holds no text of a draft."""

    scripts: dict[str, list[str]] = {}
    """The sources of each build script, by its package's folder."""
    libraries: dict[str, HostLibrary] = {}
    """By package id."""
    hints: dict[tuple[str, bool], tuple[Stamp, PathHints]] = msgspec.field(default_factory=dict)
    """By saved file, and by whether it was read as code that runs."""

    def learn(self, outcome: Outcome) -> None:
        local = set()
        for attempt in outcome.attempts:
            if (artifact := attempt.artifact) is None:
                continue
            local.add(artifact.package_id)
            if "custom-build" in artifact.target.kind:
                self.scripts[os.path.dirname(artifact.manifest_path)] = _sources(
                    outcome.files_of(attempt), outcome.tree
                )
            elif _runs_during_build(artifact):
                library = self.libraries.get(artifact.package_id)
                files = _sources(outcome.files_of(attempt), outcome.tree)
                if library is None or attempt.ran:
                    is_macro = "proc-macro" in artifact.target.kind
                    library = HostLibrary(attempt.unit.package, is_macro, files, opens_files=_opens_files(files))
                self.libraries[artifact.package_id] = library
        for artifact in filter(_runs_during_build, outcome.artifacts):
            if artifact.package_id not in local and artifact.package_id not in self.libraries:
                self.libraries[artifact.package_id] = _fetched_library(artifact)

    def readers(self, tree: Tree, packages: Packages, drafts: Mapping[str, bytes | None]) -> list[FileReader]:
        opening = packages.dependants(each.package for each in self.libraries.values() if each.opens_files)
        macros = {each.package for each in self.libraries.values() if each.is_macro and each.package in opening}
        if not macros and not self.scripts:
            return []
        hints_of = partial(self._hints_of, tree, drafts)
        # Each library's hints serve the packages that depend on it.
        shared: dict[str, list[PathHints]] = defaultdict(list)
        for library in self.libraries.values():
            if library.package in opening:
                spelled = hints.merged([library.hints, *(hints_of(file, runs=True) for file in library.files)])
                for package in packages.dependants([library.package]) if spelled.paths else ():
                    shared[package].append(spelled)
        readers, uses_macros = [], packages.dependants(macros)
        for folder, files in _files_by_package(tree, drafts).items():
            if folder not in self.scripts and not macros:
                continue
            if not (package := package_name(Path(tree.mirror(folder))) or ""):
                continue
            if folder in self.scripts:
                own = [hints_of(file, runs=True) for file in {*self.scripts[folder], f"{folder}/build.rs"}]
                readers.append(FileReader(package, folder, True, Spelled(hints.merged([*own, *shared[package]]))))
            if package in uses_macros:
                own = [hints_of(file, runs=False) for file in files]
                readers.append(FileReader(package, folder, False, Spelled(hints.merged([*own, *shared[package]]))))
        return readers

    def _hints_of(self, tree: Tree, drafts: Mapping[str, bytes | None], file: str, *, runs: bool) -> PathHints:
        extract = hints.in_running_code if runs else hints.in_macro_calls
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


def _sources(files: Iterable[str], tree: Tree) -> list[str]:
    return [file for file in files if file.endswith(".rs") and tree.holds(file)]


def _opens_files(files: Iterable[str]) -> bool:
    return any("fs" in search.words(text) for text in _texts_with(files, "fs::", "fs;", "fs,", "fs}"))


def _texts_with(files: Iterable[str], *signs: str) -> Iterator[str]:
    """Searching is far quicker than lexing, and spares most files."""
    texts = (saved_text(file) or "" for file in files)
    return (text for text in texts if any(sign in text for sign in signs))


def _fetched_library(artifact: Artifact) -> HostLibrary:
    """Only the names that it spells whole count, such as `.env` or `templates`: most of its text is not about us."""
    folder = Path(artifact.manifest_path).parent
    sources = [path for path in files_at(os.path.dirname(artifact.target.src_path)) if path.endswith(".rs")]
    sources = [path for path in sources if not path.startswith((f"{folder}/build.rs", f"{folder}/tests/"))]
    library = HostLibrary(package_name(folder) or "", "proc-macro" in artifact.target.kind)
    if _opens_files(sources):
        spelled = hints.merged(map(hints.in_running_code, _texts_with(sources, "fs::", "PathBuf", "Path::")))
        library.hints = PathHints(frozenset(path for path in spelled.paths if not set(path) & set("* \n")))
        library.opens_files = True
    return library


def _files_by_package(tree: Tree, drafts: Iterable[str]) -> dict[str, list[str]]:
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
