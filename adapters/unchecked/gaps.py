"""What a run's builds left out, in a line or two."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from msgspec import Struct

from rust_ai_native.adapters.cargo.inputs import local_packages
from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import ProjectSettings, Verb, load_settings
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.unchecked.changes import just_changed, verdict_suffix
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.inactive import InactiveCode, inactive_code, is_compiled, listed
from rust_ai_native.adapters.unchecked.modules import module_tree
from rust_ai_native.adapters.unchecked.strays import RustcRecords, UnreachedFiles
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

_UNDECLARED = "no `mod` declares it"
_LEFT_OUT_BY_A_MACRO = "a macro leaves it out"
_BUDGET_CHARACTERS = 380

_Lists = dict[str, list[str]]
"""For each template, the names that fill it."""


class Gaps(Struct, frozen=True):
    lines: list[str] = []
    """For a result's `not_checked`."""
    verdict_suffix: str = ""
    """For the end of its verdict, if code that was just changed is among them."""


async def find_gaps(
    call: Call, selections: Sequence[Selection], *, messages: Iterable[Messages] = (), base: str | None = None
) -> Gaps:
    """`selections` has one entry for each configuration that was built, the main one first.

    `messages` tell which `cfg` options the build scripts set. "Just changed" means since `HEAD`, or since `base`.
    """
    survey = await call.in_thread(_Survey, call, selections, list(messages))
    changed = await just_changed(call, survey.inactive, base)
    return Gaps(survey.lines, verdict_suffix(call.root, changed))


async def gap_lines(call: Call, selections: Sequence[Selection]) -> list[str]:
    """The lines of `find_gaps` alone, which need no git."""
    return (await call.in_thread(_Survey, call, selections, [])).lines


def inactive_in(call: Call, selection: Selection, messages: Messages) -> list[InactiveCode]:
    """All that one build does not compile. It blocks."""
    return _Survey(call, [selection], [messages]).inactive


def files_left_out(call: Call, selection: Selection, messages: Messages) -> dict[str, str]:
    """The Rust files of which a build compiles nothing, each with the cause. It blocks."""
    return {code.file: code.cause for code in inactive_in(call, selection, messages) if code.lines is None}


def unless_commands(settings: ProjectSettings, verbs: Sequence[str]) -> str | None:
    """In place of advice, if a `[[command]]` chooses features for one of cargo's `verbs`. What it builds is unknown."""
    commands = (each for each in settings.commands if not set(verbs).isdisjoint(each.run))
    names = [each.name for each in commands if any(word.startswith("--") and "feature" in word for word in each.run)]
    return f"unless the command(s) {some_of(names, 3)} cover them" if names else None


