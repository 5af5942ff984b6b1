"""`install`: an entry that starts, in a file that keeps all else."""

import json
import os
import shlex
import shutil
import subprocess

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st

from rust_ai_native.adapters.hosts import jsonc
from rust_ai_native.adapters.hosts.hooks import registering
from rust_ai_native.adapters.hosts.hooks.events import FORMATS
from support.programs import cli, commit_all, executable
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


@pytest.mark.parametrize("host", [host for host in FILES if host != "claude-code"])
def test_the_entry_starts_from_anywhere_with_no_environment(project, serve, host):
    root = project(folder='w 4#é"')
    before, printed = tree(root), install(root, host, "--print", "--tools", "core").stdout
    assert tree(root) == before
    install(root, host, "--tools", "core")
    assert (root / FILES[host][0]).read_text() == printed
    assert "current" in install(root, host).stderr

    entry = entry_of(root, host)
    assert entry.items() >= FILES[host][2].items()
    command = entry["command"] if host == "opencode" else [entry["command"], *entry["args"]]
    variables = dict.fromkeys(os.environ) | entry.get("environment" if host == "opencode" else "env")
    reply = serve(command=command, env=variables, cwd="/").call("codemod_add_cell", **CELL | {"crate": "src"})
    assert reply.data["root"] == str(root) and "not the folder of a workspace member" in reply.text, (
        "cargo had to answer"
    )


CELL = {"crate": ".", "cell": "a", "seam": "S", "variant": "a", "spec_uri": "spec://a/b#c"}


@pytest.mark.quick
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


@pytest.mark.quick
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


@pytest.mark.quick
def test_path_is_pinned_where_rust_lies_in_an_unusual_place(project, tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/cargo").symlink_to(shutil.which("cargo"))
    root, path = project(), f"{tmp_path}/tools:{os.environ['PATH']}"
    install(root, "cursor", env={"PATH": path})
    assert entry_of(root, "cursor")["env"]["PATH"] == path


@pytest.mark.quick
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


def hooks_in(path):
    """Each event's commands."""
    events = json.loads(path.read_text())["hooks"].items()
    return {event: [hook["command"] for group in groups for hook in group["hooks"]] for event, groups in events}


USUAL_EVENTS = ["PostToolUse", "SessionStart", "PreToolUse", "Stop"]
CLAUDE_EVENTS = [*USUAL_EVENTS, "PostToolUseFailure", "SubagentStop"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("host", "file", "events"),
    [
        ("claude-code", ".claude/settings.local.json", CLAUDE_EVENTS),
        ("codex", ".codex/hooks.json", USUAL_EVENTS),
        ("gemini", ".gemini/settings.json", ["AfterTool", "SessionStart", "BeforeTool", "AfterAgent"]),
    ],
)
def test_the_hooks_are_added_once_beside_the_users(project, host, file, events):
    other = {"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}
    root = project({file: json.dumps({"hooks": {events[0]: [other]}})})
    for _ in range(2):
        install(root, host, "--hook")
    hooks = hooks_in(root / file)
    (ours,) = hooks["SessionStart"]
    assert ours.startswith(f"{shlex.quote(executable())} hook || ")
    assert hooks == {event: [ours] for event in events} | {events[0]: ["true", ours]}
    assert entry_of(root, host)["args"]


def settings_with(**commands):
    """Each event has one group, with the matcher of an earlier release."""
    groups = {
        event: [{"matcher": "Edit", "hooks": [{"type": "command", "command": command} for command in group]}]
        for event, group in commands.items()
    }
    return json.dumps({"hooks": groups}, indent=2)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/old/rust-ai-native hook", "rust-ai-native hook || exit 1"),
        ("rust-ai-native hook --deadline-secs 300", "rust-ai-native hook --deadline-secs 300 || exit 1"),
        ("A='b c' D= '/o l'\"'\"'d/rust-ai-native' hook -v || exit 1", "A='b c' D= rust-ai-native hook -v || exit 1"),
        ('env A=1 "$B"/rust-ai-native --path a hook || true', "env A=1 rust-ai-native --path a hook || true"),
        ("uvx rust-ai-native hook", "uvx rust-ai-native hook"),
        ("rust-ai-native hook; say done", "rust-ai-native hook; say done"),
    ],
)
def test_our_hook_is_recognised_and_keeps_what_a_person_added(old, new):
    others = ["not-rust-ai-native hook", "rust-ai-native hooks", "rust-ai-native floor"]
    present = registering.registered(["Stop"], settings_with(Stop=[*others, old]))
    assert registering.commands_for(FORMATS["claude-code"], "rust-ai-native", present)["Stop"] == new


