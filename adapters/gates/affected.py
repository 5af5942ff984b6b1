"""Which packages some changed files can affect. In doubt, more. No I/O: `survey` gathers the facts.

A file affects the package that holds it, and each that reads it: by the records of the last builds, through a macro,
or because its code spells a path to the file. The last is how a package that was never built, and a
test that opens the file as it runs, are found. Dependants follow, unless only a test, an example or a bench is touched.
"""

import os
from collections.abc import Iterator

from msgspec import Struct

from rust_ai_native.adapters.cargo.file_access import paths_spelled
from rust_ai_native.adapters.cargo.graph import PackageGraph
from rust_ai_native.adapters.cargo.inputs import BuildInputs
from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.ownership import Ownership
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.targets import DEV_TARGET_FOLDERS

_SETTINGS_AT_THE_ROOT = (
    configuration.MANIFEST, configuration.NEXTEST, paths.SETTINGS, paths.CONFORM_POLICY, paths.TESTS_BASELINE,
    paths.CLIPPY_BASELINE, *configuration.INSTA,
)  # fmt: skip
_SETTINGS_ANYWHERE = configuration.CARGO + configuration.TOOLCHAIN + configuration.CLIPPY + configuration.RUSTFMT
_READ_BY_THE_SCANS = (
    paths.CONFORM_BASELINE, paths.SPECMAP_CONFIG, paths.SPECMAP_INDEX, paths.DEBT, paths.INTENT, paths.HEALTH,
)  # fmt: skip
_TEST_KINDS = frozenset({"test", "example", "bench"})


class AffectsAll(Exception):
    """The message completes "since ..."."""


class RecordedRead(Struct, frozen=True):
    """What one unit of the last builds read."""

    package: str
    inputs: BuildInputs
    is_only_for_tests: bool = False


class Survey(Struct, frozen=True):
    """What is known of a workspace and of a change to it. Paths are absolute."""

    changed: set[str]
    """They need not exist. A file that a link leads to is there under both of its paths."""
    members: list[Package]
    included: set[str]
    """The folders of the members that the settings do not exclude."""
    ownership: Ownership
    graph: PackageGraph
    cargo_settings: set[str] = set()
    """The lock file, and the files of cargo's configuration."""
    sources: dict[str, str] = {}
    """The text of each Rust file."""
    recorded: list[RecordedRead] = []
    read_by_macros: dict[str, set[str]] = {}
    """For each package, the changed files that its macros may read."""


class Affected(Struct, frozen=True):
    packages: set[str]
    unread: set[str]
    """The changed files that nothing reads."""


class _Reader(Struct, frozen=True):
    package: str
    file: str
    reaches_dependants: bool = True


def affected_by(survey: Survey) -> Affected:
    search = _Search(survey)
    readers = {*search.holders(), *search.recorded_readers(), *search.readers_by_name()}
    packages = survey.graph.dependants(reader.package for reader in readers if reader.reaches_dependants)
    packages |= search.runners_of_programs(packages)
    unread = survey.changed - {reader.file for reader in readers}
    return Affected(packages | {reader.package for reader in readers}, unread)


