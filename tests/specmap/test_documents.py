"""Spec units in Markdown, XML and schemas, and which documents are read."""

import pytest

pytestmark = pytest.mark.quick


def xml(body):
    return f'<spec xmlns="https://vibevm.org/spec/1">\n{body}\n</spec>\n'


def test_hashes_cover_a_sections_lines_and_a_facts_segment(traced):
    app = traced({"spec/A.md": "# T {#a}\n`req r2`\n\n- @fact:F one\n  two\n\n"})
    rows = app.rows("spec_units", "anchor", "heading", "line", "revision", "content_hash")
    assert [(*row[:4], row[4][7:23]) for row in rows] == [
        ("a", "T", 1, 2, "d31fcc3fda38fa84"),
        ("F", "one", 4, None, "128829fc4d84e46e"),
    ]


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("# A {#a}\n####### B {#b}\n#C {#c}\n## D {#x} {#d}  \n# E {#e} x", "a d"),
        ("@fact:a\n@fact:no\n\n1) ##b x\n- @fact:c: no\n> @fact:no\n  * @fact:d", "a b d"),
        ("```\n# A {#no}\n@fact:no\n```\n@fact:a", "a"),
        ("~~~\n```\n# A {#no}\n~~~\n# B {#b}", "b"),
        ("````md\n```\n# A {#no}\n```\n````\n# B {#b}", "b"),
        ("```\n```rust\n# A {#no}\n```\n# B {#b}", "b"),
        ("- x\n    ```\n    - @fact:no\n    ```\n# B {#b}", "b"),
        ("```inline``` code\n# B {#b}", "b"),
        ("# A {#a}\x0c# B\u2028{#b}", "b"),
    ],
)
def test_markdown_units(traced, text, anchors):
    assert traced({"spec/A.md": text}).rows("spec_units", "anchor") == anchors.split()


@pytest.mark.parametrize(
    ("text", "code", "line", "anchors"),
    [
        ("<!--\n# A {#a}\n-->\n# B {#b}", "commented-heading", 2, ["a", "b"]),
        (" # A {#a}", "indented-heading", 1, []),
        ("\n@fact/code:X y", "unread-fact", 2, []),
        ("Text.\r# A {#a}\r", "carriage-return", 1, []),
        ("```\n# A {#a}", "unclosed-fence", 1, []),
        ("# A {#a}\n@fact:K `req x`", "malformed-kind-line", 2, ["a", "K"]),
    ],
)
def test_doubtful_markdown_is_reported_and_not_stored(traced, text, code, line, anchors):
    app = traced({"spec/A.md": text})
    assert app.notes(code) == [("spec/A.md", line)]
    assert app.rows("spec_units", "anchor") == anchors and app.rows("warnings", "code") == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (" `prop r+2 planned` more", ("prop", 2, "planned", None)),
        ("`design r02 disputed(#b)`", ("design", 2, "disputed", "b")),
        ("`note r1`", (None,) * 4),
        ("`req`", "kind line `req` is missing the `r<N>` revision"),
        ("`req r0`", "kind line `req r0` has a malformed revision `r0` (expected `r<N>`, N ≥ 1)"),
        ("`req r1 disputed(#1)`", "must name an anchor id `[A-Za-z][A-Za-z0-9_-]*`, got `1`"),
        ("`req r1 soon`", "has an unknown status `soon` (expected `planned` or `disputed(#anchor)`)"),
        ("`req r1 planned x`", "kind line `req r1 planned x` carries trailing tokens"),
    ],
)
def test_kind_lines(traced, line, expected):
    app = traced({"spec/A.md": f"# A {{#a}}\n\n{line}\n"})
    [kind] = app.rows("spec_units", "kind", "revision", "status", "disputes")
    if isinstance(expected, str):
        [(at, message)] = app.rows("warnings", "line", "message")
        assert (kind, at) == ((None,) * 4, 3) and message.endswith(expected)
    else:
        assert kind == expected


@pytest.mark.parametrize(("grain", "long"), [("leaf", [2]), ("all", [1, 2])])
def test_document_warnings(traced, grain, long):
    text = "# A {#a}\n## B {#b}\n\n@fact:a\n## C {#1}\n"
    config = f'max_section_lines = 3\nsection_grain = "{grain}"\nroot_spec_docs = ["R.md", "missing.md"]'
    app = traced({"spec/A.md": text, "R.md": "# R {#r}\n\n\n\n"}, config)
    expected = [*(("long-section", line) for line in long), ("duplicate-anchor", 4), ("invalid-anchor", 5)]
    assert app.rows("warnings", "code", "line") == expected


