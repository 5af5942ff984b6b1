"""The dev set's `cargo_test`."""

import pytest

from support.host import Host
from support.projects import crate

FILES = """
    //- src/lib.rs
    /// ```
    /// assert_eq!(app::parse_date(), 2, "the example lies");
    /// ```
    pub fn parse_date() -> u8 { 1 }
    #[test] fn parses_dates() { println!("context"); assert_eq!(parse_date(), 3, "wrong day"); }
    #[test] fn formats_names() {}
    #[test] #[ignore] fn needs_network() {}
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
