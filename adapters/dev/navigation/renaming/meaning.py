"""Asking the analyzer what each spelling of either name resolves to, before and after the edits.

Edits shift places, and a field's shorthand turns one word into two or two into one. So the places are gathered into
*regions*, each a word with the edits that touch it. Regions pair up in order between the two texts, and a definition is
identified by the nearest region before it and its distance from that. Both stay the same when only regions change.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.source.syntax import ancestors
from rust_ai_native.lsp.messages import Location

Span = tuple[int, int]


class Resolutions:
    """What the regions resolve to in one of the two versions of the workspace."""

    def __init__(self, navigator: Navigator, plan: RenamePlan, *, is_edited: bool) -> None:
        self._navigator = navigator
        self._plan = plan
        self._is_edited = is_edited
        self._regions = _regions(plan)
        self._spans = {path: [self.span(region) for region in regions] for path, regions in self._regions.items()}
        self._old_paths = {new: old for old, new in plan.rewrite.moves.items()}
        self._known_as = {navigator.real(path): path for path in sorted(navigator.sources, key=Path.is_symlink)}
        self.by_region: dict[Spot, dict[Hashable, Location]] = {}

    def span(self, region: Spot) -> Span:
        if self._is_edited:
            return self._plan.rewrite.edited(region.path).span(region.start, region.end)
        return region.start, region.end

    def path(self, region: Spot) -> Path:
        """The name under which the analyzer holds the region's file."""
        path = self._known_as.get(region.path, region.path)
        return self._plan.rewrite.new_path(path) if self._is_edited else path

    async def resolve(self) -> None:
        names = (self._plan.old_name, self._plan.new_name.removeprefix("r#"))
        either = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})\b")
        for region in (region for regions in self._regions.values() for region in regions):
            found = self.by_region[region] = {}
            path = self.path(region)
            if path.suffix == ".rs":
                for word in either.finditer(self._navigator.text(path).content, *self.span(region)):
                    for defined in await self._navigator.follow(
                        "definition", self._navigator.place(path, *word.span())
                    ):
                        found[self._identity(defined)] = defined

    def _identity(self, defined: Location) -> Hashable:
        path = self._navigator.real(self._old_paths.get(defined.path, defined.path))
        if not (spans := self._spans.get(path)):
            return path, defined.range.start
        offset = self._navigator.offsets(defined)[0]
        index = bisect_right(spans, offset, key=lambda span: span[0])
        distance = max(offset - spans[index - 1][1], -1) if index else offset
        return path, index, distance


async def show_edited(navigator: Navigator, plan: RenamePlan) -> Navigator:
    """Give the analyzer the renamed workspace. A moved module's old files stay, in no crate."""
    rewrite = plan.rewrite
    drafts = {}
    for path in navigator.sources:
        real = navigator.real(path)
        if path.suffix == ".rs" and (real in rewrite.replacements or path in rewrite.moves):
            text = rewrite.edited(real).text if real in rewrite.replacements else navigator.text(path).content
            drafts[rewrite.new_path(path)] = text
    await navigator.analyzer.show(drafts)
    return Navigator(navigator.call, navigator.analyzer)


def require_same_meaning(plan: RenamePlan, before: Resolutions, after: Resolutions) -> None:
    links = {spot for spot, context in plan.spots.items() if context == "link"}
    for region, meant in before.by_region.items():
        means = after.by_region[region]
        if region in links:
            continue
        if meant and (others := [place for identity, place in means.items() if identity not in meant]):
            line = others[0].range.start.line + 1
            raise plan.changed_meaning(region, f"to what is defined at {plan.file(others[0].path)}:{line}")
    blind = {region for region, meant in before.by_region.items() if not meant or not after.by_region[region]}
    plan.unseen_new_spots = [spot for spot in plan.unseen_new_spots if spot in blind or spot in plan.inactive]


def refuse_unseen_shadowing(plan: RenamePlan) -> None:
    """In code that is left out, one variable could come to hide another name, and no build would show it."""
    saved = plan.rewrite.saved
    left = [spot for spot in plan.unresolved if not plan.rewrite.touches(spot)] if plan.scope else []
    for spot in [*plan.unseen_new_spots, *left]:
        may_be_a_variable = not saved[spot.path].endswith((".", "::"), 0, spot.start)
        function = _function_around(plan, spot) if spot in plan.inactive and may_be_a_variable else None
        if function and any(edit.start in function for edit in plan.rewrite.replacements.get(spot.path, ())):
            word = saved[spot.path][spot.start : spot.end]
            reason = f"`{word}` at {plan.where(spot)} is not compiled, and may be a variable that hides another name"
            raise plan.refusal(f"{reason}; rename that by hand first, or pass `force`")


def _function_around(plan: RenamePlan, spot: Spot) -> range | None:
    source = plan.rewrite.saved[spot.path].encode()
    node = next((each for each in ancestors(plan.declaration(spot)) if each.type == "function_item"), None)
    return range(*(len(source[:offset].decode()) for offset in node.byte_range)) if node else None


def _regions(plan: RenamePlan) -> Mapping[Path, list[Spot]]:
    """In order, and with none that overlap."""
    spots = [spot for spot in plan.spots if spot in plan.new_spots or plan.rewrite.touches(spot)]
    spots += _edited_spots(plan)
    regions: dict[Path, list[Spot]] = {}
    for spot in sorted(spots):
        in_file = regions.setdefault(spot.path, [])
        if in_file and spot.start <= in_file[-1].end:
            in_file[-1] = Spot(spot.path, in_file[-1].start, max(spot.end, in_file[-1].end))
        else:
            in_file.append(spot)
    return regions


def _edited_spots(plan: RenamePlan) -> Iterator[Spot]:
    for path, replacements in plan.rewrite.replacements.items():
        yield from (Spot(path, replacement.start, replacement.end) for replacement in replacements)
