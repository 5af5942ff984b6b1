"""The step of the floor that a check would be.

Any check can be run as a `[[command]]`. One that only chooses packages, features and targets is a `[[configuration]]`,
which the baselines apply to and which another step may cover.
"""

import posixpath
import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection, unknown_feature
from rust_ai_native.adapters.cargo.settings import TARGET_KINDS, Configuration, ProjectCommand, ProjectSettings, Verb
from rust_ai_native.adapters.project.configuration import MANIFEST, NEXTEST
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.workflows.machine import Machine, Need
from rust_ai_native.adapters.workflows.model import Check
from rust_ai_native.adapters.workflows.options import Option, options_in, spelled, split_at_dashes, values_of
from rust_ai_native.adapters.workflows.programs import COMPILING, COMPILING_NOTHING, verb_of, without_denied_warnings

_ONLY_ABOUT_OUTPUT = ("-v", "-vv", "--verbose", "-q", "--quiet", "--color", "--message-format")
_SHOWS_OUTPUT = ("--nocapture", "--no-capture", "--show-output")
_LOCKED = ("--locked", "--frozen")
_CHANGES_NO_VERDICT = (*_LOCKED, "--offline", "--keep-going", "--no-fail-fast", "--no-deps", "--jobs")
_VERBS: dict[str, Verb] = {"check": "check", "build": "build", "clippy": "clippy", "test": "test", "nextest": "test"}
_TESTED = ("lib", "bins", "tests", "examples")


class Wanted(Struct, frozen=True):
    """The steps have no name yet."""

    command: ProjectCommand
    configuration: Configuration | None = None
    """It does at least as much as the command."""
    is_exact: bool = False
    """The configuration does no more, and so is the one to record."""
    is_formatting: bool = False
    """The `fmt` step does as much."""
    needs_fresh_lock: bool = False
    stands_in_for: Need | None = None
    """The check's toolchain, which is not installed. The step uses the project's own."""

    @property
    def step(self) -> Configuration | ProjectCommand:
        return self.configuration if self.configuration and self.is_exact else self.command


