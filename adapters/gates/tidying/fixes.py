"""Applying the suggestions that clippy and rustc mark as machine-applicable.

Such a fix can still be wrong: an import that one build calls unused may be needed by another. So after each round of
fixes every configuration is compiled. A round that breaks one is taken back, and the fixed files with errors are left
alone from then on. A fix can also bring a new warning with a fix of its own, and of two that overlap only one can go
first, hence several rounds.
"""

import os
from pathlib import Path

from rust_ai_native.adapters.cargo.build import CargoBuild, run_build
from rust_ai_native.adapters.cargo.freshness import review_builds
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.lints import lint, linted_selections
from rust_ai_native.adapters.gates.tidying.changes import Changes
from rust_ai_native.adapters.gates.tidying.suggestions import certain_edits, with_fixes
from rust_ai_native.adapters.project.changes import Stamp, differs, stamp
from rust_ai_native.adapters.project.editing import Original, read_for_edit
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.adapters.unchecked.drafts import inactive_texts
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import FileChanged
from rust_ai_native.supervisor.tools.call import Call

_MOST_ROUNDS = 8
_UNUSED = ("unused_imports", "unused_mut", "unused_variables", "unused_extern_crates")


async def apply_fixes(call: Call, selection: Selection, changes: Changes) -> None:
    compiled = await call.in_thread(_stamp_files, call)
    warnings, errors = await _compile(call, selection)
    if errors:
        raise Refusal(f"the code does not compile: {_described(errors[0])}")
    rounds: list[_Round] = []
    harmed: dict[str | None, Diagnostic] = {}  # The files whose fixes were taken back, with the error that followed.
    count = 0
    try:
        for _ in range(_MOST_ROUNDS):
            chosen = [each for each in warnings if certain_edits(each) and each.file not in harmed]
            rounds.append(round_ := _Round(call, selection, compiled))
            try:
                if not (applied := round_.apply(chosen)):
                    break
                fixed = await call.in_thread(_stamp_files, call)
                remaining, errors = await _compile(call, selection)
            except BaseException:
                round_.take_back()
                raise
            if errors:
                round_.take_back()
                files = {each.file for each in applied}
                # If the errors are all elsewhere, any of the fixes may be the cause.
                blamed = {error.file: error for error in reversed(errors) if error.file in files}
                harmed |= blamed or dict.fromkeys(files, errors[0])
            else:
                compiled, warnings, count = fixed, remaining, count + len(applied)
    finally:
        changes.add(f"{count} warning(s) fixed", *(file for each in rounds for file in each.files()))
        changes.skipped += dict.fromkeys(rounds[-1].skipped)
    # A file that changed earlier was compiled again in a later round, and then fixed.
    faults = [*rounds[-1].edited_meanwhile, *(fault for each in rounds for fault in each.not_taken_back)]
    for file, error in harmed.items():
        faults.append(f"the fixes in {file} were taken back, as the build broke: {_described(error)}")
    if faults:
        raise Refusal("; ".join(faults))


def _stamp_files(call: Call) -> dict[str, Stamp]:
    """Before a compile. A suggestion is about the text that rustc read, and fits no other."""
    return {file: stamp(file) for file in contents_of(call, [str(call.root)]).files}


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


class _Round:
    """Fixes that are applied together, and can be taken back together."""

    def __init__(self, call: Call, selection: Selection, compiled: dict[str, Stamp]) -> None:
        self._call = call
        self._top = Path(selection.workspace.workspace_root)
        self._build_output = (selection.workspace.target_directory, str(selection.workspace.built))
        self._stamps = compiled
        """Of the files from which the warnings came."""
        self._written: list[tuple[Original, bytes]] = []
        self.skipped: list[str] = []
        self.edited_meanwhile: list[str] = []
        self.not_taken_back: list[str] = []

    def apply(self, warnings: list[Diagnostic]) -> list[Diagnostic]:
        """Gives those whose fixes were applied."""
        by_file: dict[Path, list[Diagnostic]] = {}
        for warning in warnings:
            path = Path(os.path.realpath(self._top / (warning.file or "")))
            if path.is_relative_to(self._call.root) and not any(map(path.is_relative_to, self._build_output)):
                by_file.setdefault(path, []).append(warning)
        applied = []
        for path, in_file in by_file.items():
            if str(path) not in self._stamps:
                self.skipped.append(f"the fixes in {self._name(path)}, which git ignores or the build has just made")
                continue
            try:
                applied += self._apply_in(path, in_file)
            except FileChanged:
                self.edited_meanwhile.append(f"{self._name(path)} changed during the compile, so it was not fixed")
        return applied

    def _apply_in(self, path: Path, warnings: list[Diagnostic]) -> list[Diagnostic]:
        original = read_for_edit(path)
        if differs(str(path), self._stamps[str(path)], stamp(path)):
            raise FileChanged(path)
        result = with_fixes(original.text, warnings)
        for warning in result.skipped:
            self.skipped.append(f"{warning.code} at {self._name(path)}:{warning.line}, as its fix would drop a comment")
        if result.fixed:
            content = original.encoded(result.text)
            original.write(content)
            self._written.append((original, content))
        return result.fixed

    def take_back(self) -> None:
        """A file that someone has edited meanwhile is theirs, and so stays among the `files`."""
        for original, content in list(self._written):
            try:
                Original(original.path, content).write(original.content or b"")
                self._written.remove((original, content))
                restored = stamp(original.path)
                if original.path.read_bytes() == original.content:
                    self._stamps[str(original.path)] = restored  # It is again what the warnings came from.
            except FileChanged:
                name = self._name(original.path)
                self.not_taken_back.append(f"{name} changed after it was fixed, so its fixes were not taken back")

    def files(self) -> list[str]:
        return [self._name(original.path) for original, _ in self._written]

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._call.root))


def _described(error: Diagnostic) -> str:
    return f"{error.file}:{error.line}: {error.message}" if error.file else error.message
