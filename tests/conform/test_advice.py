"""Doing what a finding says turns the floor green, with a spec and without one."""

import json
import re

import pytest

from rust_ai_native.adapters.conform.rules import RULES
from support.programs import commit_all
from support.projects import write

EXAMPLE = "/// ```\n/// assert!(true);\n/// ```\n"
CELL = '// @cell(seam = "Store", variant = "{}")\nstruct {};\n'
DISK, RAM = CELL.format("disk", "DiskStore"), CELL.format("ram", "RamStore")
USES_CELLS = {"tests/it.rs": "use app::{DiskStore, RamStore, Wrong};\n"}
REGISTRY = 'registry_file = "src/registry.rs"\nregistry_gated_crate = "app"\n'
SWEEP = "#[test]\nfn all() {\n    for _ in 0..1 << 4 {}\n}\n"
FILLER = "// Filler.\n" * 70


def sarif(**suppression):
    place = {"physicalLocation": {"artifactLocation": {"uri": "src/lib.rs"}, "region": {"startLine": 1}}}
    suppressions = [{"kind": "inSource", **suppression}]
    result = {"ruleId": "r", "message": {"text": "m"}, "locations": [place], "suppressions": suppressions}
    return {"lint.sarif": json.dumps({"runs": [{"tool": {"driver": {"name": "t"}}, "results": [result]}]})}


def a(text):
    return {"src/a.rs": text}


# The rule, the files that break it, the files after the fix, and keys for `[rust]`. `TAG` is the tag that the finding
# gives, and `URI` its URI. Without a fix of its own, a row is fixed by the tag where `TAG` stands.
ADVICE = [
    ("no-unwrap-in-domain", a("TAG\nfn f() {\n    x.unwrap();\n}\n"), None, ""),
    ("no-unwrap-in-domain", a("TAG\nstatic S: Lazy<u8> = Lazy::new(|| x.unwrap());\n"), None, ""),
    ("no-unwrap-in-domain", a("trait T {\nTAG\n    fn f() {\n        x.unwrap();\n    }\n}\n"), None, ""),
    (
        "no-unwrap-in-domain",
        a("thread_local!(static S: u8 = x.unwrap());\n"),
        a("thread_local!(static S: u8 = f());\nTAG\nfn f() -> u8 {\n    x.unwrap()\n}\n"),
        "",
    ),
    ("unsafe-gate", a("TAG\nfn f() {\n    unsafe { g() }\n}\n"), None, ""),
    ("unsafe-gate", a("TAG\nunsafe impl Send for S {}\n"), None, ""),
    ("unsafe-gate", a("trait T {\nTAG\n    unsafe fn f();\n}\n"), None, ""),
    ("ambient-env", a('TAG\nfn f() {\n    std::env::var("A");\n}\n'), None, ""),
    ("seam-has-doctest", a("pub trait T {}\n"), a(f"{EXAMPLE}pub trait T {{}}\n"), ""),
    ("pub-doctest", a("TAG\npub struct S;\n"), None, 'gated_pub_doctest = ["app"]\n'),
    ("error-enum-cites-req", a("TAG\n#[derive(Error)]\nenum E {\n    #[error(transparent)]\n    A(B),\n}\n"), None, ""),
    (
        "error-message-cites-req",
        a('// @spec(implements = "spec://other/a#b")\n#[error("empty")]\nstruct E;\n'),
        a('// @spec(implements = "spec://other/a#b")\n#[error("empty (URI)")]\nstruct E;\n'),
        "",
    ),
    ("cell-has-oracle", a(DISK), {"tests/it.rs": "fn f() {\n    DiskStore::new();\n}\n"}, ""),
    ("cell-has-oracle", a(DISK), USES_CELLS, REGISTRY),
    ("cell-name-is-computed", a(CELL.format("disk", "Wrong")) | USES_CELLS, a(DISK), ""),
    (
        "R-001",
        a(DISK + "fn f() {\n    DiskStore::new();\n}\n") | USES_CELLS,
        a(DISK) | {"src/registry.rs": "fn f() {\n    DiskStore::new();\n}\n"},
        REGISTRY,
    ),
    (
        "R-002",
        a(f"use crate::b::RamStore;\n{DISK}") | {"src/b.rs": RAM} | USES_CELLS,
        a(f"use crate::Store;\n{DISK}"),
        "",
    ),
    ("file-length", a(FILLER * 9), a(FILLER * 5) | {"src/b.rs": FILLER * 4}, ""),
    ("invariant-comment-position", a(f"{FILLER}// MUST: hold.\n{FILLER}"), a(f"// MUST: hold.\n{FILLER * 2}"), ""),
    ("declared-test-matrices", a(SWEEP), a(SWEEP.replace("0..1 << 4", "[0, 15]")), ""),
    ("lint-suppression-needs-reason", sarif(), sarif(justification="it is meant"), ""),
]
UNIT = "spec://app/design#rule"


