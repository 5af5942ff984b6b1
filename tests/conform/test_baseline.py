"""Freezing, stale entries, scope, and the SARIF report."""

import json
import shutil

import pytest

from support.programs import cli
from support.projects import manifest, tree

pytestmark = pytest.mark.quick

UNWRAP = "fn f() { x.unwrap(); }\n"
FIRST = "no-unwrap-in-domain|src/a.rs|unwrap#0"
BASELINE = "conform-baseline.json"


def frozen(app):
    return json.loads(app.read(BASELINE))["findings"]


@pytest.fixture
def workspace(app):
    members = {f"crates/{name}/Cargo.toml": manifest(f"pkg-{name}") for name in ("a", "ab")}
    sources = {f"crates/{name}/src/x.rs": UNWRAP for name in ("a", "ab")}
    top = {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]', "conform.toml": '[rust]\ngated = ["a", "ab"]'}
    return app.write(members | sources | top)


def test_the_command_line_is_red_then_frozen_then_red_again(app):
    root = app.write({"src/é b.rs": UNWRAP}).root
    red = cli(root, "check", program="rust-ai-native-conform")
    assert (red.returncode, red.stdout) == (1, "")
    assert "  conform: NEW no-unwrap-in-domain src/é b.rs:1 — `.unwrap()` in domain code; fix: " in red.stderr
    assert (
        'conform check: 1 finding(s) in scope <workspace> ({"no-unwrap-in-domain": 1}), 0 frozen in baseline, 1 new; '
        "SARIF at target/conform/report.sarif."
    ) in red.stderr
    assert "1 crate(s) gated, 0 exempt" in red.stderr and "1 new finding(s)" in red.stderr.splitlines()[-1]
    assert "conform freeze: 1 fingerprint(s) frozen" in cli(root, "conform", "freeze").stderr
    stored = {"schema": 1, "findings": ["no-unwrap-in-domain|src/é b.rs|unwrap#0"]}
    assert app.read(BASELINE) == json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    assert cli(root / "src", "conform", "check", "--path", "..").returncode == 0
    assert app.write({"src/é b.rs": UNWRAP * 2}).check().status == "red"


def test_a_freeze_lists_what_it_adds_and_removes(app):
    app.write({"src/a.rs": UNWRAP}).freeze()
    app.write({"src/a.rs": "", "src/b.rs": UNWRAP})
    assert app.check().data["stale"] == [FIRST]
    reply = app.freeze()
    assert (reply.data["added"], reply.data["removed"]) == ([FIRST.replace("a.rs", "b.rs")], [FIRST])
    assert f"removed {FIRST}" in reply.text


def test_prune_only_accepts_nothing_new(app):
    app.write({"src/a.rs": UNWRAP, "src/gone.rs": UNWRAP}).freeze()
    reply = app.write({"src/a.rs": UNWRAP * 2, "src/gone.rs": ""}).freeze(prune_only=True)
    assert frozen(app) == [FIRST]
    assert reply.data["left_out"] == app.new() == ["no-unwrap-in-domain|src/a.rs|unwrap#1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"schema": 9, "findings": []}', "`schema` 9"),
        ('{"findings": []}', "schema"),
        ('{"schema": 1, "findings": [7]}', "findings[0]"),
        ('{"schema": 1,\n<<<<<<< HEAD', "line 2"),
        ('{"schema": 1, "entries": [{"id": "DBT-0001"}]}', "not a conform baseline"),
        (manifest(), "not valid JSON"),
    ],
)
def test_what_is_not_a_baseline_is_neither_trusted_nor_replaced(app, content, cause):
    app.write({"src/a.rs": "", "other": content})
    for reply in (app.check(baseline="other"), app.freeze(baseline="other")):
        assert reply.status == "refused" and cause in reply.text and "other" in reply.text
    assert app.read("other") == content


def test_a_freeze_never_leaves_the_root(app):
    app.write({"src/a.rs": UNWRAP})
    (app.root / "link").symlink_to(app.root.parent)
    assert app.freeze(baseline="link/x.json").status == "refused"
    assert "outside the root" in cli(app.root, "conform", "freeze", "--baseline", "../x.json").stderr
    assert not (app.root.parent / "x.json").exists()


