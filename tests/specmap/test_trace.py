"""`trace_explain` in its three forms."""

import json

import pytest


@pytest.fixture
def app(traced):
    return traced(
        """
        //- spec/A.md
        # Parse {#a}
        `req r2 disputed(#b)`
        # Alone {#b}
        //- dep/B.md
        # Outside {#x}
        //- src/lib.rs
        #[spec(implements = "spec://n/A#a", r = 1)]
        #[spec(deviates = "spec://dep/B#x", reason = "why")]
        fn parse() {}
        #[verifies("spec://n/A#a")]
        fn reparse() {}
        """,
        'external_specs = [{ namespace = "dep", root = "dep" }]',
    )


def test_a_symbol_as_text(app):
    assert (
        app.trace("parse").text
        == """\
code item `app::parse`
  fn in app (src/lib.rs:1)
  --implements--> spec://n/A#a (pinned r1) [SUSPECT: unit is at r2]
      unit: req r2 [DISPUTED ↔ #b] — Parse (spec/A.md:1)
      also: verifies ← `app::reparse` (src/lib.rs:4)
  --deviates--> spec://dep/B#x
      deviation: why
"""
    )


@pytest.mark.parametrize("pin", ["", "~r2"])
def test_a_unit_as_text(app, pin):
    reply = app.trace(f"spec://n/A#a{pin}")
    assert reply.status == "green" and reply.data["explanation"] == reply.text
    assert reply.text.splitlines() == [
        "spec unit spec://n/A#a",
        "  req r2 [DISPUTED ↔ #b] — Parse (spec/A.md:1)",
        f"  hash {app.rows('spec_units', 'content_hash')[0]}",
        "  edges in:",
        "    implements ← `app::parse` (src/lib.rs:1) (pinned r1) [SUSPECT: unit is at r2]",
        "    verifies ← `app::reparse` (src/lib.rs:4)",
    ]


def test_uncovered_and_external_units(app):
    assert app.trace("spec://n/A#b").text.endswith("  edges: none (uncovered unit)\n")
    text = app.trace("spec://dep/B#x").text
    assert "unmarked — Outside (dep/B.md:1)" in text and "deviates ← `app::parse`" in text


def test_json(app):
    graph = json.loads(app.trace("reparse", json=True).text)
    assert list(graph) == ["target", "items", "edges", "units", "suspects"]
    assert graph["items"] == [
        {"symbol": "app::reparse", "item_kind": "fn", "crate_name": "app", "file": "src/lib.rs", "line": 4}
    ]
    assert [list(edge.values()) for edge in graph["edges"]] == [
        ["app::parse", "implements", "spec://n/A#a", 1, None, "src/lib.rs", 1],
        ["app::reparse", "verifies", "spec://n/A#a", None, None, "src/lib.rs", 4],
    ]
    assert list(graph["units"][0]) == ["uri", "heading", "revision", "content_hash", "file", "line"]
    assert graph["suspects"] == [{"from_symbol": "app::parse", "uri": "spec://n/A#a", "pinned_r": 1, "current_r": 2}]


def test_prose_is_cached_until_its_inputs_change(app):
    text = app.trace("spec://dep/B#x", prose=True, json=True).text
    body, _, provenance = text.partition("— provenance: ")
    assert body.splitlines() == [
        "# spec://dep/B#x",
        "",
        "- `app::parse` implements spec://n/A#a (pinned r1) — src/lib.rs:1",
        "- `app::parse` deviates spec://dep/B#x — src/lib.rs:2",
        "  deviation: why",
        "",
        "Unit spec://dep/B#x: Outside",
        "",
    ]
    assert provenance.startswith("computed at spec://n/A#a~r1, spec://dep/B#x, epoch ")
    done = app.cli("trace", "spec://dep/B#x", "--prose")
    assert done.stdout == text and "cache hit" in done.stderr
    [entry] = (app.root / ".ledger/objects").glob("*/*")
    assert json.loads(entry.read_text())["body"] == text
    entry.write_text("{")
    assert app.trace("spec://dep/B#x", prose=True).text == text
    assert app.edit({"Cargo.lock": "changed"}).trace("spec://dep/B#x", prose=True).text != text
    telemetry = json.loads((app.root / ".ledger/telemetry.json").read_text())
    assert telemetry == {"hits": 1, "misses": 3, "rot_checks": 0, "rot_changed": 0}


