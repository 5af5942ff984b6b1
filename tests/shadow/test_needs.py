"""What git ignores, or what lies outside the workspace, reaches the shadow if the build needs it, and only then."""

import os
import subprocess

import pytest

from support.programs import commit_all, git
from support.projects import manifest, tree, write

# Says in a constant what it found, so that a test can ask rustc.
SCRIPT = """use std::{{env, fs, path::Path}};
fn main() {{
    println!("cargo:rerun-if-changed=build.rs");
    let mut found = String::new();
    {}
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("found"), found.len().to_string()).unwrap();
}}
"""
MACRO = """use proc_macro::TokenStream;
#[proc_macro]
pub fn length(name: TokenStream) -> TokenStream {
    let path = format!("{}/{}", std::env::var("CARGO_MANIFEST_DIR").unwrap(), name.to_string().trim_matches('"'));
    let texts = [path.as_str(), ".macro-settings"].map(|path| std::fs::read_to_string(path).unwrap_or_default());
    texts.concat().len().to_string().parse().unwrap()
}
"""
FOUND = 'include!(concat!(env!("OUT_DIR"), "/found"))'


def expects(length, expression=FOUND):
    return f"pub const FOUND: [u8; {length}] = [0; {expression}];\n"


def mark():
    return f"m{os.urandom(6).hex()}"


def test_a_build_script_gets_the_files_that_it_declares_if_they_are_there(check, project, holders, tmp_path):
    reads = """
    let extra = env::var("EXTRA").unwrap();
    let mut paths = vec!["local.cfg", "conf/a.toml", "watched.txt", "../outside/b.txt", "../sibling", "linked/c.txt"];
    paths.push(&extra);
    for path in paths {
        println!("cargo:rerun-if-changed={path}");
        found += &fs::read_to_string(path).unwrap_or_default();
    }
    println!("cargo::rerun-if-changed=parts");
    for entry in fs::read_dir("parts").unwrap() { found += &fs::read_to_string(entry.unwrap().path()).unwrap() }
    """
    secret, ignored = mark(), ".env\nlocal.cfg\nconf/\n*.part\nwatched.txt\nby-name\ndata/\n"
    root = project({"build.rs": SCRIPT.format(reads), ".gitignore": ignored, "parts/kept": "", "../far/other": secret})
    write(root, {".cargo/config.toml": '[env]\nEXTRA = "by-name"\n'})
    (root / "linked").symlink_to("../far")
    commit_all(root)
    write(root, dict.fromkeys([".env", "data/big.json", "../outside/other"], secret))
    assert check(root, content=expects(0)).status == "green"

    ignored_files = ["local.cfg", "conf/a.toml", "watched.txt", "parts/x.part", "by-name"]
    write(root, dict.fromkeys([*ignored_files, "../outside/b.txt", "../sibling", "../far/c.txt"], "x"))
    assert check(root, content=expects(8)).status == "green"
    write(root, {"../far/c.txt": "xxx"})
    assert check(root, content=expects(10)).status == "green"
    (root / "conf/a.toml").unlink()
    assert check(root, content=expects(10)).codes == ["E0308"]
    assert holders(secret) == []


def test_an_optional_file_that_no_script_declares_is_copied_only_if_the_settings_list_it(check, project, holders):
    reads = 'found = fs::read_to_string("local.cfg").unwrap_or_default();'
    secret = mark()
    root = project({".gitignore": "local.cfg\n", "local.cfg": secret, "build.rs": SCRIPT.format(reads)})
    commit_all(root)
    assert check(root, content=expects(0)).status == "green"
    assert holders(secret) == []
    write(root, {"rust-ai-native.toml": '[build]\ninputs = ["local.cfg"]\n'})
    assert check(root, content=expects(len(secret))).status == "green"


def test_a_script_that_fails_after_declaring_a_file_gets_it(check, project):
    reads = 'println!("cargo:rerun-if-changed=../far.txt"); found = fs::read_to_string("../far.txt").unwrap();'
    assert check(project({"build.rs": SCRIPT.format(reads), "../far.txt": "xx"}), content=expects(2)).status == "green"


def test_a_failing_script_gets_a_file_of_the_checkout_around_the_workspace(check, project, holders):
    reads, other = 'found = fs::read_to_string("../VERSION").unwrap();', mark()
    root = project({"build.rs": SCRIPT.format(reads), "../VERSION": "xx", "../web/page": other}, "top/rust")
    commit_all(root.parent)
    assert check(root, content=expects(2)).status == "green"
    assert holders(other) == []


def test_a_quiet_script_runs_again_when_a_file_of_its_package_goes(check, project):
    root = project({"build.rs": 'fn main() { std::fs::read("a.txt").unwrap(); }', "a.txt": "", "z.txt": ""})
    assert check(root, "build.rs").status == "green"
    (root / "a.txt").unlink()
    assert check(root, "build.rs").status == "red"


def test_a_failing_script_gets_the_ignored_file_that_it_reads_and_no_other(check, project, holders):
    reads = 'found = fs::read_to_string("needed.bin").unwrap();'
    secret = mark()
    files = {".gitignore": "needed.bin\n.env\ntoken\n", "needed.bin": "xx", ".env": secret, "token": secret}
    root = project(files | {"build.rs": SCRIPT.format(reads)})
    commit_all(root)
    assert check(root, content=expects(2)).status == "green"
    write(root, {"needed.bin": "xxx"})
    assert check(root, content=expects(3)).status == "green"
    assert holders(secret) == []


