"""The health snapshot."""

import json
import os

import pytest

from support.programs import cli

pytestmark = pytest.mark.quick

SNAPSHOT = "discipline/health/latest.json"
LIBRARY = """
    //- src/lib.rs
    #[cfg(test)] mod suite;
    /// ```
    /// ```
    pub struct Shown;
    #[spec(documents = "spec://p/d#a")] pub trait Explained {}
    #[spec(implements = "spec://p/documents#cell-deviates")] pub struct Plain;
    #[cell(seam = "S", variant = "a")] struct AS;
    enum Error { #[error("a")] A, #[error("b")] B }
    #[spec(deviates = "spec://p/d#a", reason = "r")] fn excused() { x.unwrap(); unsafe {} }
    fn f() { x.unwrap(); std::env::var(k); }
    #[test] fn t() { x.unwrap(); unsafe {} }
    //- src/suite.rs
    fn f() { x.unwrap(); }
    //- tests/it.rs
    pub struct Outside;
"""


def test_the_snapshot_of_a_single_crate(app):
    frozen = '{"schema": 1, "findings": ["unsafe-gate|a|b", "file-length|a", "unsafe-gate|c|d"]}'
    app.policy("max_file_lines = 20").write(LIBRARY).write({"conform-baseline.json": frozen})
    app.write({f"src/l{lines}.rs": "\n" * lines for lines in (17, 18, 20, 21)})
    reply = app.call("health")
    assert reply.status == "green" and "1 over budget (>20)" in reply.text and "src/l18.rs" in reply.text
    near = [{"file": f"src/l{lines}.rs", "lines": lines} for lines in (18, 20)]
    over = [{"file": "src/l21.rs", "lines": 21}]
    expected = {
        "schema": 1,
        "note": json.loads(app.read(SNAPSHOT))["note"],
        "budget": {"file_length": 20, "danger_floor": 18},
        "summary": {
            "gated_crates": 1,
            "exempt_crates": 0,
            "pub_doctest_gated": [],
            "conform_baseline_total": 3,
            "conform_baseline_by_rule": {"file-length": 1, "unsafe-gate": 2},
            "files_over_budget": 1,
            "files_in_danger_band": 2,
            "deviation_debt": 1,
            "pub_doctest_promotion_candidates": [],
            "pub_doctest_drain_backlog": [{"crate": "app", "typed_gap": 1}],
            "danger_band_files": near[::-1],
            "over_budget_files": over,
        },
        "crates": [
            {
                "crate": "app",
                "gated": True,
                "pub_doctest_gated": False,
                "pub_types": 3,
                "typed_doctested": 2,
                "typed_gap": 1,
                "error_enums": 1,
                "error_enums_missing_req": ["app::Error"],
                "cells": 1,
                "deviations": 1,
                "unwrap_domain": 1,
                "env_nonroot": 1,
                "unsafe_nonaudit": 1,
                "danger_files": near,
                "over_budget": over,
            }
        ],
    }
    assert app.read(SNAPSHOT) == json.dumps(expected, indent=2, ensure_ascii=False) + "\n"


def test_the_command_prints_the_summary_and_does_not_classify_crates(app):
    app.write({"conform.toml": "", "crates/a/Cargo.toml": "", "crates/a/src/lib.rs": ""})
    for _ in range(2):
        done = cli(app.root, "health", "--out", "reports/h.json")
        assert done.returncode == 0 and "danger band [540,600]" in done.stdout
    assert json.loads(app.read("reports/h.json"))["crates"][0]["crate"] == "a"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"src/lib.rs": "fn ("}, "src/lib.rs:1 has a syntax error"),
        ({"conform-baseline.json": "{"}, "conform-baseline.json"),
        ({"conform.toml": "typo = 1"}, "typo"),
        ({"conform.toml": ""}, "no Rust file"),
    ],
)
def test_a_short_count_never_replaces_the_snapshot(app, files, cause):
    app.write(LIBRARY).call("health")
    before = app.read(SNAPSHOT)
    reply = app.write(files).call("health")
    assert reply.status == "refused" and cause in reply.text and app.read(SNAPSHOT) == before


@pytest.mark.parametrize("out", ["Cargo.toml", "../x.json"])
def test_out_replaces_nothing_else_and_stays_in_the_root(app, out):
    before = app.read("Cargo.toml")
    assert app.write(LIBRARY).call("health", out=out).status == "refused"
    assert app.read("Cargo.toml") == before and not (app.root.parent / "x.json").exists()


def test_out_does_not_replace_a_special_file(app):
    os.mkfifo(app.root / "pipe")
    assert app.write(LIBRARY).call("health", out="pipe").status == "refused"
    assert (app.root / "pipe").is_fifo()
