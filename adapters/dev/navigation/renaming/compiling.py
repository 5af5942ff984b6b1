"""rustc's word on a rename, in at most three builds: of the saved files, the renamed ones, and the final ones.

The third is needed only if rustfmt changed a file, or if the second one's errors pointed at further uses.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.dev.navigation.renaming.edits import Spot
from rust_ai_native.adapters.dev.navigation.renaming.files import formatted_texts
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.session import Shadow, open_shadow
from rust_ai_native.supervisor.tools.call import Call

_SIGNS_OF_CAPTURE = frozenset(
    {"unreachable_patterns", "unconditional_recursion", "ambiguous_glob_reexports", "hidden_glob_reexports"}
)
_SHOWN = 5


class CompiledRename(Struct, frozen=True):
    texts: dict[Path, str]
    """The final text of each edited file, by its old path."""
    unread: list[Path]
    """Those of them that no build which passed has read."""
    warnings: list[str]


async def compile_rename(call: Call, plan: RenamePlan) -> CompiledRename:
    """Refuses a rename that fails. Uses that only rustc can see are added to the plan."""
    call.state.activity = "compiling"
    async with open_shadow(call) as shadow:
        before = _Build(plan, await shadow.check({}))
        if before.outcome.errors and not before.has_compiled(plan.definitions[0].path):
            raise plan.refusal(
                f"the workspace does not build even now; first fix:{before.listed(before.outcome.errors)}"
            )
        edited = {path: plan.rewrite.edited(path).text for path in plan.rewrite.replacements}
        after = await _build(shadow, plan, edited)
        if errors := after.beyond(before, "error"):
            missed = [spot for error in errors for spot in _missed_use(plan, after.path_of(error), error)]
            if not plan.rewrite.rename(missed, plan.new_name):
                raise plan.refusal(f"it would not build:{after.listed(errors)}")
        texts = await formatted_texts(call, plan)
        if texts != edited:
            after = await _build(shadow, plan, texts)
    if errors := after.beyond(before, "error"):
        raise plan.refusal(f"it would not build:{after.listed(errors)}")
    warnings = after.beyond(before, "warning")
    if captures := [warning for warning in warnings if warning.code in _SIGNS_OF_CAPTURE]:
        raise plan.refusal(f"a name would change its meaning, as rustc warns:{after.listed(captures)}")
    unread = sorted(path for path in texts if not after.has_compiled(plan.rewrite.new_path(path)))
    return CompiledRename(texts, unread, after.lines(warnings))


class _Build:
    def __init__(self, plan: RenamePlan, outcome: Outcome) -> None:
        self.outcome = outcome
        self._plan = plan
        self._old_paths = {new: old for old, new in plan.rewrite.moves.items()}

    def has_compiled(self, path: Path) -> bool:
        return any(reader.passed for reader in self.outcome.readers(str(path)))

    def path_of(self, said: Diagnostic) -> Path:
        """The file of a message, by its path before the rename."""
        path = Path(self.outcome.path(said.file or ""))
        return self._old_paths.get(path, path)

    def beyond(self, before: "_Build", level: str) -> list[Diagnostic]:
        """Its errors or warnings, where it has more of one code in one file than `before`. Words do not count."""
        ours, old = ([each for each in build.outcome.diagnostics if each.level == level] for build in (self, before))
        added = Counter(map(self._kind, ours)) - Counter(map(self._kind, old))
        old_lines = {(self._kind(said), said.line) for said in old}
        more = [said for said in ours if self._kind(said) in added]
        return sorted(more, key=lambda said: (self._kind(said), said.line) in old_lines)

    def lines(self, diagnostics: list[Diagnostic]) -> list[str]:
        return list(dict.fromkeys(map(self._line, diagnostics)))

    def listed(self, diagnostics: list[Diagnostic]) -> str:
        lines = self.lines(diagnostics)
        more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
        return "".join(f"\n- {line}" for line in [*lines[:_SHOWN], *more])

    def _line(self, said: Diagnostic) -> str:
        place = f"{self._plan.file(self.path_of(said))}:{said.line}:{said.character}" if said.file else "cargo"
        return " ".join(filter(None, [place, said.code, said.message.partition("\n")[0]]))

    def _kind(self, said: Diagnostic) -> tuple[Path, str]:
        return self.path_of(said), said.code


async def _build(shadow: Shadow, plan: RenamePlan, texts: Mapping[Path, str]) -> _Build:
    drafts: dict[Path, str | bytes | None] = dict.fromkeys(plan.rewrite.moves)
    for path in plan.rewrite.files:
        drafts[plan.rewrite.new_path(path)] = texts[path] if path in texts else path.read_bytes()
    return _Build(plan, await shadow.check({plan.file(path): text for path, text in drafts.items()}))


def _missed_use(plan: RenamePlan, path: Path, error: Diagnostic) -> Iterator[Spot]:
    """An error that names the old name, at a place that still spells it, shows one more use."""
    if path not in plan.rewrite.saved:
        return
    if not re.search(rf"`[^`]*\b{re.escape(plan.old_name)}\b[^`]*`", f"{error.message} {error.label}"):
        return
    edited = plan.rewrite.edited(path)
    start, end = edited.offset(error.line, error.character), edited.offset(error.end_line, error.end_character)
    left = (spot for spot in plan.old_spots if spot.path == path and not plan.rewrite.touches(spot))
    if covered := [spot for spot in left if start < edited.span(spot.start, spot.end)[1] <= end]:
        yield min(covered)
