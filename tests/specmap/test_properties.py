"""The parsers on arbitrary text, and on text made to be slow. scripts/fuzzing/specmap.py searches further."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rust_ai_native.adapters.project.globs import BadGlob, compile_glob
from support.examples import examples
from support.specmap_properties import TARGETS

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=examples(150))
@given(data=st.data())
def test_property(name, data):
    check, pieces = TARGETS[name]
    check("".join(data.draw(st.lists(st.sampled_from(pieces), max_size=12))))


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("src/*.rs", ["src/a.rs", "src/a/.b.rs"], ["src/a.RS", "x/src/a.rs"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["a/xb", "ab"]),
        ("a/**", ["a/b", "a/b/c"], ["a", "ab/c"]),
        ("a?[b-d][!e]", ["a/cf"], ["a/ce", "a/ef"]),
        ("{a,b}\\[]]", ["{a,b}\\]"], ["a"]),
        ("a", ["a"], ["a/b", "a\n"]),
        ("*a" * 200 + "b", [], ["a" * 2000]),
        ("**/a/" * 200 + "b", [], ["a/" * 2000]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_globs(pattern, matching, others):
    assert list(filter(compile_glob(pattern), matching + others)) == matching


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("a/***", "4: wildcards are either regular `*` or recursive `**`"),
        ("ab**", "1: recursive wildcards must form a single path component"),
        ("**a", "2: recursive wildcards must form a single path component"),
        ("a[]", "1: invalid range pattern"),
    ],
)
def test_bad_globs(pattern, message):
    with pytest.raises(BadGlob) as fault:
        compile_glob(pattern)
    assert str(fault.value) == f"Pattern syntax error near position {message}"
