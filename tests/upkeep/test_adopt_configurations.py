"""The targets and configurations that `init --adopt` finds by itself."""

from pathlib import Path

import pytest
import tomli

from rust_ai_native.adapters.cargo.settings import Configuration, load_settings
from rust_ai_native.adapters.gates.adoption.recording import record_settings
from support.projects import manifest, tree, write

SETTINGS = "rust-ai-native.toml"
FEATURES = '[features]\ndefault = ["std"]\nstd = []\nextra = []\n'
LIBRARY = """#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "extra")]
#[test]
fn extra() {}
"""


def settings(root):
    return tomli.loads((root / SETTINGS).read_text())


def test_without_a_workflow_no_default_features_and_all_features_are_tried(project, serve):
    benches = {"benches/nightly.rs": "#![feature(test)]\n", "benches/stable.rs": "//! Builds anywhere.\n"}
    root = project({"Cargo.toml": manifest(extra=FEATURES), "src/lib.rs": LIBRARY, **benches})
    host = serve(root, "--tools", "core,dev")
    reply = host.call("init", adopt=True, search_secs=0)
    assert reply.status == "green" and "bench:nightly (benches/nightly.rs:1" in reply.text, reply
    assert "configuration" not in settings(root) and host.call("init", adopt=True).status == "green"
    assert settings(root) == {
        "build": {"targets": ["lib", "bins", "tests", "examples", "bench:stable"]},
        "configuration": [
            {"name": "no-default-features", "no_default_features": True, "run": "check"},
            {"name": "all-features-clippy", "all_features": True, "run": "clippy"},
            {"name": "all-features", "all_features": True, "run": "test"},
        ],
    }
    reply = host.call("floor")
    assert reply.status == "green" and "bench nightly" in reply.text
    log = Path(reply.data["log"]).read_text()
    assert "Compiling" not in log and "Checking" not in log
    assert not any("add a" in each and "std" in each for each in host.call("cargo_test").data["not_checked"])

    before = tree(root)
    assert host.call("init", adopt=True).status == "green" and tree(root) == before
    write(root, {"src/lib.rs": LIBRARY.replace("{}", "{\n    let unused = 1;\n}") + "\npub use std::fs;\n"})
    verdict = host.call("floor", keep_going=True).data["verdict"]
    assert verdict.startswith("floor: red at no-default-features, all-features-clippy")


def test_a_nightly_bench_behind_a_feature_does_not_cost_that_feature(project, serve):
    bench = '#![cfg(feature = "kv")]\n#![feature(test)]\n'
    files = {"Cargo.toml": manifest(extra="[features]\nkv = []\n"), "src/lib.rs": "//! A library.\n"}
    root = project(files | {"benches/kv.rs": bench})
    assert serve(root).call("init", adopt=True).status == "green"
    targets = ["lib", "bins", "tests", "examples"]
    lints = {"name": "all-features-clippy", "all_features": True, "targets": targets, "run": "clippy"}
    tests = {"name": "all-features", "all_features": True, "when": "ci", "run": "test"}
    assert settings(root) == {"configuration": [lints, tests]}


def test_an_ordinary_error_in_an_example_is_shown_and_never_left_out(project, serve):
    root = project({"examples/demo.rs": "fn main() {\n    missing();\n}\n"})
    reply = serve(root).call("init", adopt=True)
    assert reply.status == "red" and "examples/demo.rs:2" in reply.text and "E0425" in reply.text
    assert settings(root) == {}


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# Mine.\r\n[build]\r\nlocked = true # Why.\r\n\r\n[[configuration]]\r\nname = "own"\r\n',
        'build = { locked = true }\nconfiguration = [{ name = "own" }]',
        'build.locked = true\n[[configuration]]\nname = "own"\n[[command]]\nname = "c"\nrun = ["true"]',
    ],
)
def test_what_the_user_wrote_stays(tmp_path, text):
    write(tmp_path, {SETTINGS: text})
    record_settings(tmp_path / SETTINGS, {"targets": ["lib"]}, [Configuration("found", all_features=True)])
    loaded = load_settings(tmp_path)
    assert loaded.build.locked and loaded.build.targets == ("lib",)
    assert loaded.configurations == (Configuration("own"), Configuration("found", all_features=True))
    written = (tmp_path / SETTINGS).read_bytes().decode()
    assert all(line in written for line in text.splitlines(keepends=True) if "{" not in line)
