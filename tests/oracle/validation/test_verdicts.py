"""rustc's verdict on drafts: what counts, what is listed apart, and what was not checked."""

import json
from pathlib import Path

import pytest

from support import projects
from support.programs import cli, commit_all
from support.projects import manifest, write

CORPUS = json.loads(Path(__file__).with_name("drafts.json").read_text())
GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn f() -> u32 { "a" }\n'
MOVED = "pub fn f(s: String) { drop(s); drop(s) }\n"
WORK, UTIL, MAIN = "crates/base/src/work.rs", "crates/base/src/util.rs", "crates/app/src/main.rs"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return write(tmp_path_factory.mktemp("workspace"), CORPUS["workspace"])


@pytest.mark.parametrize("draft", CORPUS["drafts"], ids=lambda draft: draft["name"])
def test_a_draft_gets_cargos_verdict_and_codes(check, workspace, draft):
    reply = check(workspace, draft["file"], draft["content"])
    assert reply.status == ("green" if draft["compiles"] else "red")
    assert [code for code in reply.codes if code] == draft["codes"]
    assert (reply.data["engine"], reply.data["degraded"]) == ("rustc", False)


def test_the_text_is_json_with_the_errors_before_the_facts(check, workspace):
    reply = check(workspace, WORK, "pub fn f(é: &str) -> String { é }\n", facts=True)
    answer = json.loads(reply.text)
    listed = [key for key in answer if key in ("diagnostics", "conform_findings", "advice", "markers", "facts")]
    assert listed == ["diagnostics", "conform_findings", "advice", "markers", "facts"]
    assert answer["diagnostics"] == [
        {
            "code": "E0308",
            "category": "error",
            "message": "mismatched types",
            "line": 1,
            "character": 30,
            "label": "expected `String`, found `&str`",
            "end_line": 1,
            "end_character": 31,
            "suggestion": "try using a conversion method: insert `.to_string()` at 1:31",
            "notes": ["line 1: expected `String` because of return type"],
        }
    ]
    assert answer["facts"][0] == {"fact": "file_metrics", "lines": 1}
    assert "no conform policy" in answer["verdict"]


def test_a_dropped_parameter_names_the_file_that_passes_it(check, workspace):
    reply = check(workspace, UTIL, "pub fn add(a: u32) -> u32 { a }\npub fn triple(a: u32) -> u32 { a }\n")
    assert reply.places == [(WORK, 1)]
    assert WORK in reply.data["verdict"]


def test_several_drafts_are_judged_together(check, workspace):
    util = "pub fn add(a: u32) -> u32 { a }\npub fn triple() -> u32 { 3 }\n"
    work = {"file": WORK, "content": "pub fn run() -> u32 { crate::util::add(1) }\n"}
    main = {"file": MAIN, "content": "fn main() { base::util::triple(); }\n"}
    assert check(workspace, UTIL, util, drafts=[work]).places == [(MAIN, 1)]
    assert check(workspace, UTIL, util, drafts=[work, main]).status == "green"
    assert "two drafts" in check(workspace, UTIL, util, drafts=[work, work]).text


def test_a_draft_lasts_for_one_call(check, workspace):
    assert check(workspace, UTIL, CORPUS["workspace"][UTIL] + "pub fn extra() {}\n").status == "green"
    assert check(workspace, WORK, "pub fn run() { crate::util::extra() }\n").codes == ["E0425"]


def test_an_error_in_a_std_macro_is_placed_in_the_file(check, workspace):
    reply = check(workspace, WORK, "struct S;\npub fn f() {\n    assert_eq!(S, S);\n}\n")
    assert set(reply.places) == {(None, 3)}


def test_test_code_is_checked(check, workspace):
    assert check(workspace, WORK, f"#[cfg(test)]\nmod tests {{ {MOVED} }}\n").codes == ["E0382"]


def test_a_warning_is_listed_and_green(check, workspace):
    reply = check(workspace, WORK, "pub fn f() { let x = 1; }\n")
    assert reply.status == "green"
    assert [(each["category"], each["code"]) for each in reply.data["diagnostics"]] == [("warning", "unused_variables")]