class _Search:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._files = survey.changed
        self._ownership = survey.ownership
        self._root = survey.ownership.root
        self._compiled = {file for read in survey.recorded for file in read.inputs.compiled}

    def _shown(self, file: str) -> str:
        return file.removeprefix(f"{self._root}/")

    def holders(self) -> Iterator[_Reader]:
        """A manifest affects all, since any member's choice of features reaches the others."""
        settings = self._survey.cargo_settings | {f"{self._root}/{name}" for name in _SETTINGS_AT_THE_ROOT}
        settings |= {f"{folder}/{configuration.MANIFEST}" for folder in self._ownership.packages}
        built_packages = {read.package for read in self._survey.recorded if read.inputs.compiled}
        for file in sorted(self._files):
            folder = self._ownership.folder_of(file)
            if file in settings or configuration.is_one_of(file, _SETTINGS_ANYWHERE):
                raise AffectsAll(f"{self._shown(file)} changed")
            if self._is_prose(file) or self._is_page(file, folder):
                continue
            if folder in self._survey.included:
                yield _Reader(self._ownership.packages[folder], file, not self._is_only_for_tests(file, folder))
            elif folder is not None or file not in self._compiled:
                raise AffectsAll(f"{self._shown(file)} changed")
            if not file.endswith(".rs"):
                # What the macros and the build script of a package read is not known before it is built.
                yield from (_Reader(name, file) for name in set(self._ownership.packages.values()) - built_packages)

    def recorded_readers(self) -> Iterator[_Reader]:
        for record in self._survey.recorded:
            watched = tuple(f"{path}/" for path in record.inputs.watched)
            read = self._files & record.inputs.compiled
            read |= {file for file in self._files if f"{file}/".startswith(watched)}
            if record.inputs.watches_package:
                held = (file for file in self._files if self._ownership.package_of(file) == record.package)
                read |= {file for file in held if not self._is_prose(file)}
            yield from (_Reader(record.package, file, not record.is_only_for_tests) for file in read)
        for name, read in self._survey.read_by_macros.items():
            yield from (_Reader(name, file) for file in read)
        for package in self._survey.members:
            for target in package.targets:
                if self._ownership.package_of(target.src_path) != package.name:
                    yield from (_Reader(package.name, file) for file in self._modules_beside(target.src_path))
                elif target.src_path in self._files:
                    yield _Reader(package.name, target.src_path, _TEST_KINDS.isdisjoint(target.kind))

    def readers_by_name(self) -> Iterator[_Reader]:
        """Only the sources that hold the end of some path to a changed file are lexed."""
        names = {name for file in self._files for name in self._shown(file).split("/")} | {"..", ".rs"}
        endings = [name + ending for name in names for ending in ('"', '/"', "/*", "/{")]
        for source, text in self._survey.sources.items():
            folder = self._ownership.folder_of(source)
            if folder and any(ending in text for ending in endings):
                package, in_library = self._ownership.packages[folder], not self._is_only_for_tests(source, folder)
                for spelled in paths_spelled(text):
                    for file, is_exact in self._files_at(spelled, source, folder):
                        yield _Reader(package, file, in_library and is_exact)

    def runners_of_programs(self, packages: set[str]) -> set[str]:
        """A test can start another member's program by name, with no dependency on it."""
        targets = (target for each in self._survey.members if each.name in packages for target in each.targets)
        endings = [f'{before}{target.name}"' for target in targets if target.kind == ["bin"] for before in '"/']
        sources = (source for source, text in self._survey.sources.items() if any(ending in text for ending in endings))
        return {package for package in map(self._ownership.package_of, sources) if package}

    def _files_at(self, spelled: str, source: str, folder: str) -> Iterator[tuple[str, bool]]:
        """The changed files that a path in `source` can mean, each with whether the path does more than lead upward."""
        relative = spelled.lstrip("/")
        places = {os.path.normpath(f"{start}/{relative}") for start in (os.path.dirname(source), folder)}
        is_exact = bool(relative.strip("./"))
        if is_exact:
            places |= {os.path.normpath(f"{self._root}/{relative}"), spelled}
        for place in places:
            is_rust = place in self._survey.sources or (place.endswith(".rs") and place in self._compiled)
            if is_rust and self._ownership.folder_of(place) != folder:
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
        return self._ownership.is_prose(file) or self._shown(file) in _READ_BY_THE_SCANS

    def _is_page(self, file: str, folder: str | None) -> bool:
        """Markdown affects only the code that is found to read it. Among tests it is more likely a fixture."""
        return file.endswith(".md") and not (folder and self._is_only_for_tests(file, folder))

    def _is_only_for_tests(self, file: str, folder: str) -> bool:
        """By its place. If the library reads it all the same, that is found too."""
        return file.removeprefix(f"{folder}/").partition("/")[0] in DEV_TARGET_FOLDERS
