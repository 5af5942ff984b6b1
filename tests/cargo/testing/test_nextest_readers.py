"""nextest's JUnit report, list and status lines, from bytes in the form that 0.9.143 writes."""

import json
from xml.parsers.expat import ExpatError

import pytest

from rust_ai_native.adapters.cargo.testing.junit import read_junit
from rust_ai_native.adapters.cargo.testing.nextest_config import filterset_of
from rust_ai_native.adapters.cargo.testing.nextest_results import (
    TESTS_FAILED,
    NextestOutput,
    add_skipped,
    has_unnamed_failure,
    results_of,
)

pytestmark = pytest.mark.quick

JUNIT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="app">
<testcase name="é" classname="app" time="0.5"/>
<testcase name="flaky" classname="app" time="0.1">
    <flakyFailure type="test failure with exit code 101">first try<system-err>noise</system-err></flakyFailure>
</testcase>
<testcase name="fails" classname="app::it" time="0.1">
    <failure type="test failure with exit code 101">thread 'fails' panicked at a.rs:1:1:\nboom</failure>
    <rerunFailure type="test failure with exit code 101">again<system-out>again</system-out></rerunFailure>
    <system-out>
running 1 test
first words &lt;testcase name="forged"/&gt;
test fails ... FAILED

failures:

failures:
    fails

test result: FAILED. 0 passed; 1 failed
</system-out>
    <system-err>thread 'fails' panicked at a.rs:1:1:\nboom</system-err>
</testcase>
</testsuite></testsuites>""".encode()


def output_of(*lines):
    output = NextestOutput()
    for line in lines:
        output.watch(line)
    return output


@pytest.mark.parametrize("size", [1, len(JUNIT)])
def test_the_report_gives_outcomes_retries_and_whole_outputs(size):
    run = results_of(read_junit(JUNIT[at : at + size] for at in range(0, len(JUNIT), size)), NextestOutput())
    assert run.outcomes == {"app é": "passed", "app flaky": "passed", "app::it fails": "failed"}
    assert run.second_try == ["app flaky"]
    lines = [line for line in run.outputs["app::it fails"].splitlines() if line]
    assert lines == ['first words <testcase name="forged"/>', "thread 'fails' panicked at a.rs:1:1:", "boom"]


def test_half_a_report_is_no_report():
    with pytest.raises(ExpatError):
        read_junit([JUNIT[:300]])


def test_a_failure_that_only_the_summary_counts_is_named_or_noticed():
    cases, summary = read_junit([JUNIT]), "     Summary [   0.040s] 3 tests run: 1 passed (1 slow), 2 failed, 0 skipped"
    flaky_line = " FLKY-FL 2/2 [   0.010s] (2/3) app flaky"
    named = output_of(summary, flaky_line)
    assert results_of(cases, named).named("failed") == ["app flaky", "app::it fails"]
    assert not has_unnamed_failure(results_of(cases, named), named, TESTS_FAILED)
    printed_by_a_test = output_of(flaky_line, summary)
    assert has_unnamed_failure(results_of(cases, printed_by_a_test), printed_by_a_test, TESTS_FAILED)


def test_progress_follows_only_lines_with_the_next_number():
    output = output_of(
        "    Starting 3 tests across 1 binary",
        "  TRY 1 FAIL [   0.009s] (───) app flaky",
        "  TRY 2 PASS [   0.010s] (1/3) app flaky",
        "        FAIL [   0.100s] (1/3) app ghost",
        "     SIGKILL [   0.005s] (2/3) app dies",
    )
    assert (output.due, output.done, output.failures) == (3, 2, ["app dies"])


def test_the_list_tells_skipped_tests_from_those_that_never_ended():
    reasons = {"later": "ignored", "other_shard": "partition", "left_out": "default-filter"}
    tests = {name: {"filter-match": {"status": "mismatch", "reason": reason}} for name, reason in reasons.items()}
    tests |= {name: {"filter-match": {"status": "matches"}} for name in ("é", "never")}
    listing = {"rust-suites": {"app": {"testcases": tests}, "app::big": {"status": "skipped-default-filter"}}}
    run = results_of(read_junit([JUNIT]), NextestOutput())
    assert add_skipped(run, json.dumps(listing).encode()) == ["app never"]
    assert (run.named("skipped"), run.elsewhere, run.filtered) == (
        ["app later", "app left_out"],
        {"app other_shard"},
        2,
    )


def test_a_name_stays_a_name_in_a_filterset():
    assert filterset_of(["a::b", r"case(1,\2)"]) == r"test(=a::b) | test(=case(1\,\\2\))"
