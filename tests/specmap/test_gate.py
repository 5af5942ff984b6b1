"""Writing and checking the index: verdicts, drift, and input that must never pass or shrink it."""

import json
import os
import resource
import shutil
import subprocess

import pytest

from support.programs import executable
from support.projects import manifest, tree

pytestmark = pytest.mark.quick

TAG = '#[spec(implements = "spec://n/A#a")]\n'
GOLDEN = {
    "code_items": [
        {
            "crate_name": "app",
            "file": "src/lib.rs",
            "item_kind": "mod",
            "line": 1,
            "symbol": "app",
            "end_line": 1,
            "fingerprint": "tok1:0d46c4f588ff5c42b8bdbbeaee65e325a984dc43b4c408a5e56a760a275bc39b",
        }
    ],
    "edges": [
        {
            "file": "src/lib.rs",
            "from_symbol": "app",
            "line": 1,
            "provenance": "authored",
            "uri": "spec://n/A#a",
            "verb": "implements",
            "pinned_r": 1,
        }
    ],
    "schema": 3,
    "spec_units": [
        {
            "anchor": "a",
            "content_hash": "sha256:4001d982d41eec7f07291f7a7267fb669cfbf9f69ef5cb39c6904b7a5d7cee5c",
            "doc_path": "A",
            "file": "spec/A.md",
            "heading": "É",
            "line": 1,
            "uri": "spec://n/A#a",
            "kind": "req",
            "revision": 2,
            "status": "planned",
        }
    ],
    "suspects": [
        {"current_r": 2, "file": "src/lib.rs", "from_symbol": "app", "line": 1, "pinned_r": 1, "uri": "spec://n/A#a"}
    ],
    "warnings": [],
}


def test_the_index_has_fixed_bytes(traced):
    app = traced({"spec/A.md": "# É {#a}\n`req r2 planned`\n", "src/lib.rs": 'scope!("spec://n/A#a~r1");\n'})
    app.write()
    assert app.stored.decode() == json.dumps(GOLDEN, indent=2, ensure_ascii=False) + "\n"


def test_a_fresh_index_is_green_and_a_check_writes_nothing(pinned):
    before = tree(pinned.root)
    reply = pinned.check()
    assert not reply.is_error
    assert reply.data["counts"] == {"units": 1, "items": 1, "edges": 1, "suspects": 0, "warnings": 0}
    assert tree(pinned.root) == before


@pytest.mark.parametrize(("content", "words"), [(None, "is missing"), ("<<<<<<< ours\n", "not a valid index")])
def test_a_missing_or_broken_index_is_red_until_written(pinned, content, words):
    (pinned.root / "specmap.json").unlink()
    pinned.edit({"specmap.json": content} if content else {})
    reply = pinned.check()
    assert reply.status == "red" and words in reply.text and "specmap_write" in reply.text
    pinned.write()
    assert pinned.check().status == "green"


@pytest.mark.parametrize("marker", ["", "@fact:K ", "##K "])
def test_a_bump_under_a_pin_fails_until_the_pin_is_raised(pinned, marker):
    pinned.replace("spec/A.md", "`req", f"{marker}`req").write()
    written = pinned.replace("spec/A.md", "r1", "r2").write()
    assert written.status == "green"
    assert "  drift: revision bump: `spec://n/A#a` r1 → r2" in written.text
    assert "now SUSPECT: `app::parse` (pinned r1) at src/lib.rs:1" in written.text
    reply = pinned.check()
    assert reply.status == "red" and "SUSPECT: `app::parse`" in reply.text
    assert [each["current_r"] for each in reply.data["suspects"]] == [2]
    assert "[SUSPECT: unit is at r2]\n      unit: req r2" in pinned.trace("parse").text
    pinned.replace("src/lib.rs", "r = 1", "r = 2").write()
    assert pinned.check().status == "green"