def test_a_linked_target_folder_gets_no_report_over_mcp(app, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (app.root / "target").symlink_to(tmp_path / "elsewhere")
    reply = app.write({"src/a.rs": UNWRAP}).check()
    assert reply.status == "red" and "was not written" in reply.text and tree(tmp_path / "elsewhere") == {}


def test_a_freeze_replaces_the_file_in_one_step(app):
    app.write({"src/a.rs": UNWRAP}).freeze()
    with open(app.root / BASELINE) as reader:
        app.write({"src/a.rs": ""}).freeze()
        assert json.load(reader)["findings"] == [FIRST]
    assert frozen(app) == []


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\nfn (", "src/a.rs:2 has a syntax error"), (b"\n// caf\xe9", "line 2 is not UTF-8")]
)
def test_a_source_that_cannot_be_read_is_red_and_blocks_a_freeze(app, content, cause):
    app.write({"src/a.rs": UNWRAP}).freeze()
    reply = app.write({"src/a.rs": content}).check()
    assert reply.status == "red" and cause in reply.data["verdict"] and reply.data["stale"] == []
    assert app.freeze().status == app.freeze(prune_only=True).status == "refused"
    assert frozen(app) == [FIRST]


def test_a_broken_file_does_not_turn_its_test_modules_red(app):
    reply = app.write({"src/lib.rs": "#[cfg(test)] mod t;\nfn (", "src/t.rs": UNWRAP}).check()
    assert (len(reply.data["unchecked"]), reply.data["new"]) == (1, [])


def test_a_broken_fixture_is_named_and_keeps_its_entries(app):
    app.write({"src/a.rs": "", "tests/ui/bad.rs": "unsafe fn f() {}"}).freeze()
    reply = app.write({"tests/ui/bad.rs": "unsafe fn f( {}"}).check()
    assert reply.status == "green" and "tests/ui/bad.rs:1 has a syntax error" in reply.text
    assert app.freeze().data["removed"] == [] and len(frozen(app)) == 1


def test_without_git_every_site_of_a_numbered_key_is_listed(app):
    app.write({"src/a.rs": UNWRAP}).freeze()
    reply = app.write({"src/a.rs": f"{UNWRAP}\n{UNWRAP}"}).check()
    assert "any of its sites: src/a.rs:1, src/a.rs:3" in reply.text


def test_what_one_entry_covers_is_counted(app):
    cell = '#[cell(seam = "S", variant = "a")] struct AS;\n'
    app.policy("max_file_lines = 1", 'registry_file = "src/r.rs"\nregistry_gated_crate = "app"')
    app.write({"src/a.rs": cell + "fn f() { AS::new(); }\n"}).freeze()
    reply = app.write({"src/a.rs": cell + "fn f() { AS::new(); }\n" * 3}).check()
    assert reply.status == "green"
    assert "R-001|src/a.rs|AS: now 3 site(s)" in reply.text and "file-length|src/a.rs: now 4 lines" in reply.text


def test_symbols_follow_a_moved_file(app):
    app.write({"src/a.rs": "pub trait T {}"}).freeze()
    (app.root / "src/a.rs").rename(app.root / "src/b.rs")
    assert app.new() == ["seam-has-doctest|src/b.rs|app::b::T"]
    app.write({BASELINE: '{"schema": 1, "findings": ["seam-has-doctest|src/b.rs|app::a::T"]}'})
    assert "frozen under another module path; one `rust-ai-native conform freeze`" in app.check().text


def test_a_root_crate_is_named_after_its_package(app, tmp_path):
    app.write({"Cargo.toml": manifest("my-lib"), "src/lib.rs": "pub fn f() {}"})
    assert app.new() == ["seam-has-doctest|src/lib.rs|my_lib::f"]
    app.write({"conform.toml": '[rust]\nroots = ["."]\ngated = ["my-lib"]'}).freeze()
    app.root = shutil.copytree(app.root, tmp_path / "clone")
    reply = app.check()
    assert (reply.status, reply.data["findings"]) == ("green", 1)


@pytest.mark.parametrize("scope", ["a", "pkg-a", "crates/a", "./crates/a/", "crates/a/src/x.rs"])
def test_a_scope_is_a_crate_or_a_whole_path(workspace, scope):
    assert workspace.new(scope=scope) == ["no-unwrap-in-domain|crates/a/src/x.rs|unwrap#0"]


def test_a_scope_that_matches_nothing_is_refused(workspace):
    reply = workspace.check(scope="crates/a/sr")
    assert reply.status == "refused" and "a, ab" in reply.text


def test_staleness_is_judged_within_the_scope(workspace):
    workspace.freeze()
    assert workspace.check(scope="a").data["stale"] == []
    workspace.write({"crates/a/src/x.rs": "", "crates/ab/src/x.rs": ""})
    assert workspace.check(scope="a").data["stale"] == ["no-unwrap-in-domain|crates/a/src/x.rs|unwrap#0"]


def test_the_sarif_report_holds_live_and_acknowledged_findings(app):
    app.write({"src/a.rs": f'{UNWRAP}#[spec(deviates, reason = "a \\"b\\"")] unsafe fn g() {{}}'}).check()
    text = app.read("target/conform/report.sarif")
    report = json.loads(text)
    assert text == json.dumps(report, indent=2, ensure_ascii=False) + "\n"
    (run,) = report["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert len(rules) == 14 and all(rule["shortDescription"]["text"] for rule in rules)
    live, acknowledged = run["results"]
    assert live.pop("message")["text"].startswith("violates REQ discipline://rust-ai-native-lang/guide#bans")
    assert live == {
        "ruleId": "no-unwrap-in-domain",
        "level": "error",
        "partialFingerprints": {"vibevmConform/v1": FIRST},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/a.rs"}, "region": {"startLine": 1}}}],
        "properties": {
            "vibevmConform/evidence": "UnwrapUse(unwrap,test=false,dev=false)",
            "vibevmConform/status": "live",
        },
    }
    assert acknowledged["properties"]["vibevmConform/status"] == "deviation-acknowledged"
    assert acknowledged["suppressions"] == [{"kind": "inSource", "justification": 'a "b"'}]


def sarif(*results):
    def result(uri, line, suppressions):
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
        return {"ruleId": "lint", "locations": [{"physicalLocation": place}], "suppressions": suppressions}

    odd = [7, {"ruleId": "lint"}, {"ruleId": 1, "locations": "x"}]
    run = {"tool": {"driver": {"name": "clippy"}}, "results": [*odd, *(result(*each) for each in results)]}
    return json.dumps({"runs": [run]})


def test_a_suppression_needs_a_reason(app):
    report = sarif(("src/a.rs", 3, [{"justification": " "}]), ("src/a.rs", 2, [{"justification": "why"}]))
    app.policy('sarif_reports = ["lints"]').write({"src/a.rs": "", "lints/a.SARIF": report, "lints/notes.txt": "x"})
    assert app.new() == ["lint-suppression-needs-reason|src/a.rs|clippy:lint#1"]
    assert app.write({"lints/a.SARIF": sarif(("src/a.rs", 3, []))}).new() == []


def test_ingested_paths_are_relative_and_reports_are_read_once(app):
    app.policy('sarif_reports = ["lints", "./lints/a.json", "target"]')
    app.write({"src/a b.rs": "", "lints/a.json": sarif(((app.root / "src/a b.rs").as_uri(), 1, [{}]))})
    app.write({"src/c.rs": '#[spec(deviates, reason = "r")] unsafe fn g() {}'}).check()
    assert app.new(scope="src") == ["lint-suppression-needs-reason|src/a b.rs|clippy:lint#0"]
    assert app.check().data["scan"]["sarif_reports"] == 1


@pytest.mark.parametrize("content", [None, "{", "{}"])
def test_a_lost_report_never_shrinks_the_baseline(app, content):
    app.policy('sarif_reports = ["r.sarif"]').write({"src/a.rs": "", "r.sarif": sarif(("src/a.rs", 1, [{}]))}).freeze()
    (app.root / "r.sarif").unlink()
    reply = app.write({"r.sarif": content} if content else {}).check()
    assert "SARIF report r.sarif" in reply.text and reply.data["stale"] == []
    assert app.freeze().status == "refused" and len(frozen(app)) == 1


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_folder_whose_report_is_lost_never_shrinks_the_baseline(app, is_linked):
    files = {"src/a.rs": "", "lints/r.sarif": sarif(("src/a.rs", 1, [{}]))}
    app.policy('sarif_reports = ["lints"]').write(files).freeze()
    (app.root / "lints/r.sarif").rename(app.root / "r.sarif")
    if is_linked:
        (app.write({"lints/other.sarif": sarif()}).root / "lints/r.sarif").symlink_to("../r.sarif")
    reply = app.check()
    assert "SARIF report lints" in reply.text and reply.data["stale"] == []
    assert app.freeze(prune_only=True).status == "refused" and len(frozen(app)) == 1


@pytest.mark.parametrize("root", ["libs/b", "libs/*"])
def test_a_root_that_is_gone_keeps_its_entries(app, root):
    policy = f'[rust]\nroots = [".", "{root}"]\n'
    app.write({"conform.toml": policy, "src/a.rs": "", "libs/b/src/lib.rs": "unsafe fn f() {}"}).freeze()
    (app.root / "libs").rename(app.root / "away")
    assert app.check().data["stale"] == []
    assert app.freeze(prune_only=True).data["removed"] == [] and len(frozen(app)) == 1
    app.write({"conform.toml": '[rust]\nroots = ["."]\n'}).freeze(prune_only=True)
    assert frozen(app) == []
