"""The ways to build the workspace that compile the code which a rename concerns."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Build, load_settings
from rust_ai_native.adapters.dev.navigation.renaming.conditions import TEST, all_needs, needs_of
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.source.tokens.cfg import Option, Truth
from rust_ai_native.adapters.unchecked.features import enabled_features
from rust_ai_native.adapters.unchecked.modules import module_tree
from rust_ai_native.adapters.unchecked.platforms import Platform
from rust_ai_native.supervisor.tools.call import Call

_DOCS_AND_ATTRIBUTES = re.compile(r"(?:[^\n]*\n(?=\s*(?:///|#\[)))*[^\n]*\n")


class BuildVariant(Struct, frozen=True):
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


class _FeatureChoice(Struct, frozen=True, order=True):
    on: tuple[str, ...]
    off: tuple[str, ...] = ()


def variants_for(call: Call, selection: Selection, plan: RenamePlan) -> BuildVariants:
    """The usual build, each `[[configuration]]`, and the features that some spot is behind. It blocks."""
    found = BuildVariants([BuildVariant("", selection.build)])
    for configuration in load_settings(call.root).configurations:
        build = _build_of(selection.under(configuration))
        found.builds.append(BuildVariant(f"the configuration `{configuration.name}`", build))
    platform = Platform(call, selection.build.target)
    usual = enabled_features(selection, platform.matches)

    def is_set(package: Package, option: Option) -> Truth:
        name, value = option
        return value in usual.get(package.name, ()) if name == "feature" else platform.is_set(option)

    wanted: dict[str, set[_FeatureChoice]] = {}
    for spot, package, predicates in _conditions(call, selection, plan):
        needs = all_needs(needs_of(predicate, partial(is_set, package)) for predicate in predicates)
        lacking = needs.unmet(partial(is_set, package))
        if lacking or TEST in needs.off:
            found.disabled.add(spot)
        if beyond := lacking - {("feature", name) for name in package.features}:
            found.out_of_reach[spot] = ", ".join(sorted(map(needs.spelled, beyond)))
        elif lacking:
            wanted.setdefault(package.name, set()).add(_FeatureChoice(_features(needs.on), _features(needs.off)))
    for package in selection.packages:
        if package.name in wanted:
            found.builds += _feature_variants(selection, package, usual[package.name], sorted(wanted[package.name]))
    return found


def _conditions(call: Call, selection: Selection, plan: RenamePlan) -> Iterator[tuple[Spot, Package, set[str]]]:
    """Each spot with the predicates that it is under, once for each way in which its file is part of a target."""
    tree = module_tree(call, selection.workspace.members)
    for spot, context in plan.spots.items():
        line, _ = plan.point(spot)
        # Docs stand above the `cfg` of their item, and are under it all the same.
        if context in ("example", "link") and (
            rest := _DOCS_AND_ATTRIBUTES.match(plan.rewrite.saved[spot.path], spot.start)
        ):
            line += rest[0].count("\n")
        for file in {place.file for place in plan.modules.get(spot.path, ())} & tree.routes.keys():
            gated = [] if spot.path.suffix == ".md" else tree.files[file].gated
            around = {
                predicate for code in gated if code.line <= line <= code.end_line for predicate in code.conditions
            }
            for route in tree.routes[file]:
                required = (f'feature = "{name}"' for name in route.target.required_features)
                yield spot, route.package, {*around, *route.conditions, *required}


def _feature_variants(
    selection: Selection, package: Package, usual: set[str], wanted: list[_FeatureChoice]
) -> list[BuildVariant]:
    """Those that only add features are tried as one."""
    alone = _build_of(selection.only([package]))

    def variant(choice: _FeatureChoice) -> BuildVariant:
        kept = {feature for feature in usual if _implied(package, feature).isdisjoint(choice.off)}
        features = tuple(sorted(kept.union(choice.on)))
        build = replace(alone, features=features, all_features=False, no_default_features=True)
        changes = [name for name in choice.on if name not in usual] + [
            f"no {name}" for name in choice.off if name in usual
        ]
        return BuildVariant(f"the features of `{package.name}` ({', '.join(changes)})", build)

    variants = [variant(choice) for choice in wanted if choice.off]
    if adding := [choice for choice in wanted if not choice.off]:
        together = variant(_FeatureChoice(tuple(sorted({name for choice in adding for name in choice.on}))))
        parts = tuple(part for part in map(variant, adding) if part.build != together.build)
        variants.insert(0, replace(together, parts=parts))
    return list({each.build: each for each in variants}.values())


def _build_of(selection: Selection) -> Build:
    """The shadow builds a whole workspace, so the other packages are excluded."""
    return replace(selection.build, exclude=tuple(selection.left_out))


def _implied(package: Package, feature: str) -> set[str]:
    """A feature, and all of the package's that it turns on."""
    found: set[str] = set()
    pending = [feature]
    while pending:
        if (name := pending.pop().partition("/")[0]) in package.features and name not in found:
            found.add(name)
            pending += package.features[name]
    return found


def _features(options: frozenset[Option]) -> tuple[str, ...]:
    return tuple(sorted(value for name, value in options if name == "feature" and value))
