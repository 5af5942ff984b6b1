"""Where each agent host keeps a project's servers, and what our entry there says."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.hosts.arguments import InstallArgs
from rust_ai_native.adapters.project import paths, toolchain
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.toolchain import executable
from rust_ai_native.adapters.specmap.config import Config
from rust_ai_native.adapters.specmap.documents import has_spec
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal

SERVER = f"{NAME}-mcp"
SERVER_VARIABLE = "RUST_AI_NATIVE_MCP"
"""Set in a local settings file, where the entry itself is in a file that teams share."""
_LAUNCHER = ["sh", "-c", f'if [ -n "${SERVER_VARIABLE}" ]; then exec "${SERVER_VARIABLE}" "$@"; fi; exec "$0" "$@"']
"""Claude Code expands `${NAME}` in an entry before it reads the local file's variables, so a shell has to do it."""
_CALL_SECS = 600
"""The longest call that Zed allows. The server answers `running` a little before."""
_WAIT_SECS = _CALL_SECS - 30

# Where things are, and never a secret: these values are written into the file.
_PLACES = ("CARGO_HOME", "RUSTUP_HOME", "RUST_AI_NATIVE_CACHE", "XDG_CACHE_HOME")
_C_TOOLS = ("CC", "CXX", "AR", "RANLIB", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "ARFLAGS", "CXXSTDLIB")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# What builds need. Only these names are written, and the host passes on whichever are set when it starts the server.
_FORWARDED = (
    *_PLACES,
    *("RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUSTDOCFLAGS", "RUSTC_WRAPPER", "RUST_SRC_PATH", "RUST_AI_NATIVE_CACHE_MB"),
    *("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET", "CARGO_BUILD_JOBS", "CARGO_INCREMENTAL", "CARGO_NET_OFFLINE"),
    *("RUSTC", "RUSTDOC", "RUST_MIN_STACK", "XDG_STATE_HOME", "XDG_CONFIG_HOME"),
    *_C_TOOLS,
    *("PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR", "PKG_CONFIG_ALLOW_CROSS"),
    *("PKG_CONFIG_ALL_STATIC", "OPENSSL_DIR", "OPENSSL_LIB_DIR", "OPENSSL_INCLUDE_DIR", "OPENSSL_STATIC"),
    *("OPENSSL_NO_VENDOR", "LIBCLANG_PATH", "CLANG_PATH", "LLVM_CONFIG_PATH", "BINDGEN_EXTRA_CLANG_ARGS"),
    *("CMAKE", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "CMAKE_GENERATOR", "PROTOC", "PROTOC_INCLUDE"),
    *("LIBRARY_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT", "DEVELOPER_DIR", "MACOSX_DEPLOYMENT_TARGET"),
    *("PYO3_PYTHON", "VIRTUAL_ENV", "JAVA_HOME", "SQLX_OFFLINE"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "CARGO_HTTP_PROXY"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
)
# Names that hold a target's or a library's, such as `CC_aarch64_linux_android` or `PQ_LIB_DIR`, cannot be listed ahead.
_FAMILIES = re.compile(
    rf"RUST.*|(CARGO|NEXTEST|SCCACHE|PKG_CONFIG|BINDGEN|CMAKE|NIX|{'|'.join(_C_TOOLS)})_.*"
    rf"|(HOST|TARGET)_({'|'.join(_C_TOOLS)})|(.*_)?OPENSSL_.*|.*_(LIB_DIR|INCLUDE_DIR|STATIC|PKG_CONFIG)"
)
_SECRETS = re.compile("TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH", re.IGNORECASE)


class HostEntry(Struct, frozen=True):
    files: tuple[str, ...]
    """The first that exists is edited, and else the first."""
    table: str
    settings: dict[str, Any] = {}
    wait_secs: int | None = None
    """Given where `settings` raise the host's limit on a call."""
    folder_variable: str | None = None
    """Its name for the project's folder, if it may start a server elsewhere."""
    steps: tuple[str, ...] = ()
    """What the person must still do."""
    hook_step: str | None = None


HOSTS = {
    "claude-code": HostEntry(
        (".mcp.json",),
        "mcpServers",
        {"type": "stdio"},
        steps=(
            "Approve the server when Claude Code asks",
            f"For `claude -p`, allow its tools with `--allowedTools mcp__{NAME}`",
        ),
    ),
    "codex": HostEntry(
        (".codex/config.toml",),
        "mcp_servers",
        {"startup_timeout_sec": 30, "tool_timeout_sec": _CALL_SECS},
        _WAIT_SECS,
        steps=(
            "Trust the project when Codex asks, or it does not read this entry",
            'For `codex exec`, allow the tools by adding `default_tools_approval_mode = "approve"` to the entry',
        ),
        hook_step="Trust the hooks when Codex asks you to review them",
    ),
    "cursor": HostEntry((".cursor/mcp.json",), "mcpServers", folder_variable="${workspaceFolder}"),
    "gemini": HostEntry(
        (".gemini/settings.json",),
        "mcpServers",
        {"timeout": _CALL_SECS * 1000},
        _WAIT_SECS,
        steps=(
            "Trust the folder when Gemini CLI asks, or it does not read this entry",
            'For `gemini -p`, which hides tools that need approval, allow them by adding `"trust": true` to the entry',
        ),
    ),
    "opencode": HostEntry(
        ("opencode.json", "opencode.jsonc"), "mcp", {"type": "local", "timeout": _CALL_SECS * 1000}, _WAIT_SECS
    ),
    "vscode": HostEntry(
        (".vscode/mcp.json",),
        "servers",
        {"type": "stdio"},
        folder_variable="${workspaceFolder}",
        steps=("Trust the server when VS Code asks",),
    ),
    "zed": HostEntry((".zed/settings.json",), "context_servers", {"timeout": _CALL_SECS}, _WAIT_SECS),
}


class EntryPlan(Struct, frozen=True):
    root: Path
    args: InstallArgs
    is_portable: bool
    """The entry may hold no path of this machine."""


def server_entry(plan: EntryPlan, present: dict[str, Any]) -> dict[str, Any]:
    """What to set in our entry. What the user has put in the `present` one stays: flags, variables and limits."""
    name = plan.args.host
    host = HOSTS[name]
    old = [*_strings(present.get("command")), *_strings(present.get("args"))]
    if old[: len(_LAUNCHER)] == _LAUNCHER:
        old = old[len(_LAUNCHER) :]
    is_ours = bool(old) and old[0].rstrip("}").endswith(SERVER)
    flags = _with_flag(
        old[1:] if is_ours else [], "--path", host.folder_variable if plan.is_portable else str(plan.root)
    )
    flags = _with_flag(flags, "--tools", _tools(plan, _value_of(flags, "--tools"), is_new=not is_ours))
    if plan.args.hook and "--ahead" not in flags:
        flags.append("--ahead")
    settings = {key: value for key, value in host.settings.items() if key == "type" or key not in present}
    has_our_limit = all(present.get(key, value) == value for key, value in host.settings.items())
    if host.wait_secs and has_our_limit and not _value_of(flags, "--wait-secs"):
        flags = _with_flag(flags, "--wait-secs", str(host.wait_secs))

    argv = [*_program(plan), *flags]
    entry: dict[str, Any] = {"command": argv} if name == "opencode" else {"command": argv[0], "args": argv[1:]}
    key = "environment" if name == "opencode" else "env"
    variables = dict(present.get(key) or {})
    if plan.is_portable:
        variables = {each: value for each, value in variables.items() if each not in (*_PLACES, "PATH")}
    else:
        variables = _pinned_variables() | variables
    if variables or key in present:
        entry[key] = variables
    if name == "codex":
        # A turn waits only a second for a server that is not required. But Codex does not start at all without one
        # that is, and not everyone in a team has the program.
        settings["required"] = False if plan.args.shared else present.get("required", True)
        # It clears every variable that is not named.
        listed = list(present.get("env_vars", []))
        needed = _FORWARDED if plan.is_portable else _forwarded_names()
        settings["env_vars"] = listed + [each for each in needed if each not in listed]
    return entry | settings


def is_on_path(program: str) -> bool:
    """Whether the name alone starts this installation's program."""
    found = shutil.which(program)
    return found is not None and os.path.samefile(found, executable(program))


def _program(plan: EntryPlan) -> list[str]:
    if not plan.is_portable:
        return [str(executable(SERVER))]
    return [SERVER] if plan.args.shared or is_on_path(SERVER) else [*_LAUNCHER, SERVER]


def _tools(plan: EntryPlan, present: str | None, *, is_new: bool) -> str | None:
    """An entry that names no tools serves `core`."""
    chosen = plan.args.tools or (",".join(["everyday", *_tools_in_use(plan.root)]) if is_new else present)
    if not plan.args.dev:
        return chosen
    return ",".join(dict.fromkeys([*(chosen or "core").split(","), "dev"]))


def _tools_in_use(root: Path) -> list[str]:
    """Adoption writes a policy for specmap even where there is no spec to trace."""
    tools = ["conform_check"] if (root / paths.CONFORM_POLICY).exists() else []
    if (root / paths.SPECMAP_CONFIG).exists():
        with suppress(Refusal):
            if has_spec(root, read_toml(root / paths.SPECMAP_CONFIG, Config)):
                tools += ["specmap_check", "specmap_write", "trace_explain"]
    return tools


def _pinned_variables() -> dict[str, str]:
    """A host that was started from the desktop has none of the shell's variables."""
    pinned = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.environ.get(name)}
    usual = {os.path.realpath(folder) for folder in toolchain.usual_folders()}
    found = filter(None, map(toolchain.find, toolchain.INSTALL))
    if any(os.path.realpath(os.path.dirname(program)) not in usual for program in found):
        pinned["PATH"] = os.environ["PATH"]
    return pinned


def _forwarded_names() -> list[str]:
    in_use = (name for name in sorted(os.environ) if _FAMILIES.fullmatch(name) and not _SECRETS.search(name))
    return list(dict.fromkeys([*_FORWARDED, *in_use]))


def _strings(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _value_of(flags: list[str], flag: str) -> str | None:
    words = _apart(flags)
    return next((value for name, value in zip(words, words[1:], strict=False) if name == flag), None)


def _with_flag(flags: list[str], flag: str, value: str | None) -> list[str]:
    """With no `value`, without the flag."""
    words = _apart(flags)
    at = words.index(flag) if flag in words else len(words)
    return [*words[:at], *([flag, value] if value else []), *words[at + 2 :]]


def _apart(flags: list[str]) -> list[str]:
    return [word for each in flags for word in (each.split("=", 1) if each.startswith("--") else [each])]