def test_an_xml_document_has_the_units_of_its_markdown_twin(traced):
    markdown = """\
# Title {#t}

<status stage="spec" state="done" audience="a,b"/>

## One {#one}

`req r2`

- [x] @fact:F done & dusted @status:impl/done
- plain

> a
>
> b

| h | i |
| --- | --- |
| @fact:cell x |  |

1. @fact:G x <status stage="a" state="b" ref="r"/>

````rust
```
````

### Two {#two}

@fact:H text

"""
    body = """<title id="t"> Title </title><status stage="spec" state="done" audience=" a, ,b"/>
    <one title="One"><p>`req r2`</p><!-- dropped -->
      <list ordered="false"><item><F fact="true" status="impl/done">[x] done &amp; dusted</F></item>
        <item>plain</item></list>
      <quote>a\n\nb</quote>
      <table><tr><td>h</td><td>i</td></tr><tr><td><fact id="cell">x</fact></td><td/></tr></table>
      <facts ordered="true"><fact id="G" status="a/b" ref="r">x</fact></facts>
      <fence lang="rust"><![CDATA[```]]></fence>
      <section id="two" title="Two"><p><fact id="H">text</fact></p></section></one>"""
    rows = traced({"spec/M.md": markdown, "spec/X.xml": xml(body)}).rows(
        "spec_units", "doc_path", "anchor", "revision", "content_hash"
    )
    twins = {doc: [row[1:] for row in rows if row[0] == doc] for doc in "MX"}
    assert [row[0] for row in twins["X"]] == ["t", "one", "F", "G", "two", "H"]
    assert [row for row in twins["X"] if row[0] != "F"] == twins["M"]  # Markdown sees no fact behind a task box.


def test_a_fact_bound_to_a_fence_is_no_unit(traced):
    body = '<p><F fact="true">x</F></p><fence fact="F">y</fence><p\n><G fact="true"\n>z</G></p>'
    assert traced({"spec/X.xml": xml(body)}).rows("spec_units", "anchor", "line") == [("G", 4)]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("<?xml version='1.0'?>\n<a/>", 2, "the document root must be <spec>, found <a> — the dialect's vocabulary"),
        (xml("") + "<spec/>", 4, "content after </spec> — one document, one root"),
        ('<!DOCTYPE a [\n<!ENTITY b "c">]>\n<a/>', 2, "the dialect forbids DTD (<!DOCTYPE>) — the vocabulary is"),
        (xml("<?php ?>"), 2, "the dialect forbids processing instructions — the vocabulary is closed"),
        (xml("<b/>\n<p>&nbsp;</p>"), 3, "the dialect forbids entities: &nbsp; — only XML's five built-ins and"),
        (xml('<a title="A"><b/></a>'), 2, "the dialect has no <b> element (inside <section>) — the vocabulary is"),
        (xml('<p id="a">x</p>'), 2, "the <p> element has no `id` attribute — the dialect's vocabulary is closed"),
        (xml("<p>x</q>"), 2, "</q>"),
        (xml("<p>a & b</p>"), 2, "&amp;"),
        (xml("<p> </p>"), 2, "empty"),
        (xml('<p>x<F fact="true"/></p>'), 2, "text or one fact"),
        (xml('<a title="A"/><p>x</p>'), 2, "out of place"),
        (xml('<p>x</p><fence fact="F"/>'), 2, "bound"),
        (xml("<table><tr><td>|</td></tr></table>"), 2, "`|`"),
        pytest.param(xml('<a title="A">' * 5000 + "</a>" * 5000), 2, "five deep", id="deep"),
        (xml("")[:-8], 0, "ends before"),
    ],
)
def test_a_violation_of_the_dialect_drops_the_document(traced, text, line, words):
    app = traced({"spec/X.xml": text})
    [(code, at, message)] = app.rows("warnings", "code", "line", "message")
    assert (code, at) == ("xml-dialect", line) and words in message
    assert app.rows("spec_units", "uri") == []


def test_document_paths(traced):
    paths = ["spec/a/PROP-007-name.md", "spec/FEAT-1x-y.md", "spec/.hidden/a.b.md", "more/A.md", "spec/U.MD", "R.txt"]
    app = traced(dict.fromkeys(paths, "# A {#a}"), 'spec_roots = ["./spec/", "more"]\nroot_spec_docs = ["R.txt"]')
    assert app.rows("spec_units", "doc_path") == [".hidden/a.b", "FEAT-1x-y", "R.txt", "a/PROP-007", "more/A"]


