"""Which warnings an entry of the clippy baseline covers."""

import pytest

from rust_ai_native.adapters.cargo.messages import Diagnostic
from rust_ai_native.adapters.gates.lint_baseline import LintBaseline, added_entries, compare, still_needed

pytestmark = pytest.mark.quick

LONG = "too many lines (130/100)|pub fn parse(text: &str) {"
UNWRAP = "used `unwrap()`|let sum = a.unwrap() + b;"


def baseline(*entries):
    return LintBaseline(1, {f"lint|src/lib.rs|{each}": 1 for each in entries}).entries()


def warning(message, code, line=None, file="src/lib.rs"):
    return Diagnostic(level="warning", code="lint", message=message, file=file, source=code, source_line=line or code)


@pytest.mark.parametrize(
    ("entry", "present", "is_covered"),
    [
        (UNWRAP, warning("used `unwrap()`", "a.unwrap()", "let total = a.unwrap() * c;"), True),
        (UNWRAP, warning("used `unwrap()`", "c.unwrap()", "let sum = c.unwrap() + b;"), False),
        (UNWRAP, warning("used `unwrap()`", "a.unwrap()", file="src/other.rs"), False),
        (UNWRAP, warning("used `expect()`", "a.unwrap()"), False),
        (LONG, warning("too many lines (120/100)", "pub fn parse(text: &str)"), True),
        (LONG, warning("too many lines (130/100)", "pub fn parse(text: &str, strict: bool)"), True),
        (LONG, warning("too many lines (131/100)", "pub fn parse(text: &str)"), False),
        (LONG, warning("too many lines (101/100)", "pub fn print(text: &str)"), False),
        (LONG, warning("too many lines (101/100)", "pub fn pars(text: &str)"), False),
        ("cast to `u16`|x as T", warning("cast to `u8`", "x as T"), False),
        ("use `a | b`|x || y", warning("use `a | b`", "x || y", "z && x || y"), True),
        ("`{closure@src/lib.rs:3:9}` is unused|f()", warning("`{closure@src/lib.rs:7:9}` is unused", "f()"), True),
    ],
)
def test_an_entry_covers(entry, present, is_covered):
    accepted = baseline(entry)
    assert (compare([present], accepted).new == []) is is_covered
    assert compare([present, present], accepted).new_count == (1 if is_covered else 2)
    assert added_entries(accepted, still_needed([present], accepted)) == []


def test_an_entry_for_other_code_is_an_addition():
    other = baseline(UNWRAP.replace("a.", "c."))
    assert added_entries(baseline(UNWRAP), other) == list(other)
