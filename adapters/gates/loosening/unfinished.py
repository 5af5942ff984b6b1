"""New code that passes every gate and proves nothing: a test that cannot fail, and a `todo!()`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rust_ai_native.adapters.gates.loosening.assertions import CASE, PANICS, UNWRAPS
from rust_ai_native.adapters.gates.loosening.helpers import called_in
from rust_ai_native.adapters.gates.loosening.inventory import WrittenTest
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.weakening import Asserting, is_vacuous

_STUBS = ("todo", "unimplemented")
_ENDS_WELL = ("Ok", "(", "(", ")", ")")


def checks_nothing(test: WrittenTest, side: Asserting) -> bool:
    """It has no assertion that can fail and no `unwrap`, nor has a helper that it calls, and it returns no result."""
    assertions = [each for each in side.inlined(side.assertions) if each.kind != CASE]
    if any(each.kind != "macro" or not is_vacuous(each, side) for each in assertions):
        return False
    helpers = filter(None, (side.helpers.definition(test.file, name) for name in called_in(test.words)))
    in_helpers = {word for helper in helpers for word in side.helpers.reached_from(helper.file, helper.words)}
    helper_checks = any("assert" in word or word in PANICS for word in in_helpers)
    returns_a_result = "->" in test.item.trees and test.words[-len(_ENDS_WELL) :] != _ENDS_WELL
    return not (helper_checks or returns_a_result or {*test.words, *in_helpers}.intersection(UNWRAPS))


def new_stubs(before: ProjectRevision, now: ProjectRevision, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with its file. One that moved with its function is not new."""
    left = Counter(stub for _, stub in _stubs_in(before, files))
    for file, stub in _stubs_in(now, files):
        left[stub] -= 1
        if left[stub] < 0:
            yield file, stub


def _stubs_in(revision: ProjectRevision, files: Sequence[str]) -> Iterator[tuple[str, str]]:
    for file in (each for each in files if any(name in (revision.text(each) or "") for name in _STUBS)):
        for item in revision.items(file):
            if not item.is_nested and not item.holds_items:
                pairs = zip(item.words, item.words[1:], strict=False)
                yield from ((file, f"`{a}!()` in {item.title}") for a, b in pairs if a in _STUBS and b == "!")
