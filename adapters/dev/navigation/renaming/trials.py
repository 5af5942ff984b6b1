"""Compiling one version of the workspace in the shadow, and finding the spots that rustc's messages point at."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from pathlib import Path

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.dev.navigation.renaming.doc_harness import ExampleId, harnesses
from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite, Spot
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.shadow.outcome import Outcome
from rust_ai_native.adapters.shadow.session import Shadow
from rust_ai_native.adapters.source.crate_files import CrateRoot


class Trial:
    """`rewrite` applied to the saved files, with these doc examples beside them."""

    outcome: Outcome

    def __init__(self, plan: RenamePlan, rewrite: Rewrite, examples: dict[ExampleId, CrateRoot]) -> None:
        self._plan = plan
        self._rewrite = rewrite.copy()
        self._harnesses = {harness.path: harness for harness in harnesses(rewrite, examples)}
        self._old_paths = {new: old for old, new in rewrite.moves.items()}
        self._line_starts = cache(self._find_line_starts)
        self._spots = cache(self._find_spots)

    async def run(self, shadow: Shadow) -> "Trial":
        rewrite = self._rewrite
        texts: dict[Path, str | bytes | None] = dict.fromkeys(rewrite.moves)
        for path in rewrite.files:
            is_edited = path in rewrite.replacements
            texts[rewrite.new_path(path)] = rewrite.edited(path).text if is_edited else path.read_bytes()
        texts |= {path: harness.text for path, harness in self._harnesses.items()}
        self.outcome = await shadow.check({self._plan.file(path): text for path, text in texts.items()})
        return self

    def compiled(self, path: Path) -> bool:
        """Whether a build that passed read the file, which is named by its old path."""
        return any(reader.passed for reader in self.outcome.readers(str(self._rewrite.new_path(path))))

    def compiled_examples(self) -> set[ExampleId]:
        passed = (harness for path, harness in self._harnesses.items() if self.compiled(path))
        return {example for harness in passed for example, _ in harness.lines.values()}

    def example_of(self, said: Diagnostic) -> ExampleId | None:
        """The doc example in which the message's place lies, if any."""
        harness = self._harnesses.get(self._path(said))
        return harness.lines[said.line][0] if harness and said.line in harness.lines else None

    def is_in_a_harness(self, said: Diagnostic) -> bool:
        return any(Path(self.outcome.path(file)) in self._harnesses for file in said.files)

    def beyond(self, before: "Trial", level: str) -> list[Diagnostic]:
        """Its errors or warnings, where it has more of one code in one file than `before`. Words do not count."""
        counts = Counter(map(self._kind, self._said(level)))
        counts.subtract(map(before._kind, before._said(level)))
        old_lines = {(before._kind(said), said.line) for said in before._said(level)}
        more = [said for said in self._said(level) if counts[self._kind(said)] > 0]
        return sorted(more, key=lambda said: (self._kind(said), said.line) in old_lines)

    def spots_in(self, said: Diagnostic) -> list[Spot]:
        """Those that the message's place covers, in order."""
        if (start := self._offset(said, said.line, said.character)) is None:
            return []
        end = self._offset(said, said.end_line, said.end_character) or start
        spots = self._spots(start[0])
        first, past = (bisect_left(spots, offset, key=lambda pair: pair[0]) for _, offset in (start, end))
        return [spot for _, spot in spots[first:past]]

    def place_of(self, said: Diagnostic) -> str:
        """As the user knows it: a doc example by its own file and line."""
        if not said.file:
            return "cargo"
        if self.example_of(said) and (found := self._offset(said, said.line, 0)):
            line = bisect_left(self._line_starts(found[0]), found[1] + 1)
            return f"the doc example at {self._plan.file(found[0])}:{line}"
        return f"{self._plan.file(self._path(said))}:{said.line}:{said.character}"

    def _said(self, level: str) -> Iterable[Diagnostic]:
        return (said for said in self.outcome.diagnostics if said.level == level)

    def _kind(self, said: Diagnostic) -> tuple[Path, str]:
        return self._path(said), said.code

    def _path(self, said: Diagnostic) -> Path:
        path = Path(self.outcome.path(said.file or ""))
        return self._old_paths.get(path, path)

    def _offset(self, said: Diagnostic, line: int, character: int) -> tuple[Path, int] | None:
        path = self._path(said)
        if harness := self._harnesses.get(path):
            example, offset = harness.lines.get(line, (None, 0))
            return (example.path, offset + character) if example else None
        if path not in self._rewrite.saved or not 0 < line < len(self._line_starts(path)):
            return None
        return path, self._line_starts(path)[line - 1] + character

    def _find_line_starts(self, path: Path) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self._rewrite.edited(path).text.split("\n")), initial=0))

    def _find_spots(self, path: Path) -> list[tuple[int, Spot]]:
        """Each with the offset of its last character in this version."""
        edited = self._rewrite.edited(path)
        return sorted((edited.span(s.start, s.end)[1] - 1, s) for s in self._plan.spots if s.path == path)
