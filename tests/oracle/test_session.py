"""The life of the real analyzer, and its view of the disk."""

import os
import shutil
import time

import pytest

from support.analyzers import analyzers, marked
from support.host import Host
from support.programs import eventually
from support.projects import crate, manifest, tree, write

LIB = "mod a;\npub fn f() {\n    let x = a::VALUE;\n}\n"
FILES = {"src/lib.rs": LIB, "src/a.rs": "pub const VALUE: u8 = 0;\n"}
WAITING_BUILD = """fn main() {
    std::fs::write("waiting", "").unwrap();
    while !std::path::Path::new("go").exists() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}"""


def type_of_x(host, file="src/lib.rs", **more):
    reply = host.call("tcg_type", file=file, position="3:8", **more)
    return reply.data.get("display", reply.text).removeprefix("let x: ")


def value(kind):
    return f"pub const VALUE: {kind} = 0;\n"


def running(host):
    return analyzers(host.descendants())


@pytest.fixture(scope="module")
def warm(tmp_path_factory, bare_std):
    root = crate(tmp_path_factory.mktemp("session") / "w 4#é", FILES)
    with Host(root, env=bare_std) as host:
        yield host, root


@pytest.fixture
def shared(warm):
    """The warm server, with its files as they were."""
    host, root = warm
    shutil.rmtree(root / "src")
    (root / "rust-ai-native.toml").unlink(missing_ok=True)
    crate(root, FILES)
    assert type_of_x(host) == "u8"
    return warm


