"""A rename, as a patch."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rust_ai_native.adapters.dev.navigation.arguments import RenameArgs
from rust_ai_native.adapters.dev.navigation.atlas import Atlas
from rust_ai_native.adapters.dev.navigation.mentions import sort_mentions
from rust_ai_native.adapters.dev.navigation.names import bearing, describe
from rust_ai_native.adapters.dev.navigation.patches import Texts, lines_of, patch
from rust_ai_native.adapters.dev.navigation.results import Rename
from rust_ai_native.adapters.dev.navigation.symbols import Target, consult_item
from rust_ai_native.adapters.oracle.analyzer import outcome
from rust_ai_native.adapters.project.walk import files_at
from rust_ai_native.lsp.client import Declined
from rust_ai_native.lsp.messages import Change, Location, TextEdit, WorkspaceEdit, path_of
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


async def preview(call: Call, args: RenameArgs) -> Rename:
    return await consult_item(call, args, partial(_preview, args.new_name))


async def _preview(new_name: str, atlas: Atlas, target: Target) -> Rename:
    await _require_renameable(atlas, target, new_name)
    changes = await _changes(atlas, target, new_name)
    edits: defaultdict[Path, set[TextEdit]] = defaultdict(set)
    for change in changes:
        if change.text_document:
            edits[atlas.real(path_of(change.text_document.uri))].update(change.edits)
    moves = dict(move for change in changes for move in _moves(change))
    edited = [Location(path.as_uri(), edit.range) for path, each in edits.items() for edit in each]
    mentions = await sort_mentions(atlas, target, edited)
    is_unique = not (mentions.has_namesakes or moves or await bearing(atlas, target.word, "workspaceAndDependencies"))

    def unedited(places: list[Location]) -> list[Location]:
        return [place for place in places if _is_free(place, edits.get(atlas.real(place.path), ()))]

    blind = unedited(mentions.unresolved)
    by_name, left = (blind, []) if is_unique else ([], blind)
    for place in [*by_name, *unedited(mentions.uses)]:
        edits[atlas.real(place.path)].add(TextEdit(place.range, new_name))
    files = sorted(edits.keys() | moves.keys())
    if outside := [path for path in files if not _is_inside(atlas, path)]:
        raise Refusal(f"the rename would change {outside[0]}, outside the root; name the workspace's folder as `root`")
    diff = patch(atlas.root, [(path, moves.get(path, path), _edited(atlas, path, edits[path])) for path in files])
    verdict = f"renames {target.definition} to `{new_name}` in {len(files)} file(s), once given to `git apply`"
    verdict += f"; {len(left)} mention(s) that cannot be resolved are left, so check them" if left else ""
    return Rename(
        diff=diff, by_name=atlas.by_file(by_name), unresolved=atlas.by_file(left), **outcome(atlas.analyzer, verdict)
    )


async def _require_renameable(atlas: Atlas, target: Target, new_name: str) -> None:
    definition = target.definition
    for origin in [target.place, *await atlas.follow("declaration", target.place)]:
        if not atlas.is_local(origin) or not _is_inside(atlas, origin.path):
            where = atlas.file(origin.path)
            raise Refusal(f"`{definition.name}` is declared outside the workspace, in {where}; rename your own items")
    if not atlas.spells(target.place, target.word):
        raise Refusal(f"{definition} does not have its name there: an alias, a macro or a manifest gives it; edit that")
    bare = new_name.removeprefix("r#")
    if bare == target.word:
        raise Refusal(f"`{definition.name}` has that name already; give another `new_name`")
    kinds = {each.kind for each in await bearing(atlas, target.word, "workspace") if each.location == target.place}
    for rival in await bearing(atlas, bare, "workspace"):
        if rival.kind in kinds:
            taken = await describe(atlas, rival)
            if taken.name.rpartition("::")[0] == definition.name.rpartition("::")[0] and taken.file == definition.file:
                raise Refusal(f"`{new_name}` is taken by {taken}; give another `new_name`")


async def _changes(atlas: Atlas, target: Target, new_name: str) -> list[Change]:
    place = target.place
    try:
        edit: WorkspaceEdit | None = await atlas.analyzer.ask_at(
            "textDocument/rename", place.path, place.range.start, WorkspaceEdit | None, newName=new_name
        )
    except Declined as error:
        raise Refusal(f"{target.definition} cannot be renamed to `{new_name}`: {error.message}") from None
    if not edit or not edit.document_changes:
        raise Refusal(f"the analyzer cannot rename {target.definition}; edit the uses that `find_references` gives")
    return edit.document_changes


def _moves(change: Change) -> Iterable[tuple[Path, Path]]:
    """A module moves its file and its folder. git knows only files."""
    if not (change.old_uri and change.new_uri):
        return []
    old, new = path_of(change.old_uri), path_of(change.new_uri)
    if old.exists() and new.exists():
        raise Refusal(f"the rename would move {old} onto {new}, which exists; give another `new_name`")
    files = map(Path, files_at(str(old)))
    return [(path, new / path.relative_to(old)) for path in files]


def _is_inside(atlas: Atlas, path: Path) -> bool:
    return atlas.real(path).is_relative_to(atlas.root)


def _is_free(place: Location, edits: Iterable[TextEdit]) -> bool:
    """No edit touches it. One that spells out a field's shorthand only inserts, beside the name."""
    span = place.range
    return not any(edit.range.start <= span.end and span.start <= edit.range.end for edit in edits)


def _edited(atlas: Atlas, path: Path, edits: set[TextEdit]) -> Texts | None:
    """With the file's own BOM and line ends, which the analyzer's text lacks."""
    if not edits:
        return None
    text = atlas.text(path)
    saved = path.read_bytes().decode(errors="surrogateescape")
    body = saved.removeprefix("\ufeff")
    if body.replace("\r\n", "\n") != text.content:
        raise Refusal(f"{atlas.file(path)} changed during the call, or is not UTF-8; save it, and ask again")
    before, after = lines_of(saved), [*lines_of(body), ""]
    for edit in sorted(edits, key=lambda edit: edit.range, reverse=True):
        (first, start), (last, end) = text.ours(edit.range.start), text.ours(edit.range.end)
        edited = after[first - 1][:start] + edit.new_text + after[last - 1][end:]
        after[first - 1 : last] = [edited, *[""] * (last - first)]
    after[0] = saved.removesuffix(body) + after[0]
    return before, [*after[:-2], after[-2] + after[-1]]
