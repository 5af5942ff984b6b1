"""The gate's view of unsaved text, which the oracle reports."""

import pytest

from rust_ai_native.adapters.conform.drafts import flags_unwrap, judge
from rust_ai_native.supervisor.cache import project_folder
from support.projects import tree

pytestmark = pytest.mark.quick

UNWRAP = "fn f() { x.unwrap(); }\n"
CELL = '#[cell(seam = "S", variant = "%s")] struct %sS;\n'
SAVED = {
    "src/lib.rs": "mod a; mod b; #[cfg(test)] mod suite;",
    "src/a.rs": UNWRAP,
    "src/b.rs": CELL % ("b", "B"),
    "tests/it.rs": "use app::{AS, BS};",
}


@pytest.mark.parametrize(
    ("drafts", "rules"),
    [
        ({"src/a.rs": UNWRAP * 2}, ["no-unwrap-in-domain"]),
        ({"src/new/file.rs": "\ufeff\r\n" + UNWRAP}, ["no-unwrap-in-domain"]),
        ({"src/suite.rs": UNWRAP}, []),
        ({"src/lib.rs": "#[cfg(test)] mod t;", "src/t.rs": UNWRAP}, []),
        ({"examples/e.rs": "unsafe fn f() {}"}, []),
        ({"src/a.rs": CELL % ("a", "A")}, []),
        ({"src/a.rs": CELL % ("c", "C") + "use crate::b::BS;"}, ["R-002", "cell-has-oracle"]),
    ],
)
def test_a_draft_gets_the_findings_that_it_will_once_saved(app, new_call, drafts, rules):
    app.write(SAVED).freeze()
    judged = judge(new_call(app.root), drafts)
    said = [
        (path, each.rule, each.line, each.message)
        for path in drafts
        for each in judged[path].findings
        if not each.baselined
    ]
    saved = app.write(drafts).check().data["new"]
    assert said == [(each["file"], each["rule"], each["line"], each["message"]) for each in saved]
    assert [each[1] for each in said] == rules


def test_facts_and_advice(app, new_call):
    text = (
        '#[cell(seam="S", /* note */ variant = "v")]\npub struct VS;\n'
        "use ::a::{B as C, d::*,};\n"
        'fn f() { <T as Tr>::new().unwrap().expect("x"); }\n'
    )
    (judged,) = judge(new_call(app.root), {"./src/x/mod.rs": text}).values()
    site = {"line": 4, "in_test": False, "in_deviation": False, "reason": None}
    item = {"fact": "item", "has_doctest": False}
    attrs = ['cell(seam = "S" , variant = "v")']
    assert judged.facts == [
        {"fact": "file_metrics", "lines": 4},
        {**item, "kind": "struct", "symbol": "app::x::VS", "line": 2, "attrs": attrs, "is_pub": True},
        {"fact": "import", "from_module": "app::x", "to_path": "a::{BasC,d::*,}", "line": 3},
        {**item, "kind": "fn", "symbol": "app::x::f", "line": 4, "attrs": [], "is_pub": False},
        {"fact": "unwrap_use", "method": "expect", **site},
        {"fact": "unwrap_use", "method": "unwrap", **site},
        {"fact": "ctor", "type_name": "Tr", "line": 4},
    ]
    (advice,) = judged.advice
    assert advice.startswith("no-unwrap-in-domain: ") and advice.endswith("with its reason")


def test_nothing_of_a_draft_is_kept(app, new_call):
    call = new_call(app.write(SAVED).root)
    before = tree(app.root)
    judged = judge(call, {"src/a.rs": "struct Confidential;", "src/b.rs": "fn confidential( {"})
    assert judged["src/b.rs"].facts == [] and judged["src/b.rs"].damage.kind == "syntax"
    stored = b"".join(tree(project_folder(app.root)).values())
    assert b"src/lib.rs" in stored and b"onfidential" not in stored and tree(app.root) == before


def test_an_unwrap_is_flagged_where_the_gate_would(app, new_call):
    text = 'fn f() { o.unw }\n#[test]\nfn t() { o. }\n#[spec(deviates, reason = "r")]\nfn d() { o.unw }\n'
    call = new_call(app.write(SAVED | {"src/suite.rs": ""}).root)
    assert [flags_unwrap(call, "src/contests.rs", line, text) for line in (1, 3, 5)] == [True, False, False]
    assert [flags_unwrap(call, file, 1) for file in ("src/a.rs", "src/suite.rs", "tests/it.rs")] == [True, False, False]
