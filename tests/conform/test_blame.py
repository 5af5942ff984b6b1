"""A baseline accepts a number of sites in a file. The one that is blamed is the one that was added."""

import json

import pytest

from rust_ai_native.adapters.conform.drafts import judge
from support.programs import cli, commit_all

TAG = '// @spec(deviates = "spec://app/design#poison", reason = "a poisoned lock is a bug")\n'


def function(name):
    return f"fn {name}() {{\n    lock().unwrap();\n}}\n"


def functions(names):
    return {"src/a.rs": "".join(map(function, names))}


def blamed(app):
    return [finding["line"] for finding in app.check().data["new"]]


@pytest.mark.parametrize(("names", "lines"), [("xab", [2]), ("axb", [5]), ("abx", [8]), ("xayb", [2, 8])])
def test_the_added_line_is_blamed_before_and_after_it_is_committed(app, names, lines):
    app.write(functions("ab")).freeze()
    commit_all(app.root)
    assert blamed(app.write(functions(names))) == lines
    commit_all(app.root)
    assert blamed(app) == lines and "may be any" not in app.check().text


def test_a_line_that_was_only_edited_is_not_blamed(app):
    app.write(functions("a")).freeze()
    commit_all(app.root)
    app.write({"src/a.rs": function("x") + function("a").replace("lock", "grab")})
    assert blamed(app) == [2]


def test_a_tag_on_the_new_site_is_enough_and_pruning_keeps_the_old_entry(app):
    app.write(functions("a")).freeze()
    commit_all(app.root)
    app.write({"src/a.rs": TAG + function("x") + function("a")})
    assert app.check().status == "green" and app.check().data["stale"] == []
    assert app.freeze(prune_only=True).data["removed"] == []
    app.freeze()
    app.write({"src/lib.rs": "", "rust-ai-native.toml": '[disabled]\ntest = "r"\nclippy = "r"\n'})
    assert not any("frozen" in each for each in app.call("floor").data["loosened"])


def test_a_draft_and_the_hook_go_by_the_text_before_the_edit(app, new_call):
    app.write(functions("a") | {"src/lib.rs": ""}).freeze()
    (draft,) = judge(new_call(app.root), functions("xa")).values()
    assert [(each.line, each.baselined) for each in draft.findings] == [(2, False), (5, True)]

    app.write(functions("yxa"))
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(app.root / "src/a.rs")}}
    event = {"cwd": str(app.root), "hook_event_name": "PostToolUse", **edit}
    event["tool_response"] = {"originalFile": functions("xa")["src/a.rs"]}
    done = cli(app.root, "hook", stdin=json.dumps(event))
    said = done.stdout + done.stderr
    assert "src/a.rs:2 no-unwrap" in said and said.count("no-unwrap") == 1
