"""The analyzer sees all that rustc reads, whatever the layout and the project's settings for editors, or says so."""

import json
import os
import subprocess

import pytest

from support.host import Host
from support.projects import crate, files_of, manifest, write

FILES = files_of("""
    //- Cargo.toml
    [workspace]
    members = ["a", "b", "noisy"]
    resolver = "2"
    //- rust-analyzer.toml
    [diagnostics]
    enable = false
    //- a/rust-analyzer.toml
    [diagnostics]
    disabled = ["E0308"]
    //- a/src/lib.rs
    #[path = "../../shared/util.rs"]
    pub mod util;
    pub fn limit() -> u8 { 1 }
    noisy::noisy!();
    pub struct Thing;
    pub fn made() { let made = Thing::made(); }
    //- shared/util.rs
    pub fn helper() -> u8 { crate::limit() }
    //- code/lib.rs
    mod sub;
    pub fn top() -> u8 { sub::inner() }
    //- code/sub.rs
    pub fn inner() -> u8 { 1 }
    //- noisy/src/lib.rs
    #[proc_macro]
    pub fn noisy(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        print!("{{\\n{{}}\\nunfinished");
        "impl Thing { pub fn made() -> u8 { 1 } }".parse().unwrap()
    }
""") | {
    "a/Cargo.toml": manifest("a", '[dependencies]\nnoisy = { path = "../noisy" }\n'),
    "b/Cargo.toml": manifest("b", '[lib]\npath = "../code/lib.rs"\n'),
    "noisy/Cargo.toml": manifest("noisy", "[lib]\nproc-macro = true\n"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return crate(tmp_path_factory.mktemp("reach"), FILES)


@pytest.fixture(scope="module")
def host(root, bare_std):
    with Host(root, "--tools", "core,dev", env=bare_std) as host:
        yield host


def files_using(host, name):
    return [each["file"] for each in host.call("find_references", name=name).data["references"]]


def errors(host, content):
    reply = host.call("tcg_validate", file="a/src/lib.rs", content=content, engine="analyzer")
    return [each["message"] for each in reply.data.get("diagnostics", ()) if each["category"] == "error"]


def test_a_projects_settings_for_editors_hide_no_error(host):
    assert errors(host, "pub fn f() -> u8 { true }") == ["expected u8, found bool"]


def test_the_analyzer_says_that_it_misses_paths_that_lead_nowhere(host):
    reply = host.call("tcg_validate", file="a/src/lib.rs", content="pub fn f() { crate::c::c() }", engine="analyzer")
    assert "unknown paths" in reply.data["not_checked"][-1], reply


def test_what_a_macro_prints_does_not_stop_its_expansion(host):
    reply = host.call("tcg_type", file="a/src/lib.rs", position="6:21")
    assert reply.data["display"] == "let made: u8" and "degraded" not in reply.data
    unknown = host.call("tcg_type", file="a/src/lib.rs", position="1:13", content="fn f() { let x = absent(); }")
    assert unknown.data["degraded"] is True


def test_sources_outside_their_package_are_searched_and_renamed(host, root):
    assert files_using(host, "limit") == ["shared/util.rs"]
    assert files_using(host, "inner") == ["code/lib.rs"]
    assert "+pub fn top() -> u8 { sub::aid() }" in host.call("rename_preview", name="inner", new_name="aid").text
    later = '#[path = "../later/more.rs"]\nmod more;\n'
    write(root, {"later/more.rs": "fn f() { crate::top(); }", "code/lib.rs": FILES["code/lib.rs"] + later})
    assert files_using(host, "top") == ["later/more.rs"]


def test_no_uses_is_not_claimed_if_a_file_was_not_searched(host, root):
    write(root, {"code/sub.rs": FILES["code/sub.rs"] + '#[cfg(any())]\ninclude!(env!("TABLE"));\n'})
    reply = host.call("find_references", name="helper")
    assert reply.data["degraded"] is True and "code/sub.rs" in reply.data["verdict"]


def test_generated_code_follows_an_input_whose_path_is_computed(serve, project, bare_std):
    script = """fn main() {
        let input = ["ki", "nd.txt"].concat();
        println!("cargo:rerun-if-changed={input}");
        let code = format!("pub const N: {} = crate::seed();", std::fs::read_to_string(input).unwrap());
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n.rs", code).unwrap();
    }"""
    lib = 'include!(concat!(env!("OUT_DIR"), "/n.rs"));\npub const fn seed() -> u8 { 0 }\nfn f() { let n = N; }\n'
    root = project({"build.rs": script, "kind.txt": "u8", "src/lib.rs": lib})
    host = serve(root, "--tools", "core,dev")
    assert host.call("tcg_type", file="src/lib.rs", position="3:13").data["display"] == "let n: u8"
    assert [os.path.basename(file) for file in files_using(host, "seed")] == ["n.rs"]
    write(root, {"kind.txt": "i8"})
    assert host.call("tcg_type", file="src/lib.rs", position="3:13").data["display"] == "let n: i8"


def test_the_first_load_takes_the_users_builds(serve, project, bare_std, tmp_path):
    builds = tmp_path / "builds"
    script = f"""fn main() {{
        let before = std::fs::read_to_string({json.dumps(str(builds))}).unwrap_or_default();
        std::fs::write({json.dumps(str(builds))}, before + "x").unwrap();
    }}"""
    vendored = {".cargo-checksum.json": '{"files": {}}', "Cargo.toml": manifest("coins"), "build.rs": script}
    write(tmp_path / "vendor/coins", vendored | {"src/lib.rs": "pub fn mint() {}"})
    source = '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "../vendor"\n'
    root = project({"Cargo.toml": manifest(extra='[dependencies]\ncoins = "0.1"\n'), "src/lib.rs": ""})
    write(root, {".cargo/config.toml": source})
    subprocess.run(["cargo", "check", "--quiet"], cwd=root, check=True)
    host = serve(root, "--tools", "dev", env=bare_std)
    assert host.call("find_symbol", name="mint").status == "green"
    assert builds.read_text() == "x"


def test_a_macros_expansion_follows_the_file_that_it_reads(serve, project, bare_std):
    macro = """#[proc_macro] pub fn load(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        let folder = std::env::var("CARGO_MANIFEST_DIR").unwrap();
        std::fs::read_to_string(folder + "/item.txt").unwrap().parse().unwrap()
    }"""
    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\nm.path = "m"\n[workspace]\n'),
            "m/Cargo.toml": manifest("m", "[lib]\nproc-macro = true\n"),
            "m/src/lib.rs": macro,
            "item.txt": "const N: u8 = 0;",
            "src/lib.rs": "m::load!();\nfn f() { let n = N; }\n",
        }
    )
    host = serve(root, env=bare_std)
    assert host.call("tcg_type", file="src/lib.rs", position="2:13").data["display"] == "let n: u8"
    write(root, {"item.txt": "const N: i8 = 0;"})
    assert host.call("tcg_type", file="src/lib.rs", position="2:13").data["display"] == "let n: i8"
