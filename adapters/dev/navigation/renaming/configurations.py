"""The ways to build the workspace that compile the code which a rename concerns."""

import os
from functools import cache

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection, read_selection
from rust_ai_native.adapters.cargo.settings import Build, load_settings
from rust_ai_native.adapters.dev.navigation.renaming.conditions import Needs, feature_of, needs_at, unmet
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.module_tree import ModuleFile
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call


class BuildVariant(Struct, frozen=True):
    """One way to build."""

    label: str
    """Empty for the project's usual build."""
    build: Build
    parts: tuple["BuildVariant", ...] = ()
    """What to build instead if these features do not build together."""


class BuildVariants(Struct):
    builds: list[BuildVariant]
    disabled: set[Spot] = set()
    """The spots under a `cfg` that is off for the analyzer, whose answers there are guesses."""
    out_of_reach: dict[Spot, str] = {}
    """The spots that need another platform or the like, each with the options that it lacks."""


async def variants_for(call: Call, plan: RenamePlan) -> BuildVariants:
    """The usual build, each `[[configuration]]`, and the features that some spot is behind."""
    selection = await read_selection(call)
    found = BuildVariants([BuildVariant("", selection.build)])
    for configuration in load_settings(call.root).configurations:
        found.builds.append(
            BuildVariant(f"the configuration `{configuration.name}`", _build_of(selection.under(configuration)))
        )
    platform = await _platform(call, selection.build)
    wanted = await call.in_thread(_wanted_features, plan, selection, platform, found)
    for package in selection.packages:
        found.builds += _feature_variants(selection, package, wanted.get(package.name, set()))
    return found


def _wanted_features(
    plan: RenamePlan, selection: Selection, platform: frozenset[str], found: BuildVariants
) -> dict[str, set[Needs]]:
    """By package. The spots that are disabled or out of reach are noted in `found`."""
    packages = {str(package.folder): package for package in selection.workspace.members}
    active = {folder: platform | _options(_usual_features(selection, each)) for folder, each in packages.items()}

    @cache
    def syntax(file: str) -> tuple[Node, bytes]:
        source = (saved_text(file) or "").encode()
        return parse(source).root_node, source

    @cache
    def needs_of_file(place: ModuleFile) -> Needs:
        folder = place.crate.package_folder
        if place.parent:
            return needs_of_file(place.parent) | needs_at(*syntax(place.parent.file), place.offset, active[folder])
        targets = (target for target in packages[folder].targets if os.path.normpath(target.src_path) == place.file)
        return Needs(on=_options({feature for target in targets for feature in target.required_features}))

    def needs_of_spot(spot: Spot, place: ModuleFile) -> Needs:
        if spot.path.suffix == ".md":
            return needs_of_file(place)
        offset = len(plan.rewrite.saved[spot.path][: spot.start].encode())
        return needs_of_file(place) | needs_at(*syntax(place.file), offset, active[place.crate.package_folder])

    wanted: dict[str, set[Needs]] = {}
    for spot in plan.spots:
        for place in plan.modules.get(spot.path, ()):
            package = packages[place.crate.package_folder]
            needs = needs_of_spot(spot, place)
            lacking = unmet(needs, active[place.crate.package_folder])
            if lacking or "test" in needs.off:
                found.disabled.add(spot)
            if beyond := sorted(option for option in lacking if feature_of(option) not in package.features):
                found.out_of_reach[spot] = ", ".join(each if each in needs.on else f"not({each})" for each in beyond)
            elif lacking:
                wanted.setdefault(package.name, set()).add(Needs(_features(needs.on), _features(needs.off)))
    return wanted


def _feature_variants(selection: Selection, package: Package, wanted: set[Needs]) -> list[BuildVariant]:
    """Those that only add features are tried as one. `wanted` holds the features' names."""
    usual = _usual_features(selection, package)
    alone = _build_of(selection.only([package]))

    def variant(needs: Needs) -> BuildVariant:
        kept = {feature for feature in usual if needs.off.isdisjoint(_implied(package, {feature}))}
        features = sorted((kept | needs.on) & package.features.keys())
        build = replace(alone, features=tuple(features), all_features=False, no_default_features=True)
        changes = [*sorted(needs.on - usual), *(f"no {feature}" for feature in sorted(needs.off & usual))]
        return BuildVariant(f"the features of `{package.name}`: {', '.join(changes)}", build)

    ordered = sorted(wanted, key=lambda needs: (sorted(needs.on), sorted(needs.off)))
    adding = [needs for needs in ordered if not needs.off]
    variants = [variant(needs) for needs in ordered if needs.off]
    if adding:
        together = variant(Needs(on=frozenset().union(*(needs.on for needs in adding))))
        parts = tuple(part for part in map(variant, adding) if part.build != together.build)
        variants.insert(0, replace(together, parts=parts))
    return list({each.build: each for each in variants}.values())


def _build_of(selection: Selection) -> Build:
    """The shadow builds a whole workspace, so the other packages are excluded."""
    return replace(selection.build, exclude=tuple(selection.left_out))


def _usual_features(selection: Selection, package: Package) -> set[str]:
    build = selection.build
    if build.all_features:
        return set(package.features)
    chosen = {feature.removeprefix(f"{package.name}/") for feature in build.features}
    return _implied(package, chosen if build.no_default_features else chosen | {"default"})


def _implied(package: Package, features: set[str]) -> set[str]:
    """Those of `features` that the package has, and all that they turn on."""
    found: set[str] = set()
    pending = list(features)
    while pending:
        if (feature := pending.pop().partition("/")[0]) in package.features and feature not in found:
            found.add(feature)
            pending += package.features[feature]
    return found


def _options(features: set[str]) -> frozenset[str]:
    return frozenset(f'feature="{feature}"' for feature in features)


def _features(options: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(None, map(feature_of, options)))


async def _platform(call: Call, build: Build) -> frozenset[str]:
    argv = ["rustc", "--print=cfg", *([f"--target={build.target}"] if build.target else [])]
    finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
    return frozenset(finished.stdout.decode(errors="replace").splitlines())
