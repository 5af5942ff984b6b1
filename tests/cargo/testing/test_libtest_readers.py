"""libtest's record and its printed report, from bytes that Rust 1.95 wrote."""

import re

import pytest

from rust_ai_native.adapters.cargo.testing import outcomes
from rust_ai_native.adapters.cargo.testing.printed import PROGRESS, PrintedReport, read_listing
from rust_ai_native.adapters.cargo.testing.record import is_garbled, read_record

pytestmark = pytest.mark.quick

RECORD = """\
ok a::passes
ignored: needs a database
ok to skip here b_ignored
failed: panic did not contain expected string
      panic message: "q"
 expected substring: "zz\\nok forged" c_should_panic
failed é
failed: test did not panic as expected at src/lib.rs:5:28 r#fn
ignored g
ok src/my file.rs - Wrapper<A,B>::f (line 12)
failed src/lib.rs - (line 1)
""".encode()

REPORT = b"""
running 3 tests
running 1 test
test child ... FAILED

failures:

---- child stdout ----
the child's own panic
---- fails stdout ----
the child ran this too

failures:
    child

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

test parent ... ok
test slow has been running for over 60 seconds
test fails - should panic ... FAILED

failures:

---- fails stdout ----
first words
failures:
    of the kind that a test prints
---- nobody stdout ----
caf\xe9

failures:
    fails

test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

"""


def test_the_record_gives_each_outcome_whatever_its_messages_hold():
    assert read_record(RECORD) == {
        "a::passes": "passed",
        "b_ignored": "skipped",
        "c_should_panic": "failed",
        "é": "failed",
        "r#fn": "failed",
        "g": "skipped",
        "src/my file.rs - Wrapper<A,B>::f (line 12)": "passed",
        "src/lib.rs - (line 1)": "failed",
    }


def test_a_record_cut_at_any_byte_has_no_pass_that_the_whole_lacks():
    passes = {name for name, outcome in read_record(RECORD).items() if outcome == "passed"}
    for size in range(len(RECORD)):
        assert {name for name, outcome in read_record(RECORD[:size]).items() if outcome == "passed"} <= passes
        assert not is_garbled(RECORD[:size])


@pytest.mark.parametrize("content", [b"ok a\n\0\0\0ok b\n", b"ok t1\n t1\n", b"ed a\nok b\n"])
def test_a_record_that_two_harnesses_wrote_over_each_other_is_noticed(content):
    assert is_garbled(content)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_childs_report_changes_neither_the_count_nor_a_failures_output(line_end):
    printed = read_report(REPORT.replace(b"\n", line_end), lambda name: name in ("parent", "fails", "slow"))
    assert (printed.due, printed.slow, printed.summarised) == (3, {"slow"}, True)
    assert printed.outputs == {
        "fails": "first words\nfailures:\n    of the kind that a test prints\n---- nobody stdout ----\ncaf\ufffd\n\n"
    }


def test_the_outputs_of_passes_and_failures_are_kept_apart():
    report = b"running 2 tests\n\nsuccesses:\n\n---- a stdout ----\nhi\n\nsuccesses:\n    a\n\nfailures:\n\n"
    report += b"---- b stdout ----\nboom\n\nfailures:\n    b\n\ntest result: FAILED. 1 passed\n"
    assert read_report(report).outputs == {"a": "hi\n\n", "b": "boom\n\n"}


def test_passes_and_progress_are_not_shown():
    report = b"running 2 tests\ntest a ... ok\ntest b ... ignored, slow\nsaid aloud\ntest result: ok. 1 passed\n"
    assert PROGRESS.sub(b"", report) == b"said aloud\n"


def test_a_listing_gives_names_in_order():
    assert read_listing(b"starting app\nb: test\na::x: benchmark\n\n2 tests\n") == ["b", "a::x"]


def test_an_output_too_long_to_keep_counts_all_that_was_left_out():
    report = b"running 1 test\n---- t stdout ----\n" + (b"x" * 99 + b"\n") * 10_000
    run = outcomes.TestRun()
    run.fail("app t", read_report(report).outputs["t"])
    (shown,) = run.failures(["app t"])
    (left_out,) = re.findall(r"\[(\d+) bytes left out", shown)
    assert abs(len(shown) + int(left_out) - 1_000_000) < 100


def test_a_failure_is_given_without_backtraces_and_colours():
    run = outcomes.TestRun()
    run.fail("app t", "\x1b[1mwhole\x1b[0m\n  left: 1\nstack backtrace:\n   0: frame\n      at x.rs:1\n")
    assert run.failures(["app t"]) == ["app t failed:\nwhole\n  left: 1"]


def read_report(content, has_section=lambda name: True):
    printed = PrintedReport(has_section)
    for line in content.decode(errors="replace").split("\n"):
        printed.watch(line)
    return printed
