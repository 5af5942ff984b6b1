"""rustc's word on drafts: which errors count, and what it did not check.

The project's main build comes first. If that finds no error, the drafts are checked in each further build that can
tell something new: a `[[configuration]]` that compiles code which the main one leaves out, and the libraries without
the features that dev-dependencies lend them.
"""

from functools import partial
from typing import Literal

from msgspec import Struct

from rust_ai_native.adapters.cargo.dev_features import without_dev_dependencies
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.oracle import modules
from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic
from rust_ai_native.adapters.oracle.spelling import Spelling
from rust_ai_native.adapters.oracle.validation.arguments import Engine
from rust_ai_native.adapters.oracle.validation.blame import assign_blame, diagnostics_in
from rust_ai_native.adapters.oracle.validation.drafts import Drafts
from rust_ai_native.adapters.oracle.validation.probes import Probes
from rust_ai_native.adapters.shadow.missing import has_failed_build_code
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.session import Shadow
from rust_ai_native.adapters.unchecked.drafts import cover_drafts
from rust_ai_native.adapters.unchecked.gaps import gap_lines
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.meanwhile import meanwhile

_BEHIND_OLD_ERRORS = "lints and dependent crates, behind the old errors"
_UNDECLARED_INPUT = "if plain cargo passes, the build reads a file that was not copied; list it in `[build] inputs`"
_WITHOUT_DEV_FEATURES = "without the features of dev-dependencies"


class Compiled(Struct):
    """An engine's answer."""

    engine: Engine
    diagnostics: list[ReportedDiagnostic] = []
    lacking: Literal["running", "refused"] | None = None
    """The status to give in place of green, if some file was not checked. The first of `not_checked` says why."""
    not_checked: list[str] = []
    preexisting: list[ReportedDiagnostic] = []
    degraded: bool = False
    declared_in: list[str] = []
    """The files that were given a `mod` which they lack."""
    failed_build: str = ""
    """Words for the further build that found the errors."""
    verdict_suffix: str = ""

    @property
    def errors(self) -> list[ReportedDiagnostic]:
        return [each for each in self.diagnostics if each.category == "error"]


async def compile_drafts(call: Call, shadow: Shadow, drafts: Drafts) -> Compiled:
    main = shadow.selection
    configured = [main.under(each) for each in load_settings(call.root).configurations]
    async with meanwhile(call, partial(gap_lines, call, [main, *configured])) as project_gaps:
        compiled = await _in_each_build(call, shadow, drafts)
        # Code that no build compiles may use what the drafts change.
        if not compiled.errors and not compiled.lacking:
            compiled.not_checked += await project_gaps()
    return compiled


async def _in_each_build(call: Call, shadow: Shadow, drafts: Drafts) -> Compiled:
    outcome, texts = await check_declared(call, shadow, drafts)
    builds = _Builds(call, list(drafts.judged), texts)
    compiled, given = builds.compiled, drafts.texts
    compiled.declared_in = [file for file, text in texts.items() if text != given.get(file)]
    if not await builds.add(shadow, outcome, "") or compiled.lacking:
        return compiled

    overlays = {file: text for file, text in texts.items() if file not in drafts.judged}
    judged = {file: texts.get(file, text) for file, text in drafts.judged_texts(call.root).items()}
    cover = await cover_drafts(call, shadow.selection, judged, overlays=overlays)
    further = {f"in the configuration `{each.name}`": shadow.selection.under(each) for each in cover.configurations}
    if _is_outside_tests(call, outcome, builds.files) and await shadow.needs_plain_build():
        further[_WITHOUT_DEV_FEATURES] = without_dev_dependencies(shadow.selection)
    for words, selection in further.items():
        other = await shadow.under(selection)
        if not await builds.add(other, await other.check(texts), words) or compiled.lacking:
            return compiled

    if builds.unread:
        compiled.lacking = "refused"
        compiled.not_checked = [*map(_never_compiled, builds.unread), *cover.lines]
        return compiled
    compiled.not_checked += cover.lines
    compiled.verdict_suffix = cover.verdict_suffix
    if skipped := [each.name for each in load_settings(call.root).configurations if each not in cover.configurations]:
        compiled.not_checked.append(f"configuration(s) {some_of(skipped)}, which the floor runs")
    if shadow.too_large:
        folders = some_of([Spelling(call.root, "/").file(path) for path in shadow.too_large])
        compiled.not_checked.append(f"{folders}: too large to copy; if a macro reads it, list it in `[build] inputs`")
    return compiled


