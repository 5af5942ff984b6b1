"""The targets and configurations that `init --adopt` finds by itself."""

from pathlib import Path

import pytest
import tomli

from rust_ai_native.adapters.cargo.settings import Configuration, load_settings
from rust_ai_native.adapters.gates.adoption.recording import record_settings
from rust_ai_native.adapters.gates.adoption.search import largest_passing
from support.projects import files_of, manifest, tree, write

SETTINGS = "rust-ai-native.toml"
FEATURES = '[features]\ndefault = ["std"]\nstd = []\nalloc = []\nleft = []\nright = []\nnightly = []\n'
LIBRARY = """\
#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(feature = "nightly", feature(never_type))]

#[cfg(not(any(feature = "std", feature = "alloc")))]
compile_error!("choose std or alloc");
#[cfg(all(feature = "left", feature = "right"))]
compile_error!("choose one side");

#[cfg(feature = "left")]
#[test]
fn left() {}
"""


def settings(root):
    return tomli.loads((root / SETTINGS).read_text())


def test_features_that_exclude_others_and_a_nightly_bench(project, serve):
    benches = {"benches/nightly.rs": "#![feature(test)]\n", "benches/stable.rs": "//! Builds anywhere.\n"}
    root = project({"Cargo.toml": manifest(extra=FEATURES), "src/lib.rs": LIBRARY, **benches})
    host = serve(root)
    reply = host.call("init", adopt=True)
    assert reply.status == "green" and "bench:nightly (benches/nightly.rs:1" in reply.text, reply
    assert "builds the features nightly" in reply.text
    assert settings(root) == {
        "build": {"targets": ["lib", "bins", "tests", "examples", "bench:stable"]},
        "configuration": [
            {"name": "no-default-features", "no_default_features": True, "features": ["alloc"], "run": "check"},
            {"name": "more-features", "features": ["left"], "run": "test"},
            {"name": "with-right", "features": ["right"], "run": "clippy"},
            {"name": "no-std", "no_default_features": True, "features": ["alloc", "left"], "run": "check"},
            {"name": "more-features-clippy", "features": ["left"], "targets": ["lib", "bins"], "run": "clippy"},
        ],
    }
    reply = host.call("floor")
    assert reply.status == "green" and "bench nightly" in reply.text
    log = Path(reply.data["log"]).read_text()
    assert "Compiling" not in log and "Checking" not in log

    before = tree(root)
    assert host.call("init", adopt=True).status == "green" and tree(root) == before
    faults = '\npub use std::fs;\n\n#[cfg(feature = "right")]\npub use nothing::here;\n'
    write(root, {"src/lib.rs": LIBRARY + faults, "benches/stable.rs": "fn unused() {}\n"})
    verdict = host.call("floor", keep_going=True).data["verdict"]
    assert verdict.startswith("floor: red at clippy, no-default-features, with-right")


def test_a_member_is_built_apart_from_those_that_turn_its_features_on(project, serve):
    files = files_of("""
        //- Cargo.toml
        [workspace]
        resolver = "2"
        members = ["base", "user"]
        //- base/src/lib.rs
        #[cfg(feature = "builtins")]
        pub fn builtin() {}
        //- user/src/lib.rs
        pub use base::builtin;
    """)
    files["base/Cargo.toml"] = manifest("base", '[features]\ndefault = ["builtins"]\nbuiltins = []\n')
    files["user/Cargo.toml"] = manifest("user", '[dependencies]\nbase = { path = "../base" }\n')
    root = project(files)
    host = serve(root)
    assert host.call("init", adopt=True, search_secs=0).status == "green" and settings(root) == {}
    assert host.call("init", adopt=True).data["configurations"] == ["no-default-features (check)"]
    write(root, {"base/src/lib.rs": files["base/src/lib.rs"] + "pub use builtin as always;\n"})
    assert host.call("floor").data["verdict"] == "floor: red at no-default-features"


def test_a_nightly_bench_behind_a_feature_does_not_cost_that_feature(project, serve):
    bench = '#![cfg(feature = "kv")]\n#![feature(test)]\n'
    files = {"Cargo.toml": manifest(extra="[features]\nkv = []\n"), "src/lib.rs": "//! A library.\n"}
    root = project(files | {"benches/kv.rs": bench})
    assert serve(root).call("init", adopt=True).status == "green"
    targets = ["lib", "bins", "tests", "examples"]
    expected = {"name": "all-features", "all_features": True, "targets": targets, "run": "clippy"}
    assert settings(root) == {"configuration": [expected]}


def test_an_ordinary_error_in_an_example_is_shown_and_never_left_out(project, serve):
    root = project({"examples/demo.rs": "fn main() {\n    missing();\n}\n"})
    reply = serve(root).call("init", adopt=True)
    assert reply.status == "red" and "examples/demo.rs:2" in reply.text and "E0425" in reply.text
    assert settings(root) == {}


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


async def test_one_bad_feature_among_many_costs_few_builds():
    trials = []

    async def passes(chosen):
        trials.append(chosen)
        return 40 not in chosen

    assert await largest_passing(list(range(64)), passes) == [each for each in range(64) if each != 40]
    assert len(trials) <= 13
