"""`rust-ai-native.toml`: how the project's CI builds and checks it, for cargo, the shadow and the analyzer alike.

It is a file of its own because the reference's policy files reject unknown keys.
"""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.documents import read_text, read_toml
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.project.toml_lines import KeyPath, line_of
from rust_ai_native.supervisor.errors import Refusal

TARGET_KINDS = ("lib", "bins", "tests", "examples", "benches")
SINGLE_TARGETS = {"bin": "bins", "test": "tests", "example": "examples", "bench": "benches"}
"""The prefixes that name one target, as in `bench:parse`, and the kind that each belongs to."""
FLOOR_STEPS = ("fmt", "test", "clippy", "conform", "specmap", "test-gate", "fast-loop")
ADOPTION_HEADING = "# How `rust-ai-native floor` builds and checks this project.\n"
"""The first line of a file that adoption made."""
RESERVED_NAMES = (*FLOOR_STEPS, "tidy", "build", "loosening")

Runner = Literal["cargo", "nextest"]
Verb = Literal["check", "build", "clippy", "test"]
When = Literal["always", "ci"]
Untested = Literal["off", "name", "red"]

_WORD, _TEXT, _VARIABLE = r"^[^\s,\x00]+\Z", r"^[^\x00]*\Z", r"^[^=\x00]+\Z"
_Word = Annotated[str, Meta(pattern=_WORD)]
_Text = Annotated[str, Meta(pattern=_TEXT)]
_Path = Annotated[str, Meta(pattern=_TEXT, min_length=1)]
_Targets = Annotated[tuple[_Word, ...], Meta(min_length=1)]


