"""How each host is started with an empty home and a made-up key, and how its model calls a tool.

These take the steps that `install` leaves to a person: trusting the folder and the hooks, and allowing the tools.
"""

import json
import re
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress
from http.client import HTTPException

import psutil

from real_hosts.model import ToolCall

PACKAGES = {
    "claude-code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
}
KEY = "made-up-key"
LONGEST_SECS = 600


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class RealHost:
    cut_mark: str
    """What it puts where it has cut a result."""
    shows_hook_messages = True
    """Whether it prints a hook's message for the person when it is run without its terminal interface."""
    ends_failed_mcp_calls = True
    """Whether it sends an event after an MCP call whose result is an error."""
    subagent = None
    """Gives the call that starts one, if we know it."""
    can_hold_a_subagent = False

    def __init__(self, modules, home, project, model):
        self.modules, self.home, self.project, self.model = modules, home, project, model

    def run(self, environment, log):
        command, variables = self.prepare()
        options = {"cwd": self.project, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        self.attend(subprocess.Popen(command, env=environment | variables, **options), log)

    def attend(self, process, log):
        try:
            assert process.wait(LONGEST_SECS) == 0, "the host failed"
        finally:
            process.kill()

    def listing(self):
        """What the model is told of our tools."""
        yield from ()
        return json.dumps(self.model.request_body["tools"])

    def call(self, tool, **arguments):
        (name,) = (each for each in self.model.offered_tools() if re.search(f"native_+{tool}$", each))
        return (yield ToolCall(name, arguments))


class ClaudeCode(RealHost):
    cut_mark = "truncated"
    can_hold_a_subagent = True

    def prepare(self):
        save(self.home / ".claude.json", {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}})
        program = self.modules / "@anthropic-ai/claude-code-linux-x64/claude"
        allowed = "Bash,mcp__rust-ai-native"
        output = ["--output-format", "stream-json", "--verbose"]
        return [program, "-p", "go", *output, "--permission-mode", "acceptEdits", "--allowedTools", allowed], {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "ENABLE_TOOL_SEARCH": "false",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command):
        return (yield ToolCall("Bash", {"command": command}))

    def subagent(self, prompt, in_the_background):
        return ToolCall("Agent", {"description": "Edit", "prompt": prompt, "run_in_background": in_the_background})

    def edit(self, path, old, new):
        yield ToolCall("Read", {"file_path": str(path)})
        return (yield ToolCall("Edit", {"file_path": str(path), "old_string": old, "new_string": new}))


class Codex(RealHost):
    """Its default model calls tools from JavaScript."""

    cut_mark = "truncated"
    shows_hook_messages = False
    ends_failed_mcp_calls = False

    def prepare(self):
        settings = f"""
            model_provider = "scripted"
            mcp_optional_startup_grace_ms = 30000
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{self.model.url}/v1", env_key = "KEY" }}
            projects."{self.project}".trust_level = "trusted"
        """
        save(self.home / ".codex/config.toml", settings)
        allowed = 'mcp_servers.rust-ai-native.default_tools_approval_mode="approve"'
        # `exec` cannot ask a person to review the hooks, and these are the ones that we have just written.
        flags = ["-c", allowed, "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
        return [self.modules / ".bin/codex", "exec", *flags, "go"], {"KEY": KEY}

    def listing(self):
        return (yield from self._evaluate("ALL_TOOLS.filter(tool => tool.name.includes('rust_ai_native'))"))

    def call(self, tool, **arguments):
        return (yield from self._evaluate(f"await tools.mcp__rust_ai_native__{tool}({json.dumps(arguments)})"))

    def shell(self, command):
        return (yield from self._evaluate(f"await tools.exec_command({json.dumps({'cmd': command})})"))

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return (yield from self._evaluate(f"await tools.apply_patch({json.dumps(patch)})"))

    def _evaluate(self, expression):
        offered = self.model.offered_tools()
        shown = yield ToolCall("exec", f"text({expression})", offered["exec"])
        while cell := re.search(r"running with cell ID (\w+)", shown):
            shown = yield ToolCall("wait", {"cell_id": cell[1]}, offered["wait"])
        return shown


class Gemini(RealHost):
    cut_mark = "Output too large"

    def prepare(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        save(self.home / ".gemini/settings.json", settings)
        save(self.home / ".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        command = [self.modules / ".bin/gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "go"]
        return command, {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def shell(self, command):
        return (yield ToolCall("run_shell_command", {"command": command}))

    def edit(self, path, old, new):
        return (yield ToolCall("write_file", {"file_path": str(path), "content": path.read_text().replace(old, new)}))


class Opencode(RealHost):
    """Run as a server, as under its terminal interface: `opencode run` exits before a plugin can answer a stop."""

    cut_mark = "truncated"
    _PORT = 4096

    def prepare(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"model": {}}}
        settings = {"provider": {"scripted": provider}, "model": "scripted/model", "enabled_providers": ["scripted"]}
        save(self.home / ".config/opencode/opencode.json", settings | {"autoupdate": False, "share": "disabled"})
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
        command = [self.modules / "opencode-linux-x64/bin/opencode", "serve", "--port", str(self._PORT)]
        variables = {"npm_config_offline": "true", "OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "1"}
        return command, variables | {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def attend(self, process, log):
        try:
            session = self._first_session()
            threading.Thread(target=self._log_toasts, args=(log,), daemon=True).start()
            self._post(f"session/{session}/prompt_async", {"parts": [{"type": "text", "text": "go"}]})
            assert self.model.finished.wait(LONGEST_SECS), "the script did not reach its end"
            time.sleep(5)
            while any("hook" in child.cmdline() for child in psutil.Process(process.pid).children()):
                time.sleep(1)
            time.sleep(5)  # In case the last stop is sent back.
        finally:
            process.terminate()
            process.wait(30)

    def shell(self, command):
        return (yield ToolCall("bash", {"command": command, "description": "Edit"}))

    def edit(self, path, old, new):
        yield ToolCall("read", {"filePath": str(path)})
        return (yield ToolCall("edit", {"filePath": str(path), "oldString": old, "newString": new}))

    def subagent(self, prompt, in_the_background):
        task = {"description": "Edit", "prompt": prompt, "subagent_type": "general", "background": in_the_background}
        return ToolCall("task", task)

    def _log_toasts(self, log):
        with suppress(OSError, HTTPException), urllib.request.urlopen(f"http://127.0.0.1:{self._PORT}/event") as events:
            for line in events:
                if b"tui.toast.show" in line:
                    print(line.decode(), file=log, flush=True)

    def _first_session(self):
        for _ in range(60):
            time.sleep(1)
            with suppress(OSError):
                return json.loads(self._post("session", {"title": "test"}))["id"]
        raise AssertionError("opencode did not start")

    def _post(self, path, body):
        url, headers = f"http://127.0.0.1:{self._PORT}/{path}", {"content-type": "application/json"}
        with urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=30
        ) as reply:
            return reply.read()


HOSTS = {"claude-code": ClaudeCode, "codex": Codex, "gemini": Gemini, "opencode": Opencode}
