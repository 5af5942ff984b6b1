"""`tidy`."""

import json
import subprocess

from support.programs import cli, commit_all
from support.projects import manifest, tree, write

UNTIDY = """
//- spec/app.md
# Parsing {#parsing}
//- src/lib.rs
pub mod a;

#[test]
fn fails() {
    assert_eq!(a::first(Some(1)), 2);
}
//- src/a.rs
pub fn first(x: Option<u8>) -> u8 {
    return x.unwrap();
}
"""
PAID_OFF = '// @spec(implements = "spec://app/app#parsing")\npub fn first(x:Option<u8>)->u8{x.unwrap_or(0)+1}\n'
REGISTRY = "discipline/registry"


def test_it_drops_what_is_paid_off_lists_each_file_and_accepts_nothing(project, serve):
    root = project(UNTIDY)
    assert cli(root, "init", "--adopt", "--discipline").returncode == 0
    commit_all(root)
    host = serve(root, "--tools", "core,dev")
    write(root, {"src/a.rs": PAID_OFF})
    before = tree(root)
    reply = host.call("tidy")
    changed = sorted(path for path, content in tree(root).items() if content != before.get(path))
    assert reply.status == "green" and reply.data["files"] == changed
    assert set(changed) >= {"src/a.rs", "conform-baseline.json", "specmap.json", "specmap.toml", "discipline/DEBT.md"}
    assert json.loads((root / REGISTRY / "tests-baseline.json").read_text())["entries"] == []
    assert json.loads((root / REGISTRY / "clippy-baseline.json").read_text())["warnings"] == {}
    assert host.call("floor").status == "green"

    write(
        root, {"src/a.rs": (root / "src/a.rs").read_text() + "\npub fn new(x: Option<u8>) -> u8 {\n    x.unwrap()\n}\n"}
    )
    assert host.call("tidy").data["verdict"] == "tidy: nothing to change"
    assert host.call("conform_check").status == "red"


def test_fixes_keep_line_ends_and_one_that_breaks_a_configuration_is_taken_back(project, serve):
    gated = 'use std::fmt::Debug;\n\n#[cfg(feature = "x")]\npub fn show(_: &dyn Debug) {}\n'
    root = project(
        {
            "Cargo.toml": manifest(extra="[features]\nx = []\n"),
            "rust-ai-native.toml": '[[configuration]]\nname = "x"\nfeatures = ["x"]\n',
            "src/lib.rs": 'pub mod gated;\r\n\r\npub fn f() -> bool {\r\n    return "é".len() == 0;\r\n}\r\n',
            "src/gated.rs": gated,
        }
    )
    reply = serve(root, "--tools", "dev").call("tidy", clippy=True)
    fixed = 'pub mod gated;\r\n\r\npub fn f() -> bool {\r\n    "é".is_empty()\r\n}\r\n'
    assert (root / "src/lib.rs").read_bytes().decode() == fixed and (root / "src/gated.rs").read_text() == gated
    assert (reply.status, reply.data["files"]) == ("red", ["src/lib.rs"])
    assert "the fixes in src/gated.rs were taken back" in reply.data["not_done"][0]


def test_what_another_platform_needs_is_kept(project, serve):
    source = 'use std::fmt::Debug;\n\n#[cfg(target_os = "haiku")]\nfn show(_: &dyn Debug) {}\n'
    warnings = {f"dead_code|src/lib.rs|`{name}` is unused|": 1 for name in ("show", "gone")}
    baseline = f"{REGISTRY}/clippy-baseline.json"
    root = project({"src/lib.rs": source, baseline: json.dumps({"schema": 1, "warnings": warnings})})
    assert serve(root, "--tools", "dev").call("tidy", clippy=True).data["files"] == [baseline]
    assert list(json.loads((root / baseline).read_text())["warnings"]) == ["dead_code|src/lib.rs|`show` is unused|"]


def test_it_writes_nothing_outside_the_root_and_names_code_that_does_not_parse(project, serve):
    ugly = "pub fn f( ){}\n"
    outside = project({"Cargo.toml": manifest("dep"), "src/lib.rs": ugly}, folder="dep")
    root = project({"Cargo.toml": manifest(extra='[dependencies]\ndep = { path = "../dep" }\n'), "src/lib.rs": ugly})
    host = serve(root, "--tools", "dev")
    reply = host.call("tidy")
    assert reply.data["files"] == ["src/lib.rs"] and "outside the root" in reply.text
    assert (outside / "src/lib.rs").read_text() == ugly

    write(root, {"Cargo.toml": manifest(), "src/lib.rs": "pub fn f( {\n"})
    reply = host.call("tidy")
    assert reply.status == "red" and "unclosed delimiter" in reply.text