class Build(Struct, frozen=True, forbid_unknown_fields=True):
    """`[build]`, or what a configuration makes of it."""

    features: tuple[_Word, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: _Word | None = None
    locked: bool = False
    exclude: tuple[_Word, ...] = ()
    clippy_args: tuple[Annotated[_Text, Meta(min_length=1)], ...] = ("-D", "warnings")
    targets: _Targets = TARGET_KINDS
    generated: tuple[_Path, ...] = ()
    """Sources that the build or the tests write anew in every run."""
    inputs: tuple[_Path, ...] = ()
    """Files that a build or a test reads, and that neither git nor cargo lists."""

    def flags(self) -> list[str]:
        """For any cargo command that compiles. Values follow `=`, so that none can be read as an option."""
        return [
            *([f"--features={','.join(self.features)}"] if self.features else []),
            *(["--all-features"] if self.all_features else []),
            *(["--no-default-features"] if self.no_default_features else []),
            *([f"--target={self.target}"] if self.target else []),
            *(["--locked"] if self.locked else []),
        ]

    def workspace(self) -> list[str]:
        return ["--workspace", *(f"--exclude={name}" for name in self.exclude)]

    def covers(self, kind: str, name: str) -> bool:
        """Whether `targets` includes a target. `kind` is `lib`, `bin`, `test`, `example` or `bench`."""
        return SINGLE_TARGETS.get(kind, "lib") in self.targets or f"{kind}:{name}" in self.targets

    def without_dev_targets(self) -> "Build":
        """Only libraries and binaries, as `cargo build` has it: cargo then leaves the dev-dependencies out."""
        kept = tuple(each for each in self.targets if each.startswith(("lib", "bin")))
        return replace(self, targets=kept or ("lib", "bins"))


class TestSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """`[test]`."""

    runner: Runner | None = None
    """`None` leaves it to the project: nextest if it has a nextest configuration."""
    untested: Untested = "off"
    """What the floor and the stop hook do about changed lines that no test ran."""


class StopSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """`[stop]`."""

    deadline_secs: Annotated[int, Meta(ge=1)] | None = None
    """`None` limits the tests by what they last took."""
    ci: bool = False
    """Check as `floor --ci` does."""


class Configuration(Struct, frozen=True, forbid_unknown_fields=True):
    """`[[configuration]]`: one more way to build, which the floor runs as a step. `Selection.under` applies it."""

    name: _Word
    run: Verb = "check"
    features: tuple[_Word, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: _Word | None = None
    packages: tuple[_Word, ...] = ()
    """Empty for all that `[build]` includes."""
    targets: _Targets | None = None
    deny_warnings: bool = False
    """As `-D warnings` in `RUSTFLAGS`, which would have cargo build every dependency again."""
    when: When = "always"
    job: _Text | None = None
    """The CI job that it came from. Such a step is left out on a machine that lacks what it needs."""

    def flags(self) -> list[str]:
        """Its own choice of features and platform."""
        return self.build(Build()).flags()

    def build(self, base: Build) -> Build:
        """The features are this configuration's alone. `check` builds what `cargo check` does: no dev-dependency."""
        usual = base.without_dev_targets() if self.run in ("check", "build") else base
        return replace(
            base,
            features=self.features,
            all_features=self.all_features,
            no_default_features=self.no_default_features,
            target=self.target or base.target,
            targets=self.targets or usual.targets,
        )


class ProjectCommand(Struct, frozen=True, forbid_unknown_fields=True):
    """`[[command]]`: a check of the project's own, which the floor runs as a step, with no shell."""

    name: _Word
    run: Annotated[tuple[_Text, ...], Meta(min_length=1)]
    env: dict[Annotated[str, Meta(pattern=_VARIABLE)], _Text] = {}
    folder: _Path = "."
    toolchain: _Word | None = None
    deny_warnings: bool = False
    when: When = "always"
    job: _Text | None = None

    def does_as_much_as(self, other: "ProjectCommand") -> bool:
        """Whenever each of them runs."""
        alike = all(getattr(self, key) == getattr(other, key) for key in ("run", "env", "folder", "toolchain"))
        return alike and self.deny_warnings >= other.deny_warnings


class ProjectSettings(
    Struct, frozen=True, forbid_unknown_fields=True, rename={"configurations": "configuration", "commands": "command"}
):
    build: Build = Build()
    test: TestSettings = TestSettings()
    configurations: tuple[Configuration, ...] = ()
    commands: tuple[ProjectCommand, ...] = ()
    stop: StopSettings = StopSettings()
    disabled: dict[str, str] = {}
    """The floor's steps that never run, each with the reason."""

    @property
    def steps(self) -> list[Configuration | ProjectCommand]:
        return [*self.configurations, *self.commands]

    @property
    def step_names(self) -> set[str]:
        return {each.name for each in self.steps}

    def at_depth(self, *, ci: bool) -> "ProjectSettings":
        """With only the steps that such a floor runs."""
        return replace(
            self,
            configurations=tuple(each for each in self.configurations if ci or each.when == "always"),
            commands=tuple(each for each in self.commands if ci or each.when == "always"),
        )


_TABLES: dict[str, type[Struct]] = {
    "": ProjectSettings,
    "build": Build,
    "test": TestSettings,
    "stop": StopSettings,
    "configuration": Configuration,
    "command": ProjectCommand,
}
_CHOICES = {"runner": get_args(Runner), "run": get_args(Verb), "when": get_args(When), "untested": get_args(Untested)}
_PATTERNS = {_WORD: "one word, with no space or comma", _TEXT: "text with no NUL", _VARIABLE: "a variable's name"}


def load_settings(root: Path) -> ProjectSettings:
    """Features and packages are checked later, by `select_workspace`, since only cargo knows them."""
    if not (root / SETTINGS).exists():
        return ProjectSettings()
    try:
        settings = msgspec.convert(read_toml(root / SETTINGS, dict[str, Any]), ProjectSettings)
    except msgspec.ValidationError as error:
        raise _explained(root, str(error)) from None
    _check_target_kinds(root, settings)
    _check_step_names(root, settings)
    return settings


def load_build(root: Path, chosen: FeatureArguments | None = None) -> Build:
    """The project's settings. A call's choice of features replaces the file's, and may also turn the defaults off."""
    build = load_settings(root).build
    if chosen is None or not chosen.chooses_features:
        return build
    return replace(
        build,
        features=tuple(chosen.features or ()),
        all_features=chosen.all_features,
        no_default_features=chosen.no_default_features or build.no_default_features,
    )


def bad_setting(root: Path, path: KeyPath, problem: str) -> Refusal:
    """A refusal that starts with the file and line of the setting at `path`."""
    line = line_of(read_text(root / SETTINGS), path)
    return Refusal(f"{SETTINGS}{f':{line}' if line else ''}: {problem}")


def _check_target_kinds(root: Path, settings: ProjectSettings) -> None:
    lists: dict[tuple[str | int, ...], tuple[str, ...]] = {("build",): settings.build.targets}
    lists |= {("configuration", index): each.targets or () for index, each in enumerate(settings.configurations)}
    for table, targets in lists.items():
        for index, target in enumerate(targets):
            kind, _, name = target.partition(":")
            if target not in TARGET_KINDS and not (kind in SINGLE_TARGETS and name):
                valid = ", ".join([*TARGET_KINDS, *(f"{kind}:NAME" for kind in SINGLE_TARGETS)])
                problem = f"unknown target kind `{target}`; the kinds are {valid}"
                raise bad_setting(root, (*table, "targets", index), problem)


def _check_step_names(root: Path, settings: ProjectSettings) -> None:
    taken = {*RESERVED_NAMES, *([] if settings.test.untested == "off" else ["untested"])}
    steps = [("configuration", index, each.name) for index, each in enumerate(settings.configurations)]
    steps += [("command", index, each.name) for index, each in enumerate(settings.commands)]
    for table, index, name in steps:
        if name in taken:
            problem = f"the floor already has a step named `{name}`; give this {table} another name"
            raise bad_setting(root, (table, index, "name"), problem)
        taken.add(name)


def _explained(root: Path, error: str) -> Refusal:
    """msgspec's error, such as "Invalid enum value 'x' - at `$.test.runner`", with its line and the valid names."""
    located = re.fullmatch(r"(.*) - at (?:`key` in )?`\$([^`]*)`", error, re.DOTALL)
    problem, place = located.groups() if located else (error, "")
    path: list[str | int] = [int(part) if part.isdigit() else part for part in re.findall(r"\w+", place)]
    keys = [part for part in path if isinstance(part, str)] or [""]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        valid = ", ".join(_TABLES[keys[0]].__struct_encode_fields__)
        return bad_setting(root, [*path, unknown[1]], f"unknown key `{unknown[1]}`; the keys there are {valid}")
    if problem.startswith("Invalid enum value"):
        problem = f"unknown value {problem.split(' ', 3)[3]}; the values are {', '.join(_CHOICES[keys[-1]])}"
    elif "matching regex" in problem:
        problem = "expected " + next(words for pattern, words in _PATTERNS.items() if repr(pattern) in problem)
    elif keys == ["command", "run"] and isinstance(path[-1], str):
        problem = 'expected the program and its arguments, as in ["make", "check"]; there is no shell'
    return bad_setting(root, path, f"`{'.'.join(keys)}`: {problem}")