def test_a_revision_behind_a_fact_marker_is_not_stored(pinned):
    pinned.replace("spec/A.md", "`req r1`", "@fact:K `req r2`")
    assert pinned.rows("spec_units", "anchor", "revision") == [("a", None), ("K", None)]
    assert pinned.rows("suspects", "uri") == []
    assert pinned.rows("warnings", "code") == ["pin-into-unmarked-unit"]
    assert pinned.check().data["warnings"] == []


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("spec/A.md", "Text.", "Other.", "unbumped-hash: `spec://n/A#a`"),
        ("spec/A.md", "Text.", "Other.", "spec-editorial: a"),
        ("spec/A.md", "Text.", "@fact:F x", "drift: units added: 1"),
        ("spec/A.md", "# Parse", "\n# Parse", "drift: units changed or moved in spec/A.md: `a`"),
        ("src/lib.rs", "implements", "informs", "drift: edges added: 1\n  drift: edges removed: 1"),
        ("src/lib.rs", "#[spec", "\n#[spec", "drift: items moved in src/lib.rs: `app::parse`"),
        ("src/lib.rs", "{}", "{ 1; }", "drift: items changed in src/lib.rs: `app::parse`"),
        ("specmap.toml", "\n\n", '\nspec_exclude = ["x"]\n', "drift: warnings changed in specmap.toml"),
        ("specmap.json", '"schema": 3', '"schema": 2', "drift: the index has schema 2"),
    ],
)
def test_drift_is_named(pinned, path, old, new, line):
    reply = pinned.replace(path, old, new).check()
    assert reply.status == "red" and line in reply.text


def test_layout_and_plain_comments_are_no_drift(pinned):
    assert pinned.replace("src/lib.rs", "parse() {}", "parse ( ) { /* soon */ }").check().status == "green"


def test_resolution_warnings_are_stored_and_listed(traced):
    app = traced("""
        //- spec/A.md
        # A {#a}
        `req r1`
        # B {#b}
        //- src/lib.rs
        #[spec(implements = "spec://n/A#a~r2")]
        #[verifies("spec://n/A#b", r = 1)]
        #[spec(informs = "spec://n/A#c")]
        fn f() {}
    """)
    assert app.rows("warnings", "code", "line") == [
        ("overloaded-item", 1),
        ("pin-ahead-of-unit", 1),
        ("pin-into-unmarked-unit", 2),
        ("dangling-edge", 3),
    ]
    reply = app.check()
    assert reply.status == "green"
    assert "src/lib.rs:3: edge `app::f` --informs--> `spec://n/A#c`: no spec unit carries this anchor" in reply.text


def test_a_check_counts_the_advice_that_it_leaves_out(traced):
    app = traced({"src/lib.rs": "".join(f"{TAG}fn f{n}() {{}}\n" for n in range(8))})
    assert len(app.write().data["warnings"]) == 8
    reply = app.check()
    assert len(reply.data["warnings"]) == 5 and reply.data["unlisted"] == {"dangling-edge": 3}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("src/lib.rs", "pub fn f( {"),
        ("src/lib.rs", "// caf\xe9\n".encode("latin-1")),
        ("spec/A.md", "# caf\xe9 {#a}\n".encode("latin-1")),
    ],
)
def test_an_unread_file_is_red_and_never_shrinks_the_index(pinned, path, content):
    before = pinned.stored
    pinned.edit({path: content})
    for reply in (pinned.check(), pinned.write()):
        assert reply.status == "red" and path in reply.data["verdict"] and path in reply.data["unread"][0]
    assert pinned.stored == before
    assert pinned.cli("specmap", "--gate").returncode == 1


@pytest.mark.parametrize(
    ("path", "content", "status"),
    [
        ("src/new.rs", "fn f( {", "red"),
        ("tests/it.rs", "fn f( {", "red"),
        ("tests/it/tagged.rs", TAG + "fn f( {", "red"),
        ("src/table_to_include.rs", "[1, 2]", "green"),
        ("tests/ui/broken_on_purpose.rs", "fn f( {", "green"),
    ],
)
def test_recording_a_broken_file_excuses_only_one_that_hides_nothing(pinned, path, content, status):
    assert pinned.edit({path: content}).rows("warnings", "code", "file") == [("unparseable-source", path)]
    reply = pinned.check()
    assert reply.status == status and path in reply.text


@pytest.mark.parametrize(
    ("path", "good"),
    [
        ("spec/B.xml", '<spec xmlns="https://vibevm.org/spec/1"><b title="B"/></spec>'),
        ("schemas/s.jtd.json", "{}"),
    ],
)
def test_a_document_that_breaks_keeps_its_entries(traced, path, good):
    app = traced({path: good}, 'schema_roots = ["schemas"]')
    app.write()
    before = app.stored
    reply = app.edit({path: good[:-1]}).write()
    assert reply.status == "red" and path in reply.data["verdict"] and app.stored == before


