"""Fingerprints are stored, so they must never change. The expected ones are those that the reference writes."""

import pytest

pytestmark = pytest.mark.quick

ITEMS = {
    "7a1a35e51cae": "fn f(v: Vec<Vec<u8>>) -> bool { m!(a=-1); v.len() >= 1 }",
    "2c0e15604b61": "fn f(a: &&'a T) { let e: Vec<Vec<u8>>= f; a >>= 1; |a||b| a||b; a&&&b; a<-b; }",
    "55c6d283144d": "fn f() { x.0.1; m!(x.0.1); 1..2; 1.0..=2.; 1.max(2); 1e-3; 0x1e+3; }",
    "cb6ca92ab206": "fn f() { m!(a&'b, ='x', r#\"a\"#, b'\\'', c\"x\", r#fn, 'é', \"a\"x, +/*c*/-, $x); }",
    "2e8b39ede622": "fn f() { macro_rules! m { ($($b:tt)*) => { a>>b||c } } }",
    "b0f8e1eae6f6": "fn f() -> ! { if !(a>>b) {} return !(c||d) }",
    "3576300878f5": '#[a::b(x=-1)] #[doc = concat!("a",-1)] #[d = -1] fn f() { #![allow(a::b)] }',
    "c339eb5c9a88": "/** \"é\" \xa0️́\t\\ 'y' \x001 \x00 */ fn f() { /*! i */ /* a /* b */ c */ /***/ /**/ }",
    "e9da34cfedd2": "fn f() { return || 1; }",
    "997528c77ca3": "fn f() { if a {} &&x; {} || 1; loop {} <<A as B>::C>::e(); m!{} &&y; }",
    "4fcc63f991dc": "fn f() { let b = {a} || c; match a { x if {a} && b => 1 } }",
    "2671515a8227": "fn f(x: u8) { match x { 1...3 => {} } }",
    "d2703a1e35d9": 'unsafe extern "C" fn f(a: u8, ...) {}',
    "f343252eaffe": "fn f<>() where {}",
    "477727ddf843": "fn f<'a:, T: = u8>() where T:, {}",
    "55c40431a878": "trait B: {}",
    "13e88a16b322": "fn f<T, 'a, U>(x: F<T, 'a>) {}",
    "94a56d1dcf76": "fn f() { str![a]; m!(~); g::<>(); }",
    "aee5222c410e": "fn f() { let S { #[cfg(x)] a, .. } = s; f::<-1>(); }",
}


def test_fingerprints(traced):
    files = {f"src/f{n:02}.rs": f'#[verifies("spec://n/A#a")] {item}' for n, item in enumerate(ITEMS.values())}
    found = [each.removeprefix("tok1:")[:12] for each in traced(files).rows("code_items", "fingerprint")]
    assert dict(zip(ITEMS.values(), found, strict=True)) == {item: digits for digits, item in ITEMS.items()}
