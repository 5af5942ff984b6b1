"""What makes us ask `cargo metadata` again."""

import pytest

from rust_ai_native.adapters.cargo.discovery import discoverable_in
from support.projects import manifest, write

WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
    ".cargo/config.toml": 'include = ["more.toml"]\n',
    "crates/a/Cargo.toml": manifest("a"),
    "crates/a/src/lib.rs": "",
    "crates/a/tests/old.rs": "",
}
SHAPING = [
    "crates/b/Cargo.toml",
    "crates/a/Cargo.toml",
    "crates/a/build.rs",
    "crates/a/src/main.rs",
    "crates/a/src/bin/tool/main.rs",
    "crates/a/tests/new.rs",
    ".cargo/more.toml",
    "rust-toolchain.toml",
]
ORDINARY = ["crates/a/src/lib.rs", "crates/a/src/module.rs", "crates/a/tests/old.rs", "crates/a/tests/data/a.json"]


@pytest.mark.quick
@pytest.mark.parametrize("name", SHAPING + ORDINARY)
def test_only_what_shapes_the_workspace_counts(tmp_path, name):
    before = discoverable_in(write(tmp_path, WORKSPACE), tmp_path, [])
    write(tmp_path, {name: manifest("b")})
    assert (discoverable_in(tmp_path, tmp_path, []) != before) == (name in SHAPING)


def test_a_warm_call_starts_no_cargo_metadata_until_a_target_appears(project, serve):
    root = project()
    host = serve(root, "--tools", "dev")

    def asked():
        return sum("cargo metadata" in event["command"] for event in host.events("child.started"))

    host.call("cargo_check")
    write(root, {"src/lib.rs": "pub fn edited() {}"})
    assert host.call("cargo_check").status == "green" and asked() == 1
    write(root, {"examples/new.rs": "not Rust"})
    assert host.call("cargo_check").status == "red" and asked() == 2
