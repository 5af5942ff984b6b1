"""Strict decoding, the structured refusal, and a tool's faults."""

import json

import pytest

from rust_ai_native.adapters import toolsets
from rust_ai_native.supervisor.errors import Refusal
from support.programs import eventually

pytestmark = pytest.mark.quick


def issues(reply):
    assert reply.is_error and reply.status == "refused"
    return [{key: value for key, value in each.items() if key != "message"} for each in reply.data["issues"]]


def test_a_refusal_lists_every_issue_with_its_parameters(shared_toy):
    reply = shared_toy.call("echo", type="c", count=21, names=["ok", "No", 3], parts=[{"name": "a"}, {}], colour=1)
    field = {"scope": "field"}
    names = {"scope": "element", "field": "names", "label": "names"}
    assert issues(reply) == [
        field | {"rule": "one_of", "field": "type", "label": "type", "parameters": {"choices": ["a", "b"]}},
        field | {"rule": "range", "field": "count", "label": "how many", "parameters": {"minimum": 1, "maximum": 20}},
        names | {"rule": "lower_case", "index": 1, "parameters": {"found": "No", "strict": True}},
        names | {"rule": "type", "index": 2, "parameters": {"expected": "string", "found": "integer"}},
        names | {"rule": "required", "field": "parts", "label": "parts", "index": 1, "parameters": {"key": "name"}},
        field
        | {"rule": "unknown", "field": "colour", "label": "colour"}
        | {"parameters": {"known": ["type", "count", "names", "parts", "text"]}},
    ]
    assert "`names`[1]: must be lower case" in reply.text


def test_types_are_strict_and_null_is_absent(shared_toy):
    host = shared_toy
    for wrong in (True, "2", 2.5, [2]):
        assert issues(host.call("echo", count=wrong))[0]["rule"] == "type"
    assert host.call("echo", count=2.0).data["count"] == 2
    assert host.call("echo", count=None, wait_for_previous=True).data["count"] == 1


def test_a_field_has_a_wire_name_and_aliases_but_one_spelling_at_a_time(shared_toy):
    host = shared_toy
    assert host.call("echo", type="b").data["kind"] == host.call("echo", sort="b").data["kind"] == "b"
    assert issues(host.call("echo", type="a", sort="a"))[0]["parameters"] == {"spellings": ["type", "sort"]}
    assert issues(host.call("echo", kind="b"))[0]["rule"] == "unknown"


def test_a_rule_without_detail_gives_a_form_issue(shared_toy):
    assert issues(shared_toy.call("echo", count=13)) == [{"scope": "form", "rule": "lucky", "parameters": {}}]


@pytest.mark.parametrize(
    ("arguments", "rule"),
    [
        ('{"count": 1, "count": 2}', "repeated"),
        ('{"parts": [{"name": "a", "name": "b"}]}', "repeated"),
        ('{"text": "\\ud800"}', "unicode"),
        ('{"\\udc00": 1}', "unknown"),
        ('{"names": ["a\\u0000"]}', "no_nul"),
        (json.dumps({"text": "é" * (2 * 1024 * 1024 + 1)}), "max_bytes"),
        ("[1]", "type"),
    ],
    ids=range(7),
)
def test_what_only_raw_json_can_say_is_refused(shared_toy, arguments, rule):
    host = shared_toy
    host.write(f'{{"jsonrpc":"2.0","id":"r","method":"tools/call","params":{{"name":"echo","arguments":{arguments}}}}}')
    result = host.reply_to("r")["result"]
    assert result["isError"] and [each["rule"] for each in result["structuredContent"]["issues"]] == [rule]
    json.dumps(result, ensure_ascii=False).encode()


def test_the_language_guard_runs_first_and_names_the_other_server(project, serve):
    root = project()
    reply = serve(root).call("init", language="go", force="yes", root="/")
    assert [each["rule"] for each in issues(reply)] == ["language"] and "go-ai-native-mcp" in reply.text
    assert not (root / "conform.toml").exists()


@pytest.mark.parametrize("name", ["bug", "liar"])
def test_a_bug_or_a_result_that_breaks_its_schema_fails_one_request_and_is_logged(toy, name):
    host = toy()
    result = host.request("tools/call", {"name": name})["result"]
    assert result["isError"] and "internal error" in result["content"][0]["text"]
    assert "never sent" not in json.dumps(result)
    assert eventually(lambda: [each["tool"] for each in host.events("bug")] == [name])
    assert not host.call("echo").is_error


def test_sets_and_single_tools_may_overlap_and_an_unknown_name_is_refused():
    assert list(toolsets.compose(["outline", "floor", "outline"]).tools) == ["floor", "outline"]
    assert toolsets.compose(["core", "everyday", "dev", "dev"]).tools == toolsets.compose(["core", "dev"]).tools
    with pytest.raises(Refusal, match=r"no set or tool `flor`; the sets are everyday, .* floor"):
        toolsets.compose(["flor"])
