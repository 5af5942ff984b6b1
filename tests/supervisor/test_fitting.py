"""A shortened result fits, keeps its shape, and counts all that it lost."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.gates.floor.results import FloorReport, StepReport
from rust_ai_native.supervisor.runs.fitting import cut_middle, fit_fields, json_size, size_of, take_lines, with_omitted
from rust_ai_native.supervisor.runs.report import render
from rust_ai_native.supervisor.tools.journal import Journal
from support.suites import FAIL, lib

MARK = re.compile(r"\n\[(\d+) bytes left out\]\n")
TEXT = st.builds(lambda text, times: text * times, st.text(max_size=9), st.integers(0, 900))
TEXTS = st.lists(TEXT, max_size=30)
BUDGETS = st.integers(2000, 9000)


def original_size(text):
    return size_of(MARK.sub("", text)) + sum(map(int, MARK.findall(text)))


def lost(structure):
    return {(each["field"], each["unit"]): each["count"] for each in structure.get("omitted", [])}


def floor_report(status="red", steps=12, **lists):
    reports = [StepReport(f"step-{number}", "green", "passed", 0.1) for number in range(steps)]
    return FloorReport(status=status, verdict=f"floor: {status}", full=True, steps=reports, **lists)


@pytest.mark.quick
@given(TEXT, st.lists(st.integers(120, 3000), min_size=1, max_size=5))
def test_a_text_that_is_cut_again_and_again_still_counts_every_byte(text, budgets):
    shown = text
    for budget in budgets:
        shown = cut_middle(shown, budget)
        assert size_of(shown) <= budget and original_size(shown) == size_of(text)


@pytest.mark.quick
@given(TEXTS, TEXTS, BUDGETS)
def test_fitted_fields_fit_and_count_what_they_lost(names, errors, budget):
    fields = {"status": "red", "names": names, "nested": [{"errors": errors}]}
    fitted, omitted = fit_fields(fields, budget)
    assert json_size(with_omitted(fitted, omitted)) <= budget and list(fitted) == list(fields)
    kept = fitted["names"]
    assert len(kept) + omitted["names", "entries"] == len(names)
    assert [original_size(each) for each in kept] == [size_of(each) for each in names[: len(kept)]]
    assert omitted["names", "bytes"] == sum(int(count) for each in kept for count in MARK.findall(each))


@pytest.mark.quick
@given(TEXTS, TEXTS, TEXTS, BUDGETS)
def test_both_forms_of_a_floor_fit_and_it_keeps_every_field_and_step(failed, errors, remarks, budget):
    result, journal = floor_report(steps=8, failed=failed, errors=errors), Journal("floor")
    journal.remarks, journal.brief = remarks, True
    report, whole = (render(result, Path("/app"), journal, budget=size) for size in (budget, 0))
    assert size_of(report.text) <= budget and json_size(report.structure) <= budget
    assert report.text.startswith("floor: red") and "root: /app" in report.text
    assert report.structure.keys() - {"omitted"} == whole.structure.keys()
    assert report.structure["steps"] == whole.structure["steps"]


@pytest.mark.quick
def test_a_long_line_hides_no_later_one():
    (long, short), left_out = take_lines(["START" + "x" * 9000 + "END", "short"], 1000)
    assert (long[:5], long[-3:], short, left_out) == ("START", "END", "short", 0)


@pytest.mark.quick
def test_a_long_remark_is_cut_and_counted_beside_many_failures():
    journal = Journal("floor")
    journal.remarks = ["changed: " + ", ".join(f"file-{number}" for number in range(5000))]
    result = floor_report(failed=[f"FAILED app t{number}" for number in range(2000)])
    report = render(result, Path("/app"), journal, budget=8000)
    (remark,) = report.structure["remarks"]
    assert original_size(remark) == len(journal.remarks[0]) and "changed: file-0" in report.text
    assert len(report.structure["failed"]) + lost(report.structure)["failed", "entries"] == 2000


@pytest.mark.quick
def test_a_results_own_budget_cuts_only_the_lists_that_it_names():
    result = floor_report("green", left_out=[f"package-{n}" for n in range(300)], not_checked=["gap " * 100] * 5)
    report = render(result, Path("/app"), Journal("floor"), budget=24_000)
    assert lost(report.structure) == {("left_out", "entries"): 292} and "292 entries of left_out" in report.text
    assert "package-7\n" in report.text and report.structure["not_checked"] == result.not_checked
    assert "package-299" in render(result, Path("/app"), Journal("floor")).text


def test_the_count_includes_what_was_cut_when_the_output_was_read(project, serve):
    root = project(lib('print!("{}", format!("{:99}\\n", "x").repeat(20_000)); panic!("at last");'))
    reply = serve(root, "--tools", "cargo_test", client="codex-mcp-client").call("cargo_test", wait_secs=240)
    (error,) = reply.data["errors"]
    assert "at last" in reply.text and len(json.dumps(reply.data)) < 9000
    assert abs(original_size(error) - 2_000_000) < 500 and abs(lost(reply.data)["errors", "bytes"] - 2_000_000) < 8000
    assert abs(int(MARK.search(reply.text)[1]) - 2_000_000) < 8000


def test_many_errors_of_one_step_are_counted_and_hide_none_of_the_next(project, serve):
    modules = {f"src/m{number}.rs": "pub fn  f() {}\n" for number in range(50)}
    declared = "".join(f"pub mod {name};\n" for name in sorted(Path(file).stem for file in modules))
    root = project(modules | {"src/lib.rs": f"{declared}\n{lib(FAIL)['src/lib.rs']}"})
    reply = serve(root).call("floor", keep_going=True)
    diffs = [error for error in reply.data["errors"] if error.startswith("Diff in")]
    assert len(diffs) + lost(reply.data)["errors", "entries"] >= 50 and len(diffs) < 30
    assert "one is not two" in reply.text and any("one is not two" in error for error in reply.data["errors"])
