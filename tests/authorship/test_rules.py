"""The pure rules of whose change it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.authorship.contents import carry_over
from rust_ai_native.adapters.authorship.moves import Move, Position, moves_between
from rust_ai_native.adapters.project.git import ReflogEntry

pytestmark = pytest.mark.quick


def lines(letters):
    return None if letters is None else "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("after", "before", "now", "expected"),
    [
        pytest.param("aXb", "ab", "aXb", "ab", id="nobody else edited"),
        pytest.param("abX", "ab", "abXP", "abP", id="a line right after the work"),
        pytest.param("aXb", "ab", "aPXb", "aPb", id="a line right before it"),
        pytest.param("aXYZb", "ab", "aXPZb", "ab", id="a line inside it was touched"),
        pytest.param("aXb", "aob", "aPb", "aPb", id="it was wholly rewritten"),
        pytest.param("ab", "aob", "abP", "aobP", id="the work deleted a line"),
        pytest.param("ab", "aob", "aobP", "aobP", id="that line was put back"),
        pytest.param("aXb", "ab", "ab", "ab", id="it was undone"),
        pytest.param("XY", None, "XYP", None, id="a new file was edited"),
        pytest.param("XY", None, None, None, id="a new file was deleted"),
        pytest.param(None, "ab", "abP", "abP", id="a deleted file came back"),
        pytest.param("\0X", "\0", "\0XP", "\0XP", id="binary files are not merged"),
    ],
)
def test_taking_the_work_out_keeps_what_others_changed(after, before, now, expected):
    assert carry_over(lines(after), lines(before), onto=lines(now)) == lines(expected)


@given(st.lists(st.sampled_from(["keep", "drop", "change", "add"]), min_size=1, max_size=20))
def test_a_change_is_carried_past_lines_that_were_added_at_both_ends(actions):
    old = [f"line {index}" for index in range(len(actions))]
    new = []
    for line, action in zip(old, actions, strict=True):
        new += {"keep": [line], "drop": [], "change": [f"other {line}"], "add": [f"more {line}", line]}[action]
    assert carry_over(lines(old), lines(new), lines(["top", *old, "end"])) == lines(["top", *new, "end"])


@pytest.mark.parametrize(
    ("steps", "earlier_tree", "tree", "expected"),
    [
        ([("b", "commit")], "a", "b", []),
        ([("b", "commit (amend)")], "a", "b", []),
        ([("b", "cherry-pick")], "a", "b", []),
        ([("a", "checkout")], "a", "a", []),
        ([("b", "pull")], "a", "b", ["ab"]),
        ([("b", "commit"), ("c", "pull --rebase (start)"), ("d", "pull --rebase (finish)")], "a", "d", ["bd"]),
        ([("b", "checkout"), ("c", "commit"), ("d", "merge topic")], "a", "d", ["ab", "cd"]),
        pytest.param([], "a", "x", ["ax"], id="a merge stops at a conflict"),
        pytest.param([("a", "reset")], "x", "a", ["xa"], id="it is given up"),
        pytest.param([("b", "commit (merge)")], "x", "b", [], id="it is resolved"),
    ],
)
def test_every_stretch_without_an_own_commit_is_a_move(steps, earlier_tree, tree, expected):
    first = ReflogEntry("a", "0", "clone")
    reflog = [*(ReflogEntry(commit, "1", action) for commit, action in reversed(steps)), first]
    earlier, now = Position("a", earlier_tree, first), Position(reflog[0].commit, tree, reflog[0])
    assert moves_between(earlier, now, reflog) == [Move(*ends) for ends in expected]
