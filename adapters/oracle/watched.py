"""Which of a workspace's files can change the analyzer's answers, and in what way."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Dependency, Workspace
from rust_ai_native.adapters.project.changes import MISSING, Tracker
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.lsp.analyzer import Launch
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

_FILES_PER_FOLDER = 200


class AnalyzerFiles:
    """The Rust files and manifests in a launch's trees, and its further inputs, which need not exist."""

    def __init__(self, services: Services, launch: Launch) -> None:
        self._call = Call(Place(launch.command.cwd, confined=False), services, Journal("analyzer"))
        self._trees = [str(tree) for tree in launch.trees]
        self._further = {str(path) for path in launch.inputs if not path.is_dir()}
        self._found: list[str] = []
        self._tracker = Tracker()

    def sources(self) -> list[Path]:
        return [Path(file) for file in self._found if file.endswith(".rs") and self._tracker.stamps[file] != MISSING]

    def changes(self) -> set[Path]:
        contents = contents_of(self._call, self._trees)
        found = [file for file in contents.files if file.endswith((".rs", f"/{MANIFEST}"))]
        # The analyzer knows a file behind a symlink by the link's name.
        by_link = [
            link + file.removeprefix(target)
            for link, target in contents.links.items()
            if not link.startswith(f"{target}/")
            for file in found
            if file == target or file.startswith(f"{target}/")
        ]
        inside = tuple(f"{tree}/" for tree in self._trees)
        self._found = [file for file in (*found, *by_link) if file.startswith(inside)]
        return set(map(Path, self._tracker.update({*self._found, *self._further})))


def trees(workspace: Workspace) -> frozenset[Path]:
    """The folders to look in before each answer: those of the local packages, and not the rest of a large repository.

    A package below the workspace's folder stands for its whole top-level folder, where a glob may gain a member.
    """
    home = Path(workspace.workspace_root)
    folders = {Path(target.src_path).parent for package in workspace.members for target in package.targets}
    folders |= _reached(workspace, (each for package in workspace.members for each in package.dependencies))
    folders |= {package.folder for package in workspace.members}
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
            pending += (
                [each for each in members[folder].dependencies if each.kind != "dev"] if folder in members else []
            )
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
