"""Which features of the workspace's members a selection turns on, as cargo resolves them.

`cargo metadata --no-deps` holds what the members ask of each other. What a crate from outside asks of a patched member
is not seen, so that feature may be named as never on. Build dependencies are passed over: cargo compiles those apart,
with features of their own.
"""

from collections.abc import Callable
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Dependency, Package
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import manifests
from rust_ai_native.supervisor.errors import Refusal


def enabled_features(selection: Selection, is_for_platform: Callable[[str], bool]) -> dict[str, set[str]]:
    """By the name of each member that is compiled, selected or not. `is_for_platform` judges a `[target.X]` table."""
    resolver = _FeatureResolver(selection, is_for_platform)
    build = selection.build
    for package in selection.built_packages:
        resolver.add(package)
        wanted = list(package.features) if build.all_features else []
        wanted += [] if build.no_default_features else ["default"]
        for feature in (*wanted, *build.features):
            resolver.enable(package, feature.removeprefix(f"{package.name}/"))
    return resolver.finish()


def _patch_folders(selection: Selection) -> set[str]:
    """Members may depend on each other by version, with a `[patch]` that leads back to the workspace."""
    try:
        return manifests.patch_paths(Path(selection.workspace.workspace_root))
    except Refusal:
        return set()


class _FeatureResolver:
    def __init__(self, selection: Selection, is_for_platform: Callable[[str], bool]) -> None:
        self._by_folder = {str(package.folder): package for package in selection.workspace.members}
        patches = _patch_folders(selection)
        self._patched = {member.name: member for folder, member in self._by_folder.items() if folder in patches}
        uses_dev = any(not kind.startswith(("lib", "bin")) for kind in selection.build.targets)
        self._with_dev_dependencies = {package.name for package in selection.built_packages if uses_dev}
        self._is_for_platform = is_for_platform
        self._enabled: dict[str, set[str]] = {}
        self._pending: list[tuple[Package, str]] = []
        self._seen: set[tuple[str, str]] = set()
        self._weak: list[tuple[Package, str]] = []
        """Each `dependency?/feature` that was asked for, which waits for something else to bring the dependency."""

    def add(self, package: Package) -> None:
        if package.name not in self._enabled:
            self._enabled[package.name] = set()
            for dependency in self._dependencies(package):
                if not dependency.optional:
                    self._use(package, dependency)

    def enable(self, package: Package, feature: str) -> None:
        if (package.name, feature) not in self._seen:
            self._seen.add((package.name, feature))
            self._pending.append((package, feature))

    def finish(self) -> dict[str, set[str]]:
        while self._pending:
            while self._pending:
                self._apply(*self._pending.pop())
            for package, feature in self._weak:
                name, _, inner = feature.partition("?/")
                for dependency in self._named(package, name):
                    if not dependency.optional or (package.name, f"dep:{name}") in self._seen:
                        self._use(package, dependency, inner)
        return self._enabled

    def _apply(self, package: Package, feature: str) -> None:
        name, slash, inner = feature.partition("/")
        if name.endswith("?"):
            self._weak.append((package, feature))
        elif slash:
            for dependency in self._named(package, name):
                self._use(package, dependency, inner)
                if dependency.optional:
                    self.enable(package, f"dep:{name}")
                    self.enable(package, name)
        elif feature.startswith("dep:"):
            for dependency in self._named(package, feature.removeprefix("dep:")):
                self._use(package, dependency)
        elif feature in package.features:
            self._enabled[package.name].add(feature)
            for implied in package.features[feature]:
                self.enable(package, implied)

    def _use(self, user: Package, dependency: Dependency, *features: str) -> None:
        member = self._by_folder.get(dependency.path) if dependency.path else self._patched.get(dependency.name)
        if member is None or dependency.kind == "build":
            return
        if dependency.kind == "dev" and user.name not in self._with_dev_dependencies:
            return
        self.add(member)
        defaults = ["default"] if dependency.uses_default_features else []
        for feature in (*defaults, *dependency.features, *features):
            self.enable(member, feature)

    def _named(self, package: Package, name: str) -> list[Dependency]:
        return [each for each in self._dependencies(package) if (each.rename or each.name) == name]

    def _dependencies(self, package: Package) -> list[Dependency]:
        return [each for each in package.dependencies if not each.target or self._is_for_platform(each.target)]
