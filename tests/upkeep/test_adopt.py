"""`init --adopt`, and the journeys that the manual promises."""

import json
import os
import re
import shutil
import subprocess

import pytest
import tomli

from support.programs import commit_all
from support.projects import tree, write

SETTINGS = "rust-ai-native.toml"
FLAWED = """\
pub fn port(text: &str) -> u16 {
    return text.parse().unwrap();
}

#[test]
fn broken() {
    assert_eq!(port("1"), 2);
}
"""
NEW_FAULTS = {
    "no-unwrap-in-domain": "const _: fn(Option<u8>) -> u8 = |value| value.unwrap();\n",
    "clippy::ptr_arg": "fn _length(text: &String) -> usize {\n    text.len()\n}\n",
    "app fresh": "#[test]\nfn fresh() {\n    panic!();\n}\n",
}


def test_a_sound_project_gets_one_file_and_no_rule_that_it_did_not_choose(project, serve):
    root = project({".gitignore": "target\n", "Cargo.lock": ""})
    server = serve(root)
    assert server.call("init", adopt=True).data["files"] == [{"path": SETTINGS, "action": "wrote"}]
    assert tree(root).keys() == {".gitignore", "Cargo.lock", "Cargo.toml", "src/lib.rs", SETTINGS}
    write(root, {"src/lib.rs": "pub fn port(text: &str) -> u16 {\n    text.parse().unwrap()\n}\n"})
    reply = server.call("floor")
    assert reply.status == "green" and [step["name"] for step in reply.data["steps"]] == ["fmt", "test", "clippy"]
    assert "not run" not in reply.text and server.call("test_gate").status == "green"


def test_without_the_discipline_only_what_is_accepted_has_a_baseline(project, serve):
    root = project({".gitignore": "target\n", "src/lib.rs": FLAWED})
    commit_all(root)
    server = serve(root)
    written = {each["path"] for each in server.call("init", adopt=True).data["files"]}
    assert written == {SETTINGS, "discipline/registry/tests-baseline.json", "discipline/registry/clippy-baseline.json"}
    reply = server.call("floor", no_loosening=True)
    assert reply.status == "green" and "1 known to fail" in reply.text, reply

    commit_all(root)
    write(root, {"src/lib.rs": f"{NEW_FAULTS['app fresh']}\n{FLAWED}"})
    assert server.call("floor").data["failed"] == ["FAILED app fresh"]
    assert server.call("init", adopt=True).status == "green" and not (root / "conform.toml").exists()
    assert "failing-known app fresh" in server.call("floor").data["loosened"][0]


def test_a_project_without_rustfmt_adopts_with_that_step_off(project, serve):
    source = "pub fn  one() {}\n"
    root = project({".gitignore": "target\n", "src/lib.rs": source})
    commit_all(root)
    server = serve(root, "--tools", "core,dev")
    reply = server.call("init", adopt=True)
    assert reply.status == "green" and "the `fmt` step is off" in reply.text, reply
    reply = server.call("floor", no_loosening=True, tidy=True)
    assert reply.status == "green" and "not run: fmt (disabled: the project does not use rustfmt)" in reply.text
    assert (root / "src/lib.rs").read_text() == source

    commit_all(root)
    write(root, {SETTINGS: (root / SETTINGS).read_text() + 'clippy = "too noisy"\n'})
    assert server.call("floor").data["loosened"] == [f"{SETTINGS}: disabled step clippy"]


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"README.md": "cargo clippy -- -D warnings"}, "green"),
        ({"examples/old.rs": "fn main() {\n    let _ = f64::NAN == 1.0 / 0.0 && 1 == 1;\n}\n"}, "green"),
        ({".github/workflows/ci.yml": "on: push\njobs: {a: {steps: [run: make lint]}}"}, "red"),
        ({".github/workflows/b.yaml": "on: push\njobs: {a: {steps: [run: cargo clippy -- -Dwarnings]}}"}, "red"),
    ],
)
def test_a_new_warning_is_red_unless_the_project_s_ci_lets_warnings_pass(project, serve, files, status):
    workflow = "on: push\njobs:\n  lint:\n    steps:\n      - run: cargo clippy\n"
    given = {".gitignore": "target\n", ".github/workflows/ci.yml": workflow, "src/lib.rs": "fn old() {}\n"}
    root = project(given | files)
    commit_all(root)
    server = serve(root)
    assert ("are not red" in server.call("init", adopt=True).text) == (status == "green")
    assert server.call("floor", no_loosening=True).status == "green"
    write(root, {"src/lib.rs": "fn old() {}\nfn new() {}\n"})
    reply = server.call("floor")
    assert reply.status == status and ("no errors;" in reply.text) == (status == "green")


def test_a_few_unformatted_files_are_named_and_left(project, serve):
    files = {"src/lib.rs": "mod a;\nmod b;\n", "src/a.rs": "//! A.\n", "src/b.rs": "const _:  u8 = 0;\n"}
    root = project(files | {".gitignore": "target\n"})
    server = serve(root)
    reply = server.call("init", adopt=True)
    assert reply.status == "red" and "src/b.rs" in reply.text and "run `cargo fmt --all`" in reply.text
    assert (root / "src/b.rs").read_text() == files["src/b.rs"]
    commit_all(root)
    write(root, {SETTINGS: '[disabled]\nfmt = "later"\n'})
    reply = server.call("floor")
    assert reply.status == "green" and reply.data["loosened"] == [f"{SETTINGS}: disabled step fmt"]


