"""The list of tools, their schemas, and the executables' help and exit codes."""

import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from rust_ai_native.adapters import toolsets
from support.programs import cli, executable

pytestmark = pytest.mark.quick

PROGRAMS = [f"rust-ai-native{suffix}" for suffix in ("", "-conform", "-specmap", "-tcg", "-mcp")]
CORE = """
    codemod_add_cell conform_check conform_freeze fast_loop floor health init ledger_render specmap_check specmap_write
    tcg_bench tcg_complete tcg_scope tcg_type tcg_validate test_gate trace_explain tripwire
"""
OPTIONAL = """
    cargo_check cargo_test expand_macro find_references find_symbol outline rename rename_preview
    snippet_check snippet_reference snippet_run tidy untested
"""


def test_the_default_list_is_the_eighteen_and_starts_nothing(project, serve):
    host = serve(project())
    tools = host.tools()
    assert list(tools) == CORE.split()
    slow = [name for name, tool in tools.items() if "expect minutes" in tool["description"]]
    assert {"fast_loop", "floor", "tcg_bench", "test_gate"} <= set(slow)
    assert 0 < len(host.greeting["instructions"]) < 2000
    assert not host.descendants() and not host.events("child.started")


def test_no_schema_has_a_feature_that_breaks_a_host(project, serve):
    def check(schema):
        assert isinstance(schema["type"], str) and not {"$ref", "oneOf", "anyOf", "allOf"} & set(schema)
        assert schema["type"] != "array" or "items" in schema
        for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(inner)

    tools = serve(project(), "--tools", "core,dev,snippets").tools()
    assert list(tools) == sorted(CORE.split() + OPTIONAL.split())
    for tool in tools.values():
        assert "`rust-ai-native " in tool["description"] and len(tool["description"]) < 2000
        assert len(tool["annotations"]) == 4 and len(str(tool["inputSchema"])) < 5000
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            check(schema)


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_executable_has_a_version_and_help_with_an_example(tmp_path, program):
    assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", cli(tmp_path, "--version", program=program).stdout)
    for word in ("--help", "-h", "help"):
        done = cli(tmp_path, word, program=program)
        assert done.returncode == 0 and f"example:\n  {program}" in done.stdout


def test_commands_that_share_a_first_word_share_a_group():
    firsts = [{text.split()[0] for each in group for text in each.commands} for group in toolsets.commands()]
    assert sum(map(len, firsts)) == len(set().union(*firsts))


@pytest.mark.parametrize(
    "line",
    [
        "rust-ai-native",
        "rust-ai-native conform",
        "rust-ai-native nope",
        "rust-ai-native floor --keep",
        "rust-ai-native fast-loop --budget soon",
        "rust-ai-native specmap --check --gate",
        "rust-ai-native trace explain x --json --prose",
        "rust-ai-native codemod add-cell --cell a",
        "rust-ai-native-tcg --root . scope src/lib.rs",
        "rust-ai-native-tcg scope src/lib.rs --path .",
        "rust-ai-native-tcg type src/lib.rs",
        "rust-ai-native-mcp --tools core,nope",
        "rust-ai-native-mcp --report-bytes 5",
        "rust-ai-native-mcp extra",
    ],
)
def test_bad_usage_exits_2_before_anything_starts(tmp_path, line):
    program, *arguments = line.split()
    done = cli(tmp_path, *arguments, program=program)
    assert (done.returncode, done.stdout) == (2, "") and "error: " in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_server_that_cannot_start_exits_1(tmp_path):
    done = cli(tmp_path, "--log-file", "no/such/log", program="rust-ai-native-mcp")
    assert (done.returncode, done.stdout) == (1, "") and "Error: " in done.stderr


@pytest.mark.parametrize("command", ["conform check", "specmap --check", "health"])
def test_a_warm_scan_imports_nothing_heavy(project, command):
    root = project()
    assert cli(root, "init").returncode == cli(root, *command.split()).returncode == 0
    argv = [sys.executable, "-X", "importtime", executable(), *command.split()]
    imported = set(
        re.findall(r"\| +(\w+)$", subprocess.run(argv, cwd=root, capture_output=True, text=True).stderr, re.M)
    )
    assert "msgspec" in imported and not imported & {"trio", "structlog", "rich", "psutil", "tree_sitter"}
