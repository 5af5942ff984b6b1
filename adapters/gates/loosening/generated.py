"""Whether a macro or a build script changed in a way that could alter which tests there are."""

from collections import Counter
from collections.abc import Sequence

from rust_ai_native.adapters.gates.loosening.compiled import paired_members
from rust_ai_native.adapters.gates.loosening.helpers import Helpers, marks_a_test
from rust_ai_native.adapters.gates.loosening.items import SourceItem
from rust_ai_native.adapters.gates.loosening.lint_levels import LEVELS
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.syntax import Words, words_of

_UNDERSTOOD = (*LEVELS, "test", "ignore", "should_panic", "cfg", "doc", "path", "macro_use", "spec", "verifies", "skip")


def needs_build(before: ProjectRevision, now: ProjectRevision, changed: Sequence[str]) -> bool:
    if any(before.build_script(old) != now.build_script(new) for old, new in paired_members(before, now).pairs):
        return True
    files = [file for file in changed if file in before.routes]
    if any(_rests_on_a_macro(now, file) and not _rests_on_a_macro(before, file) for file in files):
        return True
    helpers = Helpers(before)
    old = [item for file in files for item in before.items(file) if not item.is_nested]
    new = [item for file in changed if file in now.routes for item in now.items(file) if not item.is_nested]
    still_there = Counter(item.words for item in new if not item.holds_items or item.kind == "macro")
    for item in old:
        if not item.holds_items or item.kind == "macro":
            still_there[item.words] -= 1
            if still_there[item.words] < 0 and _can_make_tests(before, helpers, item):
                return True

    # A new macro can hide an old one of its name, and a new attribute can do anything to the test under it.
    called = {item.name for item in old if item.kind == "macro"}
    defined = Counter(item.name for item in new if item.kind == "macro_rules")
    defined.subtract(item.name for item in old if item.kind == "macro_rules")
    tests = Pairing(filter(_is_test_or_module, old), filter(_is_test_or_module, new))
    tests.by_key(lambda item: (item.name, _foreign_attributes(item)))
    tests.by_key(lambda item: item.name)
    has_other_attributes = any(_foreign_attributes(was) != _foreign_attributes(item) for was, item in tests.pairs)
    return has_other_attributes or any(defined[name] > 0 for name in called)


def _rests_on_a_macro(revision: ProjectRevision, file: str) -> bool:
    """Only a build can then tell whether the file is compiled."""
    return file in revision.routes and all(route.through_macro for route in revision.routes[file])


def _can_make_tests(revision: ProjectRevision, helpers: Helpers, item: SourceItem) -> bool:
    is_test_code = revision.is_test_code(item.file, item.conditions)
    if item.kind not in ("macro", "macro_rules"):
        return not is_test_code and any(route.target.kind == ["proc-macro"] for route in revision.routes[item.file])
    definition = helpers.definition(item.file, item.name) if item.kind == "macro" else item
    words = set(definition.words if definition else ())
    if helpers.makes_tests(item.file, item.name) or "mod" in words or ("doc" in words and "expr" in words):
        return True
    if item.kind == "macro":
        return is_test_code and not item.holds_items
    return "item" in words or (is_test_code and "tt" in words)


def _is_test_or_module(item: SourceItem) -> bool:
    return item.kind == "mod" or any(marks_a_test(each.last_name) for each in item.annotations)


def _foreign_attributes(item: SourceItem) -> frozenset[tuple[str, Words]]:
    foreign = (each for each in item.annotations if each.last_name not in _UNDERSTOOD or each.name.endswith("::test"))
    return frozenset((each.name, words_of(each.arguments)) for each in foreign)
