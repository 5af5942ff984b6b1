"""Applying the suggestions that clippy and rustc mark as machine-applicable.

Such a fix can still be wrong: an import that one build calls unused may be needed by another. So after each round of
fixes every configuration is compiled, and what broke one is taken back. A fix can also bring a new warning with a fix
of its own, and of two that overlap only one can go first, hence several rounds.
"""

import os
from itertools import accumulate
from pathlib import Path

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.freshness import review_builds
from rust_ai_native.adapters.cargo.messages import Diagnostic, Fix
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.lints import lint, linted_selections
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.project.documents import read_text
from rust_ai_native.adapters.project.editing import rewrite
from rust_ai_native.adapters.unchecked.drafts import inactive_texts
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

_MOST_ROUNDS = 8
_UNUSED = ("unused_imports", "unused_mut", "unused_variables", "unused_extern_crates")

_Kind = tuple[str | None, str]
"""A file and a lint."""
_Replacement = tuple[int, int, str]
"""The offsets of a range of a file's text, and what takes its place."""


async def apply_fixes(call: Call, selection: Selection, changes: Changes) -> None:
    warnings, errors = await _compile(call, selection)
    if errors:
        raise Refusal(f"the code does not compile: {_described(errors[0])}")
    fixed: set[str] = set()
    harmful: dict[_Kind, Diagnostic] = {}  # The fixes that were taken back, with the error that followed them.
    count, one_at_a_time = 0, False
    try:
        for _ in range(_MOST_ROUNDS):
            chosen = [each for each in warnings if _certain_fixes(each) and _kind(each) not in harmful]
            if one_at_a_time:
                chosen = [each for each in chosen if _kind(each) == _kind(chosen[0])]
            round_ = _Round(call, selection)
            try:
                if not (applied := round_.apply(chosen)):
                    break
                remaining, errors = await _compile(call, selection)
            except BaseException:
                round_.take_back()
                raise
            if errors:
                round_.take_back()
                suspects = _suspects(applied, errors)
                one_at_a_time = not suspects
                harmful |= dict.fromkeys(suspects, errors[0])
            else:
                warnings, count, one_at_a_time = remaining, count + len(applied), False
                fixed.update(round_.files())
    finally:
        changes.add(f"{count} warning(s) fixed", *fixed)
    if harmful:
        (file, lint_name), error = next(iter(harmful.items()))
        raise Refusal(f"the fix of {lint_name} in {file} was taken back, as it broke the build: {_described(error)}")
    if errors:
        raise Refusal(f"some fixes were taken back, as they broke the build: {_described(errors[0])}")


async def _compile(call: Call, selection: Selection) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The warnings that it is safe to fix, and the errors of the first build that fails."""
    await call.in_thread(review_builds, call, selection.workspace)
    warnings = []
    for each in linted_selections(call, selection):
        linted = await lint(call, each, tolerant=True, keep_going=True)
        if not linted.passed:
            return [], linted.diagnostics
        warnings += linted.diagnostics
    for configuration in load_settings(call.root).configurations:
        if configuration.run != "clippy":
            other = selection.under(configuration)
            built = await run_build(call, other.workspace, CargoBuild("check", [*other.flags(), *other.target_flags()]))
            if not built.passed:
                return [], built.messages.errors
    # What this build calls unused may be used by code that no build here compiles, and nothing would show the break.
    unused = {each.file or "" for each in warnings if each.code.startswith(_UNUSED)}
    selections = [selection, *map(selection.under, load_settings(call.root).configurations)]
    doubtful = await call.in_thread(inactive_texts, call, selections, unused) if unused else {}
    return [each for each in warnings if not (each.file in doubtful and each.code.startswith(_UNUSED))], []


def _suspects(applied: list[Diagnostic], errors: list[Diagnostic]) -> set[_Kind]:
    """The kinds of fix to blame, if that is plain: the only one applied, or the only one in a file that broke."""
    kinds = set(map(_kind, applied))
    if len(kinds) == 1:
        return kinds
    by_file = [{kind for kind in kinds if kind[0] == error.file} for error in errors]
    return {kind for in_file in by_file if len(in_file) == 1 for kind in in_file}


class _Round:
    """Fixes that are applied together, and can be taken back together."""

    def __init__(self, call: Call, selection: Selection) -> None:
        self._call = call
        self._top = Path(selection.workspace.workspace_root)
        self._build_output = (selection.workspace.target_directory, str(selection.workspace.built))
        self._contents: dict[Path, tuple[bytes, bytes]] = {}
        """Of each file that was written: before and after."""

    def apply(self, warnings: list[Diagnostic]) -> list[Diagnostic]:
        """Gives those whose fixes were applied."""
        by_file: dict[Path, list[Diagnostic]] = {}
        for warning in warnings:
            path = Path(os.path.realpath(self._top / (warning.file or "")))
            if path.is_relative_to(self._call.root) and not any(map(path.is_relative_to, self._build_output)):
                by_file.setdefault(path, []).append(warning)
        applied = []
        for path, in_file in by_file.items():
            before = path.read_bytes()
            text, fixed = with_fixes(read_text(path), in_file)
            if fixed:
                rewrite(path, text)
                self._contents[path] = before, path.read_bytes()
                applied += fixed
        return applied

    def take_back(self) -> None:
        """A file that someone has edited meanwhile is theirs."""
        for path, (before, after) in self._contents.items():
            if path.exists() and path.read_bytes() == after:
                write_atomic(path, before)

    def files(self) -> list[str]:
        return [str(path.relative_to(self._call.root)) for path in self._contents]


def with_fixes(text: str, warnings: list[Diagnostic]) -> tuple[str, list[Diagnostic]]:
    """A file's text with the fixes that do not overlap, and the warnings that those are for."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    taken = bytearray(len(text) + 2)
    replacements: list[_Replacement] = []
    fixed = []
    for warning in warnings:
        edits = [edit for fix in _certain_fixes(warning) for edit in fix.edits]
        # The file may have been edited since it was compiled.
        is_current = lines[warning.line - 1 : warning.line] == [warning.source_line]
        if not is_current or any(edit.file != warning.file or edit.end_line > len(lines) for edit in edits):
            continue
        own = sorted(
            {
                (starts[edit.line - 1] + edit.character, starts[edit.end_line - 1] + edit.end_character, edit.text)
                for edit in edits
            }
        )
        overlaps_itself = any(first[1] > second[0] for first, second in zip(own, own[1:], strict=False))
        if own and not overlaps_itself and not any(1 in taken[start : end + 1] for start, end, _ in own):
            for start, end, _ in own:
                taken[start : end + 1] = b"\1" * (end + 1 - start)
            replacements += own
            fixed.append(warning)
    pieces, position = [], 0
    for start, end, new in sorted(replacements):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]]), fixed


def _certain_fixes(warning: Diagnostic) -> list[Fix]:
    return [fix for fix in warning.fixes if fix.certain]


def _kind(warning: Diagnostic) -> _Kind:
    return warning.file, warning.code


def _described(error: Diagnostic) -> str:
    return f"{error.file}:{error.line}: {error.message}" if error.file else error.message