def test_a_bom_and_crlf_change_nothing(check, workspace):
    text = "// é\n" + BAD
    plain, saved = check(workspace, WORK, text), check(workspace, WORK, "\ufeff" + text.replace("\n", "\r\n"))
    assert saved.data["diagnostics"] == plain.data["diagnostics"] != []


@pytest.mark.parametrize(
    "file",
    ["src/n.rs", "src/type.rs", "src/deep/er/n.rs", "src/work/n.rs", "src/n/mod.rs", "tests/t.rs", "src/bin/b.rs"],
)
def test_a_new_file_is_declared_and_checked(check, workspace, file):
    path, main = f"crates/base/{file}", "pub fn main() { f(); }\n"
    assert check(workspace, path, BAD + main).places == [(None, 1)]
    assert check(workspace, path, GOOD + main).status == "green"


def test_a_saved_file_that_no_mod_declares_is_checked(check, project):
    root = project({"src/lib.rs": "#![deny(warnings)]\n// mod n;\n", "src/n.rs": BAD})
    assert check(root, "src/n.rs").codes == ["E0308"]
    reply = check(root, "src/n.rs", GOOD)
    assert (reply.status, "as if src/lib.rs had the `mod`" in reply.data["verdict"]) == ("green", True)


def test_a_raw_string_does_not_hide_a_mod_that_is_off(check, project):
    lib = 'pub const P: &str = r"C:\\";\n#[cfg(any())] mod off;\npub const Q: &str = "q";\n'
    reply = check(project({"src/lib.rs": lib, "src/off.rs": GOOD}), "src/off.rs")
    assert (reply.status, "does not compile" in reply.data["verdict"]) == ("refused", True)


def test_a_new_module_is_judged_in_the_crate_that_it_fits(check, project):
    root = project({"src/lib.rs": GOOD, "src/main.rs": "fn main() {}\n"})
    assert "as if src/main.rs" in check(root, "src/cli.rs", "pub fn run() -> u32 { app::f() }\n").data["verdict"]
    assert "as if src/lib.rs" in check(root, "src/cli.rs", "pub fn run() -> u32 { crate::f() }\n").data["verdict"]
    assert check(root, "src/cli.rs", "pub fn run() -> u8 { app::f() }\n").status == "red"


def test_a_second_file_for_one_module_is_an_error(check, project):
    root = project({"src/lib.rs": "pub mod a;\n", "src/a.rs": GOOD})
    assert check(root).status == "green"
    write(root, {"src/a/mod.rs": GOOD})
    assert check(root).codes == ["E0761"]


def test_each_way_to_fix_an_error_is_suggested(check, workspace):
    (error,) = check(workspace, WORK, "pub fn f(_: Error) {}\n").data["diagnostics"]
    assert "`use std::fmt::Error;` at 1:0, or insert `use std::io::Error;`" in error["suggestion"]


def test_a_file_that_is_not_compiled_is_never_green(check, project):
    root = project("""
        //- src/lib.rs
        #[cfg(feature = "extra")] pub mod gated;
        #[cfg(any())] #[path = "other.rs"] mod renamed;
        #[cfg(any())] fn off() -> u32 { "a" }
        //- src/gated.rs
        pub fn f() -> u32 { "a" }
        //- src/other.rs
        //- notes/loose.rs
    """)
    write(root, {"Cargo.toml": manifest(extra="[features]\nextra = []\n")})
    assert check(root).status == "green"
    assert check(root, "src/gated.rs", features=["extra"]).codes == ["E0308"]
    assert check(root, "src/gated.rs", GOOD, features=["extra"]).status == "green"
    for file in ("src/gated.rs", "src/other.rs", "notes/loose.rs"):
        reply = check(root, file, GOOD)
        assert (reply.status, "does not compile" in reply.data["not_checked"][0]) == ("refused", True)
    assert "nope" in check(root, features=["nope"]).data["verdict"]
    write(root, {"rust-ai-native.toml": '[build]\nfeatures = ["extra"]\n'})
    assert check(root, "src/gated.rs").codes == ["E0308"]


