"""Drafts given as edits, and the size of the answer."""

import json

import pytest

from rust_ai_native.adapters.oracle.validation.arguments import TextEdit
from rust_ai_native.adapters.oracle.validation.drafts import with_edit
from rust_ai_native.supervisor.errors import Refusal
from support.programs import cli
from support.projects import tree

SAVED = "fn one() -> u8 {\n    let total = 1;\n    total\n}\n\nfn two() -> u8 {\n    let total = 2;\n    total\n}\n"


def edited(*edits, saved=SAVED):
    text = saved
    for old, new in edits:
        text = with_edit(text, TextEdit(old=old, new=new), "edit", "a.rs")
    return text


def refusal(*edits, saved=SAVED):
    with pytest.raises(Refusal) as caught:
        edited(*edits, saved=saved)
    return str(caught.value)


@pytest.mark.quick
def test_edits_apply_in_order_whatever_their_line_ends():
    text = edited(("= 1;\r\n    total", "= 10;\r\n    total"), ("= 10", "= 11"), ("fn two", "pub fn two"))
    assert text == SAVED.replace("= 1;", "= 11;").replace("fn two", "pub fn two")


@pytest.mark.quick
def test_an_ambiguous_edit_names_its_places():
    assert "more than once in a.rs, first at lines 2 and 7" in refusal(("let total", ""))
    assert "more than once" in refusal(("aa", ""), saved="aaa")


@pytest.mark.quick
def test_a_refusal_quotes_nothing_that_was_submitted():
    assert "secret" not in refusal(("= 1;", "= secret;"), ("let total = secrets;", ""))
    assert "secret" not in refusal(("= 1;", "= secret;"), ("let total", ""))


def test_edits_of_several_files_are_judged_together_and_not_saved(check, project):
    caller = "\ufeffpub mod a;\r\npub fn é() {\r\n    a::f()\r\n}\r\n"
    root = project({"src/lib.rs": caller, "src/a.rs": "pub fn f() {}\n"})
    before = tree(root)
    signature, call = {"old": "f()", "new": "f(_: u8)"}, {"file": "src/lib.rs", "old": "f()\n}", "new": "f(1)\n}"}
    assert check(root, "src/a.rs", edits=[signature]).places == [("src/lib.rs", 3)]
    assert check(root, "src/a.rs", edits=[signature, call]).status == "green"
    assert cli(root, "tcg", "validate", "src/a.rs", "--edits", json.dumps(signature)).stdout.startswith("src/lib.rs:3:")
    assert tree(root) == before
    for arguments, said in [
        ({"edits": [signature, {"old": "fn g()", "new": ""}]}, "edits[1]: `old` matches nowhere in src/a.rs"),
        ({"edits": [{"old": "", "new": "x"}]}, "must not be empty"),
        ({"edits": [signature], "content": ""}, "both a whole draft and edits"),
        ({"edits": [signature | {"file": "src/absent.rs"}]}, "no such file"),
        ({"edits": [signature | {"file": "../x.rs"}]}, "outside the root"),
    ]:
        reply = check(root, "src/a.rs", **arguments)
        assert (reply.status, said in reply.text) == ("refused", True), reply


def test_the_answer_is_short_and_errors_have_the_first_claim(check, project):
    root = project()
    noisy = "".join(f"pub fn f{index}() {{ let unused = Some(1).unwrap(); }}\n" for index in range(60))
    green = check(root, content=noisy)
    assert (green.status, "facts" in green.data, "60 warning(s)" in green.data["verdict"]) == ("green", False, True)
    assert len(green.text.encode()) <= 600
    assert len(check(root, content=noisy, facts=True).data["diagnostics"]) == 60

    red = check(root, content=f"{noisy}pub fn g() {{ let a = String::new(); drop(a); drop(a) }}\n")
    assert red.codes == ["E0382"]
    assert len(red.text.encode()) <= len(json.dumps(red.data["diagnostics"][0])) + 800

    broken = "".join(f'pub fn f{index}() -> u8 {{ "a" }}\n' for index in range(60))
    assert len(check(root, content=broken).places) == 60