@pytest.mark.quick
def test_the_hooks_of_an_earlier_release_are_brought_up_to_date(project):
    old, file = "CC=clang rust-ai-native hook", ".claude/settings.json"
    root = project({file: settings_with(PostToolUse=[old, "true"], Stop=[f"{old} --deadline-secs 300"])})
    install(root, "claude-code", "--hook", "--shared")
    assert hooks_in(root / file) == {event: [f"{old} || exit 1"] for event in CLAUDE_EVENTS} | {
        "PostToolUse": ["true", f"{old} || exit 1"],
        "Stop": [f"{old} --deadline-secs 300 || exit 1"],
    }
    groups = json.loads((root / file).read_text())["hooks"]["PostToolUse"]
    assert [group["matcher"] for group in groups] == ["Edit", FORMATS["claude-code"].matcher("after call")]


@pytest.mark.quick
def test_claude_code_has_each_hook_in_only_one_of_its_files(project):
    shared, local = ".claude/settings.json", ".claude/settings.local.json"
    root = project({shared: settings_with(Stop=["rust-ai-native hook"])})
    write(root, {local: settings_with(PostToolUse=["/old/rust-ai-native hook --deadline-secs 9"])})
    install(root, "claude-code", "--hook", env={"PATH": "/usr/bin:/bin"})
    assert hooks_in(root / shared) == {"Stop": ["rust-ai-native hook || exit 1"]}
    assert hooks_in(root / local).keys() == set(CLAUDE_EVENTS) - {"Stop"}
    install(root, "claude-code", "--hook", "--shared")
    assert hooks_in(root / shared)["PostToolUse"] == ["rust-ai-native hook --deadline-secs 9 || exit 1"]
    assert hooks_in(root / shared).keys() == set(CLAUDE_EVENTS) and "hooks" not in (root / local).read_text()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("folder", "flag", "words"), [("/nowhere", "", "not found"), (os.path.dirname(executable()), " --typo", "--typo")]
)
def test_a_missing_program_or_an_unknown_flag_blocks_nothing(project, folder, flag, words):
    root = project({".gemini/settings.json": settings_with(AfterAgent=[f"rust-ai-native hook{flag}"])})
    install(root, "gemini", "--hook", "--shared")
    (command,) = hooks_in(root / ".gemini/settings.json")["AfterAgent"]
    done = subprocess.run(command, shell=True, env={"PATH": folder}, input="{}", capture_output=True, text=True)
    assert done.returncode == 1 and words in done.stderr


@pytest.mark.quick
def test_codex_is_told_in_words_that_the_program_is_missing(project):
    root = project()
    install(root, "codex", "--hook", "--shared")
    (command,) = hooks_in(root / ".codex/hooks.json")["Stop"]
    done = subprocess.run(command, shell=True, env={"PATH": "/nowhere"}, input="{}", capture_output=True, text=True)
    assert done.returncode == 0 and "not installed" in json.loads(done.stdout)["systemMessage"]


@pytest.mark.quick
def test_codex_requires_the_server_only_where_it_is_known_to_be_installed(project):
    root = project()
    for flags, is_required in (([], True), (["--shared"], False)):
        install(root, "codex", *flags)
        assert entry_of(root, "codex")["required"] is is_required


@pytest.mark.quick
def test_codex_passes_on_what_builds_need_and_no_secret(project):
    root = project()
    needed = ["CC_wasm32_wasip1", "TARGET_CFLAGS", "PQ_LIB_DIR", "PKG_CONFIG_PATH_aarch64", "AARCH64_OPENSSL_DIR"]
    others = ["CARGO_REGISTRIES_A_TOKEN", "SCCACHE_REDIS_PASSWORD", "OPENSSL_key", "CCTV", "DATABASE_URL"]
    install(root, "codex", env=dict.fromkeys([*needed, *others, "https_proxy"], "hidden"))
    names = set(entry_of(root, "codex")["env_vars"])
    assert names >= {*needed, "PKG_CONFIG_PATH", "CXX", "LIBCLANG_PATH", "SSL_CERT_FILE", "HTTPS_PROXY", "no_proxy"}
    assert names.isdisjoint(others) and "hidden" not in (root / ".codex/config.toml").read_text()


