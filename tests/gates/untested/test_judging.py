"""What becomes of changed lines, given their counts."""

import pytest

from rust_ai_native.adapters.gates.untested.judging import ChangedFile, as_ranges, judge_file
from rust_ai_native.adapters.gates.untested.measuring import as_lcov, read_lcov
from rust_ai_native.adapters.unchecked.inactive import InactiveCode

pytestmark = pytest.mark.quick

TEXT = """\
struct Stack;
impl Stack {
    fn push() {
        // A comment.
        #[cfg(windows)]
        grow();
    }
}
trait Named { fn name();
}
"""
OFF = [InactiveCode("a.rs", (5, 6), "cfg(windows)")]


@pytest.mark.parametrize(
    ("changed", "counts", "inactive", "expected"),
    [
        ([1, 2, 4, 9], {3: 1, 7: 1}, [], []),
        ([3, 7], {3: 1, 7: 0}, [], [("ran", "3"), ("not run", "7")]),
        ([5, 6], {3: 1, 5: 1, 6: 1, 7: 1}, OFF, [("not compiled", "5-6")]),
        ([3, 4, 6], {}, [], [("not measured", "3,6")]),
    ],
)
def test_a_line_without_a_count_never_ran(changed, counts, inactive, expected):
    judged = list(judge_file(ChangedFile("a.rs", TEXT, changed, counts, inactive)))
    assert [(each.fate, each.gap.lines) for each in judged] == expected
    assert {each.gap.function for each in judged} <= {"Stack::push"}


def test_long_lists_of_lines_are_counted():
    assert as_ranges([1, 2, 3, 9]) == "1-3,9"
    assert as_ranges(range(1, 22, 2)) == "1,3,5,7,9,11,13,15 and 3 more"


def test_one_file_under_two_names_has_one_record():
    counts = read_lcov(b"SF:/p/a.rs\nDA:1,0\nDA:2,1\nend_of_record\nSF:/p/b/../a.rs\nDA:1,2\nend_of_record\n")
    assert counts == {"/p/a.rs": {1: 2, 2: 1}} == read_lcov(as_lcov(counts))
