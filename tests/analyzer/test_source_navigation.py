"""What navigation reads from syntax alone: declarations, module files, spellings and conditions."""

import pytest

from rust_ai_native.adapters.dev.navigation.renaming.conditions import needs_of
from rust_ai_native.adapters.dev.navigation.renaming.edits import EditedText, Splice
from rust_ai_native.adapters.dev.navigation.spellings import spellings
from rust_ai_native.adapters.source.crate_files import CrateRoot, crate_files
from rust_ai_native.adapters.source.declarations import declarations_in
from support.calls import plain_call
from support.projects import write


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


def test_the_module_tree_has_the_files_of_every_configuration(tmp_path):
    files = {
        "p/src/lib.rs": """
            mod plain;
            #[path = "../../shared/moved.rs"] mod moved;
            #[cfg_attr(windows, path = "win.rs")] mod sys;
            cfg_if! { if #[cfg(x)] { mod wrapped; } }
            #[path = "lib.rs"] mod itself;
            include!(concat!(env!("CARGO_MANIFEST_DIR"), "/table.in"));
            include!(concat!(env!("OUT_DIR"), "/made.rs"));
            // mod orphan;
        """,
        "p/src/plain.rs": 'mod inline { mod deep; }\ninclude!(env!("ELSEWHERE"));',
        "shared/moved.rs": "\ufeffmod beside;\r\n",
    }
    empty = ["src/plain/inline/deep/mod.rs", "src/win.rs", "src/sys.rs", "src/wrapped.rs", "table.in", "src/orphan.rs"]
    write(tmp_path, files | {f"p/{file}": "" for file in empty} | {"shared/beside.rs": ""})
    root = CrateRoot("app", f"{tmp_path}/p/src/lib.rs", f"{tmp_path}/p", has_doctests=True)
    tree = crate_files(plain_call(tmp_path), [root])
    assert {place.file.removeprefix(f"{tmp_path}/"): "::".join(place.module) for place in tree.files} == {
        "p/src/lib.rs": "app",
        "p/src/plain.rs": "app::plain",
        "p/src/plain/inline/deep/mod.rs": "app::plain::inline::deep",
        "shared/moved.rs": "app::moved",
        "shared/beside.rs": "app::moved::beside",
        "p/src/win.rs": "app::sys",
        "p/src/sys.rs": "app::sys",
        "p/src/wrapped.rs": "app::wrapped",
        "p/table.in": "app",
    }
    assert tree.unfollowed == {f"{tmp_path}/p/src/plain.rs"}


@pytest.mark.parametrize(
    ("source", "contexts"),
    [
        ('fn é() { path(); r#path; "path"; /* path */ }', ["code", "code"]),
        ('fn f() { format!("{path} {path:?} {:path$} {{path}} path"); let _ = "{path}"; }', ["text"] * 3),
        ('#[serde(default = "a::path", path = "x")] #[cfg(feature = "path")] struct S;', ["text"]),
        ("macro_rules! m { ($path:path) => { $path; path }; }", ["code"]),
        ("/// A path, [`path`].\n/// ```\n/// # path(); // path\n/// ```\nfn f() {}", ["link", "example"]),
        ("/// ```text\n/// path\n/// ```\nfn f<'path>() {}", []),
    ],
)
def test_spellings(source, contexts):
    found = spellings(source, "path")
    assert [context for _, context in found] == contexts
    assert all(source.startswith("path", offset) for offset, _ in found)


@pytest.mark.parametrize(
    ("predicate", "changes"),
    [
        ('all(unix, not(feature = "a"), not(windows))', ['not(feature="a")']),
        ('any(windows, feature = "b")', ['feature="b"']),
        ('any(feature = "b", feature = "a")', []),
        ('not(any(unix, feature = "a",))', ['not(feature="a")', "not(unix)"]),
        ("all(not(test), any())", ["false"]),
    ],
)
def test_what_must_change_for_a_predicate_to_hold(predicate, changes):
    is_set = {("unix", None), ("feature", "a")}.__contains__
    needs = needs_of(predicate, is_set)
    assert sorted(map(needs.spelled, needs.unmet(is_set))) == changes


def test_a_span_follows_the_replacements_and_takes_in_those_that_touch_it():
    edited = EditedText("ab { cd } ef", [Splice(0, 2, "long"), Splice(5, 5, "new: ")])
    spans = [edited.span(*span) for span in [(0, 2), (5, 7), (10, 12)]]
    assert [edited.text[start:end] for start, end in spans] == ["long", "new: cd", "ef"]