@pytest.mark.quick
@pytest.mark.parametrize("host", FILES)
def test_a_shared_entry_has_no_path_of_this_machine_even_if_it_had_before(project, host):
    root = project()
    hook = ["--hook"] if host in ("claude-code", "codex", "gemini", "opencode") else []
    if host != "claude-code":
        install(root, host, *hook)
    said = install(root, host, "--shared", *hook).stderr
    written = b"".join(tree(root).values()).decode()
    assert "Commit" in said and "rust-ai-native-mcp" in written
    assert not any(path in written for path in (str(root.parent), os.path.dirname(executable())))
    assert not any(word in written for word in ("approv", "trust", "allow"))


@pytest.mark.quick
def test_claude_code_keeps_this_machines_paths_in_its_local_file(project):
    root = project()
    install(root, "claude-code", "--hook", env={"PATH": "/usr/bin:/bin"})
    local = json.loads((root / ".claude/settings.local.json").read_text())
    assert local["env"] == {"RUST_AI_NATIVE_MCP": executable("rust-ai-native-mcp")}
    assert "/" not in (root / ".mcp.json").read_text() and not (root / ".claude/settings.json").exists()

    entry = entry_of(root, "claude-code")
    argv = [entry["command"], *entry["args"], "--version"]
    with_local_file = {"PATH": "/usr/bin:/bin", **local["env"]}
    in_another_clone = {"PATH": f"{os.path.dirname(executable())}:/usr/bin:/bin"}
    for environment in (with_local_file, in_another_clone):
        assert b"rust-ai-native" in subprocess.run(argv, env=environment, capture_output=True, check=True).stdout
    install(root, "claude-code", env={"PATH": "/usr/bin:/bin"})
    assert entry_of(root, "claude-code") == entry
    install(root, "claude-code", "--shared")
    assert entry_of(root, "claude-code") == entry | {"command": "rust-ai-native-mcp", "args": entry["args"][3:]}


@pytest.mark.quick
def test_a_new_entry_serves_the_everyday_tools_and_the_projects_gates_and_an_old_one_keeps_its_own(project):
    root = project({"conform.toml": "", "specmap.toml": 'namespace = "app"\n'})
    install(root, "zed")
    assert "everyday,conform_check" in entry_of(root, "zed")["args"]
    write(root, {"spec/a.md": "# A {#a}\n"})
    for host in ("zed", "cursor"):
        install(root, host)
    assert "everyday,conform_check" in entry_of(root, "zed")["args"]
    assert "trace_explain" in entry_of(root, "cursor")["args"][-1]
    assert "no set or tool `flor`" in cli(root, "install", "zed", "--tools", "flor").stderr


@pytest.mark.quick
def test_the_entry_goes_to_the_top_of_a_repository_whose_workspace_is_below(project, tmp_path):
    backend = project(folder="repo/backend")
    commit_all(tmp_path / "repo")
    install(tmp_path / "repo", "cursor")
    assert entry_of(tmp_path / "repo", "cursor")["args"][:2] == ["--path", str(backend)]


@pytest.mark.quick
def test_bad_requests_write_nothing(project):
    root = project(folder="${HOME}")
    before = tree(root)
    assert cli(root, "install", "emacs").returncode == 2
    assert "claude-code" in cli(root, "install", "zed", "--hook").stderr
    assert "as a variable" in cli(root, "install", "cursor").stderr
    assert tree(root) == before


@pytest.mark.quick
def test_opencode_keeps_to_its_jsonc_file(project):
    root = write(project(), {"opencode.jsonc": "{}"})
    install(root, "opencode")
    assert not (root / "opencode.json").exists() and "mcp" in (root / "opencode.jsonc").read_text()


TEXT = st.text('a/*,"\\]} é', max_size=4)
VALUES = st.recursive(TEXT | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


@pytest.mark.quick
@given(st.dictionaries(TEXT, VALUES), TEXT, VALUES, st.sampled_from(["", " // ,}", ' /* " */']), st.booleans())
def test_adding_a_member_only_adds_and_can_be_undone(document, key, value, comment, trailing):
    document.pop(key, None)
    lines = json.dumps(document, indent=1).split("\n")
    if trailing and document:
        lines[-2] += ","
    old = "".join(f"{line}{comment}\n" for line in lines)
    new = jsonc.merge(old, [key], value)
    assert jsonc.loads(new) == document | {key: value} and is_within(old, new)
    if document:
        assert jsonc.remove(new, [key]) == old
    for each in document:
        assert jsonc.loads(jsonc.remove(old, [each])) == {name: document[name] for name in document if name != each}