def test_a_lexical_error_is_stored_in_fixed_words(traced):
    faults = ["fn f(\n{\n", "fn f(\n]", "\n\\", '\n"a\n\n', "\n/* a\n", '\nconst A: &str = "\\q"; (', "\n“"]
    app = traced({f"src/f{n}.rs": text for n, text in enumerate(faults)})
    stored = (2, "syn cannot parse: cannot parse string into token stream")
    assert app.rows("warnings", "line", "message") == [stored] * len(faults)


def test_a_mistyped_spec_root_does_not_empty_the_index(pinned):
    before = pinned.stored
    reply = pinned.replace("specmap.toml", "\n\n", '\nspec_roots = ["specs"]\n').write()
    assert reply.status == "red" and "`specs` does not exist" in reply.text and pinned.stored == before


def test_another_parsers_wording_is_accepted_and_kept(pinned):
    pinned.edit({"spec/B.xml": "<spec>", "tests/ui/x.rs": "fn", "src/a.rs": "#[verifies(a)] fn f() {}"}).write()
    index = json.loads(pinned.stored)
    assert [each["code"] for each in index["warnings"]] == [
        "xml-dialect",
        "invalid-verifies-attr",
        "unparseable-source",
    ]
    for each in index["warnings"]:
        each["message"] += ", in other words"
    index["warnings"][0]["line"] = 7
    theirs = (json.dumps(index, indent=2, ensure_ascii=False) + "\n").encode()
    assert pinned.edit({"specmap.json": theirs}).check().status == "green"
    pinned.write()
    assert pinned.stored == theirs


def test_a_grammar_gap_is_named_and_loses_no_entry(pinned):
    pinned.edit({"src/gap.rs": f"{TAG}fn g() {{}}\n"}).write()
    before = pinned.stored
    reply = pinned.edit({"src/gap.rs": f"{TAG}trait G = Send;\n"}).write()
    assert reply.status == "green" and "parsed only in part" in reply.data["verdict"] and "src/gap.rs" in reply.text
    assert pinned.stored == before
    assert pinned.edit({"src/gap.rs": "\ntrait G = Send;\n"}).rows("edges", "from_symbol") == ["app::parse"]


@pytest.mark.parametrize("entry", ["crates", "crate/*", "typo", "spec"])
def test_a_scan_root_without_source_is_refused(traced, entry):
    files = {"crates/a/src/lib.rs": "", "spec/A.md": "# A {#a}", "s/a.jtd.json": "{}"}
    app = traced(files, f'scan_roots = ["crates/*", "{entry}"]\nschema_roots = ["s"]')
    for reply in (app.write(), app.check(), app.trace("a")):
        assert reply.status == "refused" and f"`{entry}`" in reply.text and "specmap.toml" in reply.text
    assert not (app.root / "specmap.json").exists()


def test_specs_alone_or_code_alone_pass_but_nothing_does_not(traced):
    assert traced({"spec/A.md": "# A {#a}"}, "scan_roots = []", "specs").write().status == "green"
    code = traced(folder="code").write()
    assert code.status == "green" and "no code is tagged" in code.text
    assert traced(config="scan_roots = []", folder="nothing").write().status == "red"


def test_without_a_config_defaults_apply_and_there_is_no_gate(traced):
    app = traced({"crates/a/src/lib.rs": "pub fn f() {}", "spec/A.md": "# A {#a}"})
    (app.root / "specmap.toml").unlink()
    assert app.rows("spec_units", "uri") == ["spec://project/A#a"]
    reply = app.check()
    assert reply.status == "green" and "no-config" in reply.text and reply.data.get("ratchet") is None
    gate = app.cli("specmap", "--gate")
    assert gate.returncode == 1 and "rust-ai-native init" in gate.stderr


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('namespace = "n"\nscan_root = []', "scan_root"),
        ('namespace = ""', "namespace"),
        ("scan_roots = []", "namespace"),
        ('namespace = "n"\nmax_section_lines = -1', "max_section_lines"),
        ('namespace = "n"\nspec_roots = ["a\\u0000"]', "spec_roots"),
        ('namespace = "n"\ndispositioned = [{ symbol = "a" }]', "debt"),
        ('namespace = "n"\nexempt = [', "TOML"),
    ],
)
def test_a_bad_config_is_refused_by_key(pinned, config, words):
    before = pinned.stored
    reply = pinned.edit({"specmap.toml": config}).write()
    assert reply.status == "refused" and "specmap.toml" in reply.text and words in reply.text
    assert pinned.stored == before


