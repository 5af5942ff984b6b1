"""Reading `cfg` attributes and `mod` lines with the lexer, and evaluating predicates."""

from textwrap import dedent

import pytest

from rust_ai_native.adapters.source.tokens.cfg import evaluate
from rust_ai_native.adapters.source.tokens.conditional import read_conditional

pytestmark = pytest.mark.quick


def read(text):
    return read_conditional(dedent(text).lstrip("\n").encode())


@pytest.mark.parametrize(
    ("predicate", "truth"),
    [
        ('feature = "on"', True),
        ('all(feature = "on", not(feature = "off"),)', True),
        ('any(feature = "off", unknown)', None),
        ('all(feature = "off", unknown)', False),
        ('any(feature = r"on", /* why */ unknown)', True),
        ("any()", False),
        ("all()", True),
        ("false", False),
        ("$condition", None),
        ("not(", None),
        pytest.param("not(" * 5000 + "true" + ")" * 5000, True, id="deep"),
    ],
)
def test_a_predicate_is_true_false_or_unknown(predicate, truth):
    assert evaluate(predicate, {("feature", "on"): True, ("feature", "off"): False}.get) is truth


def test_gated_code_ends_where_its_item_does():
    found = read("""
        #[cfg(a)]
        #[inline]
        pub(crate) const fn f<A, B>(a: A, b: B) {
            #[cfg(b)]
            let x = if a { 1 }
                else { 2 };
        }
        struct S {
            #[cfg(c)] field: u8,
            other: u8,
        }
        const TEXT: &str = r"#[cfg(no)] \\"; // #[cfg(no)]
        #[cfg(d)] use a::{b,
            c};
        #[cfg(e)] compile_error!("not together");
        fn g() { quote! { #[cfg(no)] fn h() {} } }
        mod inner {
            #![cfg(f)]
        }
    """)
    assert [(each.conditions, each.line, each.end_line) for each in found.gated] == [
        (("a",), 1, 7),
        (("a", "b"), 4, 6),
        (("c",), 9, 9),
        (("d",), 13, 14),
        (("f",), 18, 19),
    ]
    assert found.whole_file == ()


def test_modules_carry_their_paths_and_conditions():
    found = read("""
        #![cfg(top)]
        #[cfg_attr(unix, path = "u.rs")] mod sys;
        mod outer { #[path = "x.rs"] #[cfg(a)] pub mod r#type; }
        cfg_if! { if #[cfg(a)] { mod one; } else if #[cfg(b)] { mod two; } else { mod three; } }
        include!("more.rs");
    """)
    assert found.whole_file == ("top",)
    assert [(each.name, each.path, each.within, each.conditions[1:], each.in_macro) for each in found.declarations] == [
        ("sys", "u.rs", (), ("unix",), False),
        ("sys", None, (), ("not(unix)",), False),
        ("type", "x.rs", ("outer",), ("a",), False),
        ("one", None, (), ("a",), True),
        ("two", None, (), ("not(a)", "b"), True),
        ("three", None, (), ("not(a)", "not(b)"), True),
        ("", "more.rs", (), (), False),
    ]


def test_every_prefix_of_a_file_can_be_read():
    source = b'#![cfg(a)] m!{ if #[cfg(b)] { #[cfg_attr(c, path = "d")] mod e { mod f; } } else { #[cfg(g)] h(1, 2) } }'
    counts = [len(read_conditional(source[:end]).gated) for end in range(len(source) + 1)]
    assert (counts[0], counts[-1]) == (0, 4)
