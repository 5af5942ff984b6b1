"""Which `pub` items are orphans."""

import pytest

pytestmark = pytest.mark.quick

SCOPE = 'specmark::scope!("spec://n/A#a");'
TAG = '#[spec(implements = "spec://n/A#a")]'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("pub fn f() {} pub struct S; pub enum E {} pub trait T {} pub type A = u8;", "f S E T A"),
        ("fn f() {} pub(crate) fn g() {} impl S { pub fn m() {} }", ""),
        (f"{TAG} pub fn f() {{}} pub fn g() {{}}", "g"),
        (f"{SCOPE} pub fn f() {{}} pub mod m {{ pub fn g() {{}} }}", ""),
        (f"pub mod m {{ {SCOPE} pub fn f() {{}} }} pub mod n {{ pub fn g() {{}} }}", "n::g"),
        ("mod m { pub fn f() {} } #[cfg(test)] pub mod t { pub fn g() {} }", ""),
        ('scope!("nonsense"); pub fn f() {}', "f"),
        ({"src/lib.rs": f"{SCOPE} pub mod a;", "src/a.rs": "pub fn f() {}"}, "a::f"),
        ({"src/lib.rs": f"{TAG} pub mod a;", "src/a.rs": "pub fn f() {}"}, ""),
        ({"src/main.rs": f"{SCOPE} pub fn g() {{}}", "src/lib.rs": "pub fn f() {}"}, "f"),
        ({"src/main.rs": f"{TAG} pub fn f() {{}}", "src/lib.rs": "pub fn f() {}"}, "f"),
        ({"src/lib.rs": "#[cfg(test)] mod t;", "src/t.rs": "mod u; pub fn f() {}", "src/t/u.rs": "pub fn g() {}"}, ""),
        ({"src/lib.rs": "#[cfg(not(test))] mod t;", "src/t.rs": "pub fn f() {}"}, "t::f"),
        ({"tests/it.rs": "pub fn f() {}", "src/generated/a.rs": "pub fn g() {}"}, ""),
    ],
)
def test_orphans(traced, files, expected):
    app = traced({"src/lib.rs": files} if isinstance(files, str) else files)
    assert app.orphans() == [f"app::{name}" for name in expected.split()]
    assert app.check().status == ("red" if expected else "green")


def test_public_items_that_are_not_gated_are_reported(traced):
    app = traced("""
        //- src/lib.rs
        mod m { pub fn f() {}
                pub fn hidden() {} }
        pub use m::f;
        #[cfg(not(test))] pub mod n { pub fn g() {} }
        pub const C: u8 = 1;
        mod all { pub struct S; }
        pub use all::*;
        #[cfg(test)] pub mod t { pub const D: u8 = 1; }
    """)
    assert sorted(line for _, line in app.notes("ungated-orphan")) == [1, 4, 5, 6]
    assert app.check().status == "green"


@pytest.mark.parametrize("symbol", ["app::f", "::f", "folder::f"])
def test_a_dispositioned_orphan_does_not_block(traced, symbol):
    app = traced({"src/lib.rs": "pub fn f() {}"}, f'dispositioned = [{{ symbol = "{symbol}", debt = "DBT-1" }}]')
    app.write()
    reply = app.check()
    assert reply.status == "green" and "(DBT-1): `app::f`" in reply.text and "unused" not in reply.text
    assert reply.data["ratchet"] == {"blocking": 0, "dispositioned": 1, "exempt": 0}


def test_another_crates_disposition_does_not_cover_the_root_crate(traced):
    config = 'scan_roots = [".", "b"]\ndispositioned = [{ symbol = "b::f", debt = "D" }]'
    assert traced({"src/lib.rs": "pub fn f() {}", "b/src/lib.rs": "pub fn f() {}"}, config).orphans() == ["app::f"]


@pytest.mark.parametrize("name", ["app", "folder"])
def test_an_exempt_crate_is_skipped(traced, name):
    app = traced({"src/lib.rs": "pub fn f() {}"}, f'exempt = ["{name}"]', "folder")
    assert app.orphans() == [] and app.notes("unused-exempt") == []


def test_unused_entries_are_reported(traced):
    reply = traced(config='exempt = ["gone"]\ndispositioned = [{ symbol = "app::old", debt = "D" }]').write()
    assert reply.status == "green"
    assert "`gone` is not a scanned crate" in reply.text and "`app::old` is not an orphan" in reply.text
