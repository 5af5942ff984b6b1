"""Which step a check becomes, and when the floor already does as much."""

import pytest

from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.settings import Build, Configuration, ProjectSettings
from rust_ai_native.adapters.workflows.covering import depth_that_covers
from rust_ai_native.adapters.workflows.machine import Machine
from rust_ai_native.adapters.workflows.model import Check
from rust_ai_native.adapters.workflows.steps import Translator
from support.calls import plain_call
from support.projects import write

pytestmark = pytest.mark.quick

EXTRA = Configuration("extra", "test", ("x",), when="ci")


@pytest.fixture
def judge(tmp_path):
    """Of a workspace with the library `a` and the program `b`: a check's step, and the depth that covers it."""
    write(tmp_path, {"Cargo.toml": '[workspace]\nresolver = "2"\n'})

    def package(name, *kinds):
        targets = [Target(name, [kind], "", "2021", doctest=kind == "lib") for kind in kinds]
        return Package(name, name, "1.0.0", f"{tmp_path}/{name}/Cargo.toml", targets, [], {"x": []}, None, "1.1")

    members = [package("a", "lib", "example"), package("b", "bin")]
    workspace = Workspace(members, ["a", "b"], str(tmp_path), "", workspace_default_members=["a", "b"])

    def judged(line, clippy_args=("-D", "warnings"), **more):
        settings = ProjectSettings(Build(clippy_args=clippy_args), configurations=(EXTRA,))
        main = Selection(workspace, settings.build, members)
        translator = Translator(main, settings, Machine(plain_call(tmp_path), workspace))
        wanted = translator.wanted(Check(tuple(line.split()), **more))
        return wanted, depth_that_covers(wanted, main, settings, ())

    return judged


@pytest.mark.parametrize(
    ("line", "more", "depth"),
    [
        ("cargo test --all -v --no-fail-fast -- --nocapture", {}, "always"),
        ("cargo test --doc", {}, "always"),
        ("cargo check --all-targets", {"denies_warnings": True}, "always"),
        ("cargo clippy", {}, "always"),
        ("cargo fmt --all -- --check", {}, "always"),
        ("cargo test --locked", {}, "ci"),
        ("cargo update --workspace --locked", {}, "ci"),
        ("cargo check -F x", {}, "ci"),
        ("cargo check -F x", {"denies_warnings": True}, None),
        ("cargo check", {"denies_warnings": True, "clippy_args": ()}, None),
        ("cargo clippy -- -Dwarnings", {"clippy_args": ()}, None),
        ("cargo clippy -- -Dclippy::pedantic", {}, None),
        ("cargo test", {"env": {"RUSTDOCFLAGS": "-D warnings"}}, None),
        ("cargo test", {"folder": "a"}, None),
        *((f"cargo test {flags}", {}, None) for flags in ("-p a", "--release", "--all-targets", "-- --ignored")),
        ("cargo nextest run", {}, None),
        ("cargo build", {}, None),
        ("cargo fmt --check -- --config a=b", {}, None),
    ],
)
def test_a_check_is_covered_only_by_a_step_that_does_as_much(judge, line, more, depth):
    assert judge(line, **more)[1] == depth


def test_a_choice_of_packages_and_features_is_a_configuration(judge):
    wanted, _ = judge("cargo clippy --workspace --exclude b --features=x --tests -- -D warnings")
    assert wanted.step == Configuration("", "clippy", ("x",), packages=("a",), targets=("tests",))


def test_cargo_hack_neither_edits_nor_installs(judge):
    wanted, _ = judge("cargo hack check --no-dev-deps --no-private --rust-version -p a")
    assert wanted.step.run == ("cargo", "hack", "check", "--ignore-private", "--package=a")
    assert wanted.stands_in_for.install == "rustup toolchain install 1.1"
