"""For a few files or drafts: the code that a selection leaves out, and which configurations compile it."""

import os
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Configuration, load_settings
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.unchecked.changes import new_among, texts_of, verdict_suffix
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.inactive import InactiveCode, inactive_code, is_compiled, listed
from rust_ai_native.adapters.unchecked.modules import ModuleTree, module_tree
from rust_ai_native.supervisor.text import normalised, saved_text
from rust_ai_native.supervisor.tools.call import Call

_LISTED_CHARACTERS = 90

_Part = tuple[str, tuple[str, ...]]
"""A file, and the predicates around some of its code."""


class DraftCover(Struct, frozen=True):
    configurations: list[Configuration] = []
    """Few of the project's, which together compile all of the files' gated code that any of them does."""
    lines: list[str] = []
    """For `not_checked`: the code that is left out even so."""
    verdict_suffix: str = ""
    """For the end of the verdict, if some of that code is not in the saved file."""


async def cover_drafts(
    call: Call, selection: Selection, drafts: Mapping[str, str], *, overlays: Mapping[str, str] | None = None
) -> DraftCover:
    """`drafts` gives the text of each file by its path from the root. Files that no `mod` leads to are passed over.

    `overlays` also stand in for the disk, but nothing is said of their own code.
    """
    return await call.in_thread(_cover, call, selection, _sources(call, drafts), _sources(call, overlays or {}))


def inactive_parts(call: Call, selections: Sequence[Selection], files: Iterable[str]) -> dict[str, list[InactiveCode]]:
    """The code that none of the selections compiles, for those of these saved files that have any.

    Files are named as rustc names them, or by absolute paths. It blocks.
    """
    tree = module_tree(call, selections[0].workspace.members)
    builds = [Compilations(call, selection) for selection in selections]
    found = {}
    for name in files:
        path = os.path.normpath(os.path.join(selections[0].workspace.workspace_root, name))
        if path in tree.routes and (parts := list(inactive_code(tree, path, builds))):
            found[name] = parts
    return found


def inactive_texts(call: Call, selections: Sequence[Selection], files: Iterable[str]) -> dict[str, str]:
    """The text of the `inactive_parts`, without white space."""
    found = inactive_parts(call, selections, files)
    return {name: "".join(texts_of(parts, saved_text(parts[0].file) or "")) for name, parts in found.items()}


def _sources(call: Call, texts: Mapping[str, str]) -> dict[str, bytes]:
    return {
        os.path.normpath(call.root / name): normalised(text.encode(errors="replace"))
        for name, text in texts.items()
        if name.endswith(".rs")
    }


def _cover(call: Call, selection: Selection, sources: dict[str, bytes], overlays: dict[str, bytes]) -> DraftCover:
    members = selection.workspace.members
    holders = [each for each in members if any(path.startswith(f"{each.folder}/") for path in sources)]
    tree = module_tree(call, holders, overlays | sources)
    if not sources.keys() <= tree.routes.keys():
        tree = module_tree(call, members, overlays | sources)
    files = [path for path in sources if path in tree.routes]
    builds = [Compilations(call, selection)]
    parts = {(file, gated.conditions) for file in files for gated in tree.files[file].gated}
    parts |= {(file, ()) for file in files}
    left = parts - _compiled_by(builds[0], tree, parts)
    if not left:
        return DraftCover()

    further = _choose_configurations(call, selection, tree, left)
    chosen = list(further)
    builds += further.values()
    inactive = [code for file in files for code in inactive_code(tree, file, builds)]
    if not inactive:
        return DraftCover(chosen)
    by_features = any(code.is_behind_a_feature or code.predicate is None for code in inactive)
    remedy = f"{'pass `features`, or ' if by_features else ''}add a [[configuration]] to {SETTINGS}"
    places = listed((code.described(call.root) for code in inactive), _LISTED_CHARACTERS)
    line = f"inactive code: {places}; {remedy}"
    changed = []
    for file in files:
        in_file = [code for code in inactive if code.file == file]
        changed += new_among(in_file, sources[file].decode(), saved_text(file) or "")
    return DraftCover(chosen, [line], verdict_suffix(call.root, changed))


def _choose_configurations(
    call: Call, selection: Selection, tree: ModuleTree, left: set[_Part]
) -> dict[Configuration, Compilations]:
    """Take the one that compiles most of what is `left`, again and again, until none compiles any more of it."""
    candidates = {each: Compilations(call, selection.under(each)) for each in load_settings(call.root).configurations}
    chosen = {}
    while left and candidates:
        gains = {each: _compiled_by(build, tree, left) for each, build in candidates.items()}
        best = max(gains, key=lambda each: len(gains[each]))
        if not gains[best]:
            break
        left = left - gains[best]
        chosen[best] = candidates.pop(best)
    return chosen


def _compiled_by(build: Compilations, tree: ModuleTree, parts: set[_Part]) -> set[_Part]:
    return {(file, conditions) for file, conditions in parts if is_compiled(tree.routes[file], conditions, [build])}
