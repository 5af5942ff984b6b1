"""Positions, as we count them and as a language server does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.lsp.text import DocumentText

pytestmark = pytest.mark.quick


@given(st.text("aé😀\u2028\r"), st.integers(0, 20), st.sampled_from(["utf-8", "utf-16"]))
def test_a_position_survives_the_servers_encoding(line, character, encoding):
    text = DocumentText(f"😀\n{line}\n", encoding)
    assert text.ours(text.theirs(2, character)) == (2, min(character, len(line)))
