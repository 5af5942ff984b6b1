"""Finding a few configurations that build today and together compile the most.

Code can hide behind a feature in two ways: it is compiled only with the feature, or it compiles only with it and nobody
noticed. So the search wants each feature on in one configuration and off in another. `cargo tree` says what a candidate
really turns on, which in a workspace is seldom what its flags say, and `cargo check` says whether it builds. A set that
does not build is halved until the parts that do are known, so a few bad features among many cost few builds.
"""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.features import enabled_features
from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Configuration, ProjectSettings
from rust_ai_native.adapters.gates.adoption.targets import NEEDS_NIGHTLY
from rust_ai_native.adapters.gates.floor.configurations import check_compiles
from rust_ai_native.adapters.gates.testing.building import as_tested
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

T = TypeVar("T")
Feature = tuple[str, str]
"""A package's name, and one of its features."""

_MOST_WITHOUT_DEFAULTS = 2
_MOST_IN_ALL = 4
"""Apart from the one without `std`."""
_MOST_SUBSTITUTES = 6
"""How many features to try, one at a time, for a package that does not build with none."""


async def largest_passing(items: list[T], passes: Callable[[list[T]], Awaitable[bool]]) -> list[T]:
    """As many of `items` as pass together, the earlier ones by preference."""
    kept: list[T] = []
    untried = [items] if items else []
    while untried:
        part = untried.pop()
        if await passes(kept + part):
            kept += part
        elif len(part) > 1:
            untried += [part[len(part) // 2 :], part[: len(part) // 2]]
    return kept


class ConfigurationSearch:
    """`found` is good at any moment, so `run` may be cancelled. Each of them is a plain `check` that passed."""

    def __init__(self, main: Selection, settings: ProjectSettings) -> None:
        self.found: list[Configuration] = []
        self.only_to_check: set[str] = set()
        """The names of those whose code others also have, so that they can bring no further tests."""
        self._main = main
        self._present = settings.configurations
        self.names = settings.step_names
        self._packages = {each.name: each for each in main.packages}
        self._features = [(each.name, name) for each in main.packages for name in each.features if name != "default"]
        self._seen_on: set[Feature] = set()
        self._seen_off: set[Feature] = set()
        self._needs_nightly: set[Feature] = set()
        self._last_error_codes: set[str] = set()

    @property
    def never_on(self) -> list[Feature]:
        return [each for each in self._features if each not in self._seen_on]

    async def run(self, call: Call) -> None:
        if not self._features:
            return
        for selection in (self._main, *map(self._main.under, self._present)):
            self._note(await call.in_thread(enabled_features, call, selection))
        for name, search in (
            ("try without default features", self._without_defaults),
            ("try more features", self._with_most_features),
            ("try features that exclude others", self._with_the_rest),
            ("try more features without std", self._without_std),
        ):
            with call.step(name) as step:
                await search(step)
                step.state.status = "green"

    async def _without_defaults(self, call: Call) -> None:
        always_on = {name for name, feature in self._features if (name, feature) not in self._seen_off}
        # Libraries that others build on come first: building one of those others may turn their features on again.
        pending = sorted(always_on, key=lambda name: (-self._dependants(name), name))
        while pending and len(self.found) < _MOST_WITHOUT_DEFAULTS:
            group = await self._independent(call, pending)
            pending = [name for name in pending if name not in group]
            packages = await largest_passing(group, lambda names: self._builds(call, self._bare(names)))
            substitutes: list[Feature] = []
            for name in [name for name in group if name not in packages]:
                if substitute := await self._substitute(call, name, packages, substitutes):
                    packages, substitutes = [*packages, name], [*substitutes, substitute]
            if packages:
                await self._record(call, self._bare(packages, substitutes))

    async def _independent(self, call: Call, names: list[str]) -> list[str]:
        """The first package, and those of the others that can be built beside it with no feature turned on."""
        group = names[:1]
        enabled = await self._enabled(call, self._bare(group))
        for name in names[1:]:
            if enabled is not None and await self._enabled(call, self._bare([*group, name])) == enabled | {name: set()}:
                group, enabled = [*group, name], enabled | {name: set()}
        return group

    async def _substitute(self, call: Call, name: str, beside: list[str], chosen: list[Feature]) -> Feature | None:
        """One feature with which a package builds though the others are off, as `alloc` stands in for `std`."""
        own = [each for each in self._features if each[0] == name]
        own.sort(key=lambda each: (each[1] not in ("alloc", "std"), each in self._seen_on))
        for feature in own[:_MOST_SUBSTITUTES]:
            candidate = self._bare([*beside, name], [*chosen, feature])
            enabled = await self._enabled(call, candidate)
            gains = enabled and any(each not in self._seen_off and each[1] not in enabled[name] for each in own)
            if gains and await self._builds(call, candidate):
                return feature
        return None

    async def _with_most_features(self, call: Call) -> None:
        """Tests and examples must build too, since a feature's own tests are much of what it hides."""
        tested = as_tested(self._main).build.targets
        everything = Configuration("all-features", all_features=True)
        if not self.never_on:
            return
        if await self._builds(call, replace(everything, targets=tested)):
            await self._record(call, everything)
            return

        def candidate(features: list[Feature]) -> Configuration:
            return Configuration("more-features", features=self._spelled(features))

        if features := await self._most_of(call, self.never_on, lambda f: replace(candidate(f), targets=tested)):
            await self._record(call, candidate(features))
        self._needs_nightly.clear()  # That may have been only a test's need.

    async def _with_the_rest(self, call: Call) -> None:
        """Each package by itself, with its defaults and then without: what is left excludes some other feature."""
        for name in self._packages:
            for without_defaults in (False, True):
                base = Configuration("", no_default_features=without_defaults, packages=self._listed([name]))

                def candidate(features: list[Feature], base: Configuration = base) -> Configuration:
                    return replace(base, name=f"with-{features[0][1]}", features=self._spelled(features))

                while len(self.found) < _MOST_IN_ALL:
                    left = [each for each in self.never_on if each[0] == name and each not in self._needs_nightly]
                    features = await self._most_of(call, left, candidate)
                    if not features or not await self._record(call, candidate(features)):
                        break

    async def _without_std(self, call: Call) -> None:
        """A feature's code can name `std` unnoticed until it is compiled with `std` off, as a no_std user has it."""
        bare = next((each for each in self.found if each.no_default_features), None)
        enabled = await self._enabled(call, bare) if bare else None
        if not bare or not enabled:
            return
        without = {name for name in enabled if "std" in self._packages[name].features and "std" not in enabled[name]}

        def candidate(features: list[Feature]) -> Configuration:
            return replace(bare, name="no-std", features=(*bare.features, *self._spelled(features)))

        async def passes(features: list[Feature]) -> bool:
            now = await self._enabled(call, candidate(features))
            stays_off = now is not None and not any("std" in now[name] for name in without)
            return stays_off and await self._builds(call, candidate(features))

        optional = [each for each in self._features if each[0] in without and each in self._seen_on]
        optional = [(name, feature) for name, feature in optional if feature not in {"std", *enabled[name]}]
        if features := await largest_passing(optional, passes):
            self._keep(candidate(features))
            self.only_to_check.add(self.found[-1].name)

    async def _most_of(
        self, call: Call, features: list[Feature], candidate: Callable[[list[Feature]], Configuration]
    ) -> list[Feature]:
        async def passes(chosen: list[Feature]) -> bool:
            builds = await self._builds(call, candidate(chosen))
            # A feature's last trial adds it alone, so that trial's errors are its own.
            if self._last_error_codes.isdisjoint(NEEDS_NIGHTLY):
                self._needs_nightly.discard(chosen[-1])
            else:
                self._needs_nightly.add(chosen[-1])
            return builds

        return await largest_passing(features, passes)

    async def _record(self, call: Call, configuration: Configuration) -> bool:
        """Keep it, if it builds as the floor will build it and turns some feature on or off for the first time."""
        enabled = await self._enabled(call, configuration)
        if enabled is None or not await self._builds(call, configuration) or not self._note(enabled):
            return False
        self._keep(configuration)
        return True

    def _keep(self, configuration: Configuration) -> None:
        name, number = configuration.name, 1
        while name in self.names:
            number += 1
            name = f"{configuration.name}-{number}"
        self.names.add(name)
        self.found.append(replace(configuration, name=name))

    def _note(self, enabled: dict[str, set[str]]) -> bool:
        """Says whether any of it is new."""
        before = len(self._seen_on) + len(self._seen_off)
        for package, feature in self._features:
            if package in enabled:
                (self._seen_on if feature in enabled[package] else self._seen_off).add((package, feature))
        return len(self._seen_on) + len(self._seen_off) > before

    async def _builds(self, call: Call, configuration: Configuration) -> bool:
        self._last_error_codes = set()
        try:
            outcome = await check_compiles(call, self._main.under(configuration), keep_going=False)
        except Unloadable:
            return False  # An optional dependency cannot be fetched, say, or needs a newer cargo.
        self._last_error_codes = {each.code for each in outcome.messages.errors} if outcome.messages else set()
        return outcome.status == "green"

    async def _enabled(self, call: Call, configuration: Configuration) -> dict[str, set[str]] | None:
        try:
            return await call.in_thread(enabled_features, call, self._main.under(configuration))
        except Refusal:
            return None

    def _bare(self, names: list[str], features: Iterable[Feature] = ()) -> Configuration:
        spelled, packages = self._spelled(features), self._listed(names)
        return Configuration("no-default-features", no_default_features=True, features=spelled, packages=packages)

    def _listed(self, names: list[str]) -> tuple[str, ...]:
        return () if len(self._packages) == 1 else tuple(sorted(names))

    def _spelled(self, features: Iterable[Feature]) -> tuple[str, ...]:
        return tuple(self._main.spell(self._packages[package], name) for package, name in features)

    def _dependants(self, name: str) -> int:
        def needs_it(package: Package) -> bool:
            return any(each.name == name and each.kind != "dev" for each in package.dependencies)

        return sum(map(needs_it, self._packages.values()))