def test_an_answer_straight_after_an_edit_is_about_the_new_text(shared):
    host, root = shared
    stamp = os.stat(root / "src/a.rs")
    for kind in ["u16", "i16", "u32", "i64", "u64"] * 10:
        write(root, {"src/a.rs": value(kind)})
        os.utime(root / "src/a.rs", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        assert type_of_x(host) == kind


def test_the_file_that_is_asked_about_is_read_again(shared):
    host, root = shared
    write(root, {"src/lib.rs": LIB.replace("a::VALUE", "true")})
    assert type_of_x(host) == "bool"


def test_a_module_can_move_into_a_new_folder_and_back(shared):
    host, root = shared
    (root / "src/a.rs").unlink()
    assert type_of_x(host) == "{unknown}"
    write(
        root, {"src/a/mod.rs": "mod b;\npub use b::c::*;", "src/a/b/mod.rs": "pub mod c;", "src/a/b/c.rs": value("i8")}
    )
    assert type_of_x(host) == "i8"
    shutil.rmtree(root / "src/a")
    write(root, {"src/a.rs": value("u16")})
    assert type_of_x(host) == "u16"


def test_a_draft_lasts_for_one_call(shared):
    host, root = shared
    for _ in range(20):
        drafted = host.call("tcg_type", file="src/a.rs", position="1:12", content=value("char"))
        assert "VALUE: char" in drafted.data["display"]
        assert type_of_x(host) == "u8"


def test_a_draft_of_a_new_file_is_analysed_and_then_forgotten(shared):
    host, root = shared
    write(root, {"src/lib.rs": LIB.replace("a::", "n::") + "mod n;\n"})
    before = tree(root)
    for file in ("src/n.rs", "src/undeclared.rs"):
        drafted = host.call("tcg_type", file=file, **marked(value("u8") + "fn g() { let $0y = crate::a::VALUE; }"))
        assert drafted.data["display"] == "let y: u8"
        assert type_of_x(host) == "{unknown}"
    assert tree(root) == before


def test_calls_at_once_each_get_their_own_draft(shared):
    host, _ = shared
    kinds = ["u16", "i16", "u32", "i64"] * 5
    calls = [host.begin("tcg_type", file="src/lib.rs", **marked(f"fn f(x: {kind}) {{ $0x; }}")) for kind in kinds]
    assert [host.finish(each).data["display"] for each in calls] == [f"x: {kind}" for kind in kinds]


def test_a_cancelled_draft_leaves_no_trace(shared):
    host, _ = shared
    for _ in range(20):
        host.cancel(host.begin("tcg_type", file="src/a.rs", position="1:12", content=value("char")))
        assert type_of_x(host) == "u8"


def test_a_broken_manifest_is_refused_in_cargos_words_until_it_is_fixed(shared):
    host, root = shared
    write(root, {"Cargo.toml": "[package"})
    for _ in range(2):
        assert type_of_x(host).startswith("workspace-unloadable — ") and "Cargo.toml:1" in type_of_x(host)
    write(root, {"Cargo.toml": manifest()})
    assert type_of_x(host) == "u8"


def test_features_follow_the_manifest_and_the_settings(shared):
    host, root = shared
    either = f'#[cfg(feature = "wide")]\n{value("u64")}#[cfg(not(feature = "wide"))]\n{value("u8")}'
    write(root, {"src/a.rs": either})
    (process,) = running(host)
    for default, kind in [('"wide"', "u64"), ("", "u8")] * 2:
        write(root, {"Cargo.toml": manifest(extra=f"[features]\nwide = []\ndefault = [{default}]\n")})
        assert type_of_x(host) == kind
    assert running(host) == [process]
    off = host.call("tcg_type", file="src/a.rs", position="2:12")
    assert off.status == "refused" and 'feature = "wide" is disabled' in off.text
    write(root, {"rust-ai-native.toml": '[build]\nfeatures = ["wide"]\n'})
    assert type_of_x(host) == "u64"


def test_the_settings_choose_the_target(shared):
    host, root = shared
    write(root, {"src/a.rs": f'#[cfg(target_arch = "wasm32")]\n{value("i32")}'})
    write(root, {"rust-ai-native.toml": '[build]\ntarget = "wasm32-unknown-unknown"\n'})
    assert type_of_x(host) == "i32"


def test_under_locked_a_lock_file_that_is_out_of_date_is_owned_up_to(project, serve, bare_std):
    lock = 'version = 4\n\n[[package]]\nname = "app"\nversion = "{}"\n'
    root = project(FILES | {"rust-ai-native.toml": "[build]\nlocked = true\n", "Cargo.lock": lock.format("0.0.1")})
    host, before = serve(root, env=bare_std), tree(root)
    stale = host.call("tcg_type", file="src/lib.rs", position="3:8")
    assert stale.data.get("degraded") and "cargo check --locked" in stale.data["verdict"], stale.text
    assert host.call("tcg_validate", file="src/a.rs", engine="analyzer").status == "refused"
    assert tree(root) == before
    write(root, {"Cargo.lock": lock.format("0.1.0")})
    fixed = host.call("tcg_type", file="src/lib.rs", position="3:8")
    assert fixed.data["display"] == "let x: u8" and "degraded" not in fixed.data, fixed.text


def test_an_excluded_package_is_searched_but_neither_built_nor_passed(project, serve, bare_std):
    members = '[workspace]\nmembers = ["out", "used"]\n[dependencies]\nused = { path = "used" }\n'
    files = {
        "Cargo.toml": manifest(extra=members),
        "rust-ai-native.toml": '[build]\nexclude = ["out", "used"]\n',
        "used/Cargo.toml": manifest("used"),
        "used/src/lib.rs": value("u8"),
        "out/Cargo.toml": manifest("out"),
        "out/build.rs": 'fn main() { std::fs::write("ran", "").unwrap(); panic!() }',
        "out/src/lib.rs": "pub fn left_out() {}\n",
    }
    root = project(FILES | files)
    host = serve(root, "--tools", "core,dev", env=bare_std)
    for file in ("src/a.rs", "used/src/lib.rs"):
        assert host.call("tcg_validate", file=file, engine="analyzer").status == "green"
    assert not (root / "out/ran").exists()
    excluded = host.call("tcg_validate", file="out/src/lib.rs", engine="analyzer")
    assert excluded.status == "refused" and "excludes" in excluded.text
    assert host.call("find_symbol", name="left_out").data["total"] == 1


def test_a_kill_between_calls_or_during_one_still_gives_the_answer(shared):
    host, root = shared
    (first,) = running(host)
    first.kill()
    assert type_of_x(host) == "u8"
    (second,) = running(host)
    second.suspend()
    write(root, {"src/a.rs": value("i8")})
    started = len(host.events("run.started"))
    call = host.begin("tcg_type", file="src/lib.rs", position="3:8")
    assert eventually(lambda: len(host.events("run.started")) > started) and host.request("ping")["result"] == {}
    second.kill()
    assert host.finish(call).data["display"] == "let x: i8"


def test_nothing_is_written_to_the_project_and_no_draft_is_logged(shared):
    host, root = shared
    host.call("tcg_type", file="src/lib.rs", position="1:4", content="fn a_secret_name() {}")
    assert sorted(os.listdir(root)) == ["Cargo.toml", "src"]
    assert "a_secret_name" not in host.stderr()


def test_loading_is_running_and_two_crashes_are_an_error(serve, project, bare_std):
    root = project({**FILES, "build.rs": WAITING_BUILD})
    host = serve(root, "--tools", "core,dev", env=bare_std)
    for tool, arguments in [("tcg_scope", {"file": "src/lib.rs"}), ("find_references", {"name": "VALUE"})]:
        reply = host.call(tool, **arguments, wait_secs=1)
        assert reply.is_error and reply.status == "running" and reply.data["next_call"]["name"] == tool
    call = host.begin("tcg_type", file="src/lib.rs", position="3:8")
    while not host.answered(call):
        if (root / "waiting").exists():
            (root / "waiting").unlink()
            running(host)[0].kill()
        time.sleep(0.02)
    reply = host.finish(call)
    assert reply.text.startswith("oracle-crashed — ") and "SIGKILL" in reply.text
    assert host.leaves_nothing()
    (root / "go").touch()
    assert type_of_x(host) == "u8"


def test_a_load_whose_build_was_killed_is_tried_again(serve, project, bare_std):
    root = project({**FILES, "build.rs": WAITING_BUILD})
    host = serve(root, env=bare_std)
    call = host.begin("tcg_type", file="src/lib.rs", position="3:8")
    assert eventually((root / "waiting").exists)
    next(each for each in host.descendants() if each.name().startswith("build-script")).kill()
    assert "Failed to run build scripts" in host.finish(call).data["verdict"]
    (root / "go").touch()
    assert "degraded" not in host.call("tcg_type", file="src/lib.rs", position="3:8").data


def test_no_analyzer_before_the_first_use_and_then_one_for_all_five_tools(serve, project, bare_std):
    case = '{"name": "saved", "file": "src/a.rs", "expect": {}}'
    root = project({**FILES, "corpus/cases/1.json": case})
    host = serve(root, env=bare_std)
    assert host.tools() and host.call("conform_check") and not host.descendants()
    place = {"file": "src/lib.rs", "position": "3:15"}
    seen = set()
    for tool, arguments in [
        ("tcg_type", place),
        ("tcg_complete", place),
        ("tcg_scope", place),
        ("tcg_validate", {"file": "src/a.rs", "engine": "analyzer"}),
        ("tcg_bench", {"corpus": "corpus", "report": "report.json"}),
    ]:
        reply = host.call(tool, **arguments)
        assert reply.status == "green", reply
        (process,) = running(host)
        seen.add(process.pid)
    assert len(seen) == 1
    host.process.kill()
    assert host.leaves_nothing()


def test_an_idle_analyzer_stops_and_the_next_call_starts_another(serve, project, bare_std):
    host = serve(project(FILES), env={**bare_std, "RUST_AI_NATIVE_ANALYZER_IDLE_SECS": "1"})
    assert type_of_x(host) == "u8"
    assert host.leaves_nothing(60)
    assert eventually(lambda: [event["reason"] for event in host.events("analyzer.stopped")] == ["idle"])
    assert type_of_x(host) == "u8"


def test_the_cap_stops_the_analyzer_that_was_used_longest_ago(serve, project, bare_std, tmp_path):
    roots = {kind: project({**FILES, "src/a.rs": value(kind)}, folder=kind) for kind in ("u8", "u16", "u32")}
    host = serve(roots["u8"], "--allow-root", tmp_path, env=bare_std)
    for kind in ("u8", "u16", "u8", "u32"):
        assert type_of_x(host, root=str(roots[kind])) == kind
    assert {process.cwd() for process in running(host)} == {str(roots["u8"]), str(roots["u32"])}


def test_calls_for_more_roots_than_the_cap_take_turns(serve, project, bare_std, tmp_path):
    roots = {kind: project({**FILES, "src/a.rs": value(kind)}, folder=kind) for kind in ("u8", "u16", "u32")}
    host = serve(roots["u8"], "--allow-root", tmp_path, env={**bare_std, "RUST_AI_NATIVE_MAX_ANALYZERS": "1"})
    calls = {kind: host.begin("tcg_type", file="src/lib.rs", position="3:8", root=str(roots[kind])) for kind in roots}
    assert all(host.finish(call).data["display"] == f"let x: {kind}" for kind, call in calls.items())
    assert len(running(host)) == 1


def test_generated_code_and_macros_follow_their_sources(serve, project, bare_std):
    def maker(kind):
        signature = "pub fn make(_: proc_macro::TokenStream) -> proc_macro::TokenStream"
        return {"maker/src/lib.rs": f'#[proc_macro]\n{signature} {{ "{value(kind)}".parse().unwrap() }}'}

    def script(cfg):
        return {"build.rs": f'fn main() {{ println!("cargo:rustc-cfg={cfg}"); }}'}

    root = project(
        {
            "Cargo.toml": manifest(extra='[dependencies]\nmaker = { path = "maker" }\n[workspace]\n'),
            "maker/Cargo.toml": manifest("maker", "[lib]\nproc-macro = true\n"),
            "src/lib.rs": LIB,
            "src/a.rs": f"#[cfg(made)]\nmaker::make!();\n#[cfg(plain)]\n{value('u8')}",
            **maker("u16"),
            **script("plain"),
        }
    )
    host = serve(root, env=bare_std)
    assert type_of_x(host) == "u8"
    write(root, script("made"))
    assert type_of_x(host) == "u16"
    write(root, maker("u32"))
    assert type_of_x(host) == "u32"
    assert not {"Cargo.lock", "target"} & set(os.listdir(root))


def test_generated_code_follows_the_file_that_the_build_script_names(serve, project, bare_std):
    script = """fn main() {
        std::fs::copy("data/value.txt", std::env::var("OUT_DIR").unwrap() + "/made.rs").unwrap();
    }"""
    # The two macros are built in, but an empty std does not declare them.
    macros = "".join(
        f"#[rustc_builtin_macro] macro_rules! {name} {{ () => {{}} }}" for name in ("include", "concat", "env")
    )
    included = f'{macros}include!(concat!(env!("OUT_DIR"), "/made.rs"));'
    root = project({"src/lib.rs": LIB, "src/a.rs": included, "build.rs": script, "data/value.txt": value("u8")})
    host = serve(root, env=bare_std)
    assert type_of_x(host) == "u8"
    write(root, {"data/value.txt": value("i8")})
    assert type_of_x(host) == "i8"
    (root / "build.rs").touch()
    assert type_of_x(host) == "i8" and len(host.events("analyzer.started")) == 2


def test_a_member_sees_its_workspace_and_a_path_dependency_outside_it(serve, tmp_path, bare_std):
    files = {
        "ws/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
        "ws/Cargo.lock": "# Out of date, and not ours to fix.\nversion = 3\n",
        "ws/crates/app/Cargo.toml": manifest(extra='[dependencies]\na = { path = "../../../a" }\n'),
        "ws/crates/app/src/lib.rs": LIB.replace("mod a;", ""),
        "a/Cargo.toml": manifest("a"),
        "a/src/lib.rs": value("u8"),
    }
    write(tmp_path, files)
    host = serve(tmp_path / "ws/crates/app", env=bare_std)
    assert type_of_x(host, "crates/app/src/lib.rs") == "u8"
    write(tmp_path, files := {**files, "a/src/lib.rs": value("i8")})
    assert type_of_x(host, "crates/app/src/lib.rs") == "i8"
    assert tree(tmp_path, skip=()) == {path: text.encode() for path, text in files.items()}


def test_without_rust_src_an_answer_is_degraded_and_an_empty_one_is_refused(serve, project, tmp_path):
    host = serve(project(FILES), env={"RUST_SRC_PATH": str(tmp_path / "absent")})
    partial = host.call("tcg_type", file="src/lib.rs", position="3:8")
    assert partial.data["degraded"] and "rustup component add rust-src" in partial.data["verdict"]
    empty = host.call("tcg_complete", file="src/lib.rs", prefix="push", **marked("fn f(s: String) { s.$0 }"))
    assert empty.status == "refused" and "rustup component add rust-src" in empty.text


@pytest.mark.quick
def test_a_folder_without_a_manifest_is_refused(serve, project):
    root = project(FILES)
    host = serve(root)
    (root / "Cargo.toml").unlink()
    assert "Cargo.toml" in type_of_x(host) and not host.descendants()
