"""Where each agent host keeps a project's servers, and what our entry there says."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.toolchain import executable
from rust_ai_native.supervisor import NAME

_CALL_SECS = 600
"""The longest call that Zed allows. The server answers `running` a little before."""
_WAIT_SECS = _CALL_SECS - 30

# Where things are, and never a secret: these values are written into the file.
_PLACES = ("CARGO_HOME", "RUSTUP_HOME", "RUST_AI_NATIVE_CACHE", "XDG_CACHE_HOME")
_FORWARDED = (
    *_PLACES,
    *("RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUSTDOCFLAGS", "RUSTC_WRAPPER", "RUST_SRC_PATH", "RUST_AI_NATIVE_CACHE_MB"),
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET", "CARGO_BUILD_JOBS", "CARGO_INCREMENTAL", "CARGO_NET_OFFLINE"),
)
_FAMILIES = ("CARGO_", "RUST", "NEXTEST_", "SCCACHE_")
_SECRETS = ("TOKEN", "SECRET", "PASSWORD", "KEY")


class Host(Struct, frozen=True):
    files: tuple[str, ...]
    """The first that exists is edited, and else the first."""
    table: str
    settings: dict[str, Any] = {}
    wait_secs: int | None = None
    """Given where `settings` raise the host's limit on a call."""
    note: str | None = None


HOSTS = {
    "claude-code": Host((".mcp.json",), "mcpServers", {"type": "stdio"}),
    "codex": Host(
        (".codex/config.toml",),
        "mcp_servers",
        {"startup_timeout_sec": 30, "tool_timeout_sec": _CALL_SECS},
        _WAIT_SECS,
        "Codex reads this file only once the project is trusted",
    ),
    "cursor": Host((".cursor/mcp.json",), "mcpServers"),
    "gemini": Host((".gemini/settings.json",), "mcpServers", {"timeout": _CALL_SECS * 1000}, _WAIT_SECS),
    # Some versions apply this limit to listing the tools only, so the server keeps its short wait.
    "opencode": Host(("opencode.json", "opencode.jsonc"), "mcp", {"type": "local", "timeout": _CALL_SECS * 1000}),
    "vscode": Host((".vscode/mcp.json",), "servers", {"type": "stdio"}),
    "zed": Host((".zed/settings.json",), "context_servers", {"timeout": _CALL_SECS}, _WAIT_SECS),
}


def server_entry(name: str, root: Path, present: dict[str, Any], *, dev: bool) -> dict[str, Any]:
    """What to set in our entry. What the user has put in the `present` one stays: flags, variables and limits."""
    host = HOSTS[name]
    old = [*_strings(present.get("command")), *_strings(present.get("args"))]
    ours = bool(old) and os.path.basename(old[0]) == f"{NAME}-mcp"
    flags = _with_flag(old[1:] if ours else [], "--path", str(root))
    if dev:
        sets = (_value_of(flags, "--tools") or "core").split(",")
        flags = _with_flag(flags, "--tools", ",".join(dict.fromkeys([*sets, "dev"])))
    settings = {key: value for key, value in host.settings.items() if key == "type" or key not in present}
    if host.wait_secs and settings == host.settings and not _value_of(flags, "--wait-secs"):
        flags = _with_flag(flags, "--wait-secs", str(host.wait_secs))
    program = str(executable(f"{NAME}-mcp"))
    entry: dict[str, Any] = (
        {"command": [program, *flags]} if name == "opencode" else {"command": program, "args": flags}
    )
    variables = "environment" if name == "opencode" else "env"
    if pinned := _pinned_variables():
        entry |= {variables: pinned | dict(present.get(variables) or {})}
    if name == "codex":  # It clears every variable that is not named.
        listed = list(present.get("env_vars", []))
        settings["env_vars"] = listed + [each for each in _forwarded_names() if each not in listed]
    return entry | settings


def _pinned_variables() -> dict[str, str]:
    """A host that was started from the desktop has none of the shell's variables."""
    pinned = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.environ.get(name)}
    usual = {os.path.realpath(folder) for folder in toolchain.usual_folders()}
    found = filter(None, map(toolchain.find, toolchain.INSTALL))
    if any(os.path.realpath(os.path.dirname(program)) not in usual for program in found):
        pinned["PATH"] = os.environ["PATH"]
    return pinned


def _forwarded_names() -> list[str]:
    in_use = (name for name in sorted(os.environ) if name.startswith(_FAMILIES))
    return list(dict.fromkeys([*_FORWARDED, *(name for name in in_use if not any(word in name for word in _SECRETS))]))


def _strings(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _value_of(flags: list[str], flag: str) -> str | None:
    words = _apart(flags)
    return next((value for name, value in zip(words, words[1:], strict=False) if name == flag), None)


def _with_flag(flags: list[str], flag: str, value: str) -> list[str]:
    words = _apart(flags)
    at = words.index(flag) if flag in words else len(words)
    return [*words[:at], flag, value, *words[at + 2 :]]


def _apart(flags: list[str]) -> list[str]:
    return [word for each in flags for word in (each.split("=", 1) if each.startswith("--") else [each])]
