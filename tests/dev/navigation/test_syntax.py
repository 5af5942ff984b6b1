"""What navigation reads from syntax alone: spellings and edited spans."""

import pytest

from rust_ai_native.adapters.dev.navigation.renaming.edits import EditedText, Splice
from rust_ai_native.adapters.dev.navigation.spellings import spellings

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("source", "contexts"),
    [
        ('fn é() { path(); r#path; "path"; /* path */ }', ["code", "code"]),
        ('fn f() { format!("{path} {path:?} {:path$} {{path}} path"); let _ = "{path}"; }', ["code"] * 3),
        ('fn f() { println!("{}", "{path}"); info!("{path}"); m!(write!(out, r"{path}")); }', ["text", "text", "code"]),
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


def test_a_span_follows_the_replacements_and_takes_in_those_that_touch_it():
    edited = EditedText("ab { cd } ef", [Splice(0, 2, "long"), Splice(5, 5, "new: ")])
    spans = [edited.span(*span) for span in [(0, 2), (5, 7), (10, 12)]]
    assert [edited.text[start:end] for start, end in spans] == ["long", "new: cd", "ef"]
