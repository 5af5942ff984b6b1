"""Whether rustc's silence about a file means anything. Where in doubt, a fault is planted to see if it is reported."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.oracle import modules
from rust_ai_native.adapters.oracle.arguments import text_of
from rust_ai_native.adapters.shadow.outcome import Attempt, Outcome
from rust_ai_native.adapters.shadow.session import Shadow
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.supervisor.text import saved_text

# Borrows are checked after names and types, so where rustc reports this planted fault it has reported the file's own.
_BORROW = "\n#[cfg({})] const _: () = {{ fn _probe(a: &mut u8) -> [&mut u8; 2] {{ [&mut *a, &mut *a] }} }};"
_BORROWS = _BORROW.format("test") + _BORROW.format("not(test)")
_IN_TESTS, _OUTSIDE_TESTS = 1, 2
"""The line of each of those, counted from the file's last."""


class Probes(Struct, frozen=True):
    shadow: Shadow
    root: Path
    outcome: Outcome
    texts: Mapping[str, str]
    """What stood in for the disk when cargo gave `outcome`."""

    async def is_left_out(self, file: str) -> bool:
        """Whether a build that passed made no code of the file: rustc also lists what it reads and then drops."""
        if not (readers := self._readers(file)):
            return self.outcome.passed
        if not all(each.passed for each in readers):
            return False
        if not (self._may_be_off(file, readers) or self._may_be_text(file, readers)):
            return False
        # One file at a time, since this fault fails a crate that passed, and so hides the crates that depend on it.
        probed = await self._with([file], '\ncompile_error!("probe");')
        old = self.outcome.errors
        return all(error in old for error in probed.errors)

    async def hidden(self, files: list[str]) -> list[str]:
        """The files whose errors, if they had any, would be hidden by those of other files. It takes one build."""
        doubtful = {file: needed for file in files if (needed := self._probes_needed(file)) is not None}
        hidden = {file for file in files if not self._readers(file)}
        if doubtful:
            probed = await self._with(doubtful, _BORROWS)
            planted = [each for each in probed.errors if each.code == "E0499"]
            for file, needed in doubtful.items():
                path, last_line = str(self.root / file), self._text(file).count("\n") + 1
                reached = {each.line - last_line for each in planted if probed.path(each.file or "") == path}
                if reached.isdisjoint({_IN_TESTS, _OUTSIDE_TESTS}) or not needed <= reached:
                    hidden.add(file)
        return [file for file in files if file in hidden]

    def _probes_needed(self, file: str) -> set[int] | None:
        """Which of the planted faults rustc must report. `None` if the build already tells whether it got there."""
        if not (readers := self._readers(file)):
            return None
        builds_tests = "tests" in self.shadow.selection.build.targets
        needed = set()
        if builds_tests and any("test" in each.tokens for each in search.attributes(self._text(file))):
            needed.add(_IN_TESTS)
        if self.outcome.fails_without_tests(readers):
            needed.add(_OUTSIDE_TESTS)
        passed = {_IN_TESTS} if any(each.is_test for each in readers) else set()
        return None if needed <= passed and all(each.passed for each in readers) else needed

    def _may_be_off(self, file: str, readers: list[Attempt]) -> bool:
        """By a `#![cfg]` of its own."""
        is_tested = any(each.is_test for each in readers)
        conditions = [
            each for each in search.attributes(self._text(file)) if each.is_inner and each.name.startswith("cfg")
        ]
        return any("cfg" in each.tokens and not (is_tested and each.tokens[2:-1] == ["test"]) for each in conditions)

    def _may_be_text(self, file: str, readers: list[Attempt]) -> bool:
        """Whether `include_str!` or `include_bytes!` may be all that reads it."""
        if not modules.is_undeclared(self.root, file, self.texts):
            return False
        sources = {path for each in readers for path in self.outcome.files_of(each) if path.endswith(".rs")}
        texts = [*self.texts.values(), *(saved_text(Path(source)) or "" for source in sources)]
        naming = (text for text in texts if os.path.basename(file) in text)
        return any(not search.words(text).isdisjoint({"include_str", "include_bytes"}) for text in naming)

    async def _with(self, files: Iterable[str], fault: str) -> Outcome:
        return await self.shadow.check({**self.texts, **{file: self._text(file) + fault for file in files}})

    def _readers(self, file: str) -> list[Attempt]:
        return self.outcome.readers(str(self.root / file))

    def _text(self, file: str) -> str:
        return text_of(self.root, file, self.texts.get(file))