@pytest.mark.quick
def test_every_rule_is_in_the_table():
    assert {row[0] for row in ADVICE} == RULES.keys()


class Disciplined:
    """A project with both static gates, and nothing to compile."""

    def __init__(self, app, has_spec, rust="", exempt='"app"'):
        self.app = app
        steps = "".join(f'{step} = "not under test"\n' for step in ("fmt", "test", "clippy"))
        files = {
            "rust-ai-native.toml": f"[disabled]\n{steps}",
            "src/lib.rs": "//! A library.\n",
            ".gitignore": "target",
        }
        files["specmap.toml"] = f'namespace = "app"\nscan_roots = ["."]\nexempt = [{exempt}]\n'
        app.policy('sarif_reports = ["lint.sarif"]', rust).write(files)
        app.write({"spec/design.md": "# Rule {#rule}\n`req r1`\n"} if has_spec else {})
        assert self.tidied({}).status == "green"
        commit_all(app.root)

    def tidied(self, files):
        write(self.app.root, files)
        return self.app.call("floor", tidy=True, keep_going=True)


@pytest.mark.parametrize("has_spec", [False, True])
@pytest.mark.parametrize(("rule", "broken", "fixed", "rust"), ADVICE, ids=[row[0] for row in ADVICE])
def test_a_rules_advice_turns_the_floor_green(app, has_spec, rule, broken, fixed, rust):
    project = Disciplined(app, has_spec, rust)
    reply = app.write({path: text.replace("TAG\n", "") for path, text in broken.items()}).check()
    (finding,) = reply.data["new"]
    assert finding["rule"] == rule
    tag = "".join(re.findall(r"`(// @.*?)`", finding["message"]))
    given = "".join(re.findall(r'spec://[^"`]+', finding["message"]))
    assert not given or "tidy" in reply.text
    for uri in (UNIT, given) if given else (UNIT,):
        files = (fixed or broken).items()
        reply = project.tidied({p: t.replace("TAG", tag.replace(given, uri)).replace("URI", uri) for p, t in files})
        assert reply.status == "green", reply


@pytest.mark.parametrize("has_spec", [False, True])
@pytest.mark.parametrize(
    "fix",
    [
        a(f'// @spec(implements = "{UNIT}")\npub fn f() {{}}\n'),
        a(f'// @scope("{UNIT}")\n\npub fn f() {{}}\n'),
        {"specmap.toml": 'namespace = "app"\nscan_roots = ["."]\ndispositioned = [{symbol = "app::a::f", debt = "D"}]'},
    ],
)
def test_each_advice_on_an_orphan_turns_the_floor_green(app, has_spec, fix):
    project = Disciplined(app, has_spec, exempt="")
    reply = project.tidied(a("pub fn f() {}\n"))
    assert "ORPHAN `app::a::f`" in reply.text and "run `rust-ai-native tidy`" in reply.text
    assert project.tidied(fix).status == "green"


@pytest.mark.parametrize(
    ("broken", "words", "fix"),
    [
        (a('// @scope("spec://app/design#other")\n'), "correct the tag", a(f'// @scope("{UNIT}")\n')),
        (
            a('// @scope("spec://app/design#other")\n'),
            "add the anchor",
            {"spec/design.md": "# Rule {#rule}\n# Other {#other}\n"},
        ),
        (a(f'fn f() {{}} // @scope("{UNIT}")\n'), "a line of its own", a(f'// @scope("{UNIT}")\nfn f() {{}}\n')),
        (
            a(f'// @scope("{UNIT}", r = 1)\n') | {"spec/design.md": "# Rule {#rule}\n`req r2`\n"},
            "raise its pin",
            a(f'// @scope("{UNIT}", r = 2)\n'),
        ),
    ],
)
def test_the_advice_on_a_tag_turns_the_floor_green(app, broken, words, fix):
    project = Disciplined(app, has_spec=True)
    reply = project.tidied(broken)
    assert reply.status == "red" and words in reply.text
    assert project.tidied(fix).status == "green"