def test_a_ledger_outside_the_root_is_not_written(app, tmp_path):
    (tmp_path / "outside").mkdir()
    (app.root / ".ledger").symlink_to(tmp_path / "outside")
    reply = app.trace("parse", prose=True)
    assert reply.text.startswith("# parse\n") and "not cached" in reply.data["verdict"]
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("form", [{}, {"json": True}, {"prose": True}])
@pytest.mark.parametrize(
    ("target", "words"),
    [("spec://n/B#a", "similar: spec://n/A#a"), ("spec://n/A", "fragment"), ("arse", "no tagged item")],
)
def test_an_unknown_target_is_refused(app, target, words, form):
    reply = app.trace(target, **form)
    assert reply.status == "refused" and words in reply.text


def test_an_ambiguous_symbol_lists_its_matches(app):
    app.edit({"src/b.rs": '#[verifies("spec://n/A#b")] fn parse() {}'})
    reply = app.trace("parse")
    assert reply.is_error and "app::b::parse, app::parse" in reply.text
    assert not app.trace("app::parse").is_error
    assert len(app.trace("parse", json=True).data["items"]) == 2


def test_items_that_share_a_symbol_show_their_own_edges(app):
    app.edit("""
        //- src/lib.rs
        impl Display for S { #[spec(informs = "spec://n/A#one")] fn fmt() {} }
        impl Debug for S { #[spec(informs = "spec://n/A#two")] fn fmt() {} }
    """)
    assert app.trace("S::fmt").text.splitlines() == [
        *("code item `app::S::fmt`", "  fn in app (src/lib.rs:1)", "  --informs--> spec://n/A#one"),
        *("code item `app::S::fmt`", "  fn in app (src/lib.rs:2)", "  --informs--> spec://n/A#two"),
    ]


def test_a_trace_that_could_not_read_a_file_says_so(app):
    assert app.edit({"src/b.rs": "fn f( {"}).trace("parse").status == "green"  # Its text rules it out.
    reply = app.edit({"src/b.rs": '#[verifies("spec://n/A#a")] fn f( {'}).trace("parse")
    assert reply.status == "red" and "code item `app::parse`" in reply.text and "incomplete: src/b.rs" in reply.text
    assert "src/b.rs" in app.trace("f").text
    assert "spec/X.xml" in app.edit({"spec/X.xml": "<spec>"}).trace("spec://n/X#x").text


def test_a_trace_names_a_grammar_gap_that_may_hide_an_edge(app):
    reply = app.edit({"src/b.rs": '#[verifies("spec://n/A#a")]\ntrait G = Send;'}).trace("spec://n/A#a")
    assert reply.status == "green" and "incomplete: src/b.rs" in reply.text and "only in part" in reply.data["verdict"]


def test_no_spelling_hides_a_file_from_a_trace(app):
    spellings = [r"A#\x61", r"A\u{2_3}a", "A#\\\n    a", "A#a\\\n", "A#a~r2"]
    app.edit({f"src/s{n}.rs": f'scope!("spec://n/{each}");' for n, each in enumerate(spellings)})
    declarations = ["fn /* a */ item() {}", "fn // a\n item() {}", "static mut item: u8 = 1;", f"mod{' ' * 50}item;"]
    padding = '#[verifies("spec://n/A#b")] pub '
    app.edit({f"src/d{n}.rs": padding + each for n, each in enumerate(declarations)})
    app.edit({"src/d3/item.rs": 'scope!("spec://dep/B#x");', "src/i.rs": f"{padding[:-4]}impl & mut S {{}}"})
    for target in ("spec://n/A#a", "reparse"):
        assert sum(edge["uri"] == "spec://n/A#a" for edge in app.trace(target).data["edges"]) == 2 + len(spellings)
    assert len(app.trace("item", json=True).data["items"]) == len(declarations) + 1
    assert "src/d3/item.rs" in [edge["file"] for edge in app.trace("spec://n/A#b").data["edges"]]
    assert app.trace("<impl &mutS>").status == "green"


def test_both_spellings_answer_on_stdout(app):
    assert app.cli("trace", "explain", "parse").stdout == app.trace("parse").text
    assert app.cli("trace", "parse", "--json").stdout == app.trace("parse", json=True).text
    assert app.cli("trace", "parse", "--json", "--prose").returncode == 2
    done = app.cli("trace", "nothing")
    assert (done.returncode, done.stdout) == (1, "")