def test_a_fix_that_would_drop_a_comment_is_skipped_and_named(project, serve):
    commented = """\
pub fn retries(patient: bool) -> u8 {
    patient
        .then_some(/* The server allows no more. */ 9)
        .unwrap_or(1)
}
"""
    plain = 'pub fn none() -> bool {\n    "// no comment".len() == 0\n}\n'
    root = project({"src/lib.rs": f"{commented}\n{plain}"})
    reply = serve(root, "--tools", "dev").call("tidy", clippy=True)
    assert (root / "src/lib.rs").read_text() == f"{commented}\n{plain.replace('.len() == 0', '.is_empty()')}"
    assert reply.status == "green" and "1 fix(es) skipped" in reply.data["verdict"], reply
    assert reply.data["skipped"] == ["clippy::obfuscated_if_else at src/lib.rs:2, as its fix would drop a comment"]


def saving_once(tmp_path, program, pattern, edit):
    """A wrapper of `program` that makes an edit just after the first run whose arguments fit `pattern`."""
    wrapper, mark = tmp_path / "wrapper", tmp_path / "saved"
    once = f"[ -e '{mark}' ] || {{ touch '{mark}'; {edit}; }}"
    wrapper.write_text(f'#!/bin/sh\n{program} "$@"\ncode=$?\ncase "$*" in {pattern}) {once};; esac\nexit $code\n')
    wrapper.chmod(0o755)
    return str(wrapper)


def test_a_fix_never_undoes_an_edit_that_was_saved_during_the_compile(project, serve, tmp_path):
    source = "pub fn show(size: Option<u8>) {\n    match size {\n        Some(size) => {\n"
    source += '            println!("{size} inches");\n        }\n        _ => {}\n    }\n}\n'
    root = project({"src/lib.rs": source})
    write(tmp_path, {"edited.rs": source.replace("inches", "metres")})
    wrapper = saving_once(tmp_path, "", "*clippy-driver*src/lib.rs*", f"cp '{tmp_path}/edited.rs' '{root}/src/lib.rs'")
    reply = serve(root, "--tools", "dev", env={"RUSTC_WRAPPER": wrapper}).call("tidy", clippy=True)
    assert "metres" in (root / "src/lib.rs").read_text() and "src/lib.rs" in reply.text, reply


def test_formatting_never_undoes_an_edit_that_was_saved_meanwhile(project, serve, tmp_path):
    root = project({"src/lib.rs": "pub mod other;\npub fn f( ){}\n", "src/other.rs": "\ufeffpub fn g( ){}\n"})
    wrapper = saving_once(tmp_path, "rustfmt", "*--emit*", f"echo '// Saved.' >> '{root}/src/lib.rs'")
    reply = serve(root, "--tools", "dev", env={"RUSTFMT": wrapper}).call("tidy")
    assert "// Saved." in (root / "src/lib.rs").read_text() and "src/lib.rs" in reply.text, reply
    assert (root / "src/other.rs").read_text() == "\ufeffpub fn g() {}\n"


def test_formatting_gives_the_bytes_that_cargo_fmt_gives(project, serve):
    files = {
        "src/lib.rs": '#![rustfmt::skip::macros(vec)]\nmod a;\nmod same;\n#[path = "../far/b.rs"]\nmod b;\nfn f( ){}',
        "src/a.rs": "fn a( ){vec![1 ,  2];}\r\n\r\nfn z(){}\r\n",
        "src/same.rs": "fn same() {}\n",
        "far/b.rs": 'const B:&str="\n/bin/sh:\n\n";',
        "far/rustfmt.toml": "tab_spaces = 2\n",
        "tests/shared.rs": '#[path = "../far/b.rs"]\nmod b;\n',
    }
    ours, cargos = project(files), project(files, folder="by-cargo")
    subprocess.run(["cargo", "fmt"], cwd=cargos, check=True)
    assert serve(ours, "--tools", "dev").call("tidy").data["files"] == ["far/b.rs", "src/a.rs", "src/lib.rs"]
    assert {name: (ours / name).read_bytes() for name in files} == {n: (cargos / n).read_bytes() for n in files}
