"""Weaker lints, and changes to configuration and baselines."""

import json

import pytest

from rust_ai_native.adapters.project import paths
from support.projects import manifest

ALLOWED = "#[allow(dead_code)] fn old() { work() }\n"
POLICY = '[rust]\ngated = ["app"]\n'
NO_STD = '[[configuration]]\nname = "no-std"\nno_default_features = true\nrun = "clippy"\n'
COMMAND = '[[command]]\nname = "deny"\nrun = ["cargo", "deny", "check"]\n'
CARGO = ".cargo/config.toml"


def lints(table):
    return {"Cargo.toml": manifest(extra=f"[lints.clippy]\n{table}\n")}


def known(**standing):
    return json.dumps({"entries": [{"test": f"app {name}", "status": status} for name, status in standing.items()]})


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        (ALLOWED, ALLOWED.replace("dead_code", "dead_code, clippy::all"), "new #[allow(clippy::all)] on fn old"),
        (ALLOWED, ALLOWED + '#[expect(dead_code, reason = "x")] fn new() {}', "new #[expect(dead_code)] on fn new"),
        (ALLOWED + "fn b() {}", "#![allow(dead_code)] fn old() { work() } fn b() {}", "new #[allow(dead_code)]"),
        (ALLOWED + "fn b() {}", "fn old() { work() } #[allow(dead_code)] fn b() {}", "new #[allow(dead_code)] on fn b"),
        ("fn f() { #[allow(x)] let a = 1; }", "#[allow(x)] fn f() { let a = 1; }", "new #[allow(x)] on fn f"),
        ("fn f() { let a = 1; }", "fn f() { #[allow(x)] let a = 1; }", "new #[allow(x)] on fn f"),
        ("struct S { a: u8 }", "struct S { #[allow(x)] a: u8 }", "new #[allow(x)] on struct S"),
        ("#[allow(x)] mod m {} fn f() {}", "#[allow(x)] mod m { fn f() {} }", "new #[allow(x)] on mod m"),
        ("fn f() {}", "#[cfg_attr(clippy, allow(x))] fn f() {}", "new #[allow(x)] on fn f"),
        ("fn f() {}", "#[cfg(not(clippy))] fn f() {}", "new #[cfg(clippy)] on fn f"),
        ("fn f() {}", "#[cfg_attr(rustfmt, rustfmt_skip)] fn f() {}", "new #[rustfmt::skip] on fn f"),
        ("fn f() {}", '#[spec(deviates = "u", reason = "r")] fn f() {}', "new #[spec(deviates)] on fn f"),
        ("fn f() {}", '// @spec(deviates = "spec://a/b#c", reason = "r")\nfn f() {}', "new #[spec(deviates)] on fn f"),
        ("#![forbid(unsafe_code)]", "", "lost #[forbid(unsafe_code)]"),
        ("#![deny(x)]", "#![warn(x)]", "lost #[deny(x)]"),
        ("#![deny(x)]", '#![cfg_attr(feature = "off", deny(x))]', "lost #[deny(x)]"),
        ("#![deny(warnings)] #![warn(missing_docs)]", "#![deny(warnings)]", "lost #[warn(missing_docs)]"),
    ],
)
def test_a_weaker_lint_in_source(compared, before, after, found):
    assert compared(before, after).loosened == [f"src/lib.rs: {found}"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("path", "before", "after", "found"),
    [
        ("Cargo.toml", manifest(), manifest(extra='[lints.clippy]\nall = "allow"'), "lint clippy::all is allowed"),
        ("Cargo.toml", manifest(extra='[lints.rust]\nx = "deny"'), manifest(), "lint rust::x is no longer `deny`"),
        ("Cargo.toml", manifest(), manifest(extra="[profile.test]\noverflow-checks = false"), "overflow-checks"),
        ("Cargo.toml", manifest(), manifest(extra='[profile.dev.package."*"]\ndebug-assertions = false'), "debug-"),
        ("Cargo.toml", manifest(), manifest(extra='[patch.crates-io]\nx = { path = "x" }'), "`patch.crates-io.x.path`"),
        ("Cargo.toml", manifest(), manifest(extra="autotests = false"), "`package.autotests` is now false"),
        ("Cargo.toml", manifest(), manifest(extra="[lib]\nharness = false"), "lib target app has harness = false"),
        ("Cargo.toml", manifest(extra='rust-version = "1.80"'), manifest(extra='rust-version = "1.9"'), "rust-version"),
        (CARGO, None, '[build]\nrustflags = ["-Awarnings"]', "rustflags allows warnings"),
        (CARGO, None, '[build]\nrustflags = "--cap-lints allow"', "rustflags has `--cap-lints allow`"),
        (CARGO, '[build]\nrustflags = ["--cfg", "x"]', None, "rustflags lost `--cfg x`"),
        (CARGO, None, "[target.'cfg(unix)']\nrunner = 'true'", '`target.cfg(unix).runner` is now "true"'),
        (CARGO, None, '[alias]\nclippy = "check"', "`alias.clippy`"),
        (CARGO, None, '[env]\nINSTA_FORCE_PASS = "1"', "`env.INSTA_FORCE_PASS` changed"),
        (".cargo/config", None, '[build]\nrustc-wrapper = "./w"', "`build.rustc-wrapper`"),
        (CARGO, None, "[unheard-of]\nkey = 1", "`unheard-of.key` is now 1"),
        ("clippy.toml", None, "too-many-arguments-threshold = 8", "is now 8"),
        (".clippy.toml", 'disallowed-methods = ["a"]', None, "`disallowed-methods` was removed"),
        ("src/rustfmt.toml", None, "disable_all_formatting = true", "`disable_all_formatting` is now true"),
        ("rust-toolchain", "1.90.0", "1.70.0", '`toolchain.channel` is now "1.70.0"'),
        (".config/nextest.toml", None, "[profile.default]\nretries = 2", "retries"),
        (".config/nextest.toml", None, "[[profile.default.overrides]]\nretries = 2", "overrides"),
        (paths.SETTINGS, "[build]\nlocked = true", "", "`locked` is now false"),
        (paths.SETTINGS, None, "[build]\nclippy_args = []", "clippy no longer denies warnings"),
        (paths.SETTINGS, '[build]\nclippy_args = ["-Dwarnings", "-Dx"]', None, "clippy no longer denies x"),
        (paths.SETTINGS, None, '[build]\ntargets = ["lib", "bins", "tests", "examples"]', "targets lost benches"),
        (paths.SETTINGS, NO_STD, "", "configuration no-std was removed"),
        (paths.SETTINGS, NO_STD, NO_STD.replace("clippy", "check"), "configuration no-std checks less"),
        (paths.SETTINGS, COMMAND, "", "command deny was removed"),
        (paths.SETTINGS, COMMAND, COMMAND.replace("check", "help"), "command deny changed"),
        (paths.CONFORM_POLICY, POLICY, None, "deleted"),
        (paths.CONFORM_POLICY, POLICY, "[rust]", "gated lost app"),
        (paths.CONFORM_POLICY, POLICY, POLICY + 'exempt = [{ unit = "b", reason = "r" }]', "exempt crate b"),
        (paths.CONFORM_POLICY, POLICY, "max_file_lines = 900\n" + POLICY, "max_file_lines raised to 900"),
        (
            paths.CONFORM_POLICY,
            None,
            POLICY + 'floor_disable = [{ step = "test", reason = "r" }]',
            "disabled step test",
        ),
        (paths.SPECMAP_CONFIG, 'namespace = "n"', 'namespace = "n"\nexempt = ["app"]', "exempt crate app"),
        (paths.SPECMAP_CONFIG, 'namespace = "n"', 'namespace = "n"\nscan_roots = []', "scan_roots lost crates/*"),
        (paths.TESTS_BASELINE, known(a="failing-known"), known(b="failing-known"), "failing-known app b"),
        (paths.TESTS_BASELINE, None, known(a="flaky"), "flaky app a"),
        (paths.CLIPPY_BASELINE, None, '{"schema": 1, "warnings": {"x|src/lib.rs|m|s": 1}}', "accepted x"),
    ],
)
def test_a_loosened_setting(compared, path, before, after, found):
    lines = compared({path: before} if before else {}, {path: after}).loosened
    assert len(lines) == 1 and lines[0].startswith(f"{path}: ") and found in lines[0], lines


