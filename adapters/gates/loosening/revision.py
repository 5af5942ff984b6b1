"""One side of the comparison: the project's files at some moment, and what the floor would compile and run of them.

Paths are relative to the root. A file that did not change is read from the disk for both sides.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, TypeVar

import msgspec
import tomli
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.features import MemberFeatures
from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import ProjectSettings
from rust_ai_native.adapters.gates.loosening.items import SourceItem, items_of
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.source.tokens.cfg import Option, Truth, all_of, evaluate
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.modules import Route, module_tree
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")
Document = dict[str, Any]

_IN_A_TEST: dict[str, Truth] = {"test": True}
_IN_A_DOCTEST: dict[str, Truth] = {"doc": True, "doctest": True}
_IN_ANY_STEP: dict[str, Truth] = dict.fromkeys(("test", "clippy", "doc", "doctest"))


class WhetherRun(Struct, frozen=True):
    """Whether the floor runs a test."""

    truth: Truth
    obstacles: frozenset[str] = frozenset()
    """What stops it, or might."""


class _FloorBuild(Struct, frozen=True):
    """`[build]`, or one `[[configuration]]`."""

    compilations: Compilations
    runs_tests: bool


class ProjectRevision:
    def __init__(
        self,
        call: Call,
        workspace: Workspace,
        changed: Iterable[str],
        texts: Mapping[str, str | None],
        features_of: Callable[[Selection], MemberFeatures],
    ) -> None:
        """`texts` stand in for the files on disk. `None` is a file that does not exist."""
        self.call = call
        self.workspace = workspace
        self._changed = [path for path in changed if path.endswith(".rs")]
        self._given = texts
        self._features_of = features_of
        self._texts = dict(texts)
        self._documents: dict[str, Document] = {}
        self._items: dict[str, list[SourceItem]] = {}
        self._scripts: dict[str, str] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            is_readable = os.path.isfile(self.call.root / path) and self.call.place.holds(path)
            self._texts[path] = saved_text(self.call.root / path) if is_readable else None
        return self._texts[path]

    def document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = parse_document(path, self.text(path))
        return self._documents[path]

    def typed(self, path: str, shape: type[T]) -> T | None:
        """`None` for a file that is absent, or that its gate refuses."""
        try:
            return None if self.text(path) is None else msgspec.convert(self.document(path), shape)
        except msgspec.ValidationError:
            return None

    def items(self, path: str) -> list[SourceItem]:
        if path not in self._items:
            self.call.checkpoint()
            text = self.text(path)
            try:
                self._items[path] = [] if text is None else items_of(path, text)
            except RecursionError:
                raise Refusal(f"the brackets of {path} nest too deeply to compare it; flatten it") from None
        return self._items[path]

    def relative(self, path: str | os.PathLike[str]) -> str:
        inside = os.fspath(path).removeprefix(f"{self.call.root}/")
        return os.path.relpath(path, self.call.root) if inside.startswith("/") else os.path.normpath(inside)

    @cached_property
    def settings(self) -> ProjectSettings:
        return self.typed(SETTINGS, ProjectSettings) or ProjectSettings()

    @cached_property
    def selection(self) -> Selection:
        build = self.settings.build
        return Selection(self.workspace, build, [p for p in self.workspace.members if p.name not in build.exclude])

    @cached_property
    def routes(self) -> dict[str, list[Route]]:
        """For each file that a member's `mod` lines lead to, the targets that it is part of."""
        drafts = {
            f"{self.call.root}/{path}": None if text is None else text.encode(errors="replace")
            for path, text in self._given.items()
            if path.endswith(".rs")
        }
        found = module_tree(self.call, self.workspace.members, drafts).routes
        routes = {self.relative(path): routes for path, routes in found.items()}
        strays = [file for file in self._changed if file not in routes and self.text(file) is not None]
        declared = list(routes)
        for stray in strays:
            for file in declared:
                if self._may_declare(file, stray):
                    routes[stray] = [replace(route, through_macro=True) for route in routes[file]]
        return routes

    def is_test_code(self, file: str, conditions: Iterable[str] = ()) -> bool:
        def only_for_tests(route: Route) -> bool:
            outside_tests = partial(evaluate, is_set=lambda option: False if option[0] == "test" else None)
            return route.target.kind == ["test"] or False in map(outside_tests, (*route.conditions, *conditions))

        return file in self.routes and all(map(only_for_tests, self.routes[file]))

    def builds(self, package: Package, target: Target) -> bool:
        return any(build.compilations.builds(package, target) for build in self._builds)

    def features(self, package: Package) -> set[str]:
        """Those that are on in some step."""
        return {each for build in self._builds for each in build.compilations.features.get(package.name, ())}

    def has_harness(self, package: Package, target: Target) -> bool:
        manifest = self.document(self.relative(package.manifest_path))
        if target.is_library:
            return bool(manifest.get("lib", {}).get("harness", True))
        tables = manifest.get(target.kind[0], [])
        return all(table.get("harness", True) for table in tables if table.get("name") == target.name)

    def holds(self, file: str, conditions: tuple[str, ...] = ()) -> Truth:
        """Whether some step of the floor compiles the code of `file` that is under these predicates."""
        values = {
            all_of(evaluate(each, partial(self._is_set, build, route, _IN_ANY_STEP)) for each in conditions)
            for build, route in self._compilations_of(file)
            if build.compilations.compiles(route.package, route.target, route.conditions)
        }
        return True if True in values else None if None in values else False

    def runs(self, file: str, conditions: tuple[str, ...], *, as_doctest: bool = False) -> WhetherRun:
        """Whether a test of `file` that is under these predicates runs, in the configuration that is best for it."""
        found = [WhetherRun(False, frozenset(["its file is not compiled"]))]
        for build, route in self._compilations_of(file):
            if not build.runs_tests:
                continue
            if not self._is_tested(build, route, as_doctest):
                found.append(WhetherRun(False, frozenset(["its target is not tested"])))
                continue
            is_set = partial(self._is_set, build, route, _IN_A_DOCTEST if as_doctest else _IN_A_TEST)
            around = ("macro!",) if route.through_macro else ()
            values = {each: evaluate(each, is_set) for each in (*around, *route.conditions, *conditions)}
            truth = all_of(values.values())
            found.append(WhetherRun(truth, frozenset(each for each in values if not truth and values[each] is truth)))
        return max(reversed(found), key=lambda running: (False, None, True).index(running.truth))

    def circumstances(self, file: str) -> set[object]:
        """All outside a file that decides which of its tests run. While none of it is lost, none of them is."""
        return {
            (
                route.conditions,
                route.through_macro,
                build.runs_tests and self._is_tested(build, route, as_doctest=False),
                build.runs_tests and self._is_tested(build, route, as_doctest=True),
                build.compilations.selection.build.target,
                frozenset(build.compilations.features[route.package.name]),
                self.build_script(route.package),
            )
            for build, route in self._compilations_of(file)
        }

    def build_script(self, package: Package) -> str:
        """The text of all its files. Empty if the package has none."""
        if package.id not in self._scripts:
            scripts = [target for target in package.targets if target.kind == ["custom-build"]]
            routes = self.routes.items() if scripts else ()
            files = [file for file, found in routes if any(route.target is scripts[0] for route in found)]
            self._scripts[package.id] = "".join(self.text(file) or "" for file in sorted(files))
        return self._scripts[package.id]

    @cached_property
    def tested_selections(self) -> list[Selection]:
        return [selection for selection, runs_tests in self._selections() if runs_tests]

    @cached_property
    def _builds(self) -> list[_FloorBuild]:
        return [
            _FloorBuild(Compilations(self.call, selection, features=self._features_of(selection)), runs_tests)
            for selection, runs_tests in self._selections()
        ]

    def _selections(self) -> list[tuple[Selection, bool]]:
        """Each with whether its tests are run."""
        configured = [(self.selection.under(each), each.run == "test") for each in self.settings.configurations]
        return [(self.selection, True), *configured]

    def _may_declare(self, file: str, stray: str) -> bool:
        """Whether a macro call in `file` names the module, or the folder that it is in."""
        folder, name = os.path.split(stray.removesuffix("/mod.rs").removesuffix(".rs"))
        if not stray.startswith(os.path.dirname(file)) or not self._mentions(file, name, os.path.basename(folder)):
            return False
        words = (word for item in self.items(file) if item.kind == "macro" for word in item.words)
        return any(word == name or (word[0] == '"' and f"/{folder}".endswith("/" + word.strip('"'))) for word in words)

    def _mentions(self, file: str, *words: str) -> bool:
        return any(word in (self.text(file) or "") for word in words)

    def _compilations_of(self, file: str) -> Iterator[tuple[_FloorBuild, Route]]:
        for route in self.routes.get(file, ()):
            for build in self._builds:
                if build.compilations.builds(route.package, route.target):
                    yield build, route

    def _is_tested(self, build: _FloorBuild, route: Route, as_doctest: bool) -> bool:
        package, target = route.package, route.target
        if not build.compilations.selects(package, target):
            return False
        return target.doctest if as_doctest else target.test and self.has_harness(package, target)

    def _is_set(self, build: _FloorBuild, route: Route, fixed: dict[str, Truth], option: Option) -> Truth:
        name, value = option
        if name == "feature":
            return value in build.compilations.features[route.package.name]
        if name in _IN_ANY_STEP:
            return fixed.get(name, False)
        if not build.compilations.platform.defines(name) and name in self.build_script(route.package):
            return None
        return build.compilations.platform.is_set(option)


def parse_document(path: str, text: str | None) -> Document:
    """Empty if it is absent or does not parse. The tool that reads such a file refuses it, and that is never green."""
    try:
        document = json.loads(text or "{}") if path.endswith(".json") else tomli.loads(text or "")
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}