@pytest.mark.parametrize(
    ("lib", "file", "head", "status"),
    [
        ("pub mod a;", "src/a.rs", "#![cfg(any())]", "refused"),
        ("pub mod a;", "src/a.rs", "#![cfg(all())]", "green"),
        ("pub mod a;", "src/a.rs", "#![cfg(test)]", "green"),
        ("", "src/lib.rs", "#![cfg(any())]", "refused"),
        ("", "tests/t.rs", '#![cfg(feature = "absent")]', "refused"),
        ('pub const A: &str = include_str!("a.rs");', "src/a.rs", "", "refused"),
        ('pub const A: &[u8] = include_bytes!("../data/a.rs");', "data/a.rs", "", "refused"),
        ('include!("a.rs"); pub const A: &str = include_str!("a.rs");', "src/a.rs", "", "green"),
    ],
)
def test_a_file_that_rustc_reads_and_drops_is_not_checked(check, project, lib, file, head, status):
    root = project({"src/lib.rs": lib, file: ""})
    assert check(root, file, f"{head}\n{GOOD}").status == status
    write(root, {file: f"{head}\n{GOOD}", "examples/old.rs": BAD})
    assert check(root, file).status == status


def test_old_errors_elsewhere_are_listed_apart(check, project):
    root = project({"src/lib.rs": "pub mod a;\npub mod b;\n", "src/a.rs": GOOD, "src/b.rs": BAD})
    for content in (None, "\n" + GOOD):
        reply = check(root, "src/a.rs", content)
        assert (reply.status, reply.places) == ("green", [])
        assert [(each["file"], each["code"]) for each in reply.data["preexisting"]] == [("src/b.rs", "E0308")]
        assert "lints" in reply.data["not_checked"][0]
    assert check(root, "src/a.rs", MOVED).places == [(None, 1)]
    assert check(root, "src/b.rs").status == check(root, "src/b.rs", BAD + "\n").status == "red"


def test_errors_that_a_files_uncommitted_change_causes_count(check, project):
    files = {"src/a.rs": "pub fn f() {}\n", "src/b.rs": "pub fn g() { crate::a::f() }\n", "src/c.rs": BAD}
    root = project({"src/lib.rs": "pub mod a;\npub mod b;\npub mod c;\n"} | files)
    commit_all(root)
    write(root, {"src/a.rs": "pub fn f(_: u8) {}\n"})
    for content in (None, "\npub fn f(_: u8) {}\n"):
        reply = check(root, "src/a.rs", content)
        assert (reply.status, reply.places) == ("red", [("src/b.rs", 1)])
        assert [each["file"] for each in reply.data["preexisting"]] == ["src/c.rs"]
    assert check(root, "src/lib.rs").status == "green"
    write(root, {"src/b.rs": "pub fn g() { crate::a::f(1) }\n"})
    assert check(root, "src/a.rs").status == "green"


@pytest.mark.parametrize("sibling", ["fn (", "use nowhere::*;", "mod absent;", "nope!();"])
def test_a_sibling_that_hides_the_files_errors_never_leaves_it_green(check, project, sibling):
    root = project({"src/lib.rs": "pub mod a;\npub mod b;\n", "src/a.rs": GOOD, "src/b.rs": sibling})
    reply = check(root, "src/a.rs", MOVED)
    assert reply.codes == ["E0382"] or (reply.status, reply.data["degraded"]) == ("refused", True)


@pytest.mark.parametrize("sibling", ["fn (", "use nowhere::*;", "mod absent;", "nope!();"])
def test_a_sibling_that_stops_only_the_build_without_tests_never_leaves_it_green(check, project, sibling):
    lib = "pub mod a;\n#[cfg(not(test))]\npub mod b;\n"
    root = project({"src/lib.rs": lib, "src/a.rs": GOOD, "src/b.rs": sibling})
    reply = check(root, "src/a.rs", f"#[cfg(not(test))] {MOVED}")
    assert reply.codes == ["E0382"] or (reply.status, reply.data["degraded"]) == ("refused", True)


