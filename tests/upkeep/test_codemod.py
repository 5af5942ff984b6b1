"""`codemod_add_cell`: what it adds, and that every failure leaves the tree as it was."""

import subprocess

import pytest

from support.programs import cli, eventually
from support.projects import manifest, tree, write

CELL = {"crate": ".", "cell": "sat", "seam": "DepSolver", "variant": "sat", "spec_uri": "spec://app/solver#sat"}
# Holds `cargo check` until the test has done its part.
WAITING_BUILD = """
fn main() {
    std::fs::write("../checking", "").unwrap();
    while !std::path::Path::new("../go").exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    std::process::exit(1);
}
"""


def sources(root):
    return {name: content for name, content in tree(root).items() if name != "Cargo.lock"}, (root / "tests").exists()


@pytest.fixture
def library(project, uses_specmark):
    return lambda files: project({"Cargo.toml": manifest(extra=uses_specmark), "src/lib.rs": "//! Top.\n"} | files)


@pytest.fixture
def mid_check(library, serve):
    """A server, the id of its call and the tree before it, while `cargo check` runs."""
    root = library({"build.rs": WAITING_BUILD, "src/lib.rs": "// pub mod sat;\npub fn f() {}\n"})
    server, before = serve(root), sources(root)
    call = server.begin("codemod_add_cell", **CELL)
    assert eventually((root.parent / "checking").exists) and (root / "src/sat.rs").exists()
    return root, server, call, before


def test_names_come_from_the_manifest_and_the_files_pass_the_gates(project, uses_specmark):
    root = project(
        {
            "Cargo.toml": '[workspace]\nmembers = ["core", "other"]\nresolver = "2"\n',
            "rust-ai-native.toml": '[build]\nfeatures = ["of-other"]\n',
            "other/Cargo.toml": manifest("other", "[features]\nof-other = []\n"),
            "other/src/lib.rs": "\n",
            "rustfmt.toml": "hard_tabs = true\nmax_width = 60\n",
            "conform.toml": '[rust]\nroots = ["core"]\ngated = ["core"]\ngated_pub_doctest = ["core"]\n',
            "core/Cargo.toml": manifest("my-core", f'[lib]\nname = "engine"\n{uses_specmark}'),
            "core/src/lib.rs": "#[cfg(windows)]\r\npub mod z;\r\n",
            "core/src/z.rs": "\n",
        }
    )
    uri = 'spec://app/a"b\\c#a-rather-long-anchor~r2'
    finished = cli(root, "codemod", "add-cell", "core", "first_fit", "DependencySolver", "first-fit", uri)
    assert finished.returncode == 0, finished.stderr
    assert (root / "core/src/lib.rs").read_bytes() == b"pub mod first_fit;\r\n#[cfg(windows)]\r\npub mod z;\r\n"
    module = (root / "core/src/first_fit.rs").read_text()
    assert "pub struct FirstFitDependencySolver;" in module and r'"spec://app/a\"b\\c#a-rather' in module
    smoke = (root / "core/tests/first_fit_smoke.rs").read_text()
    assert "use engine::first_fit::FirstFitDependencySolver;" in smoke and "fn first_fit_cell_constructs" in smoke
    assert subprocess.run(["cargo", "fmt", "--check"], cwd=root).returncode == 0
    assert cli(root, "conform", "check").returncode == 0


def test_a_failed_check_is_undone_and_explained(library, serve):
    root = library({"src/lib.rs": b"\xef\xbb\xbfpub fn f() -> u8 {\r\n    missing\r\n}"})
    before, reply = sources(root), serve(root).call("codemod_add_cell", **CELL)
    assert reply.status == "red" and "cannot find value `missing`" in reply.text
    assert (reply.data["files"], sources(root)) == ([], before)


def test_edits_made_during_the_check_survive(mid_check):
    root, server, call, _ = mid_check
    write(root, {"src/lib.rs": "//! New.\n" + (root / "src/lib.rs").read_text(), "src/sat.rs": "mine", "../go": ""})
    assert server.finish(call).data["files"] == ["src/sat.rs"]
    assert (root / "src/lib.rs").read_text() == "//! New.\n// pub mod sat;\npub fn f() {}\n"
    assert (root / "src/sat.rs").read_text() == "mine" and not (root / "tests").exists()


@pytest.mark.parametrize("ending", ["cancel", "terminate", "kill"])
def test_a_stopped_codemod_is_undone(mid_check, ending):
    root, server, call, before = mid_check
    server.cancel(call) if ending == "cancel" else getattr(server.process, ending)()
    assert server.leaves_nothing(60)
    assert sources(root) == before


def test_a_failed_write_is_undone(library, serve):
    root = library({"tests": "a file, where a folder is needed"})
    before, reply = sources(root), serve(root).call("codemod_add_cell", **CELL)
    assert reply.status == "refused" and "cannot write" in reply.text
    assert sources(root) == before


def test_refusals_come_before_any_write(library, serve, tmp_path):
    root = library({"src/lib.rs": "mod hidden {}\n", "src/file.rs": "", "src/dir/mod.rs": "", "tests/t_smoke.rs": ""})
    server, before = serve(root), sources(root)
    for change, words in [
        *(({"cell": name}, "[cell_name]") for name in ("Sat", "2sat", "a-b", "../x", "fn", "main", "")),
        ({"seam": 'S", x = "'}, "[seam_name]"),
        ({"variant": 'v"'}, "[variant_name]"),
        ({"spec_uri": "spec://app/doc"}, "[spec_uri]"),
        ({"crate": ".."}, "[inside_root]"),
        ({"crate": "src"}, "not the folder of a workspace member"),
        ({"cell": "hidden"}, "already declares"),
        *(({"cell": name}, "already exists") for name in ("file", "dir", "t")),
    ]:
        reply = server.call("codemod_add_cell", **CELL | change)
        assert reply.status == "refused" and words in reply.text
    assert sources(root) == before

    (root / "tests").rename(tmp_path / "outside")
    (root / "tests").symlink_to(tmp_path / "outside")
    assert "outside the root" in server.call("codemod_add_cell", **CELL).text


def test_a_crate_without_specmark_gets_tags_as_comments(project):
    root = project()
    flags = ["--crate-dir=.", "--cell=a", "--seam=S", "--variant=a", "--spec-uri=spec://a/b#c"]
    finished = cli(root, "codemod", "add-cell", *flags)
    assert finished.returncode == 0, finished.stderr
    module = (root / "src/a.rs").read_text()
    assert '// @cell(seam = "S", variant = "a")\n// @spec(implements = "spec://a/b#c")\n' in module
    assert "specmark" not in module


def test_a_killed_compiler_is_no_verdict_and_the_edits_are_undone(library, serve, tmp_path):
    script = '#!/bin/sh\ncase " $* " in *" --crate-name app "*) kill -KILL $$;; esac\nexec "$@"\n'
    wrapper = write(tmp_path, {"wrapper": script}) / "wrapper"
    wrapper.chmod(0o755)
    root = library({})
    before = sources(root)
    reply = serve(root, env={"RUSTC_WRAPPER": str(wrapper)}).call("codemod_add_cell", **CELL)
    assert reply.status == "refused" and "SIGKILL" in reply.text and sources(root) == before
