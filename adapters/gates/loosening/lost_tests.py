"""The tests that ran and no longer do, and those that assert less."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rust_ai_native.adapters.gates.loosening.assertions import CASE, STEP, Assertion, rows_of
from rust_ai_native.adapters.gates.loosening.helpers import Helpers, attribute_words, marks_a_test
from rust_ai_native.adapters.gates.loosening.inventory import IGNORED, WrittenTest, tests_in
from rust_ai_native.adapters.gates.loosening.items import SourceItem
from rust_ai_native.adapters.gates.loosening.pairing import Pairing
from rust_ai_native.adapters.gates.loosening.results import Findings
from rust_ai_native.adapters.gates.loosening.revision import ProjectRevision
from rust_ai_native.adapters.gates.loosening.unfinished import checks_nothing
from rust_ai_native.adapters.gates.loosening.weakening import Asserting, compare_assertions, identity, lost_steps
from rust_ai_native.supervisor.quantities import some_of


class TestComparison:
    def __init__(self, before: ProjectRevision, now: ProjectRevision, findings: Findings) -> None:
        self._before, self._now = before, now
        self._old_helpers, self._new_helpers = Helpers(before), Helpers(now)
        self._findings = findings
        self._lost_assertions: list[tuple[str, str, Assertion]] = []
        self._gained_assertions: list[Assertion] = []
        self._stopped: dict[tuple[str, str, bool], list[WrittenTest]] = defaultdict(list)
        """By their file, the cause, and whether it is certain."""

    def compare(self, files: Sequence[str]) -> None:
        old = tests_in(self._before, self._old_helpers, files)
        tests = _paired(old, tests_in(self._now, self._new_helpers, files))
        for before, now in tests.pairs:
            self._compare_test(before, now)
        self._compare_helpers(files)
        for test in tests.added:
            self._note_new(test)

        # An assertion that another test has gained was only moved, and so was a test that holds nothing else.
        gained = {identity(each): len(each.guards) for each in self._gained_assertions}

        def was_moved(assertion: Assertion) -> bool:
            return identity(assertion) in gained and gained[identity(assertion)] <= len(assertion.guards)

        in_macros = _words_in_macros(self._now, files) - _words_in_macros(self._before, files) if tests.gone else set()
        for test in (each for each in tests.gone if each.running.truth is not False):
            side = _asserting(self._old_helpers, test)
            if side.assertions and all(map(was_moved, side.inlined(side.assertions))):
                self._findings.judged_tests.add(_function_name(test))
            elif test.name in in_macros:
                self._stopped[test.file, "it is inside a macro", False].append(test)
                self._findings.to_review.append((test.file, test.title))
            else:
                self._findings.judged_tests.add(_function_name(test))
                self._stopped[test.file, "removed", True].append(test)
        lost = defaultdict(list)
        for file, title, assertion in self._lost_assertions:
            if not was_moved(assertion):
                lost[file, title].append(assertion)
        self._findings.loosened += [(file, f"{title} lost {_counted(found)}") for (file, title), found in lost.items()]
        self._report_stopped()

    def _compare_test(self, before: WrittenTest, now: WrittenTest) -> None:
        if before.running.truth is False:
            return
        if before.name != now.name:
            self._findings.judged_tests.add(_function_name(before))
        obstacles = now.running.obstacles - before.running.obstacles
        if now.running.truth is False or obstacles:
            cause = ", ".join(sorted(map(_described, obstacles or now.running.obstacles)))
            self._stopped[now.file, cause, now.running.truth is False].append(now)
            if now.running.truth is False:
                self._findings.judged_tests.add(_function_name(before))
                return
        if "no_run" in (now.tags or set()) - (before.tags or set()):
            self._stopped[now.file, "`no_run`", True].append(now)
            return
        self._compare_failures(before, now)
        # With the same words, a `cfg` in it may have another value.
        if (before.words, before.cases) != (now.words, now.cases) or "cfg" in now.words:
            old, new = _asserting(self._old_helpers, before), _asserting(self._new_helpers, now)
            # An example is edited freely, and is held only to what it asserts.
            self._compare_bodies(now.title, old, new, lost_steps(old, new) if before.tags is None else [])

    def _compare_failures(self, before: WrittenTest, now: WrittenTest) -> None:
        old, new = before.expected_failure, now.expected_failure
        if new and (not old or old[0] != new[0]):
            self._findings.loosened.append((now.file, f"{now.title} gained `{new[0]}`"))
        elif old and new and len(new) < len(old):
            self._findings.loosened.append((now.file, f"{now.title} now accepts any panic"))
        elif old != new:
            self._findings.to_review.append((now.file, now.title))

    def _compare_bodies(self, title: str, old: Asserting, new: Asserting, steps: Sequence[Assertion] = ()) -> None:
        changes = compare_assertions(old, new)
        changes.lost += [] if changes.weakened else steps
        self._lost_assertions += [(new.file, title, each) for each in changes.lost]
        self._gained_assertions += changes.gained
        if changes.weakened:
            others = f" (and {len(changes.weakened) - 1} more)" if changes.weakened[1:] else ""
            self._findings.loosened.append((new.file, f"{title} {changes.weakened[0]}{others}"))
        elif changes.rewritten and not changes.lost:
            self._findings.to_review.append((new.file, title))

    def _compare_helpers(self, files: Sequence[str]) -> None:
        """One that only one side has is judged as part of the tests that call it."""
        helpers = Pairing(_helpers_in(self._before, files), _helpers_in(self._now, files))
        helpers.by_key(lambda item: (item.kind, item.name, item.words))
        helpers.by_key(lambda item: (item.file, item.scope, item.kind, item.name))
        helpers.by_key(lambda item: (item.kind, item.name))
        for before, now in helpers.pairs:
            if before.words == now.words:
                continue
            if before.kind == "macro_rules":
                self._compare_test_makers(before, now)
                if not (self._before.is_test_code(before.file, before.conditions) or _test_marks(before)):
                    continue
            self._compare_bodies(now.title, _helping(self._old_helpers, before), _helping(self._new_helpers, now))

    def _compare_test_makers(self, before: SourceItem, now: SourceItem) -> None:
        if not _test_marks(before):
            return
        added = Counter(attribute_words(now.words)) - Counter(attribute_words(before.words))
        if added["should_panic"]:
            self._findings.loosened.append((now.file, f"the tests of {now.name}! gained `should_panic`"))
        if added["ignore"] or added["cfg"] or _test_marks(now) < _test_marks(before):
            self._findings.doubtful.append((now.file, f"the tests of {now.name}! may no longer run"))

    def _note_new(self, test: WrittenTest) -> None:
        if test.item.kind == "fn":
            self._findings.written_tests.add(test.name)
        if IGNORED in test.running.obstacles and test.running.truth is False:
            self._findings.loosened.append((test.file, f"new {IGNORED} on {test.title}"))
        elif test.running.truth is not False and not test.expected_failure and "no_run" not in (test.tags or ()):
            side = _asserting(self._new_helpers, test)
            self._gained_assertions += side.inlined(side.found)
            if test.item.kind == "fn" and test.tags is None and checks_nothing(test, side):
                fault = "checks nothing" if test.words else "is empty"
                self._findings.unfinished.append((test.file, f"{test.title} that {fault}"))

    def _report_stopped(self) -> None:
        for (file, cause, is_certain), tests in self._stopped.items():
            subject = tests[0].title if len(tests) == 1 else f"{len(tests)} tests"
            verb = "may no longer run" if not is_certain else "no longer runs" if len(tests) == 1 else "no longer run"
            names = f": {some_of(list(dict.fromkeys(map(_short_title, tests))))}" if tests[1:] else ""
            listed = self._findings.loosened if is_certain else self._findings.doubtful
            listed.append((file, f"{subject} {verb} ({cause}){names}"))


def _paired(old: Iterable[WrittenTest], new: Iterable[WrittenTest]) -> Pairing[WrittenTest]:
    def place(test: WrittenTest) -> tuple[object, ...]:
        return test.file, test.item.scope, test.name

    def own_name(test: WrittenTest) -> str | None:
        """A doctest has none: it shares its item's with the other examples there."""
        return test.name if test.tags is None else None

    tests = Pairing(old, new)
    tests.by_key(lambda test: (place(test), test.words, test.running))
    tests.by_key(lambda test: own_name(test) and (place(test), test.running.truth is False))
    tests.by_key(lambda test: (place(test), test.words))
    tests.by_key(lambda test: own_name(test) and place(test))
    tests.by_key(lambda test: (test.name, test.words))
    tests.by_key(lambda test: test.words or None)
    tests.by_key(own_name)
    tests.by_likeness(lambda test: test.words)
    tests.by_key(place)
    return tests