class _Survey:
    """It covers the packages of the first selection. If that is the whole workspace, it also names the other crates."""

    def __init__(self, call: Call, selections: Sequence[Selection], messages: list[Messages]) -> None:
        self._root = call.root
        self._main = main = selections[0]
        scripts = [script for each in messages for script in each.scripts]
        # A script may set other options under each configuration, and the messages do not say which one they are of.
        self._builds = [Compilations(call, each, scripts if len(selections) == 1 else ()) for each in selections]
        self._tree = module_tree(call, main.packages)
        self._records = RustcRecords(main.workspace)
        unreached = UnreachedFiles(call, main.workspace, self._tree, self._records)
        self._undeclared = unreached.undeclared_files(main.packages)
        self._other_crates = unreached.other_crates() if main.whole else []
        selected = {package.name for each in selections for package in each.packages}
        self._excluded = [each for each in main.workspace.members if main.whole and each.name not in selected]

        built = {each.configuration for each in selections}
        settings = load_settings(call.root)
        self._others = [
            Compilations(call, main.under(each)) for each in settings.configurations if each.name not in built
        ]
        """The configurations that the project has, and this run did not build."""

        self.inactive = self._inactive_under(self._builds)
        self.inactive += (InactiveCode(file, None, _UNDECLARED) for file in self._undeclared)
        for folder, cause in self._unbuilt_crates().items():
            self.inactive += (InactiveCode(file, None, cause) for file in unreached.rust_files_in(folder))
        remedy = unless_commands(settings, get_args(Verb)) or f"add a [[configuration]] to {SETTINGS}"
        self.lines = _fitted(*self._by_remedy(), self._other_gaps(), remedy)

    def _by_remedy(self) -> tuple[_Lists, _Lists]:
        """What only a new configuration would cover, and what one of the project's own does."""
        here = self._turned_off(self._builds, self.inactive)
        if not self._others or not any(here.values()):
            return here, {}
        builds = [*self._builds, *self._others]
        anywhere = self._turned_off(builds, self._inactive_under(builds))
        return anywhere, {key: [name for name in names if name not in anywhere[key]] for key, names in here.items()}

    def _inactive_under(self, builds: list[Compilations]) -> list[InactiveCode]:
        return [code for file in sorted(self._tree.routes) for code in self._inactive_in(file, builds)]

    def _inactive_in(self, file: str, builds: list[Compilations]) -> list[InactiveCode]:
        found = list(inactive_code(self._tree, file, builds))
        routes = self._tree.routes[file]
        if all(code.lines for code in found) and all(route.through_macro for route in routes):
            read = self._records.files
            if file not in read and any(route.target.src_path in read for route in routes):
                return [InactiveCode(file, None, _LEFT_OUT_BY_A_MACRO)]
        return found

    def _unbuilt_crates(self) -> dict[str, str]:
        """By folder, with the cause. One that is no member, or is excluded, is compiled if a member depends on it."""
        depended_on = local_packages(self._main.workspace) if self._other_crates else {}
        unbuilt = {
            folder: "outside the workspace"
            for folder in self._other_crates
            if not any(f"{used}/".startswith(f"{folder}/") for used in depended_on)
        }
        for package in self._excluded:
            is_compiled = any(package.name in build.features for build in self._builds)
            if not is_compiled:
                unbuilt[str(package.folder)] = "excluded"
        return unbuilt

    def _turned_off(self, builds: list[Compilations], inactive: list[InactiveCode]) -> _Lists:
        """What one more configuration would cover."""
        never_on, never_off = self._untried_features(builds)
        return {
            "features never on: {}": never_on,
            "features never off: {}": never_off,
            "targets not built: {}": list(self._skipped_targets(builds)),
            "code under {}": _false_predicates(inactive, with_features=not (never_on or never_off)),
            "files that a macro leaves out: {}": self._files_with(_LEFT_OUT_BY_A_MACRO),
        }

    def _other_gaps(self) -> _Lists:
        """Each of these has a remedy of its own."""
        return {
            'tests that were only compiled: {} (use `run = "test"`)': list(map(self._spelled, self._tests_never_run())),
            "files that no crate compiles: {} (add a `mod`)": self._files_with(_UNDECLARED),
            "crates outside the workspace: {} (pass one as `root`)": list(map(self._spelled, self._other_crates)),
            "excluded members: {} (see [build] exclude)": [package.name for package in self._excluded],
        }

    def _untried_features(self, builds: list[Compilations]) -> tuple[list[str], list[str]]:
        never_on, never_off = [], []
        for package in self._main.packages:
            sets = [build.features[package.name] for build in builds if package.name in build.features]
            for feature in sorted(package.features.keys() - {"default"}):
                if not any(feature in enabled for enabled in sets):
                    never_on.append(self._qualified(package, feature))
                elif all(feature in enabled for enabled in sets):
                    never_off.append(self._qualified(package, feature))
        return never_on, never_off

    def _skipped_targets(self, builds: list[Compilations]) -> Iterator[str]:
        for package in self._main.packages:
            for target in package.targets:
                if not any(build.builds(package, target) for build in builds):
                    missing = self._builds[0].missing_features(package, target)
                    why = f"needs {'+'.join(missing)}" if missing else "not in `targets`"
                    yield f"{target.kind[0]} {target.name} ({why})"

    def _tests_never_run(self) -> Iterator[str]:
        """The files with tests that only a configuration which runs none compiles."""
        idle = {each.name for each in load_settings(self._root).configurations if each.run != "test"}
        running = [build for build in self._builds if build.selection.configuration not in idle]
        if len(running) == len(self._builds):
            return
        running += [build for build in self._others if build.selection.configuration not in idle]
        for file, routes in sorted(self._tree.routes.items()):
            tested = [route for route in routes if route.target.test]
            is_a_test_program = any(route.target.kind == ["test"] and route.target.src_path == file for route in tested)
            for conditions in [*self._tree.files[file].tests, *([()] if is_a_test_program else [])]:
                if not is_compiled(tested, conditions, running) and is_compiled(tested, conditions, self._builds):
                    yield file

    def _files_with(self, cause: str) -> list[str]:
        return [self._spelled(code.file) for code in self.inactive if code.cause == cause]

    def _qualified(self, package: Package, feature: str) -> str:
        return f"{package.name}/{feature}" if len(self._main.workspace.members) > 1 else feature

    def _spelled(self, path: str) -> str:
        return path.removeprefix(f"{self._root}/")


def _false_predicates(inactive: list[InactiveCode], with_features: bool) -> list[str]:
    """Those about features go without saying while some feature is named as untried."""
    return [code.cause for code in inactive if code.predicate and (with_features or not code.is_behind_a_feature)]


def _fitted(turned_off: _Lists, configured: _Lists, others: _Lists, remedy: str) -> list[str]:
    """A line for each. The lists of names share equally what room the other words leave."""

    def lines(width: int) -> list[str]:
        first, elsewhere, second = (_filled(lists, width) for lists in (turned_off, configured, others))
        if first:
            first += f" ({remedy})"
        if elsewhere:
            elsewhere += " (the project's configurations have these; `floor --ci` runs them all)"
        return [line for line in (first, elsewhere, second) if line]

    room = _BUDGET_CHARACTERS - sum(map(len, lines(0)))
    count = sum(bool(names) for lists in (turned_off, configured, others) for names in lists.values())
    return lines(room // count) if count else []


def _filled(lists: _Lists, width: int) -> str:
    return "; ".join(template.format(listed(names, width)) for template, names in lists.items() if names)
