"""`uninstall` removes what `install` wrote, and nothing else."""

import json
from pathlib import Path

import pytest

from rust_ai_native.adapters.hosts import jsonc, toml_entry
from rust_ai_native.adapters.hosts.entries import HOSTS
from support.programs import cli
from support.projects import tree, write

pytestmark = pytest.mark.quick

OFF_PATH = {"PATH": "/usr/bin:/bin"}
OTHER_HOOK = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}'
USERS_FILES = {
    "claude-code": {
        ".mcp.json": '{"mcpServers":{"b":{"command":"b"}},"x":[]}',
        ".claude/settings.local.json": f'{{\n  "env": {{ "A": "1" }},\n  "hooks": {{"Stop": [{OTHER_HOOK}]}}\n}}\n',
        ".claude/settings.json": "{}",
    },
    "codex": {
        ".codex/config.toml": '\ufeff# Mine.\r\n[mcp_servers.b]\r\ncommand = "é"\r\n\r\n# Looks.\r\n[tui]\r\nx = 1',
        ".codex/hooks.json": f'{{\n\t"hooks": {{\n\t\t"PreToolUse": [\n\t\t\t{OTHER_HOOK}\n\t\t]\n\t}}\n}}',
    },
    "gemini": {".gemini/settings.json": '\ufeff{\r\n    "hooks": {"enabled": true} // Last.\r\n}'},
    "opencode": {"opencode.jsonc": '{\n  "mcp": { /* None yet. */ },\n}\n', ".opencode/plugins/mine.js": ""},
    "zed": {".zed/settings.json": "// Folder-specific settings.\n{}\n"},
}


def succeed(root, *arguments):
    finished = cli(root, *arguments, env=OFF_PATH)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


def install(root, host):
    succeed(root, "install", host, *([] if host in ("cursor", "vscode", "zed") else ["--hook"]))


@pytest.mark.parametrize("host", HOSTS)
def test_files_and_folders_that_hold_nothing_else_go(project, host):
    root = project()
    before = sorted(root.rglob("*"))
    install(root, host)
    assert f"{HOSTS[host].files[0]}: removed the server" in succeed(root, "uninstall", host)
    assert sorted(root.rglob("*")) == before
    assert "nothing to remove" in succeed(root, "uninstall", host)


@pytest.mark.parametrize("host", USERS_FILES)
def test_the_users_files_get_their_bytes_back(project, host):
    root = project(USERS_FILES[host])
    before = tree(root)
    install(root, host)
    assert tree(root) != before
    succeed(root, "uninstall", host)
    assert tree(root) == before


def test_what_the_first_release_wrote_goes(project):
    root = project()
    before, written = tree(root), tree(Path(__file__).parents[1] / "product/first_release")
    write(root, {name.replace("dot.", "."): text for name, text in written.items() if name.startswith("dot.")})
    assert ".claude/settings.json: removed the hooks" in succeed(root, "uninstall", "claude-code")
    succeed(root, "uninstall", "codex")
    assert tree(root) == before


def test_a_hook_with_a_flag_goes_and_a_command_of_the_persons_own_stays(project):
    commands = ["A=1 '/a b/rust-ai-native' hook --deadline-secs 300", "true", "cargo fmt && rust-ai-native hook"]
    hooks = [{"type": "command", "command": command} for command in commands]
    root = project({".codex/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}})})
    assert f"still runs the hook in your own `{commands[2]}`" in succeed(root, "uninstall", "codex")
    assert (root / ".codex/hooks.json").read_text() == json.dumps({"hooks": {"Stop": [{"hooks": hooks[1:]}]}})


@pytest.mark.parametrize(("file", "other"), [("config.toml", "hooks.json"), ("hooks.json", "config.toml")])
def test_a_file_that_does_not_parse_is_left_alone(project, file, other):
    root = project()
    install(root, "codex")
    broken = (root / ".codex" / file).read_text() + "]"
    finished = cli(write(root, {f".codex/{file}": broken}), "uninstall", "codex")
    assert finished.returncode == 1 and f"{file} was left alone" in finished.stderr and "line" in finished.stderr
    assert (root / ".codex" / file).read_text() == broken and not (root / ".codex" / other).exists()


def test_a_link_to_a_file_stays_a_link(project):
    root = project({"servers.json": "{}\n"})
    (root / ".mcp.json").symlink_to("servers.json")
    install(root, "claude-code")
    succeed(root, "uninstall", "claude-code")
    assert (root / ".mcp.json").is_symlink() and (root / "servers.json").read_text() == "{}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('{\n  "x": 1,\n  "a": 2\n}', '{\n  "a": 2\n}'),
        ('{\n  "a": 2, // A.\n  "x": 1}', '{\n  "a": 2 // A.\n  }'),
        ('{\n  "a": 2,\n  "x": 1, // X.\n  "b": 3\n}', '{\n  "a": 2,\n  // X.\n  "b": 3\n}'),
        ('{"a": "//", "x": 1}', '{"a": "//"}'),
    ],
)
def test_a_json_member_goes_wherever_it_was_moved(old, new):
    assert jsonc.remove(old, ["x"]) == new


OURS = '[servers.rust-ai-native]\nargs = [\n  "a", # Why.\n]\n\n[servers."rust-ai-native".env]\nA = "1"\n'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"a = 1\n\n{OURS}", "a = 1\n"),
        (f"{OURS}\n# Looks.\n[tui]\n", "# Looks.\n[tui]\n"),
        (f"[servers.b]\n\n{OURS}\n[tui]\n", "[servers.b]\n\n[tui]\n"),
        (f"[servers.b]\n\n{OURS}[tui]\n", "[servers.b]\n\n[tui]\n"),
        ('[servers]\nrust-ai-native.command = "a"\nb.command = "b"\n', '[servers]\nb.command = "b"\n'),
    ],
)
def test_a_toml_table_goes_wherever_it_was_put(old, new):
    assert toml_entry.without_entry("servers", old) == new


@pytest.mark.parametrize("old", ["", "a = 1", "a = 1\n\n", "[servers]\n# None.\n", "servers = { b = { c = 1 } }\n"])
def test_adding_a_toml_table_can_be_undone(old):
    new = toml_entry.with_entry("servers", {"args": ["a"], "env": {"A": "1"}}, old)
    assert toml_entry.without_entry("servers", new) == old