def test_a_module_of_tests_can_be_green_beside_an_old_error(check, project):
    root = project({"src/lib.rs": f"#[cfg(test)]\nmod tests;\n{BAD}", "src/tests.rs": ""})
    assert check(root, "src/tests.rs", "#[test]\nfn t() {}\n").status == "green"


def test_a_broken_upstream_crate_leaves_the_file_not_checked(check, project):
    root = project(CORPUS["workspace"] | {WORK: BAD})
    reply = check(root, MAIN, "fn main() {}\n")
    assert reply.status == "refused"
    assert f"first fix {WORK}:1" in reply.data["verdict"]


def test_a_build_script_that_fails_is_an_error(check, project):
    root = project({"build.rs": "fn main() {}\n"})
    failing = 'fn main() { panic!("no protoc") }\n'
    reply = check(root, "build.rs", failing)
    assert (reply.status, "no protoc" in reply.text) == ("red", True)
    assert check(root, content=GOOD).status == "green"
    write(root, {"build.rs": failing})
    assert (check(root, "build.rs").status, check(root, content=GOOD).status) == ("red", "refused")


@pytest.mark.parametrize("broken", ["Cargo.toml", "crates/app/Cargo.toml"])
def test_a_broken_manifest_is_refused_in_cargos_words(check, project, broken):
    root = project(CORPUS["workspace"])
    assert check(root, WORK).status == "green"
    write(root, {broken: "[package"})
    reply = check(root, WORK, GOOD)
    assert (reply.status, reply.data["verdict"].split()[0]) == ("refused", "workspace-unloadable")
    assert "unclosed table" in reply.text and "/shadow/tree" not in reply.text
    write(root, CORPUS["workspace"])
    assert check(root, WORK, BAD).codes == ["E0308"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"file": "../x.rs"}, "outside the root"),
        ({"file": "/elsewhere/x.rs"}, "outside the root"),
        ({"file": WORK, "drafts": [{"file": "../x.rs", "content": ""}]}, "outside the root"),
        ({"file": "Cargo.toml"}, "not a Rust source file"),
        ({"file": "absent.rs"}, "no content and no disk state"),
        ({"file": f"{WORK}/x.rs", "content": ""}, "lies under a file"),
        ({"file": WORK, "content": " " * (2**22 + 1)}, "4194304"),
        ({"file": WORK, "content": " " * 2**22, "drafts": [{"file": UTIL, "content": " "}]}, "together"),
        ({"file": WORK, "engine": "analyzer"}, "rust-analyzer-missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_name(check, workspace, arguments, said):
    reply = check(workspace, **arguments)
    assert (reply.status, said in reply.text) == ("refused", True), reply


def test_odd_names_are_only_names(check, tmp_path):
    files = {"src/lib.rs": '#[path = "é b.rs"] pub mod a;\n', "src/é b.rs": GOOD}
    root = projects.crate(tmp_path / "w#4 é*", files)
    assert check(root, "./src/é b.rs", BAD).places == [(None, 1)]
    assert check(root, "src/../src/é b.rs", GOOD + "\n").status == "green"


def test_the_command_line_prints_a_line_for_each_diagnostic(workspace):
    arguments = ("validate", WORK, "--content-from", "-", "--root", workspace)
    red = cli(workspace.parent, *arguments, program="rust-ai-native-tcg", stdin=BAD)
    lines = red.stdout.splitlines()
    assert (red.returncode, lines[0]) == (1, f"{WORK}:1:20 error E0308 — mismatched types")
    assert lines[-1] == "validate: 1 diagnostic(s), 0 finding(s) (0 new)"
    green = cli(workspace.parent, *arguments, "--json", program="rust-ai-native-tcg", stdin=GOOD)
    assert (green.returncode, json.loads(green.stdout)["diagnostics"]) == (0, [])
