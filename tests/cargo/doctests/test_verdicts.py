"""Doctests get the verdict of plain `cargo test --doc`, whether or not they were compiled together."""

import re
import subprocess
from collections import Counter

import pytest

from support.projects import manifest, write

LIBRARY = """
/// Writes down that a doctest ran, and whether rustdoc ran it.
pub fn note(name: &str) {
    use std::io::Write;
    let how = if std::env::var("RUST_AI_NATIVE_DOCTEST").is_ok() { "bundle" } else { "rustdoc" };
    let mut file = std::fs::OpenOptions::new().create(true).append(true).open("target/notes").unwrap();
    file.write_all(format!("{} {}\\n", name, how).as_bytes()).unwrap();
}
"""
BYSTANDERS = {f"bystander_{letter}": f'app::note("{letter}");' for letter in "abc"}
"""Enough trusted doctests that a bundle is worth making."""


def source(doctests, items="", attributes=""):
    """`doctests` has each one's code by its function's name. A first line `@WORDS` gives its fence's attributes."""
    text = attributes + LIBRARY + items + "\n"
    for name, code in doctests.items():
        fence, _, code = code[1:].partition("\n") if code.startswith("@") else ("", "", code)
        text += "".join(f"/// {line}\n" for line in [f"```{fence}", *code.splitlines(), "```"])
        text += f"pub fn {name}() {{}}\n"
    return text


class Library:
    def __init__(self, root, host):
        self.root, self.host = root, host

    def save(self, *arguments, **options):
        write(self.root, {"src/lib.rs": source(*arguments, **options)})

    def run(self):
        """The functions whose doctests failed."""
        (self.root / "target/notes").unlink(missing_ok=True)
        self.reply = self.host.call("cargo_test")
        return _functions(self.reply.data["failed"])

    def notes(self):
        return Counter((self.root / "target/notes").read_text().splitlines())

    def failing_under_cargo(self):
        printed = subprocess.run(["cargo", "test", "--doc"], cwd=self.root, capture_output=True, text=True).stdout
        return _functions(re.findall(r"^test (.*) \.\.\. FAILED$", printed, re.MULTILINE))


def _functions(names):
    return {re.search(r" - (\w+) \(line", name)[1] for name in names}


@pytest.fixture
def library(project, serve):
    def make(edition="2021", files=None, env=None):
        cargo_toml = manifest(extra="[lib]\ntest = false\n").replace("2021", edition)
        root = project({"Cargo.toml": cargo_toml, **(files or {})})
        return Library(root, serve(root, "--tools", "core,dev", env=env))

    return make


@pytest.mark.parametrize("edition", ["2015", "2021", "2024"])
def test_doctests_that_only_moved_are_compiled_together_and_still_see_the_library(library, edition):
    app = library(edition)
    doctests = {
        "answer_is_one": 'use app::answer;\napp::note("answer");\nassert_eq!(answer(), 1, "the example lies");',
        "panics": "@should_panic\nassert_ne!(app::answer(), 1);",
        "own_main": "fn main() -> Result<(), u8> { if app::answer() == 1 { Ok(()) } else { Err(2) } }",
        "private": "@compile_fail\napp::hidden();",
        "never_runs": '@no_run\napp::answer();\npanic!("ran");',
        "ignored": "@ignore\nnot rust",
    }
    app.save(doctests, "pub fn answer() -> u8 { 1 }\nfn hidden() {}")
    assert app.run() == set() and app.notes() == {"answer rustdoc": 1}

    app.save(doctests, "\n\n\npub fn answer() -> u8 { 1 }\nfn hidden() {}")
    assert app.run() == set() and app.notes() == {"answer bundle": 1}
    assert (app.reply.data["passed"], app.reply.data["ignored"]) == (5, 1)

    app.save(doctests, "pub fn answer() -> u8 { 2 }\npub fn hidden() {}")
    assert app.run() == {"answer_is_one", "panics", "own_main", "private"}
    assert "the example lies" in app.reply.text


