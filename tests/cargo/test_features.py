"""Asking cargo which features are on."""

import subprocess

import pytest
import trio

from rust_ai_native.adapters.cargo.features import Unresolvable, enabled_features, features_or_none
from rust_ai_native.adapters.cargo.selection import select_workspace
from support.calls import plain_call
from support.projects import manifest, tree, write

OFFERS = "[features]\nx = []\ny = []\n"


def features_in(root, ask=enabled_features):
    call = plain_call(root)
    return ask(call, trio.run(select_workspace, call))


def outsider(feature):
    return manifest("outsider", f'[dependencies]\nlow = {{ version = "0.1", features = ["{feature}"] }}\n')


@pytest.mark.parametrize("start", ["", "app"])
def test_an_outside_crate_counts_and_no_lock_file_is_written(project, start):
    other = project({"Cargo.toml": outsider("x"), "src/lib.rs": ""}, folder="outsider")
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["app", "low"]\nresolver = "2"\n',
        ".cargo/config.toml": 'patch.crates-io.low.path = "low"\nnet.offline = true\n',
        "app/Cargo.toml": manifest(extra='[dependencies]\noutsider = { path = "../../outsider" }\n'),
        "low/Cargo.toml": manifest("low", OFFERS),
    }
    root = project(files | {"app/src/lib.rs": "", "low/src/lib.rs": ""})
    before = tree(root, skip=())
    assert features_in(root / start) == {"app": set(), "low": {"x"}}
    assert tree(root, skip=()) == before

    subprocess.run(["cargo", "generate-lockfile", "-q"], cwd=root, check=True)
    write(other, {"Cargo.toml": outsider("y").replace("0.1.0", "0.1.1")})
    out_of_date = tree(root, skip=())
    assert features_in(root / start) == {"app": set(), "low": {"y"}}
    assert tree(root, skip=()) == out_of_date


def test_cargo_is_not_asked_again_after_an_edit_of_the_source(project):
    root = project({"Cargo.toml": manifest(extra=OFFERS + 'default = ["x"]\n'), "src/lib.rs": ""})
    assert features_in(root) == {"app": {"default", "x"}}
    call = plain_call(write(root, {"src/lib.rs": "pub fn f() {}\n"}))
    selection = trio.run(select_workspace, call)
    call.run_blocking = lambda command: pytest.fail(f"it ran {command.argv}")
    assert enabled_features(call, selection) == {"app": {"default", "x"}}


def test_what_cargo_cannot_resolve_covers_no_feature(project):
    root = project({"Cargo.toml": manifest(extra='[dependencies]\ngone = { path = "../gone" }\n'), "src/lib.rs": ""})
    with pytest.raises(Unresolvable, match="gone"):
        features_in(root)
    assert features_in(root, features_or_none) == {"app": set()}
