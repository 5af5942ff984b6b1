"""The dev set's `cargo_test`."""

import pytest

from support.host import Host
from support.projects import crate, manifest

FILES = """
    //- Cargo.toml
    [package]
    name = "app"
    edition = "2021"
    [features]
    zip = []
    net = []
    [[test]]
    name = "online"
    required-features = ["net"]
    //- tests/online.rs
    #[test] fn downloads() {}
    //- tests/it.rs
    #[test] fn talks() { println!("said aloud") }
    #[test] fn talks_more() {}
    #[test] fn floods() { for n in 0..50_000 { println!("line {n}") } panic!("the last word") }
    //- src/lib.rs
    /// ```
    /// assert_eq!(app::parse_date(), 2, "the example lies");
    /// ```
    pub fn parse_date() -> u8 { 1 }
    #[test] fn parses_dates() { println!("context"); assert_eq!(parse_date(), 3, "wrong day"); }
    #[test] fn formats_names() {}
    #[test] #[ignore] fn needs_network() {}
    #[cfg(feature = "zip")] mod zip { #[test] fn compresses() {} }
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with Host(
        crate(tmp_path_factory.mktemp("test") / "app", FILES), "--tools", "core,dev", env={"RUST_BACKTRACE": "1"}
    ) as host:
        yield host


def test_each_failure_comes_with_its_output_and_without_the_noise(host):
    reply = host.call("cargo_test", filter="parse")
    assert reply.data["failed"] == ["app parses_dates", "app::doc src/lib.rs - parse_date (line 1)"]
    assert all(words in reply.text for words in ("context", "wrong day", "the example lies"))
    assert "Compiling" not in reply.text and "backtrace" not in reply.text


def test_a_filter_selects_tests_and_a_doctest_by_its_listed_name(host):
    assert host.call("cargo_test", filter="formats", package="app").data["passed"] == 1
    assert (
        "app::doc src/lib.rs - parse_date (line 1)"
        in host.call("cargo_test", filter="src/lib.rs - parse_date (line 1)").data["failed"]
    )


@pytest.mark.parametrize("words", ["format_name", "--help", "--ignored"])
def test_a_filter_that_matches_nothing_is_red_and_suggests_names(host, words):
    reply = host.call("cargo_test", filter=words)
    assert reply.status == "red" and "no test matches" in reply.text and "formats_names" in reply.data["near"]


def test_only_ignored_matches_and_unknown_names_are_not_green(host):
    assert "ignored" in host.call("cargo_test", filter="needs_network").data["verdict"]
    assert "`nope`" in host.call("cargo_test", package="nope").data["verdict"]
    assert "`nope`" in host.call("cargo_test", features=["nope"]).data["verdict"]


def test_targets_exact_names_and_ignored_tests_can_be_chosen(host):
    def counts(**arguments):
        data = host.call("cargo_test", **arguments).data
        return data["passed"], len(data["failed"]), data["ignored"]

    assert counts(lib=True) == (1, 1, 1)
    assert counts(doc=True) == (0, 1, 0)
    assert counts(test="it", filter="talks") == (2, 0, 0)
    assert counts(test="tests/it.rs", filter="talks", exact=True) == (1, 0, 0)
    assert counts(lib=True, ignored=True) == (1, 0, 0)
    assert counts(filter="FAILED app::doc src/lib.rs - parse_date (line 1)") == (0, 1, 0)
    assert "there are: it, online" in host.call("cargo_test", test="nope").data["verdict"]


def test_a_passing_tests_output_is_shown_only_on_request(host):
    assert "said aloud" not in host.call("cargo_test", filter="app::it talks").text
    assert host.call("cargo_test", filter="app::it talks", show_output=True).data["output"] == [
        "app::it talks printed:\nsaid aloud"
    ]


def test_an_output_that_does_not_fit_keeps_its_start_and_its_end(host):
    text = host.call("cargo_test", filter="app::it floods").text
    assert "failed:\nline 0\n" in text and "bytes left out]" in text and "the last word" in text


def test_a_filter_that_matches_only_behind_a_feature_names_it(host):
    assert 'feature = "zip"' in host.call("cargo_test", filter="zip::compress").data["verdict"]
    assert "needs the feature net" in host.call("cargo_test", filter="downloads").data["verdict"]
    reply = host.call("cargo_test", filter="compresses", features=["zip"], lib=True)
    assert reply.status == "green" and "net" in "".join(reply.data["not_checked"])


def test_a_test_named_by_its_id_runs_alone_with_the_workspaces_features(project, serve):
    same_name = '#[test] fn t() { panic!("not asked for") }'
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "top", "lone"]\n',
        "base/Cargo.toml": manifest("base", "[features]\non = []\n"),
        "base/src/lib.rs": same_name,
        "base/tests/it.rs": '#[cfg(feature = "on")] #[test] fn t() {} #[test] fn t2() { panic!() }',
        "top/Cargo.toml": manifest("top", '[dependencies]\nbase = { path = "../base", features = ["on"] }\n'),
        "top/src/lib.rs": same_name,
        "lone/Cargo.toml": manifest("lone"),
        "lone/src/lib.rs": "#[test] fn t() {}",
    }
    host = serve(project(files), "--tools", "dev")
    for test_id in ("base::it t", "FAILED lone t"):
        assert host.call("cargo_test", filter=test_id).data["summary"] == "1 passed, 0 failed, 0 ignored"


@pytest.mark.parametrize("backtrace", ["1", "full"])
def test_a_panic_in_a_helper_comes_with_the_tests_own_line(project, serve, backtrace):
    tests = "#[test]\nfn evens() {\n    app::even(2);\n    app::even(3);\n}\n#[test]\nfn direct() { panic!() }\n"
    files = {"Cargo.toml": manifest("app"), "src/lib.rs": "pub fn even(n: u32) { assert!(n % 2 == 0) }"}
    member = {f"member/{path}": text for path, text in (files | {"tests/it.rs": tests}).items()}
    root = project({"Cargo.toml": '[workspace]\nmembers = ["member"]\n', **member})
    host = serve(root, "--tools", "dev", env={"RUST_BACKTRACE": backtrace, "CARGO_PROFILE_DEV_DEBUG": "true"})
    direct, evens = host.call("cargo_test", test="it").data["errors"]
    assert evens.endswith("tests/it.rs:4 in its package") and "the test was at" not in direct and "core::" not in evens
