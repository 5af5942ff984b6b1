"""Which of cargo's settings is in force."""

import pytest

from rust_ai_native.adapters.cargo.config_files import may_deny_warnings, override_paths
from rust_ai_native.adapters.cargo.testing.target_runners import may_have_runner
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from support.projects import write

pytestmark = pytest.mark.quick

NEAR, FAR = "app/.cargo/config.toml", ".cargo/config.toml"


def rustdoc(program):
    return f'build.rustdoc = "{program}"\n'


@pytest.mark.parametrize(
    ("files", "variables", "chosen"),
    [
        ({NEAR: rustdoc("near"), FAR: rustdoc("far")}, {}, "near"),
        ({FAR: rustdoc("bin/far")}, {}, "bin/far"),
        ({NEAR: rustdoc("near")}, {"CARGO_BUILD_RUSTDOC": "variable"}, "variable"),
        ({}, {"CARGO_BUILD_RUSTDOC": "variable", "RUSTDOC": "./own"}, "app/own"),
        ({NEAR: rustdoc("near")}, {"RUSTDOC": ""}, None),
        ({NEAR: rustdoc("hidden"), "app/.cargo/config": ""}, {}, None),
        ({NEAR: 'include = ["a.toml"]\n' + rustdoc("own"), "app/.cargo/a.toml": rustdoc("a")}, {}, "own"),
        (
            {
                NEAR: 'include = ["a.toml", { path = "b.toml" }, "config.toml"]',
                "app/.cargo/a.toml": rustdoc("a"),
                "app/.cargo/b.toml": rustdoc("b"),
                FAR: rustdoc("far"),
            },
            {},
            "b",
        ),
        ({NEAR: "not TOML", FAR: rustdoc("far")}, {}, "far"),
    ],
)
def test_precedence(tmp_path, monkeypatch, files, variables, chosen):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    expected = str(tmp_path / chosen) if chosen and "/" in chosen else chosen
    assert CargoConfig(write(tmp_path, files) / "app").program("rustdoc") == expected


def test_lists_are_joined_and_other_values_replaced(tmp_path):
    near = 'paths = ["a"]\nbuild.warnings = "warn"\npatch.crates-io.x.path = "near"\n# runner\n'
    far = 'paths = ["b"]\nbuild.warnings = "deny"\npatch.crates-io.x.path = "far"\n'
    root = write(tmp_path, {NEAR: near, FAR: far}) / "app"
    assert override_paths(root) == {f"{root}/a", f"{tmp_path}/b", f"{root}/near"}
    assert (may_deny_warnings(root), may_deny_warnings(tmp_path), may_have_runner(root)) == (False, True, False)


def test_a_variable_replaces_the_flags_of_the_files(tmp_path, monkeypatch):
    write(tmp_path, {FAR: 'build.rustflags = "--cfg a"\ntarget."cfg(unix)".rustflags = ["--cfg", "b"]\n'})
    monkeypatch.delenv("RUSTFLAGS", raising=False)
    assert CargoConfig(tmp_path).possible_rustflags().split() == ["--cfg", "b", "--cfg", "a"]
    monkeypatch.setenv("RUSTFLAGS", "--cfg c")
    assert CargoConfig(tmp_path).possible_rustflags() == "--cfg c"