class Translator:
    """For one project. `main` is all that its settings include. Its methods may block."""

    def __init__(self, main: Selection, settings: ProjectSettings, machine: Machine) -> None:
        self._main = main
        self._machine = machine
        self._top = Path(main.workspace.workspace_root)
        self._runner = settings.test.runner or ("nextest" if (self._top / NEXTEST).exists() else "cargo")

    def wanted(self, check: Check) -> Wanted | None:
        """`None` if it cannot be run with no risk that cargo-hack edits a manifest or installs a toolchain."""
        command, verb = self._as_command(check), verb_of(check.argv)
        is_elsewhere = check.folder != "." or bool(values_of("--manifest-path", command.run))
        if "--no-dev-deps" in check.argv and (is_elsewhere or self._unifies_dev_features()):
            return None
        if "--rust-version" in check.argv and (is_elsewhere or values_of("--target", command.run)):
            return None
        if missing := self._machine.lacks_toolchain(command):
            command = replace(command, toolchain=None, run=tuple(w for w in command.run if w != "--rust-version"))
        wanted = Wanted(command, stands_in_for=missing)
        if command.run[1:2] != (verb,) or command.folder != "." or command.toolchain or command.env:
            return wanted
        given: dict[str, list[str]] = {}
        for name, value in options_in(command.run[3 if verb == "nextest" else 2 :]):
            given.setdefault("--workspace" if name == "--all" else name, []).append(value or "")
        rest = split_at_dashes(command.run)[1]
        if verb == "fmt":
            return replace(wanted, is_formatting={*given, *rest} <= {"--workspace", "--package", "--check", "-l"})
        wanted = replace(wanted, needs_fresh_lock=not given.keys().isdisjoint(_LOCKED))
        given = {name: values for name, values in given.items() if name not in _CHANGES_NO_VERDICT}
        return self._as_configuration(wanted, verb, given, rest) if verb in _VERBS else wanted

    def _as_command(self, check: Check) -> ProjectCommand:
        """In one spelling, so that checks which are the same come out equal."""
        verb, run = verb_of(check.argv), list(check.argv)
        if verb in (*COMPILING, "fmt", "update"):
            # Two of cargo-hack's flags edit the manifests while it runs.
            run = ["--ignore-private" if word == "--no-private" else word for word in run if word != "--no-dev-deps"]
            rest = split_at_dashes(run)[1]
            run = list(spelled(each for each in options_in(run) if not self._goes_without_saying(each)))
            run += ["--", *rest] if rest else []
        env = {name: value for name, value in check.env.items() if _matters(name, check.argv)}
        denies = check.denies_warnings and verb not in (*COMPILING_NOTHING, "update", "deny", "audit")
        toolchain = None if check.toolchain and self._machine.is_own_version(check.toolchain) else check.toolchain
        return ProjectCommand("", tuple(run), env, check.folder, toolchain, deny_warnings=denies)

    def _as_configuration(self, wanted: Wanted, verb: str, given: dict[str, list[str]], rest: list[str]) -> Wanted:
        """It takes what it understands out of `given`. If anything is left, the check stays a command."""
        packages = self._packages(given.pop("--package", []), given.pop("--workspace", []), given.pop("--exclude", []))
        configuration = self._with_features(Configuration("", _VERBS[verb]), given, packages)
        kinds = tuple(kind for kind in TARGET_KINDS if given.pop(f"--{kind}", None))
        kinds = TARGET_KINDS if given.pop("--all-targets", None) else kinds
        denies, is_exact = wanted.command.deny_warnings, True
        if verb == "clippy":
            ours = list(self._main.build.clippy_args)
            we_deny = without_denied_warnings(ours) != ours
            they_deny = denies or without_denied_warnings(rest) != rest
            if without_denied_warnings(rest) != without_denied_warnings(ours) or they_deny > we_deny:
                return wanted
            rest, is_exact, denies = [], we_deny == they_deny, False
        elif configuration.run == "test":
            needs_no_runner = bool(given.pop("--doc", []) + given.pop("--no-run", []))
            is_other_runner = (self._runner == "nextest") != (verb == "nextest") and not needs_no_runner
            if is_other_runner or _tests_examples_or_benches(packages, kinds):
                return wanted
            rest = [word for word in rest if word not in _SHOWS_OUTPUT]
            is_exact, kinds = not needs_no_runner and kinds in ((), TARGET_KINDS), _TESTED
        *more_targets, target = given.pop("--target", [None])
        is_unknown = not packages or any(unknown_feature(each, packages) for each in configuration.features)
        if given or rest or more_targets or target == "" or is_unknown:
            return wanted
        usual, kinds = configuration.build(self._main.build).targets, kinds or ("lib", "bins")
        is_usual = set(usual) >= set(kinds) if configuration.run == "test" else usual == kinds
        configuration = replace(configuration, target=target, targets=None if is_usual else kinds, deny_warnings=denies)
        return replace(wanted, configuration=configuration, is_exact=is_exact)

    def _with_features(
        self, blank: Configuration, given: dict[str, list[str]], packages: list[Package]
    ) -> Configuration:
        """A flag that changes nothing is left out."""
        known = {name for package in packages for name in package.features}
        features = sorted(set(re.findall(r"[^\s,]+", " ".join(given.pop("--features", [])))))
        has_all = bool(given.pop("--all-features", None) and known)
        return replace(
            blank,
            features=tuple(each for each in features if not (has_all and each in known)),
            all_features=has_all,
            no_default_features=bool(given.pop("--no-default-features", None) and "default" in known and not has_all),
            packages=() if packages == self._main.packages else tuple(each.name for each in packages),
        )

    def _packages(self, named: list[str], whole: list[str], excluded: list[str]) -> list[Package]:
        """Empty if a name is no member's, such as a pattern."""
        workspace = self._main.workspace
        if not {*named, *excluded} <= {each.name for each in workspace.members}:
            return []
        if whole:
            return [each for each in workspace.members if each.name not in excluded]
        usual = workspace.workspace_default_members
        return [each for each in workspace.members if (each.name in named if named else each.id in usual)]

    def _goes_without_saying(self, option: Option) -> bool:
        name, value = option
        if name == "--manifest-path":
            return posixpath.normpath(value or "") == MANIFEST
        return name in _ONLY_ABOUT_OUTPUT or (name == "--target" and value == self._machine.host)

    def _unifies_dev_features(self) -> bool:
        """Cargo's first resolver turns the features of dev-dependencies on in every build."""
        manifest = read_toml(self._top / MANIFEST, dict[str, Any])
        resolver = manifest.get("workspace", {}).get("resolver") or manifest.get("package", {}).get("resolver")
        own = [each for each in self._main.workspace.members if each.folder == self._top]
        return bool(resolver == "1" if resolver else not own or own[0].targets[0].edition < "2021")


def _tests_examples_or_benches(packages: list[Package], kinds: tuple[str, ...]) -> bool:
    """Cargo runs those as tests when it is asked for them by kind, and the floor never does."""
    asked = [[kind] for kind, plural in (("example", "examples"), ("bench", "benches")) if plural in kinds]
    return any(target.kind in asked for package in packages for target in package.targets)


def _matters(variable: str, argv: tuple[str, ...]) -> bool:
    verb = verb_of(argv)
    if variable == "RUSTDOCFLAGS":
        runs_doctests = verb == "test" and set(argv).isdisjoint(("--all-targets", "--lib", "--tests", "--no-run"))
        return runs_doctests or verb in ("doc", "docs-rs")
    return variable != "MIRIFLAGS" and not (variable == "RUSTFLAGS" and verb in COMPILING_NOTHING)
