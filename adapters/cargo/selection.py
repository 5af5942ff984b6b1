"""Which packages a gate covers, and how cargo is told to build them."""

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.freshness import distrust_stale_builds
from rust_ai_native.adapters.cargo.metadata import Package, Workspace, load_workspace
from rust_ai_native.adapters.cargo.settings import SETTINGS, Build, load_build
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class Selection(Struct, frozen=True):
    workspace: Workspace
    build: Build
    packages: list[Package]
    whole: bool = True
    """All that the project's settings include, selected as `--workspace`."""

    def flags(self) -> list[str]:
        chosen = self.build.workspace() if self.whole else [f"--package={spec_of(each)}" for each in self.packages]
        return [*chosen, *self.build.flags()]

    def doctest_flags(self) -> list[str] | None:
        """`--doc` ignores `doctest = false`, and fails if no package has a library. `None` if there are none."""
        without = [each for each in self.packages if not any(target.doctest for target in each.targets)]
        if len(without) == len(self.packages):
            return None
        opted_out = [each for each in without if each.library]
        if self.whole:
            return [*self.flags(), *(f"--exclude={each.name}" for each in opted_out)]
        return self.only([each for each in self.packages if each not in opted_out]).flags()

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
        return Selection(self.workspace, build, packages, whole=False)

    @property
    def left_out(self) -> list[str]:
        return [each.name for each in self.workspace.members if each not in self.packages]


async def select_workspace(call: Call, features: list[str] | None = None) -> Selection:
    """All that the settings include, ready for cargo to build."""
    selection = await read_selection(call, features)
    await call.in_thread(distrust_stale_builds, selection.workspace)
    return selection


async def read_selection(call: Call, features: list[str] | None = None) -> Selection:
    build = load_build(call.root, features)
    workspace = await load_workspace(call)
    for name in build.exclude:
        try:
            workspace.member(name)
        except Refusal as refusal:
            raise Refusal(f"{SETTINGS} excludes an unknown package: {refusal}") from None
    known = {name for package in workspace.members for name in package.features}
    if unknown := [name for name in build.features if "/" not in name and name not in known]:
        raise Refusal(
            f"no package has the feature `{unknown[0]}`; the features are: {', '.join(sorted(known)) or 'none'}"
        )
    packages = [package for package in workspace.members if package.name not in build.exclude]
    if not packages:
        raise Refusal(f"there is no package to check; add a member to Cargo.toml, or exclude fewer in {SETTINGS}")
    return Selection(workspace, build, packages)


def spec_of(package: Package) -> str:
    """A name alone is ambiguous when a dependency is another version of the package itself."""
    return package.id if "+file://" in package.id and " " not in package.id else f"{package.name}@{package.version}"
