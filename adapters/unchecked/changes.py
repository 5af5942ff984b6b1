"""Which of the code that no build compiled was just changed."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.changes import bare_stamp, stamp
from rust_ai_native.adapters.project.checkouts import git_folder, top_of
from rust_ai_native.adapters.unchecked.inactive import InactiveCode, listed
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_LISTED_CHARACTERS = 100
_WRITTEN_WHEN_HEAD_MOVES = ("HEAD", "logs/HEAD", "ORIG_HEAD", "index")


class _LastComparison:
    """What git said last time. Asking it is the slowest step, and most edits touch neither `HEAD` nor inactive code."""

    def __init__(self, root: Path) -> None:
        self.inputs: list[object] = []
        self.positions: list[int] = []


async def just_changed(call: Call, inactive: Sequence[InactiveCode], base: str | None) -> list[InactiveCode]:
    """Those that differ from `HEAD`, or from where `base` forked off. Without git nothing is known to have changed."""
    top = top_of(call.root)
    if top is None or not inactive:
        return []
    last = call.shared(_LastComparison, call.root)
    inputs = [] if base else await call.in_thread(_inputs_of_comparison, top, inactive)
    if not inputs or inputs != last.inputs:
        try:
            changed = set(await _ask_git(call, inactive, base))
        except Refusal:
            return []
        last.inputs, last.positions = inputs, [index for index, code in enumerate(inactive) if code in changed]
    return [inactive[index] for index in last.positions]


def _inputs_of_comparison(top: Path, inactive: Sequence[InactiveCode]) -> list[object]:
    """All that the answer depends on."""
    folder = git_folder(top)
    inputs: list[object] = [bare_stamp(f"{folder}/{name}") for name in _WRITTEN_WHEN_HEAD_MOVES]
    for file, in_file in groupby(inactive, attrgetter("file")):
        parts = list(in_file)
        is_whole_file = parts[0].lines is None
        inputs += [file, stamp(file)] if is_whole_file else [file, *texts_of(parts, saved_text(file) or "")]
    return inputs


async def _ask_git(call: Call, inactive: Sequence[InactiveCode], base: str | None) -> list[InactiveCode]:
    names = {f"{call.root}/{name}": name for name in await git.changed_files(call, base)}
    found = [code for code in inactive if code.file in names and code.lines is None]
    parts: dict[str, list[InactiveCode]] = {}
    for code in inactive:
        if code.file in names and code.lines:
            parts.setdefault(code.file, []).append(code)
    if parts:
        before = await git.texts_at(call, await git.fork_point(call, base), [names[file] for file in parts])
        for file, in_file in parts.items():
            found += new_among(in_file, saved_text(file) or "", before.get(names[file], ""))
    return found


def new_among(parts: Sequence[InactiveCode], text: str, earlier: str) -> list[InactiveCode]:
    """The parts of one file's `text` that its `earlier` text lacks. Code that was only moved or indented is not new."""
    known = "".join(earlier.split())
    return [code for code, own in zip(parts, texts_of(parts, text), strict=True) if own not in known]


def texts_of(parts: Sequence[InactiveCode], text: str) -> list[str]:
    """That of each part, without white space."""
    lines = text.split("\n")
    ranges = [code.lines or (1, len(lines)) for code in parts]
    return ["".join(word for line in lines[first - 1 : last] for word in line.split()) for first, last in ranges]


def verdict_suffix(root: Path, changed: Sequence[InactiveCode]) -> str:
    places = listed((code.described(root) for code in changed), _LISTED_CHARACTERS)
    return f"; changed code was never compiled: {places}" if changed else ""
