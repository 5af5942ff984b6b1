"""rustc's word on a rename: it builds, and where the analyzer could not see, the item keeps exactly its uses."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import Unloadable
from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.dev.navigation.examples import examples_in
from rust_ai_native.adapters.dev.navigation.renaming.configurations import BuildVariant, BuildVariants, variants_for
from rust_ai_native.adapters.dev.navigation.renaming.doc_harness import ExampleId, doubtful_examples
from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite, Splice, Spot
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.dev.navigation.renaming.trials import Trial
from rust_ai_native.adapters.shadow.session import Shadow, open_shadow
from rust_ai_native.adapters.source.declarations import ITEM_KINDS
from rust_ai_native.supervisor.tools.call import Call

_NOTE = "being renamed"
_SIGNS_OF_CAPTURE = frozenset(
    {"unreachable_patterns", "unconditional_recursion", "ambiguous_glob_reexports", "hidden_glob_reexports"}
)
_NEEDS_NIGHTLY = "E0554"
_SHOWN = 5


class CompilerReport(Struct):
    not_compiled: list[str] = []
    warnings: list[str] = []
    compiled_files: set[Path] = set()
    compiled_examples: set[ExampleId] = set()


async def compile_rename(call: Call, plan: RenamePlan) -> CompilerReport:
    """Refuses a rename that fails. Uses that only rustc can see are added to the plan."""
    variants = await call.in_thread(variants_for, call, await select_workspace(call), plan)
    plan.is_in_doubt |= bool(variants.disabled)
    if plan.is_local and variants.disabled:
        _rename_disabled_variable(plan, variants.disabled)
    report = None
    while report is None:
        report = await _compile_under_each(call, plan, variants.builds)
    compiled_examples = _spans_of(plan, report.compiled_examples)
    plan.unresolved = [
        spot
        for spot in plan.unresolved
        # A mention in a doc example that still compiles means something else.
        if not plan.rewrite.touches(spot) and not any(spot.start in span for span in compiled_examples[spot.path])
    ]
    report.not_compiled += _never_compiled(plan, variants, report)
    return report


async def _compile_under_each(call: Call, plan: RenamePlan, variants: list[BuildVariant]) -> CompilerReport | None:
    """`None` if a later variant added edits, which the earlier ones have then not seen."""
    report, pending = CompilerReport(), list(variants)
    is_complete = True
    while pending:
        variant, edits = pending.pop(0), _size(plan.rewrite)
        if not await _compile_under(call, plan, variant, report):
            pending += variant.parts
        if variant.label and _size(plan.rewrite) > edits:
            is_complete = False
    return report if is_complete else None


def _never_compiled(plan: RenamePlan, variants: BuildVariants, report: CompilerReport) -> list[str]:
    doubtful = {*plan.unresolved, *plan.new_spots}
    beyond = {
        f"{plan.file(spot.path)}, under cfg({options})": spot.path
        for spot, options in variants.out_of_reach.items()
        if spot in doubtful or plan.rewrite.touches(spot)
    }
    unread = plan.rewrite.replacements.keys() - report.compiled_files - set(beyond.values())
    return [*beyond, *sorted(plan.file(path) for path in unread if path.suffix != ".md")]


def _rename_disabled_variable(plan: RenamePlan, disabled: set[Spot]) -> None:
    """rustc lists no variable's uses. So in disabled code one is renamed only if neither name has another meaning."""
    if plan.has_namesakes or plan.new_spots:
        place = plan.where(min(disabled))
        reason = f"{place} is under a `cfg` that is off, and one of the names has a second meaning in this function"
        raise plan.refusal(f"{reason}; rename it by hand")
    saved = plan.rewrite.saved
    spots = [spot for spot in disabled if not saved[spot.path].endswith((".", "::"), 0, spot.start)]
    plan.by_name += plan.rewrite.rename((spot for spot in spots if plan.old_spots[spot] == "code"), plan.new_name)


