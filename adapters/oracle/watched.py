"""Which of a workspace's files can change the analyzer's answers, and in what way."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.metadata import Dependency, Workspace
from rust_ai_native.adapters.oracle.crates import crate_roots
from rust_ai_native.adapters.oracle.script_inputs import ScriptInputs
from rust_ai_native.adapters.project.changes import MISSING, Tracker
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.adapters.source.crate_files import crate_files
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.lsp.analyzer import Launch
from rust_ai_native.lsp.documents import EDITOR_SETTINGS
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

_FILES_PER_FOLDER = 200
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
    """What decides generated code: the build scripts, their path dependencies, and the files that they name."""
    inputs = set()
    for package in workspace.members:
        for script in (Path(target.src_path) for target in package.targets if "custom-build" in target.kind):
            used = _reached(workspace, (each for each in package.dependencies if each.kind == "build"))
            inputs |= {script, *(folder / "src" for folder in used), *_named_by(script, package.folder)}
    return inputs


def macro_code(workspace: Workspace) -> frozenset[Path]:
    makers = [package for package in workspace.members if package.library and "proc-macro" in package.library.kind]
    used = _reached(workspace, (each for package in makers for each in package.dependencies if each.kind is None))
    own = {Path(package.library.src_path).parent for package in makers if package.library}
    return frozenset(own | {folder / "src" for folder in used})


def unbuilt(workspace: Workspace, excluded: Collection[str]) -> frozenset[Path]:
    """The folders of the excluded packages. Cargo still builds those that an included one depends on."""
    included = [package for package in workspace.members if package.name not in excluded]
    needed = _reached(workspace, (each for package in included for each in package.dependencies))
    return frozenset(package.folder for package in workspace.members if package.name in excluded) - needed


def _reached(workspace: Workspace, dependencies: Iterable[Dependency]) -> set[Path]:
    """The folders of the path dependencies among these, and of theirs as far as the members tell."""
    members = {package.folder: package for package in workspace.members}
    reached, pending = set[Path](), list(dependencies)
    while pending:
        if (path := pending.pop().path) and (folder := Path(path)) not in reached:
            reached.add(folder)
            if folder in members:
                pending += [each for each in members[folder].dependencies if each.kind != "dev"]
    return reached


def _named_by(script: Path, package: Path) -> Iterator[Path]:
    """The script's modules, and what its string literals name. The package's own modules are edited too often."""
    text = saved_text(script) or ""
    names = search.module_names(text).in_files
    modules = [script.parent / f"{name}{ending}" for name in names for ending in (".rs", "")]
    literals = (literal.rpartition("rerun-if-changed=")[2] for literal in search.string_literals(text))
    for place in [*modules, *(package / name for name in literals if _may_be_a_path(name))]:
        place = Path(os.path.normpath(place))
        if not package.is_relative_to(place) and place.name != "target":
            files = map(Path, files_at(str(place)))
            inputs = (file for file in files if file.suffix != ".rs" or not file.is_relative_to(package / "src"))
            yield from islice(inputs, _FILES_PER_FOLDER)


def _may_be_a_path(literal: str) -> bool:
    return len(literal) <= 200 and literal.isprintable() and not literal.startswith("/") and "{" not in literal
