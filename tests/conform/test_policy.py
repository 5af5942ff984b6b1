"""conform.toml, and which files it makes the gate scan."""

from pathlib import Path

import pytest

from rust_ai_native.adapters.conform.pages import rules_page
from support.conform import GATED
from support.programs import cli
from support.projects import manifest

pytestmark = pytest.mark.quick

UNSAFE = "unsafe fn f() {}\n"
EXEMPT = '[[rust.exempt]]\nunit = "a"\nreason = "%s"\n'


def scanned(app):
    return [fingerprint.split("|")[1] for fingerprint in app.new()]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("max_lines = 1", "unknown field `max_lines`"),
        ("max_file_lines = -1", "max_file_lines"),
        ("max_file_lines = true", "max_file_lines"),
        ("\n[rust\n", "line 2"),
        ("[go]\nseam = 'x'", "unknown field `seam`"),
        ("[rust]\nexempt = [{unit = 'a'}]", "`reason`"),
        ('[rust]\nroots = ["a\\u0000"]', "NUL"),
        ("gated_crates = 1", "unknown field `gated_crates`"),
        ("roots = []", "unknown field `roots`"),
        ("[rust]\ngated = ['a', 'a']", "twice in `gated`"),
        (EXEMPT % "r" * 2, "twice in `exempt`"),
        ("[rust]\ngated = ['a']\n" + EXEMPT % "r", "both"),
        (EXEMPT % " ", "blank `reason`"),
        ("", "`a`: neither gated nor exempt"),
        ("[rust]\ngated = ['a', 'typo']", "`typo`: listed, but no crate"),
        ("[rust]\nroots = ['typo']", "no Rust file to scan"),
        ("[rust]\nexclude_substrings = ['']", "drops all 1"),
    ],
)
def test_a_bad_policy_is_refused_and_freezes_nothing(app, policy, cause):
    app.write({"conform.toml": policy, "crates/a/Cargo.toml": manifest("a"), "crates/a/src/lib.rs": UNSAFE})
    for reply in (app.check(), app.freeze()):
        assert reply.status == "refused" and cause in reply.text and "conform.toml" in reply.text
    assert not (app.root / "conform-baseline.json").exists()


def test_an_empty_scan_is_never_green(app, tmp_path):
    assert '["."]' in app.write({"conform.toml": "", "src/lib.rs": ""}).check().text
    (tmp_path / "empty").mkdir()
    assert [cli(tmp_path, "conform", "check", "--path", path).returncode for path in ("empty", "typo")] == [1, 1]


def test_without_a_policy_the_defaults_apply(app):
    (app.root / "conform.toml").unlink()
    assert scanned(app.write({"src/lib.rs": UNSAFE})) == ["src/lib.rs"]
    app.write({"crates/a/Cargo.toml": manifest("a"), "crates/a/src/lib.rs": UNSAFE})
    assert scanned(app) == ["crates/a/src/lib.rs"] and "default policy" in app.check().text


def test_a_policy_as_editors_save_it_and_with_other_languages(app):
    policy = '\ufeff[rust]\r\nroots = ["./"]\r\nfloor_disable = [{\r\nstep = "fmt",\r\nreason = "r",\r\n}]\r\n[go]\r\n'
    assert scanned(app.write({"conform.toml": policy, "src/lib.rs": UNSAFE})) == ["src/lib.rs"]


def test_only_src_and_tests_of_the_roots_are_scanned(app):
    paths = [
        "src/a.rs",
        "src/vendor/b.rs",
        "src/generated/c.rs",
        "src/d.txt",
        "tests/e.rs",
        "build.rs",
        "examples/f.rs",
    ]
    app.write({f"libs/{crate}/{path}": UNSAFE for crate in (".x", "vendor") for path in paths})
    app.write({"conform.toml": '[rust]\nroots = ["libs/*", "libs/.x"]\nskip_dirs = ["vendor"]'})
    assert scanned(app) == ["libs/.x/src/a.rs", "libs/.x/tests/e.rs"]


def test_what_the_scan_misses_is_named(app):
    app.write(
        {
            "Cargo.toml": manifest(extra='[workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]'),
            "conform.toml": '[rust]\nroots = [".", "typo", "libs/custom"]',
            "src/lib.rs": "",
            "libs/a/Cargo.toml": manifest("a", '[target."cfg(unix)".dependencies]\nb = { path = "../../deep/b" }'),
            "libs/old/Cargo.toml": manifest("old"),
            "libs/custom/Cargo.toml": manifest("custom", '[lib]\npath = "lib.rs"'),
            "deep/b/Cargo.toml": manifest("b"),
        }
    )
    (app.root / "src/linked.rs").symlink_to("lib.rs")
    text = app.check().text
    assert "root `typo` is not a folder" in text
    assert "does not scan: deep/b, libs/a, libs/custom" in text
    assert "symlink(s) not followed, so not scanned: src/linked.rs" in text


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ('gated_pub_doctest = ["typo"]', "`gated_pub_doctest` names `typo`"),
        ('registry_gated_crate = "typo"\nregistry_file = "src/lib.rs"', "`registry_gated_crate` names `typo`"),
        ('registry_file = "src/lib.rs"', "R-001 did not run"),
        ('env_roots = ["src/typo.rs"]', "`env_roots` names `src/typo.rs`"),
    ],
)
def test_an_entry_that_does_nothing_is_a_warning(app, line, warning):
    (found,) = app.policy(rust=line).write({"src/lib.rs": ""}).check().data["warnings"]
    assert warning in found


def test_over_mcp_no_root_leads_outside(app):
    app.write({"../outside/src/lib.rs": UNSAFE, "conform.toml": '[rust]\nroots = ["../outside"]'})
    assert "leads outside the root" in app.check().text
    assert "NEW unsafe-gate ../outside/src/lib.rs" in cli(app.root, "conform", "check").stderr
    (app.policy().root / "src").symlink_to("../outside/src")
    assert "leads outside the root" in app.check().text


def test_each_rule_is_explained_as_a_resource(host):
    listed = [each["uri"] for each in host.request("resources/list")["result"]["resources"] if "/rules/" in each["uri"]]
    assert len(listed) == 15
    for uri in listed:
        page = host.request("resources/read", {"uri": uri})["result"]["contents"][0]["text"]
        assert all(part in page for part in ("Flags", "\nWhy: ", "\nFix: ", "\nKey: "))
        assert "discipline://" not in page
    assert "error" in host.request("resources/read", {"uri": "rust-ai-native://rules/none"})


def test_the_rules_page_is_current():
    assert (Path(__file__).parents[2] / "docs/rules.md").read_text() == rules_page()


def test_an_exclusion_that_drops_nothing_is_a_warning_unless_it_is_the_default(app):
    policy = GATED.replace("exclude_substrings = []", 'exclude_substrings = ["/generated/", "/typo/"]')
    (found,) = app.write({"conform.toml": policy, "src/lib.rs": ""}).check().data["warnings"]
    assert "`/typo/`" in found
