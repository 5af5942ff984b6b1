"""`cargo_check` on the saved workspace."""

import os

import pytest

from support.host import Host
from support.programs import cli
from support.projects import manifest, write

FILES = {
    "Cargo.toml": manifest(extra='[workspace]\nmembers = ["other"]\n[features]\nextra = []\n'),
    "src/lib.rs": '#[cfg(feature = "extra")]\ncompile_error!("extra is on");\npub fn f() -> u8 { return 1; }\n',
    "other/Cargo.toml": manifest("other"),
    "other/src/lib.rs": "",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = ("--allow-root", tmp_path_factory.getbasetemp(), "--tools", "dev")
    with Host(tmp_path_factory.mktemp("launch"), *flags) as host:
        yield host


@pytest.fixture
def cargo_check(server):
    return lambda root, **arguments: server.call("cargo_check", root=str(root), **arguments)


def listed(reply):
    return [(each["category"], each["code"], each.get("file"), each["line"]) for each in reply.data["diagnostics"]]


def test_errors_come_first_once_each_with_label_and_fix(cargo_check, project):
    root = project(FILES | {"src/lib.rs": "fn unused() {}\n", "other/src/lib.rs": "pub fn f(s: &str) -> String { s }"})
    reply = cargo_check(root)
    assert listed(reply) == [("error", "E0308", "other/src/lib.rs", 1), ("warning", "dead_code", "src/lib.rs", 1)]
    assert reply.data["verdict"] == "cargo check: 1 error(s), 1 warning(s)"
    assert "expected `String`, found `&str`" in reply.text and "insert `.to_string()` at 1:31" in reply.text
    assert "Checking" not in reply.text
    assert cargo_check(root, package="app").status == "green"
    assert cli(root, "cargo", "check").returncode == 1


def test_clippy_features_and_settings(cargo_check, project):
    root = project(FILES)
    assert cargo_check(root).status == "green"
    assert listed(cargo_check(root, clippy=True)) == [("error", "clippy::needless_return", "src/lib.rs", 3)]
    assert "extra is on" in cargo_check(root, features=["extra"]).text
    write(root, {"rust-ai-native.toml": '[build]\nfeatures = ["extra"]\n'})
    assert (cargo_check(root).status, cargo_check(root, features=[]).status) == ("red", "green")


def test_a_file_moved_into_place_with_an_old_time_is_checked(cargo_check, project):
    root = project({"old.txt": 'compile_error!("moved");\n'})
    os.utime(root / "old.txt", (1e9, 1e9))
    assert cargo_check(root).status == "green"
    (root / "old.txt").rename(root / "src/lib.rs")
    assert cargo_check(root).status == "red"


def test_a_failing_build_script_is_red_in_its_own_words(cargo_check, project):
    reply = cargo_check(project({"build.rs": 'fn main() { panic!("no protoc") }\n'}))
    assert (reply.status, "no protoc" in reply.text) == ("red", True)


@pytest.mark.parametrize(
    "arguments", [{"package": "nope"}, {"package": "--help"}, {"package": "*"}, {"features": ["nope"]}], ids=str
)
def test_an_unknown_package_or_feature_is_refused_by_name(cargo_check, project, arguments):
    reply = cargo_check(project(FILES), **arguments)
    assert (reply.status, arguments.get("package", "nope") in reply.data["verdict"]) == ("refused", True)


def test_targets_that_the_settings_leave_out_are_not_built_and_are_named(cargo_check, project):
    root = project({"benches/b.rs": 'compile_error!("nightly only");\n'})
    assert cargo_check(root).status == "red"
    write(root, {"rust-ai-native.toml": '[build]\ntargets = ["lib", "bins", "tests"]\n'})
    reply = cargo_check(root, clippy=True)
    assert reply.status == "green" and "targets not built: bench b" in reply.data["not_checked"][0]


def test_a_library_that_needs_a_dev_dependencys_feature_is_red(cargo_check, project):
    needs = '[dependencies]\ndep = { path = "dep" }\n[dev-dependencies]\ndep = { path = "dep", features = ["mock"] }\n'
    files = {
        "Cargo.toml": manifest(extra=needs),
        "src/lib.rs": "pub use dep::mock;\n",
        "dep/Cargo.toml": manifest("dep", "[features]\nmock = []\n"),
        "dep/src/lib.rs": '#[cfg(feature = "mock")]\npub fn mock() {}\n',
    }
    reply = cargo_check(project(files))
    assert listed(reply) == [("error", "E0432", "src/lib.rs", 1)] and "dev-dependencies" in reply.data["verdict"]
