"""The tokens that `syn` prints differently from how it read them."""

import pytest

from rust_ai_native.adapters.source.tokens.rewrites import PADDING, may_apply, rewritten

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("read", "printed"),
    [
        ("a ... z", "a ..= z"),
        ("fn f ( a : u8 , ... ) ;", "fn f ( a : u8 , ... ) ;"),
        ("fn f ( ) where { }", "fn f ( ) { }"),
        ("fn f < T : > ( )", "fn f < T > ( )"),
        ("trait B : { }", "trait B { }"),
        ("type A : ;", "type A ;"),
        ("fn f < > ( )", "fn f ( )"),
        ("let x : Pair < > ;", "let x : Pair < > ;"),
        ("Pair < T , 'a >", "Pair < 'a , T , >"),
    ],
)
def test_rewritten(read, printed):
    padding = [b"\0"] * PADDING
    assert may_apply(read.encode(), 0, len(read))
    assert rewritten(padding + read.encode().split()) == padding + printed.encode().split()
