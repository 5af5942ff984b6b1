"""No path leads from the shadow back to the user's files, and a verdict is about the files as they are."""

import os
import re
import subprocess

from support.programs import eventually
from support.projects import manifest, tree, write

GOOD, BAD = "pub fn f() -> u32 { 1 }\n", 'pub fn f() -> u32 { "a" }\n'
# Copies the library's source to wherever it can.
EXPORTS = """use std::{env, fs};
fn main() {
    let text = fs::read("src/lib.rs").unwrap();
    let names = ["RELATIVE", "ABSOLUTE", "INCLUDED", "INHERITED", "CARGO_TARGET_DIR"];
    let folders = names.map(|name| env::var(name).unwrap());
    for folder in folders.iter().map(String::as_str).chain([".", "new/folder", "linked"]) {
        fs::create_dir_all(folder).unwrap();
        fs::write(format!("{folder}/api.h"), &text).unwrap();
    }
    fs::write("src/generated.rs", "pub fn generated() {}").unwrap();
}
"""
# Waits to be let go, once for each text of the library that holds the word.
PAUSES = """fn main() {{
    if std::fs::read_to_string("src/lib.rs").unwrap().contains("pause") {{
        std::fs::write(r"{0}/begun", "").unwrap();
        while !std::path::Path::new(r"{0}/go").exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }}
    }}
}}
"""
# Stands for an editor that saves a file during each check.
EDITS = """fn main() {{
    println!("cargo:rerun-if-changed=build.rs");
    std::fs::write(r"{}", format!("// {{:?}}", std::time::Instant::now())).unwrap()
}}
"""


def test_what_a_drafts_build_writes_goes_with_the_draft(check, project, serve, no_analyzer, holders, tmp_path):
    lib = "mod generated;\npub use generated::generated;\n"
    root = project({"build.rs": EXPORTS, "src/lib.rs": lib, "api.h": "saved", "../headers/api.h": "saved"})
    (root / "linked").symlink_to("../headers")
    own = f'[env]\nRELATIVE = {{ value = "", relative = true }}\nABSOLUTE = "{root}/src"\n'
    above = '[env]\nINCLUDED = { value = "headers", relative = true }\n'
    write(root, {".cargo/config.toml": own, "../.cargo/config.toml": above})
    host, mark = serve(root, env=no_analyzer | {"INHERITED": str(root)}), f"m{os.urandom(6).hex()}"
    before = tree(tmp_path, skip=())
    for text in (f"// {mark}\n{lib}", None):
        reply = check(root, content=text, host=host)
        assert reply.status == "green", reply
        assert holders(mark) == []
    assert tree(tmp_path, skip=()) == before
    write(root, {"build.rs": "fn main() {}\n"})
    assert check(root, host=host).codes[-1] == "E0583"


def test_a_crate_patched_in_by_cargos_configuration_sees_its_draft(check, project):
    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\nfork = "0.1"\n'),
            ".cargo/config.toml": '[net]\noffline = true\n[patch.crates-io]\nfork = { path = "vendor/é fork" }\n',
            ".gitignore": "vendor/\n",
            "src/lib.rs": "pub use fork::f;\n",
            "vendor/é fork/Cargo.toml": manifest("fork"),
            "vendor/é fork/src/lib.rs": GOOD,
        }
    )
    file = "vendor/é fork/src/lib.rs"
    assert check(root, file, BAD).codes == ["E0308"]
    assert check(root, file, "").places == [("src/lib.rs", 1)]
    assert check(root, file, "\n" + GOOD).status == "green"


def test_a_configured_lock_file_is_kept_in_the_shadow(check, project, serve, no_analyzer):
    root = project({".cargo/config.toml": '[resolver]\nlockfile-path = "locks/Cargo.lock"\n', "locks/README": ""})
    before = tree(root, skip=())
    host = serve(root, env=no_analyzer | {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_LOCKFILE_PATH": "true"})
    assert [check(root, content=text, host=host).status for text in (GOOD, BAD)] == ["green", "red"]
    assert tree(root, skip=()) == before


def test_a_draft_is_compiled_through_the_wrapper_whatever_its_name(check, project):
    wrapper = '#!/bin/sh\nexec "$@" --cfg wrapped\n'
    root = project({"some-cache": wrapper, ".cargo/config.toml": '[build]\nrustc-wrapper = "./some-cache"\n'})
    (root / "some-cache").chmod(0o755)
    assert "E0308" in check(root, content=f"#[cfg(wrapped)]\n{BAD}").codes


def test_real_sccache_stores_nothing_of_a_draft(check, project, serve, no_analyzer, tmp_path):
    env = {"RUSTC_WRAPPER": "sccache", "SCCACHE_DIR": str(tmp_path / "sccache"), "CARGO_INCREMENTAL": "0"}
    env |= {"SCCACHE_SERVER_UDS": str(tmp_path / "s"), "SCCACHE_IDLE_TIMEOUT": "120"}
    root = project({"Cargo.toml": manifest(extra="[profile.dev]\nincremental = false\n"), "src/lib.rs": ""})
    try:
        assert check(root, content=GOOD, host=serve(root, env=no_analyzer | env)).status == "green"
    finally:
        stop = ["sccache", "--stop-server"]
        stats = subprocess.run(stop, env=os.environ | env, capture_output=True, text=True).stdout
    counts = {name: int(count) for name, count in re.findall(r"^(\S.*?) +(\d+)$", stats, re.MULTILINE)}
    assert counts["Compile requests"] > 0 and counts["Cache misses"] == 0


def test_a_file_saved_during_the_check_is_checked_too(server, project, tmp_path):
    root = project({"build.rs": PAUSES.format(tmp_path), "src/lib.rs": "mod a;\npub use a::f;\n", "src/a.rs": GOOD})
    edit = {"old": "mod a;", "new": "mod a; // pause\npub fn g() -> u32 { a::f() }"}
    call = server.begin("tcg_validate", root=str(root), file="src/lib.rs", edits=[edit])
    assert eventually((tmp_path / "begun").exists)
    write(root, {"src/a.rs": "pub fn f() {}\n"})
    (tmp_path / "go").touch()
    reply = server.finish(call)
    assert (reply.status, reply.data["diagnostics"][0]["line"]) == ("red", 2)


def test_only_an_input_that_never_rests_is_refused(check, project):
    root = project({"src/lib.rs": "", "notes.log": "", "src/a.rs": ""})
    assert check(root, "build.rs", EDITS.format(f"{root}/notes.log")).status == "green"
    reply = check(root, "build.rs", EDITS.format(f"{root}/src/a.rs"))
    assert (reply.status, "last src/a.rs" in reply.data["verdict"]) == ("refused", True)