async def compile_formatted(call: Call, plan: RenamePlan, texts: Mapping[Path, str]) -> None:
    """rustfmt also reorders imports and modules, so what it made of the files is compiled too."""
    formatted = Rewrite(plan.rewrite.saved, plan.rewrite.moves)
    for path, text in texts.items():
        formatted.add(path, Splice(0, len(formatted.saved[path]), text))
    async with open_shadow(call) as shadow:
        before = await Trial(plan, Rewrite(formatted.saved), {}).run(shadow)
        after = await Trial(plan, formatted, {}).run(shadow)
    if errors := after.beyond(before, "error"):
        raise plan.refusal(f"it would not build once it is formatted:{_listed(after, errors)}")


async def _compile_under(call: Call, plan: RenamePlan, variant: BuildVariant, report: CompilerReport) -> bool:
    """False if the saved files do not build that way."""
    call.state.activity = f"compiling with {variant.label}" if variant.label else "compiling"
    try:
        async with open_shadow(call, build=variant.build) as shadow:
            return await _Compilation(plan, variant, shadow, report).run()
    except Unloadable as error:
        if not variant.label:
            raise
        report.not_compiled.append(f"{variant.label}, which cargo cannot load: {str(error).splitlines()[0]}")
        return False


class _Compilation:
    def __init__(self, plan: RenamePlan, variant: BuildVariant, shadow: Shadow, report: CompilerReport) -> None:
        self._plan = plan
        self._variant = variant
        self._shadow = shadow
        self._report = report
        self._unedited = Rewrite(plan.rewrite.saved)
        self._examples = doubtful_examples(plan)

    async def run(self) -> bool:
        plan, report = self._plan, self._report
        before = await self._before()
        is_whole = self._builds_whole(before)
        marks = self._deprecations() if plan.is_in_doubt else []
        used_before = await self._uses(self._unedited, marks) if marks else set()
        plan.rewrite.rename(used_before.intersection(plan.unresolved), plan.new_name)
        after = await self._after(before)
        warnings = [said for said in after.beyond(before, "warning") if not after.is_in_a_harness(said)]
        if captures := [said for said in warnings if said.code in _SIGNS_OF_CAPTURE]:
            raise plan.refusal(f"a name would change its meaning, as rustc warns:{_listed(after, captures)}")
        if marks:
            self._require_same_uses(used_before, await self._uses(plan.rewrite, marks))
        report.warnings += [line for said in warnings if (line := _line(after, said)) not in report.warnings]
        report.compiled_files.update(filter(after.compiled, plan.rewrite.replacements))
        report.compiled_examples |= after.compiled_examples()
        return is_whole

    async def _before(self) -> Trial:
        """Examples that do not compile as they are, for want of a feature or in our wrapping, are left out."""
        while True:
            before = await self._trial(self._unedited)
            errors = [said for said in before.outcome.errors if before.is_in_a_harness(said)]
            if not errors:
                return before
            broken = set(map(before.example_of, errors)) - {None}
            self._examples = {name: crate for name, crate in self._examples.items() if broken and name not in broken}

    def _builds_whole(self, before: Trial) -> bool:
        """Old errors hide new ones in their own crate and in those that depend on it."""
        plan = self._plan
        errors = before.outcome.errors
        files = [path for path in plan.rewrite.replacements if path in plan.modules and path.suffix == ".rs"]
        if not errors or all(map(before.compiled, files)):
            return True
        # Benchmarks often need a nightly compiler, and that should not stand in the way.
        nightly_files = {said.file for said in errors if said.code == _NEEDS_NIGHTLY}
        errors = [said for said in errors if said.file not in nightly_files]
        if errors and not self._variant.label:
            raise plan.refusal(f"the workspace does not build even now; first fix:{_listed(before, errors)}")
        if errors and not self._variant.parts:
            self._report.not_compiled.append(f"{self._variant.label}, which fails already: {_line(before, errors[0])}")
        return False

    async def _after(self, before: Trial) -> Trial:
        """An error that names the old name, at a place that still spells it, shows one more use."""
        plan = self._plan
        names_it = re.compile(rf"`[^`]*\b{re.escape(plan.old_name)}\b[^`]*`")
        while errors := (after := await self._trial(plan.rewrite)).beyond(before, "error"):
            missed = []
            for said in errors:
                left = [
                    spot for spot in after.spots_in(said) if spot in plan.old_spots and not plan.rewrite.touches(spot)
                ]
                if left and names_it.search(f"{said.message} {said.label}"):
                    missed.append(left[0])
            if not plan.rewrite.rename(missed, plan.new_name):
                under = f" with {self._variant.label}" if self._variant.label else ""
                raise plan.refusal(f"it would not build{under}:{_listed(after, errors)}")
        return after

    def _deprecations(self) -> list[tuple[Path, Splice]]:
        marks = []
        for spot in self._plan.definitions:
            node = self._plan.declaration(spot)
            if ITEM_KINDS.get(node.type) in ("item", "field") and node.type != "macro_definition":
                start = len(self._plan.rewrite.saved[spot.path].encode()[: node.start_byte].decode())
                marks.append((spot.path, Splice(start, start, f'#[deprecated(note = "{_NOTE}")] ')))
        return marks

    async def _uses(self, rewrite: Rewrite, marks: list[tuple[Path, Splice]]) -> set[Spot]:
        """The spots that rustc reports as uses of the item, once that is deprecated."""
        marked = rewrite.copy()
        for path, mark in marks:
            marked.add(path, mark)
        trial = await self._trial(marked)
        uses = set()
        for said in trial.outcome.diagnostics:
            # A type's fields and variants inherit the mark, and are reported under their own names.
            named = re.search(rf"(\w+)`: {_NOTE}", said.message) if said.code == "deprecated" else None
            name = self._plan.old_name if rewrite is self._unedited else self._plan.new_name.removeprefix("r#")
            if named and named[1] == name and (spots := trial.spots_in(said)):
                is_a_field_value = re.match(rf"(?:r#)?{re.escape(name)}\s*:(?!:)", said.source)
                uses.add(spots[0] if is_a_field_value else spots[-1])
        return uses

    def _require_same_uses(self, before: set[Spot], after: set[Spot]) -> None:
        plan = self._plan
        for spot in sorted(after - before):
            if not plan.rewrite.touches(spot):
                raise plan.changed_meaning(spot, "to the renamed item")
        for spot in sorted(before - after):
            # Where a field's shorthand comes or goes, the use moves to the word beside it.
            span = plan.rewrite.edited(spot.path).span
            start, end = span(spot.start, spot.end)
            neighbours = (span(other.start, other.end) for other in after if other.path == spot.path)
            if not any(first <= end and start <= last for first, last in neighbours):
                raise plan.changed_meaning(spot, "to something other than the renamed item")

    async def _trial(self, rewrite: Rewrite) -> Trial:
        return await Trial(self._plan, rewrite, self._examples).run(self._shadow)


def _spans_of(plan: RenamePlan, examples: set[ExampleId]) -> defaultdict[Path, list[range]]:
    spans: defaultdict[Path, list[range]] = defaultdict(list)
    for path in {example.path for example in examples}:
        for index, example in enumerate(examples_in(plan.rewrite.saved[path], is_markdown=path.suffix == ".md")):
            if ExampleId(path, index) in examples:
                spans[path].append(range(example.start, example.end))
    return spans


def _size(rewrite: Rewrite) -> int:
    return sum(map(len, rewrite.replacements.values()))


def _listed(trial: Trial, diagnostics: list[Diagnostic]) -> str:
    lines = list(dict.fromkeys(_line(trial, said) for said in diagnostics))
    more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    return "".join(f"\n- {line}" for line in [*lines[:_SHOWN], *more])


def _line(trial: Trial, said: Diagnostic) -> str:
    return " ".join(filter(None, [trial.place_of(said), said.code, said.message.partition("\n")[0]]))