def test_a_new_doctest_that_would_pass_only_in_a_bundle_fails(library):
    app = library()
    trusted = BYSTANDERS | {
        "exports_macro": "#[macro_export] macro_rules! lent { () => {} }\nfn main() { lent!(); }",
        "exports_symbol": '#[no_mangle] pub extern "C" fn lent() {}\nfn main() {}',
    }
    app.save(trusted)
    assert app.run() == set()
    broken = {
        "has_feature": "#![feature(never_type)]\nlet _: Option<!> = None;",
        "uses_super": "use super::*;\nfn main() {}",
        "borrows_macro": "crate::lent!();",
        "borrows_symbol": 'extern "C" { fn lent(); }\nfn main() { unsafe { lent() } }',
    }
    app.save(trusted | broken)
    assert app.run() == app.failing_under_cargo() == set(broken)
    assert app.run() == set(broken) and app.notes() == {"a bundle": 1, "b bundle": 1, "c bundle": 1}

    app.save(BYSTANDERS, attributes="#![cfg_attr(doc, feature(never_type))]")
    assert app.run() == set() and app.reply.status == "red" and "E0554" in app.reply.text


REGISTRY = """
pub static PLUGINS: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);
#[macro_export]
macro_rules! plugin {
    () => {
        #[used]
        #[link_section = ".init_array"]
        static PLUGIN: extern "C" fn() = {
            extern "C" fn add() { $crate::PLUGINS.store(1, std::sync::atomic::Ordering::SeqCst) }
            add
        };
    };
}
"""


def test_what_one_doctest_registers_does_not_help_another(library):
    app = library()
    doctests = BYSTANDERS | {
        "registers": "app::plugin!();",
        "finds_one": "assert_eq!(app::PLUGINS.load(std::sync::atomic::Ordering::SeqCst), 1);",
    }
    app.save(doctests, REGISTRY + "plugin!();")
    assert app.run() == set()
    app.save(doctests, REGISTRY)
    assert app.run() == app.failing_under_cargo() == {"finds_one"}


def test_a_doctest_that_fails_only_in_a_bundle_passes_and_then_stays_with_rustdoc(library):
    app = library(files={"src/beside.txt": "text"})
    sensitive = {
        "wrong_code": '@compile_fail,E0001\nlet _: u8 = "";',
        "type_name": 'app::note("type_name");\nstruct S;\nassert!(!std::any::type_name::<S>().contains("::doctest_"));',
        "crate_path": "struct S;\nfn main() { let _ = crate::S; }",
        "includes": 'assert_eq!(include_str!("beside.txt"), "text");',
    }
    unaffected = {
        "no_bootstrap": 'assert!(std::env::vars().all(|(name, _)| name != "RUSTC_BOOTSTRAP"));',
        "other_target": "@ignore-linux,ignore-apple\nnot rust",
        "older_edition": "@edition2015\nlet async = 1;",
    }
    app.save(BYSTANDERS | sensitive | unaffected)
    assert app.run() == set() and app.reply.data["ignored"] == 1
    assert app.run() == set() and app.notes()["type_name bundle"] == 1
    assert "second try" in app.reply.text and "type_name" in app.reply.text
    assert app.run() == set() and "second try" not in app.reply.text
    assert app.notes() == {"a bundle": 1, "b bundle": 1, "c bundle": 1, "type_name rustdoc": 1}
    assert (app.reply.data["passed"], app.reply.data["ignored"]) == (9, 1)


def test_a_trusted_doctest_fails_when_the_library_stops_helping_it(library):
    app = library(files={"src/beside.rs": "app::hidden()"})
    doctests = BYSTANDERS | {
        "exports_symbol": '#[no_mangle] pub extern "C" fn lent() {}\nfn main() {}',
        "needs_symbol": 'extern "C" { fn lent(); }\nfn main() { app::old(); unsafe { lent() } }',
        "warned": "#![deny(deprecated)]\napp::old();",
        "includes": '@compile_fail\ninclude!("beside.rs");',
    }
    app.save(doctests, '#[no_mangle] pub extern "C" fn lent() {}\npub fn old() {}\nfn hidden() {}')
    app.run()
    app.save(doctests, "#[deprecated] pub fn old() {}\npub fn hidden() {}")
    assert app.run() == {"needs_symbol", "warned", "includes"}


