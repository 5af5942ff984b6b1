"""Cargo's and rustc's JSON messages, from bytes."""

import json

import pytest

from rust_ai_native.adapters.cargo.messages import Edit, Messages, from_first_error

pytestmark = pytest.mark.quick


def span(file="src/lib.rs", line=1, start=5, end=8, text="let one = 1;", primary=True, **more):
    place = {"file_name": file, "line_start": line, "line_end": line, "column_start": start, "column_end": end}
    lines = [{"text": text, "highlight_start": start, "highlight_end": end}]
    return {**place, "is_primary": primary, "text": lines, **more}


def said(message="unused", level="warning", spans=(), children=(), code=None):
    code = {"code": code} if code else None
    return {"message": message, "level": level, "code": code, "spans": spans, "children": children, "rendered": message}


def line(diagnostic):
    return json.dumps({"reason": "compiler-message", "package_id": "app", "message": diagnostic}).encode()


def read(*diagnostics):
    messages = Messages()
    for diagnostic in diagnostics:
        messages.feed(line(diagnostic))
    return messages


def test_a_place_has_a_line_from_one_and_characters_from_zero():
    spans = [span(text="let größe = 1;", end=10, label="here"), span(line=4, primary=False, label="and here")]
    (found,) = read(said(spans=spans, code="unused_variables", children=[said("a note", "note")])).diagnostics
    assert (found.file, found.line, found.character, found.end_character) == ("src/lib.rs", 1, 4, 9)
    assert (found.source, found.source_line, found.label) == ("größe", "let größe = 1;", "here")
    assert (found.code, found.package, found.notes) == ("unused_variables", "app", ["line 4: and here", "a note"])


def test_every_primary_place_is_kept():
    (found,) = read(said(spans=[span(), span(line=2, text="let two = 2;")])).diagnostics
    assert [(each.line, each.character, each.text) for each in found.primaries] == [(1, 4, "one"), (2, 4, "two")]


def test_repeats_go_and_errors_come_first():
    warning, error = said(spans=[span("src/a.rs")]), said("wrong", "error", [span("src/z.rs")])
    crash = said("panicked", "error: internal compiler error")
    messages = read(warning, error, warning, crash, said("aborting due to 1 previous error", "error"))
    assert [each.message for each in messages.diagnostics] == ["panicked", "wrong", "unused"]
    assert len(messages.errors) == 2


def test_a_fault_in_a_foreign_macro_is_placed_at_each_call():
    def called_at(number):
        return said(spans=[span("/rustc/macros.rs", line=90, expansion={"span": span(line=number)})])

    found = read(called_at(3), called_at(7)).diagnostics
    assert [(each.file, each.line) for each in found] == [("src/lib.rs", 3), ("src/lib.rs", 7)]
    assert found[0].files == ["/rustc/macros.rs", "src/lib.rs"]


def test_the_parts_of_a_fix_stay_together_and_alternatives_are_never_certain():
    def fixes(*places):
        certain = "MachineApplicable"
        spans = [span(line=at, suggested_replacement=text, suggestion_applicability=certain) for at, text in places]
        return read(said(spans=[span()], children=[said("try", "help", spans)])).diagnostics[0].fixes

    (whole,) = fixes((1, "("), (2, ")"))
    assert whole.certain and whole.edits == [Edit("src/lib.rs", 1, 4, 1, 7, "("), Edit("src/lib.rs", 2, 4, 2, 7, ")")]
    assert [(fix.certain, fix.edits[0].text) for fix in fixes((1, "a"), (1, "b"))] == [(False, "a"), (False, "b")]


@pytest.mark.parametrize("printed", [b"", b"hello", b"\xff\xfe", b"[]", b'{"reason":"new-kind"}', line(said())[:-9]])
def test_what_a_macro_prints_is_ignored(printed):
    messages = Messages()
    messages.feed(printed)
    assert not messages.feed_rustc(printed)
    assert (messages.diagnostics, messages.artifacts, messages.success) == ([], [], None)


def test_artifacts_scripts_and_the_ending_are_collected():
    messages = Messages()
    messages.feed(
        b'{"reason":"compiler-artifact","package_id":"app","manifest_path":"/p/Cargo.toml","fresh":true,"new":1,'
        b'"target":{"name":"app","kind":["cdylib"],"src_path":"/p/src/lib.rs","edition":"2021"},'
        b'"profile":{"test":false},"filenames":["/p/target/debug/libapp.so"],"executable":null}\r'
    )
    messages.feed(b'{"reason":"build-script-executed","package_id":"app","out_dir":"/o","cfgs":["fast"]}')
    messages.feed(b'{"reason":"build-finished","success":true}')
    assert messages.artifacts[0].target.is_library and messages.scripts[0].cfgs == ["fast"] and messages.success


def test_bare_rustc_is_read_without_its_tally():
    messages = Messages()
    assert all(messages.feed_rustc(json.dumps(each).encode()) for each in (said(), said("1 warning emitted")))
    assert [each.message for each in messages.diagnostics] == ["unused"]


def test_a_failed_build_always_has_an_error():
    stderr = (
        "   Compiling app v0.1.0 (/p)\nerror: failed to run custom build command for `app v0.1.0 (/p)`\n\n"
        "Caused by:\n  --- stdout\n  cargo:rerun-if-changed=a\n  --- stderr\n  no such file\n"
    )
    script, silent, counted = Messages(), Messages(), read(said("wrong", "error", [span()]))
    script.feed_failures(stderr)
    silent.feed_failures("gone\n")
    counted.feed_failures("error: could not compile `app` (lib) due to 1 previous error\n")
    (error,) = script.errors
    assert (error.files, error.notes) == (["/p/build.rs"], ["--- stdout", "--- stderr", "no such file"])
    assert [(each.message, each.notes) for each in silent.errors] == [("cargo failed", ["gone"])]
    assert [each.message for each in counted.errors] == ["wrong"]
    assert from_first_error(stderr).startswith("error: failed to run")


def test_denied_warnings_become_errors():
    messages = read(said(spans=[span()]))
    messages.deny_warnings()
    assert messages.success is False and "build.warnings" in messages.errors[0].notes[-1]
