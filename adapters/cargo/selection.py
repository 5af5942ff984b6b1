"""Which packages a gate covers, and how cargo is told to build them."""

import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.metadata import Package, Workspace, load_workspace
from rust_ai_native.adapters.cargo.settings import (
    SINGLE_TARGETS,
    TARGET_KINDS,
    Build,
    Configuration,
    bad_setting,
    load_build,
    load_settings,
)
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.cargo_config import flag_for
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.project.toml_lines import KeyPath
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class Selection(Struct, frozen=True):
    workspace: Workspace
    build: Build
    packages: list[Package]
    whole: bool = True
    """All that the project's settings include, selected as `--workspace`."""
    configuration: str | None = None
    """The name of the `[[configuration]]` that this is, if any."""
    builds_workspace: bool = False
    """Only `packages` are tested, but cargo builds all that the settings include. The features are then the
    workspace's, and nothing is built twice."""
    profile: str | None = None
    """The name of a copy of cargo's `test` profile, which gives the build a folder of its own. Only for tests."""
    wrapper: str | None = None
    """A program through which cargo starts rustc for the members."""

    @property
    def built_packages(self) -> list[Package]:
        """Those that `flags` selects."""
        if self.builds_workspace:
            return [each for each in self.workspace.members if each.name not in self.build.exclude]
        return self.packages

    def flags(self) -> list[str]:
        is_workspace = self.whole or self.builds_workspace
        flags = self.build.workspace() if is_workspace else [f"--package={spec_of(each)}" for each in self.packages]
        if self.profile:
            flags += [f"--profile={self.profile}", f'--config=profile.{self.profile}.inherits="test"']
        if self.wrapper:
            flags.append(flag_for(("build", "rustc-workspace-wrapper"), self.wrapper))
        return [*flags, *self.build.flags()]

    def target_flags(self) -> list[str]:
        """`targets`, for `cargo check` and `cargo clippy`."""
        return target_flags(self.build, self.built_packages)

    def test_target_flags(self) -> list[str]:
        """`targets`, for `cargo test` and nextest. Empty if all that they build by default is included."""
        targets = set(self.build.targets)
        if "tests" in targets:
            return [] if "examples" in targets else ["--tests"]
        tested = tuple(each for each in self.build.targets if each.startswith(("lib", "bin", "test:")))
        return target_flags(replace(self.build, targets=tested), self.built_packages)

    def under(self, configuration: Configuration) -> "Selection":
        """This selection as a configuration builds it. It has no packages if the two have none in common.

        One that lists its packages keeps them all, since which are built together decides their features.
        """
        build = configuration.build(self.build)
        if configuration.packages:
            listed = [each for each in self.workspace.members if each.name in configuration.packages]
            affected = self.whole or any(each in self.packages for each in listed)
            return Selection(self.workspace, build, listed if affected else [], False, configuration.name)
        configured = replace(self, build=build, configuration=configuration.name)
        return configured if self.whole or self.builds_workspace else configured.only(self.packages)

    def spell(self, package: Package, feature: str) -> str:
        """A member's feature, as `--features` takes it. Resolver 1 refuses `package/feature` for the root package."""
        return feature if package.folder == Path(self.workspace.workspace_root) else f"{package.name}/{feature}"

    def only(self, packages: list[Package]) -> "Selection":
        """Cargo refuses a feature that none of the selected packages has, so those are dropped."""
        known = {name for package in packages for name in package.features}
        everywhere = {name for package in self.workspace.members for name in package.features}
        reachable = {each.name for each in packages} | {
            d.rename or d.name for each in packages for d in each.dependencies
        }

        def applies(feature: str) -> bool:
            owner, slash, _ = feature.partition("/")
            return owner in reachable if slash else feature in known or feature not in everywhere

        build = replace(self.build, features=tuple(filter(applies, self.build.features)))
        return replace(self, build=build, packages=packages, whole=False, builds_workspace=False)

    @property
    def left_out(self) -> list[str]:
        return [each.name for each in self.workspace.members if each not in self.packages]


