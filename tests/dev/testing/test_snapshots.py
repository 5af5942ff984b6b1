"""Accepting snapshots. The suite has no network, so a few lines of Rust do on disk what insta 1.49 does."""

import pytest

from rust_ai_native.adapters.dev.testing.inline_snapshots import with_snapshots
from support.projects import manifest, write

INSTA = r"""
use std::{env::var, fs, io::Write};
pub fn file(name: &str, new: &str) {
    let path = format!("src/{name}.snap");
    if var("INSTA_UPDATE").as_deref() == Ok("always") {
        let _ = fs::remove_file(format!("{path}.new"));
        fs::write(path, new).unwrap();
    } else if fs::read_to_string(&path).unwrap_or_default() != new {
        fs::write(format!("{path}.new"), new).unwrap();
        panic!("snapshot assertion failed");
    }
}
pub fn inline(line: u32, new: &str, old: &str) {
    if new != old {
        let entry = format!("{{\"run_id\":\"1\",\"line\":{line},\"new\":{{\"snapshot\":{new:?}}}}}\n");
        let pending = fs::OpenOptions::new().create(true).append(true).open("src/.lib.rs.pending-snap");
        pending.unwrap().write_all(entry.as_bytes()).unwrap();
        assert!(var("INSTA_FORCE_PASS").is_ok(), "snapshot assertion failed");
    }
}
#[macro_export]
macro_rules! assert_snapshot { ($new:expr, @$old:literal) => { $crate::inline(line!(), $new, $old) } }
"""
TESTS = """\ufeff#[test] fn chosen_file() { insta::file("chosen", "new") }\r
#[test] fn chosen_inline() { insta::assert_snapshot!("é", @"old") }\r
#[test] fn other_file() { insta::file("other", "new") }\r
#[test] fn other_inline() { insta::assert_snapshot!("new", @"old") }\r
"""


def test_only_the_chosen_tests_snapshots_are_accepted_and_pending_ones_are_named(project, serve, tmp_path):
    write(tmp_path / "insta", {"Cargo.toml": manifest("insta"), "src/lib.rs": INSTA})
    needs = '[dev-dependencies]\ninsta = { path = "../insta" }\n'
    root = project({"Cargo.toml": manifest(extra=needs), "src/lib.rs": TESTS})
    host = serve(root, "--tools", "dev")
    pending = ["src/lib.rs:2", "src/lib.rs:4", "src/chosen.snap.new", "src/other.snap.new"]
    assert host.call("cargo_test", lib=True).data["pending_snapshots"] == pending
    reply = host.call("cargo_test", filter="chosen", lib=True, update_snapshots=True)
    assert reply.status == "green" and reply.data["updated"] == ["src/chosen.snap", "src/lib.rs"]
    assert reply.data["pending_snapshots"] == ["src/other.snap.new"]
    assert (root / "src/lib.rs").read_bytes() == TESTS.replace('"é", @"old"', '"é", @"é"').encode()


def test_an_insta_that_notes_no_inline_snapshot_while_it_rewrites_files_is_run_twice(project, serve, tmp_path):
    rewrites = 'if var("INSTA_UPDATE").as_deref() == Ok("always") { return; }\n    if new != old {'
    older = manifest("insta").replace("0.1.0", "1.39.0")
    write(tmp_path / "insta", {"Cargo.toml": older, "src/lib.rs": INSTA.replace("if new != old {", rewrites)})
    needs = '[dev-dependencies]\ninsta = { path = "../insta" }\n'
    root = project({"Cargo.toml": manifest(extra=needs), "src/lib.rs": TESTS})
    reply = serve(root, "--tools", "dev").call("cargo_test", filter="chosen", lib=True, update_snapshots=True)
    assert reply.status == "green" and reply.data["updated"] == ["src/chosen.snap", "src/lib.rs"]


def test_an_inline_snapshot_is_not_written_into_a_source_that_has_changed_since_the_build(project, serve, tmp_path):
    write(tmp_path / "insta", {"Cargo.toml": manifest("insta"), "src/lib.rs": INSTA})
    source = """#[test] fn moves() {
    insta::assert_snapshot!("new", @"old");
    std::fs::write("src/lib.rs", format!("// Saved.\\n{}", include_str!("lib.rs"))).unwrap();
}
"""
    needs = '[dev-dependencies]\ninsta = { path = "../insta" }\n'
    root = project({"Cargo.toml": manifest(extra=needs), "src/lib.rs": source})
    reply = serve(root, "--tools", "dev").call("cargo_test", lib=True, update_snapshots=True)
    assert reply.status == "refused" and "src/lib.rs changed during the call" in reply.text, reply
    assert (root / "src/lib.rs").read_text().replace("// Saved.\n", "") == source


@pytest.mark.quick
@pytest.mark.parametrize(
    ("snapshot", "literal"),
    [
        ("plain", '"plain"'),
        ("back\\slash", 'r"back\\slash"'),
        ('say "#hi"', 'r##"say "#hi""##'),
        ("one\n\n  two\n", '"\n    one\n\n      two\n    "'),
        ('\x1b"a"\nb', '"\\u{1b}\\"a\\"\\nb"'),
    ],
)
def test_an_inline_snapshot_replaces_the_literal_of_its_own_call(snapshot, literal):
    source = '// é @"no"\nsnap!(a, @"kept");\n    snap!(\n        f("@", |x @ _| x),\n        @OLD\n    );\n'
    assert with_snapshots(source.replace("OLD", 'r#"\n"old"\n"#'), {3: snapshot}) == source.replace("OLD", literal)