def test_after_adoption_only_a_new_fault_is_red(project, serve):
    root = project({"src/lib.rs": FLAWED})
    server = serve(root)
    reply = server.call("init", adopt=True, discipline=True)
    assert reply.status == "green", reply
    counts = {"gated_crates": 1, "conform_findings": 2, "orphans": 0, "failing_tests": 1, "clippy_warnings": 1}
    assert reply.data["adopted"] == counts and "To start that ratchet" in reply.text
    assert (root / "src/lib.rs").read_text() == FLAWED
    assert server.call("floor").status == "green"
    for words, fault in NEW_FAULTS.items():
        write(root, {"src/lib.rs": f"{fault}\n{FLAWED}"})
        reply = server.call("floor")
        assert reply.status == "red" and words in reply.text


def test_existing_policies_are_edited_and_orphans_get_a_debt(project, serve):
    conform = '# Mine.\r\n[rust]\r\nroots = ["."] # Why.\r\n\r\n[[rust.exempt]]\r\nunit = "app"\r\nreason = "old"\r\n'
    specmap = 'namespace = "app"\nscan_roots = ["."]\n\n[[dispositioned]]\nsymbol = "app::a"\ndebt = "DBT-0007"\n'
    debt = {"id": "DBT-0007", "severity": "P1", "title": "Old", "disposition": "open", "own": 1}
    files = {"conform.toml": conform, "specmap.toml": specmap, "spec/app.md": "# App {#app}\n"}
    files |= {"src/lib.rs": "pub fn a() {}\npub fn b() {}\n"}
    root = project(files | {"discipline/registry/debt.json": json.dumps({"entries": [debt]})})
    server = serve(root)
    assert server.call("init", adopt=True).data["adopted"]["orphans"] == 1
    edited = (root / "conform.toml").read_bytes().decode()
    assert edited.startswith('# Mine.\r\n[rust]\r\nroots = ["."] # Why.\r\n')
    assert tomli.loads(edited)["rust"] == {"roots": ["."], "gated": ["app"]}
    assert (root / "conform.toml.bak").read_bytes().decode() == conform
    assert tomli.loads((root / "specmap.toml").read_text())["dispositioned"][1] == {
        "symbol": "app::b",
        "debt": "DBT-0008",
    }
    kept, filed = json.loads((root / "discipline/registry/debt.json").read_text())["entries"]
    assert (kept, filed["id"]) == (debt, "DBT-0008")
    assert server.call("specmap_check").status == "green"

    before = tree(root)
    assert server.call("init", adopt=True).status == "green"
    assert tree(root) == before
    write(root, {"src/lib.rs": "pub fn c() {}\n"})
    assert "app::c" in server.call("specmap_check").text


def test_what_cannot_be_accepted_is_named(project, serve):
    root = project({"src/lib.rs": "/// ```\n/// panic!();\n/// ```\npub fn  f() {}\n"})
    server = serve(root)
    reply = server.call("init", adopt=True, discipline=True)
    faults = "\n".join(reply.data["not_accepted"])
    assert reply.status == "red" and "cargo fmt" in faults and "doctest" in faults

    write(root, {"src/lib.rs": "pub fn f( {\n"})
    baseline = (root / "conform-baseline.json").read_text()
    assert "conform: " in server.call("init", adopt=True).text
    assert (root / "conform-baseline.json").read_text() == baseline


@pytest.mark.quick
def test_a_bad_file_stops_adoption_before_any_write(project, serve):
    root = project()
    server = serve(root)
    for name in ("conform.toml", "specmap.toml", "conform-baseline.json", "discipline/registry/tests-baseline.json"):
        before = tree(write(root, {name: "["}))
        reply = server.call("init", adopt=True)
        assert reply.status == "refused" and name in reply.text and tree(root) == before
        (root / name).unlink()


def test_from_an_empty_folder_to_a_traced_cell(tmp_path, serve):
    subprocess.run(["cargo", "new", "--quiet", "--lib", "solver"], cwd=tmp_path, check=True)
    root = tmp_path / "solver"
    without_vibe = [folder for folder in os.get_exec_path() if not shutil.which("vibe", path=folder)]
    server = serve(root, env={"PATH": os.pathsep.join(without_vibe)})
    (line,) = re.findall(r"^specmark = .*", server.call("init", specmark=True).text, re.MULTILINE)
    write(
        root,
        {
            "Cargo.toml": f"{(root / 'Cargo.toml').read_text()}{line}\n",
            "spec/solver.md": "# Solver {#root}\n\n## By satisfiability {#sat}\n",
            "src/lib.rs": f'specmark::scope!("spec://solver/solver#root");\n\n{(root / "src/lib.rs").read_text()}',
        },
    )
    uri = "spec://solver/solver#sat"
    cell = {"crate": ".", "cell": "sat", "seam": "DepSolver", "variant": "sat", "spec_uri": uri}
    for tool, arguments in (("codemod_add_cell", cell), ("specmap_write", {}), ("floor", {})):
        reply = server.call(tool, **arguments)
        assert reply.status == "green", reply
    assert "solver::sat::SatDepSolver" in server.call("trace_explain", target=uri).text


def test_a_spec_root_that_is_one_file_keeps_the_ratchet_on(project, serve):
    specmap = 'namespace = "app"\nscan_roots = ["."]\nspec_roots = ["SPEC.md"]\n'
    root = project({"specmap.toml": specmap, "SPEC.md": "# App {#app}\n", "src/lib.rs": "pub fn a() {}\n"})
    server = serve(root)
    assert server.call("init", adopt=True).data["adopted"]["orphans"] == 1
    write(root, {"src/lib.rs": "pub fn a() {}\npub fn b() {}\n"})
    assert [orphan["symbol"] for orphan in server.call("specmap_check").data["orphans"]] == ["app::b"]