def test_exclusions_and_pairs(traced):
    files = dict.fromkeys(["spec/A.md", "spec/A.xml", "spec/old/x/B.md", "spec/C.md"], "# A {#a}")
    app = traced(files, 'spec_exclude = ["spec/old/*", "gone/**", "a**"]')
    assert app.rows("spec_units", "file") == ["spec/C.md"]
    assert app.rows("warnings", "code") == ["pair-collision", "bad-exclude-glob", "stale-exclude"]


def test_one_uri_twice_is_reported(traced):
    files = dict.fromkeys(["spec/PROP-1-a.md", "spec/PROP-1-b.md", "spec/sub/C.md"], "# A {#a}")
    app = traced(files, 'spec_roots = ["spec", "spec/sub"]\nscan_roots = [".", "./"]')
    assert app.notes("duplicate-uri") == [("spec/PROP-1-b.md", 1)]
    assert app.notes("overlapping-roots") == [("src/lib.rs", 0), ("spec/sub/C.md", 0)]
    assert app.rows("spec_units", "doc_path") == ["PROP-1", "PROP-1", "sub/C", "sub/C"]


def test_a_linked_document_is_named_and_not_read(pinned):
    (pinned.root / "spec/L.md").symlink_to("A.md")
    assert pinned.notes("symlink") == [("spec/L.md", 0)] and pinned.rows("spec_units", "doc_path") == ["A"]


def test_external_units_resolve_edges_and_are_not_stored(traced):
    app = traced(
        {"dep/spec/B.md": "# B {#b}\n`req r2`\n# C {#1}", "src/lib.rs": 'scope!("spec://org/dep/B#b~r1");'},
        'external_specs = [{ namespace = "org/dep", root = "dep/spec" }, { namespace = "x", root = "gone" }]',
    )
    assert app.rows("suspects", "uri", "current_r") == [("spec://org/dep/B#b", 2)]
    assert app.rows("spec_units", "uri") == app.rows("warnings", "code") == []
    assert app.notes("missing-root") == [("specmap.toml", 0)]


def test_schemas(traced):
    schema = """
    {"metadata": {"spec": {"implements": "spec://n/A#a", "likes": "x", "informs": ["spec://n/A#a"]}},
     "properties": {"definitions": {"no": {}}},
     "definitions": {"a\\"": {},
        "b":
          {"metadata": {"spec": {"verifies": "spec://n/A#a"}}
          }
     }}"""
    files = {"spec/A.md": "# A {#a}", "s/x.jtd.json": schema, "s/list.jtd.json": "[]", "s/bad.jtd.json": "{"}
    app = traced(files, 'schema_roots = ["s"]')
    assert app.rows("code_items", "symbol", "item_kind", "line", "end_line") == [
        ("x", "schema", 2, 8),
        ('x::a"', "schema-def", 4, 4),
        ("x::b", "schema-def", 5, 7),
    ]
    assert app.rows("edges", "from_symbol", "verb", "line") == [("x", "implements", 2), ("x::b", "verifies", 5)]
    assert app.rows("warnings", "code") == ["invalid-schema-json", "schema-not-object", "unknown-schema-verb"]
    assert app.notes("unread-tag") == [("s/x.jtd.json", 2)]


def test_units_are_resources(serve, traced):
    app = traced({"spec/é b.md": "# A {#a}\n\n@fact:F one\ntwo\n\n# B\n", "spec/X.xml": xml('<x title="X"/>')})
    host = serve(app.root)
    listed = [each["uri"] for each in host.request("resources/list")["result"]["resources"]]
    assert [uri for uri in listed if uri.startswith("spec:")] == ["spec://n/X#x", "spec://n/%C3%A9%20b#a"]

    def read(uri):
        return host.request("resources/read", {"uri": uri})

    assert read("spec://n/%C3%A9%20b#a")["result"]["contents"][0]["text"] == "# A {#a}\n\n@fact:F one\ntwo\n\n"
    assert read("spec://n/é b#F")["result"]["contents"][0]["text"] == "@fact:F one\ntwo\n"
    assert "error" in read("spec://n/X#none")


def test_a_resource_outside_the_root_is_not_served(serve, traced):
    app = traced({"../dep/B.md": "# B {#b}"}, 'external_specs = [{ namespace = "x", root = "../dep" }]')
    reply = serve(app.root).request("resources/read", {"uri": "spec://x/B#b"})
    assert "outside the root" in reply["error"]["message"]
