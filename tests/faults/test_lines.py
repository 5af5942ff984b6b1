"""The fuzzer's properties, briefly."""

import pytest
from faults.line_properties import KEYS, PIECES, VALUES, check_arguments, check_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from support.examples import examples

pytestmark = pytest.mark.quick


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join), st.integers(1, 50))
def test_any_bytes_are_messages_or_faults(stream, size):
    check_lines(stream, size)


@settings(max_examples=examples(300))
@given(st.lists(st.tuples(st.sampled_from(KEYS), st.sampled_from(VALUES)).map(b"".join), max_size=3).map(b",".join))
def test_any_arguments_are_taken_or_refused(members):
    check_arguments(members)
