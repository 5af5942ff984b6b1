"""The edits of a rename, as far as the analyzer and the source pass can tell them."""

from collections.abc import Iterable
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.dev.navigation.declared import declared_as
from rust_ai_native.adapters.dev.navigation.mentions import (
    SortedMentions,
    cannot_mean,
    local_scope,
    mentions_near,
    sort_mentions,
)
from rust_ai_native.adapters.dev.navigation.names import bearing
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite, Splice, Spot
from rust_ai_native.adapters.dev.navigation.renaming.moving import moves_of
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.dev.navigation.symbols import NamedItem
from rust_ai_native.adapters.oracle.crates import crate_roots
from rust_ai_native.adapters.source.crate_files import CrateFiles, crate_files
from rust_ai_native.lsp.client import Declined
from rust_ai_native.lsp.messages import Change, Location, WorkspaceEdit, path_of
from rust_ai_native.supervisor.errors import Refusal


async def plan_rename(navigator: Navigator, item: NamedItem, new_name: str) -> RenamePlan:
    call = navigator.call
    origins = await navigator.follow("declaration", item.place)
    await _require_renameable(navigator, item, origins, new_name)
    changes = await _changes(navigator, item, new_name)
    edits = {
        Location(change.text_document.uri, edit.range): edit.new_text
        for change in changes
        if change.text_document
        for edit in change.edits
    }
    old = await mentions_near(navigator, item, item.word)
    new = await mentions_near(navigator, item, new_name.removeprefix("r#"))
    tree = await call.in_thread(crate_files, call, crate_roots(await load_workspace(call)), item.word)
    paths = {place.path for place in (*edits, *old, *new, item.place, *origins)}
    saved = {navigator.real(path): navigator.text(path).content for path in paths}
    moves: dict[Path, Path] = {}
    for change in changes:
        if change.old_uri and change.new_uri:
            moves |= await call.in_thread(moves_of, call, path_of(change.old_uri), path_of(change.new_uri))
    rewrite = Rewrite(saved, moves)
    for place, text in edits.items():
        rewrite.add(navigator.real(place.path), Splice(*navigator.offsets(place), text))
    declared = [place for place in origins if navigator.spells(place, item.word)] or [item.place]
    scope = local_scope(navigator, item)
    plan = RenamePlan(
        root=navigator.root,
        definition=item.definition,
        old_name=item.word,
        new_name=new_name,
        scope=_spots(navigator, [Location(item.place.uri, scope)])[0] if scope else None,
        definitions=_spots(navigator, declared),
        rewrite=rewrite,
        old_spots=dict(zip(_spots(navigator, old), old.values(), strict=True)),
        new_spots=dict(zip(_spots(navigator, new), new.values(), strict=True)),
    )
    await _add_mentions(navigator, plan, await sort_mentions(navigator, item, old, edits), tree)
    possible = [
        place for place, context in new.items() if context != "link" and not cannot_mean(navigator, item, place)
    ]
    plan.unseen_new_spots = _spots(navigator, possible)
    return plan


async def _add_mentions(navigator: Navigator, plan: RenamePlan, mentions: SortedMentions, tree: CrateFiles) -> None:
    rewrite = plan.rewrite
    rewrite.rename(_spots(navigator, [*mentions.uses, *mentions.links]), plan.new_name)
    unseen = [spot for spot in dict.fromkeys(_spots(navigator, mentions.unresolved)) if not rewrite.touches(spot)]
    twins = _twins(plan, tree, unseen)
    plan.definitions += rewrite.rename(twins, plan.new_name)
    if unseen and not (mentions.has_namesakes or rewrite.moves or await _is_borne_elsewhere(navigator, plan)):
        # A word in a string or an attribute may be mere text, so only rustc's word gets that renamed.
        plan.by_name = rewrite.rename((spot for spot in unseen if plan.old_spots[spot] != "text"), plan.new_name)
    plan.unresolved = unseen


async def _is_borne_elsewhere(navigator: Navigator, plan: RenamePlan) -> bool:
    """A variable's name may also be a field's or a key in a macro's arguments, so it is never taken to be unique."""
    return bool(plan.scope) or bool(await bearing(navigator, plan.old_name, "workspaceAndDependencies"))


def _twins(plan: RenamePlan, tree: CrateFiles, unseen: list[Spot]) -> list[Spot]:
    """The definitions with the item's own path under a `cfg` that is off, as each platform may have one."""
    declared = list(declared_as(tree, plan.old_name))
    own = {(str(spot.path), *plan.point(spot)) for spot in plan.definitions}
    paths = {(each.path, each.declaration.kind) for each in declared if each.place in own}
    places = {each.place for each in declared if (each.path, each.declaration.kind) in paths}
    return [spot for spot in unseen if (str(spot.path), *plan.point(spot)) in places]


def _spots(navigator: Navigator, places: Iterable[Location]) -> list[Spot]:
    return [Spot(navigator.real(place.path), *navigator.offsets(place)) for place in places]


async def _require_renameable(navigator: Navigator, item: NamedItem, origins: list[Location], new_name: str) -> None:
    definition = item.definition
    for origin in [item.place, *origins]:
        if not navigator.is_local(origin) or not navigator.real(origin.path).is_relative_to(navigator.root):
            where = navigator.file(origin.path)
            raise Refusal(f"`{definition.name}` is declared outside the workspace, in {where}; rename your own items")
    if not navigator.spells(item.place, item.word):
        raise Refusal(f"{definition} does not have its name there: an alias, a macro or a manifest gives it; edit that")
    if item.word == "self":
        raise Refusal("`self` is a keyword, so it cannot be renamed; change the method's signature instead")
    if new_name.removeprefix("r#") == item.word:
        raise Refusal(f"`{definition.name}` has that name already; give another `new_name`")


async def _changes(navigator: Navigator, item: NamedItem, new_name: str) -> list[Change]:
    place = item.place
    try:
        edit: WorkspaceEdit | None = await navigator.analyzer.ask_at(
            "textDocument/rename", place.path, place.range.start, WorkspaceEdit | None, newName=new_name
        )
    except Declined as error:
        raise Refusal(f"{item.definition} cannot be renamed to `{new_name}`: {error.message}") from None
    if not edit or not edit.document_changes:
        raise Refusal(f"the analyzer cannot rename {item.definition}; edit the uses that `find_references` gives")
    for change in edit.document_changes:
        if change.text_document and navigator.is_generated(Location(change.text_document.uri, place.range)):
            name = path_of(change.text_document.uri).name
            raise Refusal(f"{item.definition} is used in {name}, which a build script generates; edit that script")
    return edit.document_changes
