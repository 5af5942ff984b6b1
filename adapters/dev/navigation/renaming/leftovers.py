"""What a rename leaves to its caller: the old name where it is mere text, and the places that nothing has checked."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.exposure import derives_around
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.dev.navigation.spellings import macro_called_with, word_pattern
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import ancestors, token_after
from rust_ai_native.adapters.unchecked.drafts import inactive_parts
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_LARGEST_SEARCHED = 8 * 1024**2
_STD_MACRO = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|e?print(?:ln)?|write(?:ln)?|format|panic|matches|vec")
"""They show a name in a failure's message at most."""


def mentions_in_text(call: Call, plan: RenamePlan) -> list[str]:
    """The old name in strings, comments, other files and files' names, as `FILE:LINE,LINE`. It blocks."""
    word, found = word_pattern(plan.old_name), []
    in_file_name = re.compile(rf"(?:^|__|[-.@]){re.escape(plan.old_name)}(?:$|__|[-.@])")
    in_code = {(spot.path, spot.start) for spot in plan.old_spots}
    for path in [plan.scope.path] if plan.scope else sorted(map(Path, contents_of(call, [str(call.root)]).files)):
        text = plan.rewrite.saved.get(path) or _searched_text(path)
        spans = (each.span() for each in word.finditer(text))
        spots = [Spot(path, start, end) for start, end in spans if (path, start) not in in_code]
        if plan.scope:
            spots = [spot for spot in spots if plan.scope.start <= spot.start < plan.scope.end]
        # A doc link that leads nowhere is only text.
        spots += [spot for spot, context in plan.old_spots.items() if spot.path == path and context == "link"]
        left = (spot for spot in spots if path not in plan.rewrite.saved or not plan.rewrite.touches(spot))
        if lines := _lines_at(text, [spot.start for spot in left]):
            found.append(f"{plan.file(path)}:{lines}")
        if (
            not plan.scope
            and path not in plan.rewrite.moves
            and path.suffix != ".rs"
            and in_file_name.search(path.name)
        ):
            found.append(f"{plan.file(path)}, in its name")
    return found


def inactive_spots(call: Call, selection: Selection, plan: RenamePlan) -> dict[Spot, str]:
    """The spots in code that the usual build leaves out, each with the cause. It blocks."""
    parts = inactive_parts(call, [selection], {str(spot.path) for spot in plan.spots})
    found = {}
    for spot in plan.spots:
        for part in parts.get(str(spot.path), ()):
            if part.lines is None or part.lines[0] <= plan.point(spot)[0] <= part.lines[1]:
                found[spot] = part.cause
    return found


def not_compiled(plan: RenamePlan, unread: list[Path]) -> list[str]:
    """The edits that rustc has not seen."""
    places: dict[tuple[Path, str], list[int]] = {}
    for spot, context in sorted(plan.old_spots.items()):
        cause = "a doc example" if context == "example" else plan.inactive.get(spot)
        if cause and context != "link" and plan.rewrite.touches(spot):
            places.setdefault((spot.path, cause), []).append(spot.start)
    saved = plan.rewrite.saved
    lines = [f"{plan.file(path)}:{_lines_at(saved[path], at)} ({cause})" for (path, cause), at in places.items()]
    named = {path for path, _ in places}
    return [*lines, *(f"{plan.file(path)} (no build passed with it)" for path in unread if path not in named)]


def not_checked(plan: RenamePlan) -> Iterator[str]:
    """The ways in which the program may behave differently, although it compiles."""
    for path in sorted({spot.path for spot in plan.unseen_new_spots}):
        lines = _lines_at(plan.rewrite.saved[path], [spot.start for spot in plan.unseen_new_spots if spot.path == path])
        yield f"{plan.file(path)}:{lines} spells `{plan.new_name}` already, which may now mean the renamed item"
    for path in sorted(plan.rewrite.replacements):
        for macro, offsets in sorted(_macros_given_the_name(plan, path).items()):
            lines = _lines_at(plan.rewrite.saved[path], offsets)
            yield f"{plan.file(path)}:{lines} gives the name to `{macro}!`, which may turn it into text"
    if "Debug" in derives_around(plan):
        yield "`#[derive(Debug)]` now prints the new name"


def _macros_given_the_name(plan: RenamePlan, path: Path) -> dict[str, list[int]]:
    saved = plan.rewrite.saved[path]
    source = saved.encode()
    tree = parse(source).root_node
    given: dict[str, list[int]] = {}
    for replacement in plan.rewrite.replacements[path] if path.suffix == ".rs" else ():
        for node in ancestors(token_after(tree, saved[: replacement.start])):
            if (macro := macro_called_with(node, source)) and not _STD_MACRO.fullmatch(macro):
                given.setdefault(macro, []).append(replacement.start)
    return given


def _searched_text(path: Path) -> str:
    """Empty for a binary or very large file."""
    text = saved_text(path) if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_SEARCHED else None
    return text if text and "\0" not in text else ""


def _lines_at(text: str, offsets: list[int]) -> str:
    lines, line, counted = {}, 1, 0
    for offset in sorted(offsets):
        line, counted = line + text.count("\n", counted, offset), offset
        lines[line] = str(line)
    return ",".join(lines.values())
