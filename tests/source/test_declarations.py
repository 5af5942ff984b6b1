"""What a file declares, also inside macros and beside a syntax error."""

import pytest

from rust_ai_native.adapters.source.declarations import declarations_in

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ("impl<T> Audit for &bank::Account<T> { type Id = u8; fn r#type() {} }", ["Account::Id", "Account::type"]),
        ("enum E { A { x: u8 }, B(u8) }", ["E", "E::A", "E::A::x", "E::B"]),
        ("fn f() { if true { const N: u8 = 0; } quote! { fn text() {} } }", ["f", "f::N"]),
        ("cfg_if! { if #[cfg(unix)] { fn a() {} } else { mod b { fn c() {} } } }", ["a", "b", "b::c"]),
        ("macro_rules! m { ($($t:ty),*) => { $(impl A { fn f(_: $t) {} })* }; }", ["m", "m!::A::f"]),
        ('extern "C" { fn abs(x: i32) -> i32; } pub use a::{B as C}; use d as e;', ["abs", "C"]),
        ("fn broken( {\nstruct Fine;", ["Fine"]),
    ],
)
def test_declarations(source, paths):
    declared = declarations_in(source.encode()).declared
    assert ["::".join([*each.parents, each.name]) for each in declared] == paths
