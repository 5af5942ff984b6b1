"""Which packages some changed files can affect. In doubt, more.

A file affects the package that holds it, and each that reads it: by the records of the last builds, through a macro,
or because its code spells a path to the file. The last is how a package that was never built, and a
test that opens the file as it runs, are found. Dependants follow, unless only a test, an example or a bench is touched.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files, lock_file
from rust_ai_native.adapters.cargo.file_access import paths_spelled
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import built_units
from rust_ai_native.adapters.cargo.macro_reads import MacroReads
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.targets import DEV_TARGET_FOLDERS
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_SETTINGS_AT_THE_ROOT = (
    configuration.MANIFEST, configuration.NEXTEST, paths.SETTINGS, paths.CONFORM_POLICY, paths.TESTS_BASELINE,
    paths.CLIPPY_BASELINE, *configuration.INSTA,
)  # fmt: skip
_SETTINGS_ANYWHERE = configuration.CARGO + configuration.TOOLCHAIN + configuration.CLIPPY + configuration.RUSTFMT
_READ_BY_THE_SCANS = (
    paths.CONFORM_BASELINE, paths.SPECMAP_CONFIG, paths.SPECMAP_INDEX, paths.DEBT, paths.INTENT, paths.HEALTH,
)  # fmt: skip
_TEST_KINDS = frozenset({"test", "example", "bench"})
_TEST_ROLES = ("test-integration-test-", "example-", "test-example-", "bench-", "test-bench-")


class AffectsAll(Exception):
    """The message completes "since ..."."""


class Affected(Struct, frozen=True):
    packages: set[str]
    unread: list[str]
    """The changed prose that nothing reads, relative to the root."""


class _Reader(Struct, frozen=True):
    package: str
    file: str
    reaches_dependants: bool = True


def affected_by(call: Call, everything: Selection, files: set[str]) -> Affected:
    """`files` are absolute, and need not exist. It blocks."""
    workspace = everything.workspace
    generated = (f"{workspace.target_directory}/", f"{workspace.built}/")
    if not (files := {file for file in files if not file.startswith(generated)}):
        return Affected(set(), [])
    search = _Search(call, everything, files)
    readers = {*search.holders(), *search.recorded_readers(), *search.readers_by_name()}
    graph = PackageGraph(workspace)
    packages = graph.dependants(reader.package for reader in readers if reader.reaches_dependants)
    packages |= search.runners_of_programs(packages)
    unread = files - {reader.file for reader in readers}
    return Affected(packages | {reader.package for reader in readers}, sorted(map(search.shown, unread)))


class _Search:
    def __init__(self, call: Call, everything: Selection, files: set[str]) -> None:
        self._call = call
        self._workspace = workspace = everything.workspace
        self._included = {str(package.folder) for package in everything.packages}
        self._ownership = Ownership(workspace)
        self._units = built_units(workspace)
        self._compiled = {file for built in self._units for file in built.inputs.compiled}
        tree = self._ownership.contents(call)
        self._sources = {file: saved_text(Path(file)) or "" for file in tree.files if file.endswith(".rs")}
        self._files = set(files)
        for link, target in tree.links.items():
            self._files |= {link + file.removeprefix(target) for file in files if f"{file}/".startswith(f"{target}/")}

    def shown(self, file: str) -> str:
        return file.removeprefix(f"{self._call.root}/")

    def holders(self) -> Iterator[_Reader]:
        """A manifest affects all, since any member's choice of features reaches the others."""
        root = self._call.root
        settings = {*config_files(root), str(lock_file(root)), *(f"{root}/{name}" for name in _SETTINGS_AT_THE_ROOT)}
        settings |= {f"{folder}/{configuration.MANIFEST}" for folder in self._ownership.packages}
        built_packages = {built.unit.package for built in self._units if built.inputs.compiled}
        for file in sorted(self._files):
            folder = self._ownership.folder_of(file)
            if file in settings or configuration.is_one_of(file, _SETTINGS_ANYWHERE):
                raise AffectsAll(f"{self.shown(file)} changed")
            if self._is_prose(file) or self._is_page(file, folder):
                continue
            if folder in self._included:
                yield _Reader(self._ownership.packages[folder], file, not self._is_only_for_tests(file, folder))
            elif folder is not None or file not in self._compiled:
                raise AffectsAll(f"{self.shown(file)} changed")
            if not file.endswith(".rs"):
                # What the macros and the build script of a package read is not known before it is built.
                yield from (_Reader(name, file) for name in set(self._ownership.packages.values()) - built_packages)

    def recorded_readers(self) -> Iterator[_Reader]:
        for built in self._units:
            watched = tuple(f"{path}/" for path in built.inputs.watched)
            read = self._files & built.inputs.compiled
            read |= {file for file in self._files if f"{file}/".startswith(watched)}
            if built.inputs.watches_package:
                held = (file for file in self._files if self._ownership.package_of(file) == built.unit.package)
                read |= {file for file in held if not self._is_prose(file)}
            for file in read:
                yield _Reader(built.unit.package, file, not (built.unit.role() or "").startswith(_TEST_ROLES))
        for name, read in MacroReads(self._call, self._workspace, self._units).among(self._files).items():
            yield from (_Reader(name, file) for file in read)
        for package in self._workspace.members:
            for target in package.targets:
                if self._ownership.package_of(target.src_path) != package.name:
                    yield from (_Reader(package.name, file) for file in self._modules_beside(target.src_path))
                elif target.src_path in self._files:
                    yield _Reader(package.name, target.src_path, _TEST_KINDS.isdisjoint(target.kind))

    def readers_by_name(self) -> Iterator[_Reader]:
        """Only the sources that hold the end of some path to a changed file are lexed."""
        names = {name for file in self._files for name in self.shown(file).split("/")} | {"..", ".rs"}
        endings = [name + ending for name in names for ending in ('"', '/"', "/*", "/{")]
        for source, text in self._sources.items():
            folder = self._ownership.folder_of(source)
            if folder and any(ending in text for ending in endings):
                package, in_library = self._ownership.packages[folder], not self._is_only_for_tests(source, folder)
                for spelled in paths_spelled(text):
                    for file, is_exact in self._files_at(spelled, source, folder):
                        yield _Reader(package, file, in_library and is_exact)

    def runners_of_programs(self, packages: set[str]) -> set[str]:
        """A test can start another member's program by name, with no dependency on it."""
        targets = (target for each in self._workspace.members if each.name in packages for target in each.targets)
        endings = [f'{before}{target.name}"' for target in targets if target.kind == ["bin"] for before in '"/']
        sources = (source for source, text in self._sources.items() if any(ending in text for ending in endings))
        return {package for package in map(self._ownership.package_of, sources) if package}

    def _files_at(self, spelled: str, source: str, folder: str) -> Iterator[tuple[str, bool]]:
        """The changed files that a path in `source` can mean, each with whether the path does more than lead upward."""
        relative = spelled.lstrip("/")
        places = {os.path.normpath(f"{start}/{relative}") for start in (os.path.dirname(source), folder)}
        is_exact = bool(relative.strip("./"))
        if is_exact:
            places |= {os.path.normpath(f"{self._call.root}/{relative}"), spelled}
        for place in places:
            if place.endswith(".rs") and self._ownership.folder_of(place) != folder and os.path.exists(place):
                yield from ((file, True) for file in self._modules_beside(place))
        for file in self._files:
            if file in places:
                yield file, True
            elif self._is_prose(file) or (file.endswith(".rs") and "/" not in spelled):
                continue  # A plain word, such as a package's name, is too common to mean that package's code.
            elif any(file.startswith(f"{place}/") for place in places if place != folder):
                yield file, is_exact
            elif not file.endswith(".rs") and os.path.basename(file) == relative:
                yield file, True

    def _modules_beside(self, module: str) -> Iterator[str]:
        return (file for file in self._files if file.endswith(".rs") and file.startswith(f"{os.path.dirname(module)}/"))

    def _is_prose(self, file: str) -> bool:
        return self._ownership.is_prose(file) or self.shown(file) in _READ_BY_THE_SCANS

    def _is_page(self, file: str, folder: str | None) -> bool:
        """Markdown affects only the code that is found to read it. Among tests it is more likely a fixture."""
        return file.endswith(".md") and not (folder and self._is_only_for_tests(file, folder))

    def _is_only_for_tests(self, file: str, folder: str) -> bool:
        """By its place. If the library reads it all the same, that is found too."""
        return file.removeprefix(f"{folder}/").partition("/")[0] in DEV_TARGET_FOLDERS