def test_a_root_crate_is_named_after_its_package_in_every_clone(traced):
    files = {"Cargo.toml": manifest("my-app"), "src/lib.rs": TAG + "pub fn f() {}"}
    first, second = traced(files, folder="one"), traced(files, folder="two")
    assert first.rows("code_items", "crate_name", "symbol") == [("my-app", "my_app::f")]
    assert second.cli("specmap").returncode == 0
    assert first.stored == second.stored


@pytest.mark.parametrize("name", ["", "checkout"])
def test_an_index_with_the_root_crates_older_names_is_accepted(pinned, name):
    pinned.replace("specmap.json", '"app"', f'"{name}"').replace("specmap.json", "app::", f"{name}::")
    assert pinned.check().status == "green"
    assert pinned.replace("src/lib.rs", "{}", "{ 1; }").check().status == "red"


@pytest.mark.parametrize(
    "saved",
    [lambda text: text.replace(b"\n", b"\r\n"), lambda text: b"\xef\xbb\xbf" + text],
    ids=["crlf", "bom"],
)
def test_files_as_editors_save_them_give_the_clean_result(traced, saved):
    app = traced(
        {
            "spec/é b.md": "# T {#a}\n\n- @fact:F one\n  two\n",
            "spec/X.xml": '<spec xmlns="https://vibevm.org/spec/1">\n<p><F fact="true">é\nb</F></p></spec>\n',
            "s/a.jtd.json": '{\n"definitions": {"a": {}}}\n',
            "src/lib.rs": f'{TAG}/** a\n b */\nfn f() {{ "a\nb"; }}\n',
        },
        'schema_roots = ["s"]',
    )
    assert app.write().data["counts"]["units"] == 3
    clean = app.stored
    app.edit({path: saved(content) for path, content in tree(app.root).items()})
    assert app.check().status == "green"
    app.write()
    assert app.stored == clean


def test_a_write_that_fails_midway_leaves_the_index_whole(pinned):
    before = tree(pinned.replace("spec/A.md", "Text.", "Other.").root)
    done = subprocess.run(
        [executable(), "specmap"],
        cwd=pinned.root,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
    )
    assert done.returncode == 1 and "specmap.json" in done.stderr
    assert tree(pinned.root) == before


def test_the_server_does_not_write_through_a_link_out_of_the_root(pinned, tmp_path):
    outside = shutil.move(pinned.root / "specmap.json", tmp_path / "outside.json")
    (pinned.root / "specmap.json").symlink_to(outside)
    before = outside.read_bytes()
    assert pinned.replace("spec/A.md", "Text.", "Other.").write().status == "refused"
    assert outside.read_bytes() == before


def test_the_command_line(pinned):
    own = {"program": "rust-ai-native-specmap"}
    done = pinned.cli("--check", **own)
    assert (done.returncode, done.stdout) == (0, "") and "1 spec units" in done.stderr
    assert pinned.cli("--check", "--gate", **own).returncode == 2
    (pinned.root / "specmap.json").unlink()
    assert pinned.cli("--gate", **own).returncode == 0
    done = pinned.edit({"src/a.rs": "pub fn lost() {}"}).cli("specmap", "--gate")
    assert done.returncode == 1 and "ORPHAN `app::a::lost` (fn) at src/a.rs:1" in done.stderr
    assert not (pinned.root / "specmap.json").exists()
    assert "specmap_gate" not in pinned.host.tools()


@pytest.mark.parametrize("folder", ["more", "schemas"])
def test_a_root_that_is_gone_does_not_shrink_the_index(traced, folder):
    files = {"spec/A.md": "# A {#a}\n", "more/B.md": "# B {#b}\n", "schemas/c.jtd.json": "{}"}
    app = traced(files, 'spec_roots = ["spec", "./more"]\nschema_roots = ["schemas"]')
    assert app.write().status == "green"
    before = app.stored
    shutil.rmtree(app.root / folder)
    reply = app.write()
    assert reply.status == "red" and f"{folder}`" in reply.data["verdict"] and app.stored == before
    app.replace("specmap.toml", ', "./more"' if folder == "more" else '"schemas"', "")
    assert app.write().status == "green" and app.stored != before