@pytest.mark.quick
@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ({paths.SETTINGS: COMMAND}, {"deny.toml": "[bans]"}, "deny.toml: changed, and the command deny goes by it"),
        ({"clippy.toml": "msrv = '1.80'\nx = 1"}, {"src/clippy.toml": ""}, "src/clippy.toml: `x` was removed"),
        ({CARGO: 'include = ["more.toml"]'}, {".cargo/more.toml": "build.rustflags = '-Ax'"}, "allows x"),
        (
            {CARGO: "build.rustflags = '-Dx'"},
            {CARGO: "build.rustflags = '-Dx'\ntarget.'cfg(unix)'.rustflags = '-Cdebuginfo=0'"},
            "rustflags for cfg(unix) no longer denies x",
        ),
        (
            {paths.CONFORM_POLICY: POLICY},
            {paths.CONFORM_BASELINE: '{"schema": 1, "findings": ["r|f|k"]}'},
            "frozen r|f|k",
        ),
        (
            "fn two() -> u8 { 2 }",
            {
                "src/lib.rs": "fn two() -> u8 { 3 }",
                paths.CONFORM_POLICY: POLICY,
                paths.TESTS_BASELINE: known(t="flaky"),
            },
            "flaky app t",
        ),
        ({"src/lib.rs": "mod a;", "src/a.rs": "fn f() {}"}, "", "src/a.rs: is no longer compiled"),
    ],
)
def test_a_loosening_that_spans_files(compared, before, after, found):
    lines = compared(before, after).loosened
    assert len(lines) == 1 and found in lines[0], lines


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (ALLOWED, '// #[ignore]\nconst A: &str = "#[allow(x)]";\n' + ALLOWED),
        (ALLOWED, ALLOWED.replace("old", "renamed")),
        (ALLOWED, ALLOWED.replace("allow", "expect").replace("work", "other")),
        (ALLOWED, {"src/lib.rs": "mod moved;", "src/moved.rs": ALLOWED}),
        ("#![allow(dead_code)] fn old() { work() }", ALLOWED),
        ("#![allow(clippy::all)] fn f() {}", "#[allow(clippy::ptr_arg)] fn f() {}"),
        ("#![allow(x)]", "#![allow(x)] fn new() {}"),
        ("#[allow(x)] mod m { fn f() {} }", {"src/lib.rs": "mod m;", "src/m.rs": "#![allow(x)] fn f() {}"}),
        ("#![deny(x)] fn f() {}", {"src/lib.rs": "#![deny(x)] mod m;", "src/m.rs": "fn f() {}"}),
        ("#![warn(x)] fn f() {}", "#![forbid(x)] #![deny(y)] fn f() {}"),
        ("#![deny(clippy::x)] fn f() {}", {"src/lib.rs": "fn f() {}", **lints('x = "deny"')}),
        ("#[deny(x)] fn f() {}", ""),
        ("fn f() {}", "#[cfg_attr(windows, allow(x))] fn f() {}"),
        ({"src/lib.rs": "mod a;", "src/a.rs": "fn f() {}"}, {"src/lib.rs": "", "src/a.rs": None}),
        (lints('x = "allow"'), lints('y = { level = "deny", priority = -1 }')),
        ({}, {"Cargo.toml": manifest(extra='rust-version = "1.80"\n[dependencies]\nx = "1"').replace("0.1", "0.2")}),
        ({}, {"Cargo.toml": manifest(extra="[profile.release]\nlto = true\n[profile.dev]\nopt-level = 1")}),
        ({}, {CARGO: '[alias]\nx = "run"\n[build]\njobs = 2\nrustflags = ["-D", "warnings", "-Ctarget-cpu=native"]'}),
        ({".cargo/config": "env.A = '1'"}, {".cargo/config": None, CARGO: "# Moved.\n[env]\nA = '1'"}),
        (
            {},
            {
                "Cargo.toml": manifest().replace(
                    "edition = ", "edition.workspace = true\n[workspace.package]\nedition = "
                )
            },
        ),
        ({}, {paths.CONFORM_POLICY: POLICY, paths.SETTINGS: '[build]\ntargets = ["lib", "bins", "test:it"]'}),
        ({}, {"clippy.toml": 'too-many-arguments-threshold = 5\ndisallowed-methods = ["a"]'}),
        ({}, {"tests/fixtures/x/rustfmt.toml": "hard_tabs = true"}),
        (
            {"rust-toolchain": "1.90"},
            {"rust-toolchain": None, "rust-toolchain.toml": "[toolchain]\nchannel = '1.91.1'"},
        ),
        ({}, {paths.SETTINGS: "[build]\nall_features = true\nlocked = true\n" + NO_STD + COMMAND}),
        ({paths.SETTINGS: NO_STD}, {paths.SETTINGS: NO_STD.replace("no-std", "bare").replace("clippy", "test")}),
        ({paths.TESTS_BASELINE: known(a="flaky")}, {paths.TESTS_BASELINE: known(**{"m::a": "flaky", "b": "passing"})}),
        (
            {paths.SPECMAP_CONFIG: 'namespace = "n"\nexempt = ["app"]'},
            {paths.SPECMAP_CONFIG: 'namespace = "n"\ndispositioned = [{ symbol = "app::f", debt = "D" }]'},
        ),
    ],
)
def test_harmless_and_stricter_changes_are_not_listed(compared, before, after):
    assert compared(before, after).loosened == []
