"""Which failures are new."""

import pytest

from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.stop.limits import seconds_for_tests
from rust_ai_native.adapters.gates.stop.symptoms import split_off_old, symptoms_of

pytestmark = pytest.mark.quick


def failing(*pairs):
    return StepOutcome("red", "", [line for line, _ in pairs], [error for _, error in pairs])


def panics(name, line=3, why="assertion failed"):
    return (
        f"FAILED app {name}",
        f"app {name} failed:\nthread '{name}' ({line}7) panicked at src/lib.rs:{line}:5:\n{why}",
    )


def lint(line, code="fn f() {}"):
    return f"LINT src/lib.rs:{line} dead_code: never used", f"error: never used\n  |\n{line} | {code}"


def unlisted(text):
    return StepOutcome("red", "", errors=[text])


@pytest.mark.parametrize(
    ("before", "now", "new"),
    [
        (StepOutcome("green", ""), failing(panics("a")), ["FAILED app a"]),
        (StepOutcome("refused", "", errors=["no"]), unlisted("no"), []),
        (failing(panics("a")), failing(panics("a", line=40)), None),
        (failing(panics("a")), failing(panics("a"), panics("b")), ["FAILED app b"]),
        (failing(panics("case_1")), failing(panics("case_2")), ["FAILED app case_2"]),
        (failing(panics("a", why="no such file")), failing(panics("a")), ["FAILED app a"]),
        (failing(panics("a", why="no /copy/x")), failing(panics("a", why="no /project/x")), None),
        (failing(panics("a", why="no /tmp/.tmpAb/x")), failing(panics("a", why="no /tmp/.tmpCd/x")), None),
        (unlisted("Running /cache/debug/app"), unlisted("Running target/debug/app"), None),
        (unlisted("error in /copy/src/a.rs"), unlisted("error in /project/src/b.rs"), []),
        (failing(lint(3)), failing(lint(9)), None),
        (failing(lint(3)), failing(lint(3), lint(9)), [lint(9)[0]]),
        (failing(lint(3)), failing(lint(3, "fn g() {}"), lint(9)), [lint(3)[0]]),
        (unlisted("error: x"), unlisted("   Compiling app\ntest added ... ok\nerror: x"), None),
        (unlisted("error: x\n9 | x"), unlisted("error: x\n10  | x"), None),
        (unlisted("error: x"), unlisted("error: x\nerror: y"), []),
    ],
)
def test_only_new_failures_are_kept(before, now, new):
    old, present = symptoms_of(before, "/copy", is_command=False), symptoms_of(now, "/project", is_command=False)
    outcome, _ = split_off_old(now, present, old, is_command=False)
    assert (outcome.failed if outcome else None) == new


@pytest.mark.parametrize(("last", "limit"), [(None, 60), (0.1, 60), (30, 150)])
def test_the_tests_get_five_times_what_they_took_and_at_least_a_minute(last, limit):
    assert seconds_for_tests(last) == limit
