"""The shadow follows the user's files, leaves them alone, and keeps nothing of a draft."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import commit_all, eventually, git
from support.projects import crate, manifest, tree, write

GOOD, BAD = "pub fn f() -> u32 { 100 }\n", 'pub fn f() -> u32 { "a" }\n'
CALLER = "pub fn g() -> u32 { dep::f() }\n"
PAIR = {
    "Cargo.toml": manifest(extra='[workspace]\n[dependencies]\ndep = { path = "dep" }\n'),
    "src/lib.rs": CALLER,
    "dep/Cargo.toml": manifest("dep"),
    "dep/src/lib.rs": GOOD,
}
# Says that it has begun, then waits to be let go.
WAITS = """fn main() {{
    std::fs::write(r"{0}/begun", "").unwrap();
    while !std::path::Path::new(r"{0}/go").exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }}
}}
"""


def shadow_of(root):
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    return Path(os.environ["RUST_AI_NATIVE_CACHE"], "projects", name, "shadow")


def cargo(root, *arguments):
    subprocess.run(["cargo", *arguments], cwd=root, check=True, capture_output=True)


def test_fifty_breaks_and_fixes_without_a_pause(check, project):
    """Every text has the same size and, on disk, the same modification time."""
    root = project()
    for turn in range(50):
        text, codes = (GOOD, []) if turn % 2 else (BAD, ["E0308"])
        saved = turn % 5 != 0
        if saved:
            write(root, {"src/lib.rs": text})
            os.utime(root / "src/lib.rs", (1e9, 1e9))
        reply = check(root, content=None if saved else text)
        assert (reply.status, reply.codes) == ("red" if codes else "green", codes), turn


@pytest.mark.parametrize(
    ("text", "broken", "fixed"),
    [
        ("pub mod a;\npub use a::f;\n", {"src/a.rs": ""}, {"src/a.rs": GOOD}),
        ("pub mod b;\n", {"src/b/mod.rs": None}, {"src/b/mod.rs": GOOD}),
        (CALLER, {"Cargo.toml": manifest()}, PAIR),
    ],
    ids=["another file", "a new module", "the manifest"],
)
def test_fifty_breaks_and_fixes_from_elsewhere(check, project, text, broken, fixed):
    root = project({"src/lib.rs": text})
    for turn in range(50):
        for file, content in (fixed if turn % 2 else broken).items():
            write(root, {file: content}) if content is not None else shutil.rmtree((root / file).parent, True)
        assert check(root).status == ("green" if turn % 2 else "red"), turn


def test_a_clean_draft_does_not_hide_the_saved_error(check, project):
    root = project({"src/lib.rs": BAD})
    assert [check(root, content=text).status for text in (GOOD, None, GOOD, None)] == ["green", "red"] * 2


def test_the_project_is_untouched_and_its_lock_is_never_taken(check, project):
    script = 'fn main() { std::fs::write("src/made.rs", "pub fn made() {}").unwrap() }\n'
    root = project(PAIR)
    cargo(root, "check")
    files = {"build.rs": script, "src/made.rs": "stale", "src/lib.rs": "pub mod made;\n"}
    write(root, files | {"dep/Cargo.toml": manifest("dep").replace("0.1.0", "0.2.0")})
    before = tree(root, skip=())
    with open(root / "target/debug/.cargo-lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for text in ("pub mod made;\npub use made::made;\n", None):
            assert check(root, content=text).status == "green"
    assert tree(root, skip=()) == before


def test_a_configured_target_folder_is_not_shared(check, project):
    config = '[build]\ntarget-dir = "out"\nbuild-dir = "mid"\nrustflags = ["--cfg", "configured"]\n'
    root = project({"../.cargo/config.toml": config, "src/lib.rs": f"#[cfg(configured)] {BAD}"})
    before = tree(root.parent, skip=())
    assert check(root).codes == ["E0308"]
    assert tree(root.parent, skip=()) == before


def marked(mark, tail=""):
    return f'/// {mark}\npub const {mark}: &str = "{mark}";\nfn {mark}_unused() {{}}\n{GOOD}{tail}'


@pytest.mark.parametrize("layout", [{}, {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true"}])
def test_no_trace_of_a_draft_remains(check, project, serve, no_analyzer, holders, layout):
    root, mark = project(PAIR), f"m{os.urandom(6).hex()}"
    host = serve(root, "--log-level", "debug", env=no_analyzer | layout)
    for file, text, status in [
        ("dep/src/lib.rs", marked(mark), "green"),
        ("dep/src/lib.rs", marked(mark, f"fn x() -> u8 {{ {mark} }}"), "red"),
        ("dep/src/lib.rs", f"pub struct {mark};\npub fn f() -> {mark} {{ {mark} }}\n", "red"),
        ("dep/src/lib.rs", f"fn {mark}(", "red"),
        ("src/new/module.rs", marked(mark), "green"),
        ("examples/e.rs", marked(mark, "fn main() {}"), "green"),
        ("build.rs", f'fn main() {{ println!("cargo:warning={mark}") }}', "green"),
    ]:
        assert check(root, file, text, host=host).status == status
        assert holders(mark) == []
    assert mark not in host.stderr()
    assert check(root, host=host).status == "green"


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_no_trace_remains_of_an_interrupted_draft(check, project, serve, no_analyzer, holders, tmp_path, ending):
    root, mark = project(PAIR), f"m{os.urandom(6).hex()}"
    write(root, {"Cargo.toml": PAIR["Cargo.toml"] + '[build-dependencies]\ndep = { path = "dep" }\n'})
    host = serve(root, env=no_analyzer)
    script = {"file": "build.rs", "content": marked(mark, WAITS.format(tmp_path))}
    call = host.begin("tcg_validate", file="dep/src/lib.rs", content=marked(mark), drafts=[script])
    assert eventually((tmp_path / "begun").exists)
    assert any("target" in path.parts for path in holders(mark))
    host.cancel(call) if ending == "cancel" else host.process.kill()
    assert host.leaves_nothing(60)
    assert eventually(lambda: not holders(mark), 60), holders(mark)
    assert check(root, content=f"pub use dep::{mark};").codes == ["E0432"]
    assert check(root).status == "green"


def test_what_a_build_script_made_of_a_draft_goes_and_its_other_work_stays(check, project, holders, tmp_path):
    script = f"""use std::{{fs, io::Write}};
    fn main() {{
        fs::File::options().append(true).create(true).open(r"{tmp_path}/runs").unwrap().write_all(b"x").unwrap();
        fs::copy("src/lib.rs", std::env::var("OUT_DIR").unwrap() + "/copy").unwrap();
    }}"""
    root, mark = project(PAIR | {"dep/build.rs": script}), f"m{os.urandom(6).hex()}"
    assert check(root, "dep/src/lib.rs", marked(mark)).status == "green"
    assert holders(mark) == []
    for blank in ("\n", "\n\n", "\n\n\n"):
        assert check(root, content=blank + CALLER).status == "green"
    assert (tmp_path / "runs").read_text() == "xxx"  # For the saved text, the draft, and the saved text again.


@pytest.mark.parametrize("ending", ["cancel", "terminate"])
def test_a_first_build_is_stopped_with_its_call(check, project, serve, no_analyzer, tmp_path, ending):
    root = project({"build.rs": WAITS.format(tmp_path)})
    host = serve(root, env=no_analyzer)
    call = host.begin("tcg_validate", file="src/lib.rs")
    assert eventually((tmp_path / "begun").exists)
    host.cancel(call) if ending == "cancel" else host.process.terminate()
    assert host.leaves_nothing(60)
    (tmp_path / "go").touch()
    assert check(root, content=BAD).codes == ["E0308"]
    assert host.close() == 0


def test_a_slow_first_build_goes_on_after_the_call(check, project, serve, no_analyzer, tmp_path):
    root = project({"build.rs": WAITS.format(tmp_path)})
    host = serve(root, env=no_analyzer | {"RUST_AI_NATIVE_RUSTC_WAIT_SECS": "0.5"})
    for _ in range(2):
        reply = check(root, content=GOOD, host=host)
        assert (reply.status, reply.data["degraded"]) == ("running", True)
    assert eventually((tmp_path / "begun").exists)
    (tmp_path / "go").touch()
    assert eventually(lambda: check(root, content=GOOD, host=host).status == "green")


@pytest.mark.parametrize("victim", ["-vV", "--emit=dep-info"])
def test_a_killed_compiler_is_no_verdict_and_is_forgotten(check, server, project, tmp_path, victim):
    wrapper = f'#!/bin/sh\ncase "$*" in *{victim}*) [ -e "{tmp_path}/spared" ] || kill -9 $$;; esac\nexec "$@"\n'
    root = project({"wrap": wrapper, ".cargo/config.toml": '[build]\nrustc-wrapper = "./wrap"\n'})
    (root / "wrap").chmod(0o755)
    assert check(root, content=GOOD).status == server.call("cargo_check", root=str(root)).status == "refused"
    (tmp_path / "spared").touch()
    assert check(root, content=GOOD).status == server.call("cargo_check", root=str(root)).status == "green"


def test_two_servers_share_a_shadow(server, project, serve, no_analyzer):
    root = project()
    sent = [
        (host, host.begin("tcg_validate", root=str(root), file="src/lib.rs", content=text), status)
        for host, text, status in [(server, GOOD, "green"), (serve(root, env=no_analyzer), BAD, "red")] * 5
    ]
    assert [host.finish(call).status for host, call, _ in sent] == [status for _, _, status in sent]


@pytest.mark.parametrize("damage", ["state", "tree", "target", "copy", "data", "laid"])
def test_a_damaged_shadow_is_fixed(check, project, damage):
    root = project({"src/lib.rs": 'pub mod a;\ninclude!("data.in");\n', "src/a.rs": BAD, "src/data.in": ""})
    assert check(root, "src/a.rs", GOOD).status == "green"
    home = shadow_of(root)
    if damage == "copy":
        Path(f"{home}/tree{root}/src/a.rs").write_text(GOOD)
    elif damage == "state":
        (state,) = home.glob("[0-9a-f]" * 16)
        state.write_text("\xc1 garbage")
    elif damage == "data":
        Path(f"{home}/tree{root}/src/data.in").write_text("not Rust")
    else:
        shutil.rmtree(home / damage) if (home / damage).is_dir() else (home / damage).write_text("\xc1 garbage")
    assert check(root, "src/a.rs").codes == ["E0308"]


def test_a_corrupt_artifact_is_rebuilt(check, project):
    root = project(PAIR)
    assert check(root).status == "green"
    for artifact in shadow_of(root).glob("target/debug/deps/libdep-*.rmeta"):
        artifact.write_bytes(artifact.read_bytes()[:40])
    assert check(root, content="\n" + CALLER).status == "green"


def test_what_lies_outside_the_root_is_found(check, project, tmp_path):
    write(
        tmp_path,
        """
        //- other/Cargo.toml
        [workspace]
        members = ["dep"]
        package.edition = "2021"
        //- other/dep/Cargo.toml
        [package]
        name = "dep"
        edition.workspace = true
        //- other/dep/src/lib.rs
        pub fn f() -> u32 { 1 }
        //- README.md
        //- proto/api.txt
        //- shared/common.rs
        pub mod inner;
        //- shared/inner.rs
        """,
    )
    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\ndep = { path = "../other/dep" }\n'),
            "build.rs": 'fn main() { println!("cargo:rerun-if-changed=../proto");'
            'std::fs::read("../proto/api.txt").unwrap(); }',
            "src/lib.rs": f'#![doc=include_str!("../../README.md")]\n#[path="../../shared/common.rs"] mod c;{CALLER}',
        }
    )
    assert check(root).status == "green"
    write(tmp_path, {"other/dep/src/lib.rs": "pub fn f() {}\n"})
    assert check(root).codes == ["E0308"]


def test_a_member_as_the_root_is_checked_with_its_dependants(check, project):
    root = project(PAIR | {"dep/rust-ai-native.toml": ""})
    assert check(root / "dep", content="pub fn f() {}\n").places == [(str(root / "src/lib.rs"), 1)]


def test_a_dependency_by_absolute_path_sees_the_draft(check, project):
    root = project(PAIR)
    write(root, {"Cargo.toml": PAIR["Cargo.toml"].replace('"dep"', f'"{root}/dep"')})
    assert check(root, "dep/src/lib.rs", "pub fn f() {}\n").places == [("src/lib.rs", 1)]


def test_symlinks_are_followed_and_never_written_through(check, project):
    root = project({"src/lib.rs": "pub mod a;\n", "kept/bad.rs": BAD, "kept/good.rs": GOOD})
    (root / "src/a.rs").symlink_to("../kept/good.rs")
    (root / "loop").symlink_to(".")
    assert check(root, "src/a.rs", BAD).places == [(None, 1)]
    assert (check(root, "src/a.rs").status, (root / "kept/good.rs").read_text()) == ("green", GOOD)
    (root / "src/a.rs").unlink()
    (root / "src/a.rs").symlink_to("../kept/bad.rs")
    assert check(root, "src/a.rs").codes == ["E0308"]


def test_a_removed_member_leaves_no_folder_behind(check, tmp_path):
    root = write(tmp_path, {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n'})
    for name in "ab":
        crate(root / "crates" / name, {"Cargo.toml": manifest(name), "src/lib.rs": GOOD})
    assert check(root, "crates/c/src/lib.rs", GOOD).status == "refused"
    shutil.rmtree(root / "crates/b")
    assert check(root, "crates/a/src/lib.rs").status == "green"


def test_a_worktree_inside_the_project_is_not_copied(check, project):
    root = project()
    commit_all(root)
    git(root, "worktree", "add", "-q", "trees/one")
    assert check(root).status == "green"
    assert not Path(f"{shadow_of(root)}/tree{root}/trees/one").exists()


def test_locked_settings_refuse_a_missing_lock_file(check, project):
    root = project()
    assert check(root).status == "green"
    write(root, {"rust-ai-native.toml": "[build]\nlocked = true\n"})
    assert "--locked" in check(root).data["verdict"]


def test_an_oversized_workspace_is_refused_before_it_is_copied(check, project):
    root = project()
    for index in range(70):
        with open(root / f"{index}.bin", "wb") as sparse:
            sparse.truncate(31 * 2**20)
    assert "CACHEDIR.TAG" in check(root).data["verdict"]
    assert not (shadow_of(root) / "tree").exists()


@pytest.fixture
def fetched(project, tmp_path):
    """A project, built by its user, with a git dependency whose build script counts its runs in `runs`."""

    def make(generated):
        script = f"""use std::{{fs, io::Write}};
        fn main() {{
            fs::File::options().append(true).create(true).open(r"{tmp_path}/runs").unwrap().write_all(b"x").unwrap();
            let out = std::env::var("OUT_DIR").unwrap();
            fs::write(format!("{{out}}/data"), "").unwrap();
            fs::write(format!("{{out}}/made.rs"), format!(r#"{generated}"#)).unwrap();
        }}"""
        source = 'include!(concat!(env!("OUT_DIR"), "/made.rs"));\n'
        commit_all(project({"Cargo.toml": manifest("far"), "build.rs": script, "src/lib.rs": source}, "far"))
        root = project(PAIR | {"Cargo.toml": PAIR["Cargo.toml"] + f'far = {{ git = "file://{tmp_path}/far" }}\n'})
        cargo(root, "check", "--all-targets")
        return root

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_HOME", str(tmp_path / "cargo-home"))
        yield make


def test_fetched_dependencies_are_seeded_and_local_ones_are_not(check, fetched, serve, no_analyzer, tmp_path):
    root = fetched("pub fn far() {{}}")
    write(root, {"dep/src/lib.rs": BAD})
    os.utime(root / "dep/src/lib.rs", (1e9, 1e9))
    before = tree(root, skip=())
    host = serve(root, env=no_analyzer)
    assert check(root, "dep/src/lib.rs", host=host).codes == ["E0308"]
    assert (tmp_path / "runs").read_text() == "x"
    assert [event["units"] for event in host.events("shadow.seeded")] == [3]
    assert tree(root, skip=()) == before


def test_a_seed_that_points_into_a_cleaned_target_is_dropped(check, fetched, serve, no_analyzer):
    root = fetched('#[macro_export] macro_rules! data {{ () => {{ include_str!("{out}/data") }} }}')
    host = serve(root, env=no_analyzer)
    assert check(root, host=host).status == "green"
    shutil.rmtree(root / "target")
    assert check(root, content="pub const DATA: &str = far::data!();\n", host=host).status == "green"