async def select_workspace(call: Call, features: FeatureArguments | None = None) -> Selection:
    """All that the settings include. Pass it through `take_turn` before building in the user's target folder."""
    call.reads(call.path(SETTINGS))  # Refusals quote the file, so over MCP it may not be a link out of the root.
    build = load_build(call.root, features)
    workspace = await load_workspace(call)
    check_names(call.root, workspace)
    for feature in build.features:
        if problem := unknown_feature(feature, workspace.members):
            raise Refusal(problem)
    packages = [package for package in workspace.members if package.name not in build.exclude]
    if not packages:
        raise Refusal(f"there is no package to check; add a member to Cargo.toml, or exclude fewer in {SETTINGS}")
    return Selection(workspace, build, packages)


def for_tests(selection: Selection) -> Selection:
    """A configuration's selection, kept apart from the main build where the two would compile over each other.

    Cargo keeps a library's builds apart by a hash in their names, but a shared library's name has none.
    """
    kinds = {kind for each in selection.built_packages if each.library for kind in each.library.kind}
    if selection.configuration is None or kinds.isdisjoint(("cdylib", "dylib")):
        return selection
    return replace(selection, profile=f"test-{zlib.crc32(selection.configuration.encode()):08x}")


def target_flags(build: Build, packages: list[Package]) -> list[str]:
    """Cargo refuses `--lib` or a target's name if none of the packages has it, so those are dropped."""
    if set(TARGET_KINDS) <= set(build.targets):
        return ["--all-targets"]
    present = {*TARGET_KINDS, *_single_targets(packages)}
    if not any(each.library for each in packages):
        present.remove("lib")
    # With no flag at all, cargo would build its default targets.
    return [f"--{each.replace(':', '=', 1)}" for each in build.targets if each in present] or ["--bins"]


def check_names(root: Path, workspace: Workspace) -> None:
    """Refuse settings that name a package, a feature or a target that the workspace lacks."""
    settings, members = load_settings(root), workspace.members

    def check(path: KeyPath, names: Iterable[str], unknown: Callable[[str, list[Package]], str | None]) -> None:
        for index, name in enumerate(names):
            if problem := unknown(name, members):
                raise bad_setting(root, (*path, index), problem)

    check(("build", "exclude"), settings.build.exclude, _unknown_package)
    check(("build", "features"), settings.build.features, unknown_feature)
    check(("build", "targets"), settings.build.targets, _unknown_target)
    for index, configuration in enumerate(settings.configurations):
        members = workspace.members
        check(("configuration", index, "packages"), configuration.packages, _unknown_package)
        members = [each for each in members if each.name in configuration.packages] or members
        check(("configuration", index, "features"), configuration.features, unknown_feature)
        check(("configuration", index, "targets"), configuration.targets or (), _unknown_target)


def _unknown_package(name: str, packages: list[Package]) -> str | None:
    names = [each.name for each in packages]
    return None if name in names else f"unknown package `{name}`; the packages are {', '.join(names)}"


def unknown_feature(feature: str, packages: list[Package]) -> str | None:
    """The features of a dependency from outside are left for cargo to check."""
    owner, slash, name = feature.rpartition("/")
    if slash:
        owner = owner.removesuffix("?")
        dependencies = {each.rename or each.name for package in packages for each in package.dependencies}
        if owner in dependencies and not any(each.name == owner for each in packages):
            return None
        if problem := _unknown_package(owner, packages):
            return f"the feature `{feature}` names an {problem}"
        packages = [each for each in packages if each.name == owner]
    known = sorted({each for package in packages for each in package.features})
    if name in known:
        return None
    return f"no package has the feature `{feature}`; the features are: {', '.join(known) or 'none'}"


def _unknown_target(target: str, packages: list[Package]) -> str | None:
    known = _single_targets(packages)
    if target in TARGET_KINDS or target in known:
        return None
    return f"unknown target `{target}`; the targets are {', '.join([*TARGET_KINDS, *known])}"


def _single_targets(packages: list[Package]) -> list[str]:
    targets = (target for package in packages for target in package.targets)
    return sorted({f"{each.kind[0]}:{each.name}" for each in targets if each.kind[0] in SINGLE_TARGETS})


def spec_of(package: Package) -> str:
    """A name alone is ambiguous when a dependency is another version of the package itself."""
    return package.id if "+file://" in package.id and " " not in package.id else f"{package.name}@{package.version}"
