"""Which of a workspace's files can change the analyzer's answers, and in what way."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.oracle.crates import crate_roots
from rust_ai_native.adapters.oracle.script_inputs import ScriptInputs
from rust_ai_native.adapters.project.changes import MISSING, Tracker
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.source.crate_files import crate_files
from rust_ai_native.lsp.analyzer import Launch
from rust_ai_native.lsp.documents import EDITOR_SETTINGS
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

_SETTINGS = (f"/{MANIFEST}", f"/{EDITOR_SETTINGS}")
# Only a test of whether the modules are worth following again. A false match costs time and nothing else.
_MAY_NAME_A_FILE = re.compile(r'\bpath\s*=\s*r?#*"[^"]*"#*\s*[\]),]|\binclude\s*!')


class Sources(Struct, frozen=True):
    """Where a workspace's Rust is."""

    trees: frozenset[Path]
    """The folders to look in before each answer, which leave out the rest of a large repository."""
    shared_folders: frozenset[Path]
    """Those with a file that a crate takes from outside its own package."""
    strays: frozenset[Path]
    unfollowed: frozenset[Path]


class AnalyzerFiles:
    """The Rust files and manifests in a launch's trees, and its further inputs, which need not exist."""

    def __init__(self, services: Services, launch: Launch) -> None:
        self._call = Call(Place(launch.command.cwd, confined=False), services, Journal("analyzer"))
        self._trees = [str(tree) for tree in launch.trees]
        self._further = {str(path) for path in launch.inputs if not path.is_dir()}
        self._strays = {str(path) for path in launch.strays}
        self._unfollowed = launch.unfollowed
        self._found: set[str] = set()
        self._tracker = Tracker()
        self._script_inputs = ScriptInputs(self._call, launch.options["cargo"]["targetDir"])

    def sources(self) -> list[Path]:
        present = (file for file in self._found if self._tracker.stamps[file] != MISSING)
        return [Path(file) for file in present if not file.endswith(_SETTINGS)]

    def may_move_sources(self, changed: Iterable[Path]) -> bool:
        return any(path in self._unfollowed or _MAY_NAME_A_FILE.search(saved_text(path) or "") for path in changed)

    def outdate_generated_code(self) -> bool:
        return self._script_inputs.changed()

    def changes(self) -> set[Path]:
        contents = contents_of(self._call, self._trees)
        found = [file for file in contents.files if file.endswith((".rs", *_SETTINGS))]
        found += [file for file in contents.ignored if file.endswith(_SETTINGS)]
        # The analyzer knows a file behind a symlink by the link's name.
        by_link = [
            link + file.removeprefix(target)
            for link, target in contents.links.items()
            if not link.startswith(f"{target}/")
            for file in found
            if file == target or file.startswith(f"{target}/")
        ]
        inside = tuple(f"{tree}/" for tree in self._trees)
        self._found = {file for file in (*found, *by_link) if file.startswith(inside)} | self._strays
        return set(map(Path, self._tracker.update({*self._found, *self._further})))


def find_sources(call: Call, workspace: Workspace) -> Sources:
    """It blocks."""
    tree = crate_files(call, crate_roots(workspace))
    packages = set(map(Path, local_packages(workspace)))
    shared_folders = set()
    for place in tree.files:
        file = Path(place.file)
        owner = next((folder for folder in file.parents if folder in packages), None)
        if owner != Path(place.crate.package_folder):
            shared_folders.add(file.parent)
    trees = _trees(Path(workspace.workspace_root), packages | shared_folders)
    listed = contents_of(call, map(str, trees)).files
    is_listed = {place.file: os.path.realpath(place.file) in listed for place in tree.files}
    return Sources(
        trees=trees,
        shared_folders=frozenset(shared_folders),
        strays=frozenset(Path(file) for file in is_listed if not (is_listed[file] and file.endswith(".rs"))),
        unfollowed=frozenset(map(Path, tree.unfollowed)),
    )


def _trees(home: Path, folders: set[Path]) -> frozenset[Path]:
    """A package below the workspace's folder stands for its whole top-level folder, where a glob may gain a member."""
    tops = {home.joinpath(*each.relative_to(home).parts[:1]) if each.is_relative_to(home) else each for each in folders}
    return frozenset(folder for folder in tops if tops.isdisjoint(folder.parents))


def build_inputs(workspace: Workspace) -> set[Path]:
    """The code that generates code: the build scripts, and the local packages that they are built from."""
    graph, inputs = PackageGraph(workspace), set[Path]()
    for package in workspace.members:
        for script in (Path(target.src_path) for target in package.targets if "custom-build" in target.kind):
            inputs |= {script, *_source_folders(workspace, graph.script_dependencies(package.name))}
    return inputs


def macro_code(workspace: Workspace) -> frozenset[Path]:
    libraries = {package.name: package.library for package in workspace.members if package.library}
    macros = {name for name, library in libraries.items() if "proc-macro" in library.kind}
    own = {Path(libraries[name].src_path).parent for name in macros}
    return frozenset(own | _source_folders(workspace, PackageGraph(workspace).dependencies(macros)))


def unbuilt(workspace: Workspace, excluded: Collection[str]) -> frozenset[Path]:
    """The folders of the excluded packages. Cargo still builds those that an included one depends on."""
    graph = PackageGraph(workspace)
    included = {package.name for package in workspace.members if package.name not in excluded}
    members = (package for package in workspace.members if package.name in excluded)
    return frozenset(package.folder for package in members if included.isdisjoint(graph.dependants([package.name])))


def _source_folders(workspace: Workspace, names: set[str]) -> set[Path]:
    return {Path(folder, "src") for folder, name in local_packages(workspace).items() if name in names}