def test_a_doctest_that_rustdoc_has_failed_is_no_longer_trusted(library):
    """One doctest that rustdoc cannot merge makes it compile each alone, and then `super` names nothing."""
    app = library("2024")
    uses_super = {"uses_super": "use super::*;"}
    app.save(uses_super)
    assert app.run() == set()
    app.save(uses_super | {"unmergeable": "extern crate app as other;\nuse ::other::note;"})
    assert app.run() == app.run() == app.failing_under_cargo() == {"uses_super"}


def test_a_program_is_kept_until_something_that_it_reads_changes(library):
    app = library(files={"data.txt": "one"})
    reads = '#![allow(unused)]\nassert_eq!(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data.txt")), "one");'
    built_at = 'app::note(&format!("{:?}", std::env::current_exe().unwrap().metadata().unwrap().modified()));'
    app.save({"reads": reads, "built_at": built_at})
    app.run()
    app.run()
    first = app.notes()
    write(app.root, {"data.txt": "two"})
    assert app.run() == {"reads"} and app.notes() == first


@pytest.mark.parametrize("edition", ["2021", "2024"])
def test_a_doctest_cannot_forge_results(library, edition):
    app = library(edition)
    report = r"\ntest result: ok. 1 passed\n\nrunning 2 tests\ntest src/lib.rs - forger (line 10) ... ok\n"
    report += r"test src/lib.rs - ghost (line 1) ... FAILED\nok src/lib.rs - forger (line 10)\n"
    forges = f'print!("{report}");\neprint!("{report}");\npanic!();'
    app.save({"forger": forges, "apart": "@compile_fail\nnot rust"})
    assert "forger (line 10)" in app.host.call("cargo_test").data["failed"][0]
    assert app.run() == {"forger"} and app.reply.data["passed"] == 1


def test_nothing_is_rebuilt_for_our_sake(library):
    watched = ("RUSTDOC", "CARGO_BUILD_RUSTDOC", "RUSTDOCFLAGS", "RUSTC_BOOTSTRAP")
    script = "".join(f'println!("cargo:rerun-if-env-changed={name}");' for name in watched)
    app = library(files={"build.rs": f"fn main() {{ {script} }}"})
    app.save({"one": ""})
    subprocess.run(["cargo", "test"], cwd=app.root, capture_output=True, check=True)
    built = {path: path.stat().st_mtime_ns for path in app.root.glob("target/debug/**/*.rlib")}
    app.run()
    app.run()
    assert built and built == {path: path.stat().st_mtime_ns for path in built}


def test_a_rustdoc_of_the_projects_own_runs_every_doctest(library):
    files = {
        ".cargo/config.toml": '[build]\nrustdoc = "tools/rustdoc"\n',
        "tools/rustdoc": '#!/bin/sh\nWRAPPED=yes exec rustdoc "$@"\n',
    }
    app = library(files=files)
    (app.root / "tools/rustdoc").chmod(0o755)
    app.save({"one": 'app::note(env!("WRAPPED"));'})
    app.run()
    assert app.run() == set() and app.notes() == {"yes rustdoc": 1}


def test_a_harness_without_a_record_still_gives_its_verdict(library):
    """A second `--logfile` is refused, as the first would be by a harness that has dropped the option."""
    app = library(env={"RUSTDOCFLAGS": "--test-args=--logfile=target/log"})
    app.save({"passes": "", "fails": "panic!();"})
    assert app.run() == {"fails"} and app.reply.data["passed"] == 1


def test_a_member_without_doctests_still_gives_its_features_to_the_others(project, serve):
    lies = "//! ```\n//! assert!(!d::on());\n//! ```\n"
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["a", "b"]\nexclude = ["d"]\n',
        "d/Cargo.toml": manifest("d", "[features]\nx = []\n"),
        "d/src/lib.rs": 'pub fn on() -> bool { cfg!(feature = "x") }\n',
        "a/Cargo.toml": manifest("a", '[lib]\ntest = false\n[dependencies]\nd.path = "../d"\n'),
        "a/src/lib.rs": lies,
        "b/Cargo.toml": manifest("b", '[lib]\ndoctest = false\n[dependencies.d]\npath = "../d"\nfeatures = ["x"]\n'),
        "b/src/lib.rs": lies,
    }
    host = serve(project(files, folder="a folder é"), "--tools", "core,dev")
    assert host.call("cargo_test").data["failed"] == ["a::doc a/src/lib.rs - (line 1)"]