def _asserting(helpers: Helpers, test: WrittenTest) -> Asserting:
    # The assertions of a test that a macro makes are in the macro, and in its arguments.
    body = test.item.trees if test.item.kind == "macro" and test.tags is None else test.body
    return Asserting(helpers, test.file, test.words, helpers.assertions(test.file, body) + test.cases)


def _helping(helpers: Helpers, item: SourceItem) -> Asserting:
    if item.kind in ("const", "static"):
        rows = [Assertion(CASE, "", (row,)) for row in rows_of(item.trees) if len(row) > 1]
        return Asserting(helpers, item.file, item.words, rows)
    return Asserting(helpers, item.file, item.words, helpers.asserted_by(item))


def _helpers_in(revision: ProjectRevision, files: Sequence[str]) -> Iterable[SourceItem]:
    """Macros, and the other functions and tables of test code that runs. A test without a harness is its `main`."""
    for file in files:
        for item in revision.items(file):
            if item.is_nested or any(marks_a_test(each.last_name) for each in item.annotations):
                continue
            is_helper = item.kind in ("fn", "const", "static") and revision.is_test_code(file, item.conditions)
            if (is_helper or item.kind == "macro_rules") and revision.holds(file, item.conditions) is not False:
                yield item


def _words_in_macros(revision: ProjectRevision, files: Sequence[str]) -> set[str]:
    macros = (item for file in files for item in revision.items(file) if "macro" in item.kind and not item.is_nested)
    return {word for item in macros for word in item.words}


def _test_marks(macro: SourceItem) -> int:
    return sum(map(marks_a_test, attribute_words(macro.words)))


def _function_name(test: WrittenTest) -> str:
    """As the harness lists it. A macro usually names its test after its first argument."""
    return test.name.rpartition("(")[2].removesuffix(")") if test.tags is None else f"{test.file} doctest"


def _short_title(test: WrittenTest) -> str:
    return test.title.removeprefix("test ")


def _described(obstacle: str) -> str:
    if obstacle.endswith("!"):
        return "it is inside a macro"
    return obstacle if obstacle.startswith(("its ", "#", "`")) else f"cfg({obstacle})"


def _counted(lost: list[Assertion]) -> str:
    noun = {CASE: "case", STEP: "statement"}.get(lost[0].kind, "assertion")
    return f"the {noun} {lost[0]}" + (f" and {len(lost) - 1} more" if lost[1:] else "")
