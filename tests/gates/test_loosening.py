"""What the floor says was loosened since a revision."""

import json

import pytest

from support.host import Host
from support.programs import commit_all, git
from support.projects import crate, manifest, write
from support.suites import BASELINE

# Only fmt runs, since loosening is read from the files.
OFF = "".join(f'{{ step = "{name}", reason = "r" }},' for name in ("test", "clippy", "conform", "specmap", "test-gate"))
POLICY = f'[rust]\ngated = ["app"]\nfloor_disable = [{OFF}]\n'
ALLOWED = "#[allow(dead_code)]\nfn old() {}\n"
FILES = {
    "conform.toml": POLICY,
    "conform-baseline.json": '{"schema": 1, "findings": ["old"]}',
    "specmap.toml": 'namespace = "n"\n',
    BASELINE: '{"entries": [{"test": "app old", "status": "failing-known"}]}',
    "src/lib.rs": ALLOWED,
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    root = crate(tmp_path_factory.mktemp("loosening") / "app", FILES)
    commit_all(root)
    with Host(root) as host:
        yield root, host


@pytest.fixture
def loosened(committed):
    root, host = committed
    yield lambda files, **arguments: write(root, files) and host.call("floor", **arguments)
    git(root, "checkout", "-q", ".")
    git(root, "clean", "-qfd")


@pytest.mark.parametrize(
    ("path", "content", "found"),
    [
        ("conform-baseline.json", '{"schema": 1, "findings": ["new", "old"]}', "frozen new"),
        (BASELINE, json.dumps({"entries": [{"test": "app new", "status": "flaky"}]}), "flaky app new"),
        ("discipline/registry/clippy-baseline.json", '{"schema": 1, "warnings": {"w": 1}}', "accepted w"),
        ("src/lib.rs", ALLOWED + '#[test]\n#[ignore = "slow"]\nfn t() {}\n', "new #[ignore]"),
        ("src/lib.rs", ALLOWED + "#[cfg_attr(unix, ignore)]\nfn t() {}\n", "new #[ignore]"),
        ("src/lib.rs", "#[allow(dead_code, clippy::all)]\nfn old() {}\n", "new #[allow(clippy::all)]"),
        ("src/lib.rs", ALLOWED + '#[expect(dead_code, reason = "x")]\nfn new() {}\n', "new #[allow(dead_code)]"),
        ("conform.toml", POLICY + 'exempt = [{ unit = "b", reason = "r" }]\n', "exempt crate b"),
        ("conform.toml", POLICY.replace('["app"]', "[]"), "gated lost app"),
        (
            "conform.toml",
            POLICY.replace("= [{", '= [{ step = "fast-loop", reason = "r" }, {'),
            "disabled step fast-loop",
        ),
        ("conform.toml", "max_file_lines = 900\n" + POLICY, "max_file_lines raised to 900"),
        ("specmap.toml", 'namespace = "n"\nexempt = ["app"]\n', "exempt crate app"),
        ("rust-ai-native.toml", "[build]\nclippy_args = []\n", "clippy no longer denies warnings"),
        ("Cargo.toml", manifest(extra='[lints.clippy]\nall = "allow"\n'), "lint clippy::all is allowed"),
    ],
)
def test_each_loosening_is_listed(loosened, path, content, found):
    reply = loosened({path: content})
    assert reply.data["loosened"] == [f"{path}: {found}"] and f"LOOSENED {path}: {found}" in reply.text
    assert not reply.is_error


def test_tightening_moving_and_mere_mentions_are_not_loosening(loosened):
    files = {
        "conform-baseline.json": '{"schema": 1, "findings": []}',
        "src/lib.rs": '// #[ignore]\npub const A: &str = "#[allow(x)]";\nmod moved;\n',
        "src/moved.rs": ALLOWED,
    }
    reply = loosened(files, no_loosening=True)
    assert not reply.is_error and reply.data["loosened"] == []


def test_no_loosening_is_red_also_for_what_was_committed_since_base(project, serve):
    root = project(FILES)
    host = serve(root)
    assert not host.call("floor").is_error
    assert host.call("floor", no_loosening=True).status == "refused"
    commit_all(root)
    git(root, "branch", "start")
    write(root, {"src/lib.rs": "#![allow(warnings)]\n"})
    commit_all(root)
    assert not host.call("floor", no_loosening=True).is_error
    assert host.call("floor", no_loosening=True, base="start").data["verdict"] == "floor: red at loosening"
    assert host.call("floor", base="no-such-branch").status == "refused"
