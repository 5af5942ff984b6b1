"""Which packages a gate covers, and how cargo is told to build them."""

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.freshness import distrust_stale_builds
from rust_ai_native.adapters.cargo.metadata import Package, Workspace, load_workspace
from rust_ai_native.adapters.cargo.settings import Build, load_build
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.paths import SETTINGS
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

    async def doctest_flags(self, call: Call) -> list[str] | None:
        """`--doc` ignores `doctest = false`, and fails if no package has a library. `None` if there are none."""
        documented = [each for each in self.packages if any(target.doctest for target in each.targets)]
        if not documented:
            return None
        opted_out = [each for each in self.packages if each.library and each not in documented]
        # A package that is left out takes with it the features that it asks of the others, and so their doctests.
        kept = await self._enabled_features(call, documented) if opted_out else []
        if self.whole:
            return [*self.flags(), *(f"--exclude={each.name}" for each in opted_out), *kept]
        return [*self.only([each for each in self.packages if each not in opted_out]).flags(), *kept]

    async def _enabled_features(self, call: Call, packages: list[Package]) -> list[str]:
        """Flags for the features that `packages` have when this whole selection is built."""
        names = {each.name for each in packages if each.features}
        if not names:
            return []
        argv = ["cargo", "tree", *self.flags(), "--depth=0", "--prefix=none", "--format={f}|{p}"]
        finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
        if not finished.ok:
            raise Refusal(f"cargo cannot resolve the features; fix what it names:\n{finished.output.text().strip()}")
        rows = (line.partition("|") for line in finished.stdout.decode(errors="replace").splitlines())
        enabled = ((package.partition(" ")[0], features.split(",")) for features, _, package in rows if features)
        return sorted({f"--features={name}/{each}" for name, listed in enabled if name in names for each in listed})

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


async def select_workspace(call: Call, features: FeatureArguments | None = None) -> Selection:
    """All that the settings include, ready for cargo to build."""
    selection = await read_selection(call, features)
    await call.in_thread(distrust_stale_builds, selection.workspace)
    return selection


async def read_selection(call: Call, features: FeatureArguments | None = None) -> Selection:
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