def test_a_failing_macro_gets_the_file_whose_name_it_never_spells(check, project):
    macro = "#[proc_macro] pub fn load(name: T) -> T { read_to_string(name.to_string()).unwrap().parse().unwrap() }\n"
    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\nm.path = "m"\n'),
            ".gitignore": "number\n",
            "number": "2",
            "src/lib.rs": expects(2, "m::load!(number)"),
            "m/Cargo.toml": manifest("m", "[lib]\nproc-macro = true\n"),
            "m/src/lib.rs": f"use {{proc_macro::TokenStream as T, std::fs::read_to_string}};\n{macro}",
        }
    )
    assert check(root).status == "green"


@pytest.mark.parametrize("source", ["path", "git", "seeded"])
def test_a_macro_gets_its_files_and_runs_again_when_they_change(check, project, serve, no_analyzer, holders, source):
    macro = project({"Cargo.toml": manifest("m", "[lib]\nproc-macro = true\n"), "src/lib.rs": MACRO}, "m")
    commit_all(macro)
    need, secret = 'path = "../m"' if source == "path" else f'git = "file://{macro}"', mark()
    files = {".gitignore": "gen/\n.env\n.macro-settings\n", "gen/v.txt": "x", ".macro-settings": "x", ".env": secret}
    lib = expects(2, 'm::length!("gen/v.txt")') + 'pub fn at_run_time() { std::fs::read(".env").ok(); }\n'
    root = project(files | {"Cargo.toml": manifest(extra=f"[dependencies]\nm = {{ {need} }}\n"), "src/lib.rs": lib})
    home = {"CARGO_HOME": str(root.parent / "cargo-home")}
    commit_all(root)
    if source == "seeded":
        subprocess.run(["cargo", "check", "--all-targets"], cwd=root, env=os.environ | home, check=True)
    host = serve(root, env=no_analyzer | home)
    assert check(root, host=host).status == "green"
    write(root, {"gen/v.txt": "xx"})
    assert check(root, host=host).codes == ["E0308"]
    (root / ".macro-settings").unlink()
    assert check(root, host=host).status == "green"
    assert holders(secret) == []


def test_a_member_and_a_target_that_git_ignores_are_checked(check, project):
    root = project(
        {
            "Cargo.toml": manifest(extra='[workspace]\nmembers = ["crates/*"]\n'),
            ".gitignore": "crates/local\nexamples/\n",
            "src/lib.rs": "pub fn f() {}\n",
            "crates/local/Cargo.toml": manifest("local", '[dependencies]\napp.path = "../.."\n'),
            "crates/local/src/lib.rs": "pub use app::f;\n",
            "examples/e.rs": "fn main() { app::f() }\n",
        }
    )
    commit_all(root)
    assert check(root, content="").places == [("crates/local/src/lib.rs", 1), ("examples/e.rs", 1)]


def test_a_file_that_only_a_draft_included_is_dropped_again(check, project, holders):
    secret = mark()
    files = {".gitignore": ".env\ngen/\n", ".env": secret, "gen/a/b.rs": "", "gen/a/c.in": "1"}
    lib = '#[path = "../gen/a"] mod a { mod b; }\nconst _: u8 = include!("../gen/a/c.in");\n'
    root = project(files | {"src/lib.rs": lib})
    assert check(root, content='pub const E: &str = include_str!("../.env");\n').status == "green"
    assert check(root).status == "green"
    assert holders(secret) == []


def test_a_file_that_rustc_reads_by_its_absolute_path_is_followed_and_takes_no_draft(check, project):
    root = project({"src/a.rs": "pub const A: u8 = 1;\n"})
    write(root, {"src/lib.rs": f'include!("{root}/src/a.rs");\n'})
    assert check(root).status == "green"
    reply = check(root, "src/a.rs", "pub const C: u8 = 1;\n")
    assert (reply.status, "by an absolute path" in reply.data["verdict"]) == ("refused", True)
    write(root, {"src/a.rs": "pub const B: u8 = 1;\n"})
    os.utime(root / "src/a.rs", (1e9, 1e9))
    assert check(root, "tests/t.rs", "pub use app::A;\n").codes == ["E0432"]


ASKS_GIT = """fn main() {
    for (question, answer) in [("log -1 --format=%s", "second"), ("describe --tags", "v2"), ("ls-files", "build.rs")] {
        let said = std::process::Command::new("git").args(question.split(' ')).output().unwrap();
        assert!(String::from_utf8_lossy(&said.stdout).contains(answer), "{said:?}");
    }
    std::process::Command::new("git").args(["tag", "made-by-the-build"]).status().unwrap();
}
"""


@pytest.mark.parametrize("kind", ["sha256", "worktree", "submodule"])
def test_a_build_script_can_ask_git_and_cannot_change_it(check, project, tmp_path, kind):
    """The workspace is in a folder below the top of the checkout."""
    top = project({"build.rs": ASKS_GIT}, "top/rust").parent
    git(top, "init", "-q", *(["--object-format=sha256"] if kind == "sha256" else []))
    commit_all(top)
    if kind == "worktree":
        git(top, "worktree", "add", "-q", tmp_path / "linked")
        top = tmp_path / "linked"
    elif kind == "submodule":
        commit_all(write(tmp_path / "outer", {"README": ""}))
        git(tmp_path / "outer", "-c", "protocol.file.allow=always", "submodule", "add", "-q", top, "inner")
        top = tmp_path / "outer/inner"
    git(top, "commit", "-q", "--allow-empty", "-m", "second")
    git(top, "tag", "v2")
    before = tree(tmp_path, skip=())
    reply = check(top / "rust")
    assert reply.status == "green", reply
    assert tree(tmp_path, skip=()) == before
