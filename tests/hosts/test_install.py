"""`install`: an entry that starts, in a file that keeps all else."""

import json
import os
import shlex
import shutil

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.hosts import jsonc
from support.programs import cli, executable
from support.projects import tree, write

FILES = {
    "claude-code": (".mcp.json", "mcpServers", {"type": "stdio"}),
    "codex": (".codex/config.toml", "mcp_servers", {"tool_timeout_sec": 600}),
    "cursor": (".cursor/mcp.json", "mcpServers", {}),
    "gemini": (".gemini/settings.json", "mcpServers", {"timeout": 600_000}),
    "opencode": ("opencode.json", "mcp", {"type": "local"}),
    "vscode": (".vscode/mcp.json", "servers", {"type": "stdio"}),
    "zed": (".zed/settings.json", "context_servers", {"timeout": 600}),
}


def entry_of(root, host):
    file, table, _ = FILES[host]
    text = (root / file).read_text(encoding="utf-8-sig")
    return (tomli if host == "codex" else jsonc).loads(text)[table]["rust-ai-native"]


def install(root, *arguments, **options):
    finished = cli(root, "install", *arguments, **options)
    assert finished.returncode == 0, finished.stderr
    return finished


def is_within(old, new):
    """Whether `new` is `old` with characters added."""
    letters = iter(new)
    return all(letter in letters for letter in old)


@pytest.mark.parametrize("host", FILES)
def test_the_entry_starts_from_anywhere_with_no_environment(project, serve, host):
    root = project(folder='w 4#é"')
    before, printed = tree(root), install(root, host, "--print").stdout
    assert tree(root) == before
    install(root, host)
    assert (root / FILES[host][0]).read_text() == printed
    assert "current" in install(root, host).stderr

    entry = entry_of(root, host)
    assert entry.items() >= FILES[host][2].items()
    command = entry["command"] if host == "opencode" else [entry["command"], *entry["args"]]
    variables = dict.fromkeys(os.environ) | entry.get("environment" if host == "opencode" else "env")
    reply = serve(command=command, env=variables, cwd="/").call("codemod_add_cell", **CELL)
    assert reply.data["root"] == str(root) and "does not depend on `specmark`" in reply.text, "cargo had to answer"


CELL = {"crate": ".", "cell": "a", "seam": "S", "variant": "a", "spec_uri": "spec://a/b#c"}


@pytest.mark.parametrize(
    ("host", "old"),
    [
        ("zed", '// Mine.\n{\n\t"a": "http://x", /* } */\n\t"context_servers": {\n\t\t"b": {}, // B.\n\t},\n}\n'),
        ("zed", '\ufeff{\r\n    "theme": "é" // Last.\r\n}'),
        ("zed", "// Nothing yet.\n"),
        ("vscode", '{"servers":{"b":{"command":"b"}},"inputs":[]}'),
        ("codex", '# Mine.\r\nmodel = "m" # Why.\r\n\r\n[mcp_servers.b]\r\ncommand = "b"\r\n\r\n[tui]\r\nx = 1'),
        ("codex", 'mcp_servers = { b = { command = "b" } }\n'),
    ],
)
def test_the_rest_of_the_file_stays(project, host, old):
    root = project({FILES[host][0]: old})
    install(root, host)
    new = (root / FILES[host][0]).read_bytes().decode()
    assert is_within(old, new) and entry_of(root, host)["args"][:2] == ["--path", str(root)]
    assert new.count("\r\n") == (new.count("\n") if "\r" in old else 0)


def test_an_entry_is_updated_and_keeps_what_the_user_gave_it(project):
    mine = """
        [mcp_servers.rust-ai-native] # Ours.
        command = "/old/rust-ai-native-mcp"
        args = ["--path=/old", "--tools", "core,snippets", "--log-file", "x"]
        tool_timeout_sec = 90
        env_vars = [
            "MINE", # Why.
        ]
        env = { A = "1" }
    """
    root = project({".codex/config.toml": mine})
    install(root, "codex", "--dev", env={"CARGO_BUILD_X": "1", "CARGO_REGISTRY_TOKEN": "hidden"})
    entry, text = entry_of(root, "codex"), (root / ".codex/config.toml").read_text()
    assert entry["command"] == executable("rust-ai-native-mcp")
    assert entry["args"] == ["--path", str(root), "--tools", "core,snippets,dev", "--log-file", "x"]
    assert (entry["tool_timeout_sec"], entry["env"]["A"]) == (90, "1")
    assert {"MINE", "CARGO_HOME", "RUSTUP_HOME", "RUSTFLAGS", "CARGO_BUILD_X"} <= set(entry["env_vars"])
    assert "# Ours." in text and "# Why." in text and "TOKEN" not in text and "hidden" not in text


def test_path_is_pinned_where_rust_lies_in_an_unusual_place(project, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/cargo").symlink_to(shutil.which("cargo"))
    root, path = project(), f"{tmp_path}/tools:{os.environ['PATH']}"
    install(root, "cursor", env={"PATH": path})
    assert entry_of(root, "cursor")["env"]["PATH"] == path


@pytest.mark.parametrize(
    ("host", "old", "words"),
    [
        ("cursor", '{\n"a": 1 "b": 2}', "line 2"),
        ("cursor", '{"mcpServers": []}', "not an object"),
        ("cursor", '{"mcpServers": {"rust-ai-native": {"env": 3}}}', "`env`"),
        ("cursor", b"\xff\xfe{}", "UTF-8"),
        ("codex", "[mcp_servers", "left alone"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(project, host, old, words):
    root = project({FILES[host][0]: old})
    before, finished = tree(root), cli(root, "install", host)
    assert finished.returncode == 1 and words in finished.stderr
    assert tree(root) == before and executable("rust-ai-native-mcp") in finished.stdout


def test_the_hook_is_added_once(project):
    other = {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}
    root = project({".claude/settings.json": json.dumps({"hooks": {"PostToolUse": [other]}})})
    for _ in range(2):
        install(root, "claude-code", "--hook", "--dev")
    kept, ours = json.loads((root / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    assert kept == other and shlex.split(ours["hooks"][0]["command"]) == [executable(), "hook"]
    assert entry_of(root, "claude-code")["args"][-2:] == ["--tools", "core,dev"]


def test_bad_requests_write_nothing(project):
    root = project(folder="${HOME}")
    before = tree(root)
    assert cli(root, "install", "emacs").returncode == 2
    assert "claude-code" in cli(root, "install", "zed", "--hook").stderr
    assert "as a variable" in cli(root, "install", "cursor").stderr
    assert tree(root) == before


def test_opencode_keeps_to_its_jsonc_file(project):
    root = write(project(), {"opencode.jsonc": "{}"})
    install(root, "opencode")
    assert not (root / "opencode.json").exists() and "mcp" in (root / "opencode.jsonc").read_text()


TEXT = st.text('a/*,"\\]} é', max_size=4)
VALUES = st.recursive(TEXT | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


@given(st.dictionaries(TEXT, VALUES), TEXT, VALUES, st.sampled_from(["", " // ,}", ' /* " */']), st.booleans())
def test_adding_a_member_only_adds(document, key, value, comment, trailing):
    document.pop(key, None)
    lines = json.dumps(document, indent=1).split("\n")
    if trailing and document:
        lines[-2] += ","
    old = "".join(f"{line}{comment}\n" for line in lines)
    new = jsonc.merge(old, [key], value)
    assert jsonc.loads(new) == document | {key: value} and is_within(old, new)