async def check_declared(call: Call, shadow: Shadow, drafts: Drafts) -> tuple[Outcome, dict[str, str]]:
    """Cargo's verdict, with a `mod` for each file that needs one; and the texts that it was given.

    A new file in `src/` may be meant for the library or for the program. It is judged where it has fewer errors.
    """
    texts = drafts.texts
    outcome = await shadow.check(texts)
    undeclared = [file for file in drafts.judged if not outcome.readers(str(call.root / file))]
    first, second = (_with_declarations(call, texts, undeclared, choice) for choice in (0, 1))
    if first == texts:
        return outcome, texts

    def errors(checked: Outcome) -> int:
        return sum(each.is_error for each in diagnostics_in(call, checked, undeclared))

    outcome = await shadow.check(first)
    if errors(outcome) and second != first and errors(other := await shadow.check(second)) < errors(outcome):
        return other, second
    return outcome, first


def _with_declarations(call: Call, texts: dict[str, str], files: list[str], choice: int) -> dict[str, str]:
    declared = dict(texts)
    for file in files:
        declared |= modules.declarations(call.root, file, declared, choice)
    return declared


class _Builds:
    """Gathers what each build says of the judged files."""

    def __init__(self, call: Call, files: list[str], texts: dict[str, str]) -> None:
        self.files = files
        self.unread = files
        """Those that no build so far has compiled."""
        self.compiled = Compiled("rustc")
        self._call = call
        self._texts = texts

    async def add(self, shadow: Shadow, outcome: Outcome, words: str) -> bool:
        """Say whether the files are free of errors in this build. `words` name it, unless it is the main one."""
        call, compiled = self._call, self.compiled
        spelling = Spelling(call.root, outcome.tree.workspace, self.files[0])
        blame = await assign_blame(call, shadow, outcome, self.files)
        counted = list(map(spelling.of, blame.counted))
        errors = [each for each in counted if each.category == "error"]
        # A build with fewer features warns of unused code that the main build uses.
        is_first_to_read = any(outcome.readers(str(call.root / file)) for file in self.unread)
        warnings = [each for each in counted if each.category != "error" and is_first_to_read]
        compiled.diagnostics = errors + _merged(compiled.diagnostics, warnings)
        compiled.preexisting = _merged(compiled.preexisting, list(map(spelling.of, blame.old)))
        if errors:
            compiled.failed_build = words
            return False
        probes = Probes(shadow, call.root, outcome, self._texts)
        self.unread = [file for file in self.unread if await probes.is_left_out(file)]
        if bypassed := [file for file in self.files if outcome.reads_original(str(call.root / file))]:
            compiled.lacking, compiled.not_checked = "refused", list(map(_read_past_the_shadow, bypassed))
        elif not outcome.passed:
            await self._note_old_errors(probes, spelling.of(blame.old[0]), words)
        return True

    async def _note_old_errors(self, probes: Probes, first: ReportedDiagnostic, words: str) -> None:
        compiled = self.compiled
        candidates = [file for file in self.files if file not in self.unread and words != _WITHOUT_DEV_FEATURES]
        if hidden := await probes.hidden(candidates):
            fix = f"{words and f' {words}'}; first fix {first.lines()[0]}"
            compiled.not_checked = [f"rustc did not get to `{file}`{fix}" for file in hidden]
            compiled.not_checked += [_UNDECLARED_INPUT] if has_failed_build_code(probes.outcome.errors) else []
            compiled.lacking, compiled.degraded = "refused", True
        elif _BEHIND_OLD_ERRORS not in compiled.not_checked:
            compiled.not_checked.append(_BEHIND_OLD_ERRORS)


def _merged(known: list[ReportedDiagnostic], more: list[ReportedDiagnostic]) -> list[ReportedDiagnostic]:
    places = {(each.file, each.line, each.character, each.message) for each in known}
    return known + [each for each in more if (each.file, each.line, each.character, each.message) not in places]


def _is_outside_tests(call: Call, outcome: Outcome, files: list[str]) -> bool:
    """Whether one of the files may be part of a library or a program."""
    readers = [attempt for file in files for attempt in outcome.readers(str(call.root / file))]
    return any(not each.is_test and not each.is_example for each in readers)


def _never_compiled(file: str) -> str:
    return (
        f"cargo does not compile `{file}`: a `cfg`, a target's required features or the settings turn it off, or it is "
        "in no crate of the workspace, or only as text; pass the `features` that it needs, or name its own workspace "
        "as `root`"
    )


def _read_past_the_shadow(file: str) -> str:
    return (
        f"rustc reads the saved `{file}` by an absolute path, or through `paths` or a vendored source in cargo's "
        "configuration, so no draft can stand in for it; save the file and use `cargo_check`"
    )
